"""Reads a shell command, to find the programs that it would run."""
