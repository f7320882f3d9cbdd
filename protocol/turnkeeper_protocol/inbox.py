"""The folder whose files become tasks."""

from turnkeeper_protocol.wire import Timestamp, Wire


class ScanCounts(Wire):
    """`unsteady` files were still being written, and are left for later."""

    accepted: int
    rejected: int
    unsteady: int


class Rejection(Wire):
    file: str
    reason: str
    rejected_at: Timestamp


class Ignored(Wire):
    """A file that isn't taken for a task, and stays where it is."""

    file: str
    reason: str


class InboxInfo(Wire):
    """`problem` says why the folder can't be read, if it can't."""

    folder: str
    trusted: bool
    rejections: list[Rejection]
    problem: str | None = None
    ignored: tuple[Ignored, ...] = ()
