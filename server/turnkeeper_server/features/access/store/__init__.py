"""This feature's SQL, and its part of a transaction."""
