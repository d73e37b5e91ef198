"""SQL queries."""
