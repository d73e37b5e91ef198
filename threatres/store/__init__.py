"""PostgreSQL: the server, connections, migrations and clearance."""
