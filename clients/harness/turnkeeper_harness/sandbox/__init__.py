"""Keeps agents and checks away from Turnkeeper's own secrets."""
