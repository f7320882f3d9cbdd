"""Searching what was said and changed in sessions."""
