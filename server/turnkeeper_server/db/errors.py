"""What a database raises, whichever it is."""


class StorageError(Exception):
    """The database can't be used just now. Only a receipt can tell whether a commit happened."""


class Conflict(Exception):
    """A row isn't as it was read. Nothing was written, so reload and decide again."""


class DiskFull(StorageError):
    """Nothing was written."""
