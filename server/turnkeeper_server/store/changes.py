"""What goes into the store in one commit, and the rows that come out of it."""

from dataclasses import dataclass, field
from typing import Self

from msgspec import Struct

from turnkeeper_protocol.questions import Answer
from turnkeeper_protocol.tasks import Reports
from turnkeeper_protocol.wire import JsonObject
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.notifications.model import DeliveryRecord
from turnkeeper_server.features.sessions.model import ActionRecord, Content, Session
from turnkeeper_server.features.sessions.rules.slots import Slot
from turnkeeper_server.features.tasks.model import Run, Task, TaskSettings

RECEIPT_LIFETIME_MS = 30 * 24 * 3600 * 1000


class StorageError(Exception):
    """The database can't be used just now. Only a receipt can tell whether a commit happened."""


class Conflict(Exception):
    """A row isn't as it was read. Nothing was written, so reload and decide again."""


class Overtaken(Conflict):
    """Another node has changed what was read. Its feed entry says what to reload."""


class Repeated(Conflict):
    """A call that was taken for a new one has a receipt."""


class SessionRecord(Struct, frozen=True):
    """A session, the version of its row, and where its log stands."""

    session: Session
    version: int
    last_seq: int = 0
    turn_updates: int = 0


class LogRow(Struct, frozen=True):
    """`body` is the entry as it goes on the wire."""

    session_id: str
    seq: int
    kind: str
    action_id: str | None
    update_number: int | None
    body: bytes


class Receipt(Struct, frozen=True):
    """Proof that a call was done. An action's doesn't expire while its session exists."""

    id: str
    caller: str
    fingerprint: bytes
    result: bytes
    expires_at: int | None


class FileRow(Struct, frozen=True):
    session_id: str
    uri: str
    weight: int
    data: bytes


class AuditRow(Struct, frozen=True):
    """`body` is the entry as it goes on the wire."""

    id: str
    created_at: int
    name: str
    method: str
    subject: str | None
    body: bytes


@dataclass
class TaskChanges:
    """Tasks are by id. The book's version moves with any change to them."""

    book: TaskSettings | None = None
    tasks: dict[str, Task] = field(default_factory=dict)
    # Their keys, by id.
    deleted: dict[str, str] = field(default_factory=dict)
    bodies: dict[str, str] = field(default_factory=dict)
    runs: dict[str, Run] = field(default_factory=dict)
    reports: dict[str, Reports] = field(default_factory=dict)
    # Runs whose folder on disk is out of date.
    unfiled: set[str] = field(default_factory=set)
    deliveries: dict[str, DeliveryRecord] = field(default_factory=dict)
    dismissed_deliveries: set[str] = field(default_factory=set)
    secrets: dict[str, str] = field(default_factory=dict)


@dataclass
class Changes:
    """Each versioned row carries the version that it will have: one more than it was read at."""

    now: int
    sessions: dict[str, SessionRecord] = field(default_factory=dict)
    regranted: set[str] = field(default_factory=set)
    deleted: set[str] = field(default_factory=set)
    actions: dict[str, ActionRecord] = field(default_factory=dict)
    contents: dict[str, Content] = field(default_factory=dict)
    log: list[LogRow] = field(default_factory=list)
    answers: dict[tuple[str, str], Answer] = field(default_factory=dict)
    config_options: dict[str, list[JsonObject]] = field(default_factory=dict)
    receipts: dict[str, Receipt] = field(default_factory=dict)
    files: list[FileRow] = field(default_factory=list)
    audit: list[AuditRow] = field(default_factory=list)
    identities: dict[str, Identity] = field(default_factory=dict)
    tokens: dict[bytes, Identity] = field(default_factory=dict)
    discarded_tokens: set[bytes] = field(default_factory=set)
    # Names whose suspended tokens work again.
    reinstated: set[str] = field(default_factory=set)
    harnesses: dict[str, HarnessRecord] = field(default_factory=dict)
    # The epoch at which each harness was heard, which must still be its latest.
    epochs: dict[str, int] = field(default_factory=dict)
    released_slots: list[tuple[str, Slot]] = field(default_factory=list)
    claimed_slots: list[tuple[str, Slot]] = field(default_factory=list)
    tasks: TaskChanges = field(default_factory=TaskChanges)
    edits: int = 0

    def edit(self) -> Self:
        self.edits += 1
        return self
