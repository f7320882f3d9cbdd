"""Unattended tasks: when they run, and the goal loop that runs them."""
