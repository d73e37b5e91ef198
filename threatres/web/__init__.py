"""The shell of the dashboard and the JSON API. Each feature adds its own pages and routes."""
