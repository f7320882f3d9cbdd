"""The HTTP routes: thin adapters over the method table."""
