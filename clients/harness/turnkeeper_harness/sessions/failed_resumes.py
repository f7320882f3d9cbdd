"""Each session's failed attempts to resume, which outlast its agent's processes."""

from collections import Counter


class FailedResumes:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def count(self, session_id: str) -> int:
        """Count one more, and return how many there have been in a row."""
        self._counts[session_id] += 1
        return self._counts[session_id]

    def forget(self, session_id: str) -> None:
        del self._counts[session_id]
