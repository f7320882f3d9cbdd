"""Harnesses as the server sees them: offers, capacity and connections."""
