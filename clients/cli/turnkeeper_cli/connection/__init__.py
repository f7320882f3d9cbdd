"""Finds the server, connects to it, and turns names into its ids."""
