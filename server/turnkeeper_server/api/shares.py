"""Limits on what is open at once, in all and for each person."""

from collections import Counter
from functools import partial

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_server.api.remote import Remote


class Shares:
    """Counts each remote once, until it is gone."""

    def __init__(self, what: str, limit: int, share: int) -> None:
        self.holders: dict[Remote, str] = {}
        self._what, self._limit, self._share = what, limit, share
        self._counts = Counter[str]()

    def admit(self, remote: Remote, person: str) -> None:
        if remote in self.holders:
            return
        for who, count, limit in (
            (f"{person!r} has their", self._counts[person], self._share),
            ("the server has its", len(self.holders), self._limit),
        ):
            if count >= limit:
                message = f"{who} limit of {limit} {self._what}"
                raise refusal(Reason.UNAVAILABLE, message, limit=limit)
        self.holders[remote] = person
        self._counts[person] += 1
        remote.when_gone(partial(self._release, remote))

    def _release(self, remote: Remote) -> None:
        self._counts[self.holders.pop(remote)] -= 1
