class LaunchError(Exception):
    """A command or an agent couldn't be made ready. The message says why, and what to do."""
