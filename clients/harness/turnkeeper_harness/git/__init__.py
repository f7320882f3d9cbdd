"""Runs git, and turns what it prints into the wire's structs."""
