"""What a commit has to tell. On PostgreSQL every node hears it, and acts for its own sockets."""

import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Struct

logger = logging.getLogger(__name__)


class Notice(Struct, frozen=True, tag=True):
    """Each feature declares its own as direct subclasses, with names that no other has."""


class NoticesMissed(Notice, frozen=True):
    """This node has missed notices that it can no longer get. No commit sends this one."""


N = TypeVar("N", bound=Notice)


class NoticeBus:
    """Hands each notice to those on this node who listen for its kind."""

    def __init__(self) -> None:
        self._listeners: defaultdict[type, list[Callable[[Any], object]]] = defaultdict(list)

    def on(self, kind: type[N], listener: Callable[[N], object]) -> None:
        self._listeners[kind].append(listener)

    def post(self, notice: Notice) -> None:
        for listener in self._listeners[type(notice)]:
            try:
                listener(notice)
            except Exception:
                logger.exception("acting on %s failed", type(notice).__name__)
