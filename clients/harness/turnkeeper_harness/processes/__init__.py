"""Starts commands so that nothing that they start outlives the harness."""
