"""The error that every part of the harness raises when work cannot start."""


class LaunchError(Exception):
    """A command or an agent couldn't be made ready. The message says why, and what to do."""
