"""The folder whose files become tasks."""

from turnkeeper_protocol.wire import Timestamp, Wire


class ScanCounts(Wire):
    """What one scan of the inbox did."""

    accepted: int
    """How many files became tasks."""
    rejected: int
    """How many files were rejected."""
    unsteady: int
    """How many files were still being written, and are left for later."""


class Rejection(Wire):
    file: str
    """The name of the rejected file."""
    reason: str
    """Why it was rejected."""
    rejected_at: Timestamp
    """When it was rejected."""


class Ignored(Wire):
    """A file that isn't taken for a task, and stays where it is."""

    file: str
    """The file's name."""
    reason: str
    """Why it isn't taken."""


class InboxInfo(Wire):
    """The inbox, and the files that didn't become tasks."""

    folder: str
    """The inbox's path on the server."""
    trusted: bool
    """Whether its files may set `check` and `permissions`."""
    rejections: list[Rejection]
    """The newest rejected files."""
    problem: str | None = None
    """Why the folder can't be read, if it can't."""
    ignored: tuple[Ignored, ...] = ()
    """The files that stay in the inbox."""
