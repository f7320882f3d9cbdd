"""What everyone was told and saw in one batch. Times are on the machine's monotonic clock."""

from collections import Counter
from dataclasses import dataclass, field
from hashlib import sha256

WORDS_A_TURN = 3
# The recording harness's agents. The second has usage limits, which hold up all its sessions.
AGENT, LIMITED_AGENT, TASK_AGENT = "recorder", "limited", "worker"
# A prompt that starts with one of these meets a usage limit, or lasts until others can join it.
MEETS_A_LIMIT, LINGERS = "limit", "linger"


def digest(data):
    return sha256(data).hexdigest()


@dataclass
class Action:
    """An action that was acknowledged. `text` is that of its last acknowledged edit."""

    session: str
    text: str | None
    removed: bool = False
    # What `queue.inject` answered, if it was called.
    injected: bool | None = None
    on_full_disk: bool = False


@dataclass
class Turn:
    """A turn as its agent saw it. One that was killed ends when its process had."""

    action: str
    session: str
    text: str
    start: float
    end: float
    met_limit: bool = False


@dataclass
class Injection:
    """A prompt that an agent took during the turn `into`."""

    action: str
    into: str
    text: str


@dataclass
class Upload:
    """A file that was acknowledged. `reads` has each reader's digest, or None for no file."""

    session: str
    digest: str
    on_full_disk: bool = False
    reads: list = field(default_factory=list)


@dataclass
class Task:
    """A task that was acknowledged, with its runs as the server lists them, oldest first."""

    recurs: bool = False
    lands: bool = False
    due_times: int = 1
    skipped: int = 0
    runs: list = field(default_factory=list)


@dataclass
class Commit:
    """A new commit on the target branch's line of first parents."""

    id: str
    task: str
    passes_check: bool


@dataclass
class Undo:
    """The folder before and after the action that was to be undone, and after the answer."""

    action: str
    before: dict
    after: dict
    found: dict
    succeeded: bool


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
    turns: list[Turn] = field(default_factory=list)
    injections: list[Injection] = field(default_factory=list)
    uploads: dict[str, Upload] = field(default_factory=dict)
    tasks: dict[str, Task] = field(default_factory=dict)
    # For each run's session, its latest step on the harness: "round", "passed" or "failed".
    last_steps: dict[str, str] = field(default_factory=dict)
    commits: list[Commit] = field(default_factory=list)
    # What `git status` lists in the person's checkout, which nobody but a landing touches.
    uncommitted: str = ""
    undos: list[Undo] = field(default_factory=list)
    # Errors that no fault explains.
    refusals: list[str] = field(default_factory=list)
    views: dict[tuple[int, str], View] = field(default_factory=dict)
    logs: dict[str, list] = field(default_factory=dict)
    final_snapshots: dict[str, dict] = field(default_factory=dict)
    events: Counter = field(default_factory=Counter)
    is_disk_full: bool = False
