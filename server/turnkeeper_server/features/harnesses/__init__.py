"""Harnesses as the server sees them: their offers and their connections."""
