"""Watchlists, and the alerts that they raise."""
