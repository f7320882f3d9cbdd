"""A place where a person is told, and what waits to be sent there. These structs are stored."""

from msgspec import Struct, field

from turnkeeper_protocol.notify import NotifyEvent

_FAILURES_TO_REPORT = 3


class Wait(Struct, frozen=True, omit_defaults=True):
    """A usage limit of `agent`, or without one the harness's absence since it had this `epoch`."""

    harness: str
    until: int
    agent: str | None = None
    is_known: bool = False
    epoch: int = 0


class Item(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One thing to tell. It replaces another with its `key`, and is news if its `version` differs.

    From `ripe_at` it goes along with any message, and at `due_at` it causes one.
    """

    key: str
    event: NotifyEvent
    version: str = ""
    text: str = ""
    # The page in the console, without the server's address.
    link: str = ""
    # The text of a wait is written when it is sent, if something still waits then.
    wait: Wait | None = None
    ripe_at: int = 0
    due_at: int = 0


class Target(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`url` is a secret. `service` and `host` are all of it that anyone is shown."""

    id: str
    owner: str
    url: str
    service: str
    host: str | None
    events: tuple[NotifyEvent, ...]
    delay_ms: int
    digest_at: str
    timezone: str
    created_at: int
    paused: bool = False

    pending: tuple[Item, ...] = ()
    # How many items found `pending` full.
    overflow: int = 0
    next_digest_at: int | None = None
    # The waits that it was last told of, by key, and when each ends.
    told: dict[str, int] = field(default_factory=dict)
    # Nothing is sent before this time: it is leased, has just had a message, or has failed.
    quiet_until: int = 0

    last_sent_at: int | None = None
    failures: int = 0
    failing_since: int | None = None
    error: str | None = None

    @property
    def due_at(self) -> int | None:
        """When a sender must next look at it."""
        times = filter(None, (self.next_digest_at, *(each.due_at for each in self.pending)))
        first = min(times, default=None)
        return None if first is None or self.paused else max(first, self.quiet_until)

    @property
    def keeps_failing(self) -> bool:
        return self.failures >= _FAILURES_TO_REPORT
