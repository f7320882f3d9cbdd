"""What everyone was told and saw. Times are on the machine's monotonic clock."""

from collections import Counter
from dataclasses import dataclass, field

WORDS_A_TURN = 3


@dataclass
class Action:
    """An action that was acknowledged. `text` is that of its last acknowledged edit."""

    session: str
    text: str | None
    removed: bool = False


@dataclass
class Run:
    """A turn as its agent saw it. One that was killed ends when its process had."""

    action: str
    session: str
    text: str
    start: float
    end: float


@dataclass
class View:
    """What one viewer got of one session, over all its connections."""

    snapshots: list = field(default_factory=list)
    seqs: list = field(default_factory=list)
    last_snapshot: dict | None = None
    refusals: list = field(default_factory=list)


@dataclass
class History:
    """All that the checker looks at."""

    actions: dict[str, Action] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    views: dict[tuple[int, str], View] = field(default_factory=dict)
    logs: dict[str, list] = field(default_factory=dict)
    final_snapshots: dict[str, dict] = field(default_factory=dict)
    events: Counter = field(default_factory=Counter)
