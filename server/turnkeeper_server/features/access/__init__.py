"""Identities, tokens, and who may do what."""
