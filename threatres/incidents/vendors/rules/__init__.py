"""Reading vendors from records, and grouping them into vendor incidents."""
