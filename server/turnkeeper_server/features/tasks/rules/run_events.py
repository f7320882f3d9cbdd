"""What can happen to a run, and what the goal loop orders in reply."""

from msgspec import Struct

from turnkeeper_protocol.actions import Outcome
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.tasks import RunResult
from turnkeeper_server.features.sessions.rules.replies import LastReply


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


class JobEnded(RunEvent, frozen=True):
    """A string is the harness's reason for not running it."""

    job_id: str
    result: JobResult | str


class Spent(RunEvent, frozen=True):
    usd: float
    action_id: str | None
    mid_turn: bool


class QuestionOpened(RunEvent, frozen=True):
    request_id: str
    title: str


class QuestionClosed(RunEvent, frozen=True):
    request_id: str
    by_a_person: bool


class ContextLost(RunEvent, frozen=True):
    round_is_waiting: bool


class HarnessSeen(RunEvent, frozen=True):
    online: bool


class CutShort(RunEvent, frozen=True):
    """Something outside the loop ends the run."""

    result: RunResult
    why: str


class Tick(RunEvent, frozen=True):
    pass


class SendRound(Struct, frozen=True):
    """With `briefing`, the task's text goes too. `note` is None only for the very first."""

    note: str | None
    briefing: bool


class StartJob(Struct, frozen=True):
    pass


class UseWorktree(Struct, frozen=True):
    folder: str


class LetOthersRun(Struct, frozen=True):
    pass


class Decline(Struct, frozen=True):
    request_id: str


Order = SendRound | StartJob | UseWorktree | LetOthersRun | Decline
