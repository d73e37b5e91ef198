"""The tables of vendor mentions and vendor incidents."""
