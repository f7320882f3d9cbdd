"""Identities, their tokens, and signing in."""
