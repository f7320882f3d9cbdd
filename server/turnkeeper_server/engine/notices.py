"""What a commit has to tell. On PostgreSQL every node hears it, and acts for its own sockets."""

import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Struct

from turnkeeper_protocol.checkup import Checkup
from turnkeeper_protocol.harness import JobStart, TurnInject, TurnStart
from turnkeeper_protocol.tasks import TaskState

logger = logging.getLogger(__name__)


class _Notice(Struct, frozen=True, tag=True):
    pass


class TurnOffered(_Notice, frozen=True):
    harness: str
    start: TurnStart


class PromptOffered(_Notice, frozen=True):
    harness: str
    session_id: str
    attempt_id: str
    prompt: TurnInject


class TurnOrphaned(_Notice, frozen=True):
    """Its session was deleted. If its offer is still unanswered at `give_up_at`, it never ran."""

    harness: str
    action_id: str
    give_up_at: int


class JobOffered(_Notice, frozen=True):
    harness: str
    run_id: str
    start: JobStart


class CheckAsked(_Notice, frozen=True):
    harness: str
    id: str


class CheckAnswered(_Notice, frozen=True):
    """A string says why there is no checkup."""

    id: str
    outcome: Checkup | str


class HarnessTold(_Notice, frozen=True):
    harness: str
    frame: bytes


class HarnessMoved(_Notice, frozen=True):
    """Its turns now go to this connection, or to none."""

    harness: str
    connection: str | None


class Revoked(_Notice, frozen=True):
    """One token of a name, or with no digest all of them."""

    name: str
    digest: bytes | None = None


class SessionAlarm(_Notice, frozen=True):
    session_id: str
    when: int | None


class RunAlarm(_Notice, frozen=True):
    run_id: str
    when: int | None


class TaskAlarm(_Notice, frozen=True):
    when: int


class TaskChanged(_Notice, frozen=True):
    owner: str
    state: TaskState


class ConfigChanged(_Notice, frozen=True):
    pass


class DeliveriesChanged(_Notice, frozen=True):
    pass


class NoticesMissed(_Notice, frozen=True):
    """This node has missed notices that it can no longer get. No commit sends this one."""


Notice = (
    TurnOffered
    | PromptOffered
    | TurnOrphaned
    | JobOffered
    | CheckAsked
    | CheckAnswered
    | HarnessTold
    | HarnessMoved
    | Revoked
    | SessionAlarm
    | RunAlarm
    | TaskAlarm
    | TaskChanged
    | ConfigChanged
    | DeliveriesChanged
    | NoticesMissed
)
N = TypeVar("N", bound=Notice)


class NoticeBus:
    def __init__(self) -> None:
        self._readers: defaultdict[type, list[Callable[[Any], object]]] = defaultdict(list)

    def on(self, kind: type[N], reader: Callable[[N], object]) -> None:
        self._readers[kind].append(reader)

    def post(self, notice: Notice) -> None:
        for reader in self._readers[type(notice)]:
            try:
                reader(notice)
            except Exception:
                logger.exception("acting on %s failed", type(notice).__name__)
