"""The rules, applied in a transaction."""
