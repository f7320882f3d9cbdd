"""Several nodes on one PostgreSQL database, acting as one server."""
