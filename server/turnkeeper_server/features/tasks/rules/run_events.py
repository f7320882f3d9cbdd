"""What can happen to a run, and what the goal loop orders in reply."""

from msgspec import Struct

from turnkeeper_protocol.actions import Outcome
from turnkeeper_protocol.changes import Changes, Landing
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.tasks import RunResult, TaskTerms
from turnkeeper_protocol.wire import Timestamp
from turnkeeper_server.features.sessions.rules.replies import LastReply
from turnkeeper_server.features.tasks.model import Job, Reply


class RunEvent(Struct, frozen=True):
    pass


class Began(RunEvent, frozen=True):
    pass


class RoundEnded(RunEvent, frozen=True):
    """`reply` is None if the round never reached the agent. `seq` is where it ended in the log."""

    outcome: Outcome
    reply: LastReply | None
    seq: int
    displaced: bool


class LaunchFailed(RunEvent, frozen=True):
    error: str
    was_resuming: bool


class JobEnded(RunEvent, frozen=True):
    """A string is the harness's reason for not running it."""

    job_id: str
    result: JobResult | str


class WorkSeen(RunEvent, frozen=True):
    """Where the session's work stands. Without `changes`, they are as they were."""

    branch: str | None
    worktree: str | None
    landing: Landing | None
    changes: Changes | None


class FilesChanged(RunEvent, frozen=True):
    action_id: str


class Accepted(RunEvent, frozen=True):
    pass


class TakenUp(RunEvent, frozen=True):
    """A reply has got a slot. These are fields of the run."""

    reply: Reply
    terms: TaskTerms
    slot: int
    lane: str | None
    deadline_at: int | None


class Spent(RunEvent, frozen=True):
    usd: float
    action_id: str | None
    mid_turn: bool


class Counted(RunEvent, frozen=True):
    tokens: int
    action_id: str
    mid_turn: bool


class QuestionOpened(RunEvent, frozen=True):
    request_id: str
    title: str


class CommandRejected(RunEvent, frozen=True):
    """A `deny` rule has rejected a command."""

    command: str
    rule: str


class QuestionClosed(RunEvent, frozen=True):
    request_id: str
    by_a_person: bool


class ContextLost(RunEvent, frozen=True):
    round_is_waiting: bool


class RoundCutOff(RunEvent, frozen=True):
    """A usage limit has ended a round's turn, and the session has queued another to go on."""


class LimitSeen(RunEvent, frozen=True):
    """Until when its session waits for a usage limit, or None if it no longer does."""

    until: Timestamp | None


class CapSeen(RunEvent, frozen=True):
    """Until when the daily cap holds its next round back, or None if it no longer does."""

    until: Timestamp | None


class SlotRegained(RunEvent, frozen=True):
    pass


class HarnessSeen(RunEvent, frozen=True):
    online: bool


class CutShort(RunEvent, frozen=True):
    """Something outside the loop ends the run."""

    result: RunResult
    why: str


class Tick(RunEvent, frozen=True):
    pass


MATTER_AFTER_THE_END = (Spent, Counted, WorkSeen, FilesChanged, JobEnded, Accepted, TakenUp)
"""The events for which a run is loaded that has given up its slot."""


class SendRound(Struct, frozen=True):
    """With `briefing`, the task's text goes too. The first, and a reply's, have no `note`."""

    note: str | None
    briefing: bool


class StartJob(Struct, frozen=True):
    job: Job


class CancelJob(Struct, frozen=True):
    job: Job


class TakeUpSession(Struct, frozen=True):
    pass


class HoldSession(Struct, frozen=True):
    held: bool


class ForgetContext(Struct, frozen=True):
    pass


class Skip(Struct, frozen=True):
    """There is nothing to do, and the run is to leave no trace but a skipped time."""


class Decline(Struct, frozen=True):
    request_id: str


Order = (
    SendRound | StartJob | CancelJob | TakeUpSession | HoldSession | ForgetContext | Skip | Decline
)
