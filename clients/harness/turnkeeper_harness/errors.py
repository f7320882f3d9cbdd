"""The errors that every part of the harness may raise."""


class LaunchError(Exception):
    """A command or an agent couldn't be made ready. The message says why, and what to do."""


class GitError(Exception):
    """Git failed, or couldn't be asked. The message says why."""
