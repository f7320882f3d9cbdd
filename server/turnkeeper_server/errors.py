"""Failures that keep the server from starting, or from going on."""


class StartupError(Exception):
    """Its message is for the operator, and says what to do."""
