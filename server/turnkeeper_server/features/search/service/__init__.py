"""Keeps the index up to date."""
