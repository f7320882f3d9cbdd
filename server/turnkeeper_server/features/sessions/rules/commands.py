"""Everything that can happen to a session, as input to the rules."""

from msgspec import Struct

from turnkeeper_protocol.actions import ConfigValue, Then
from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.questions import Answer, Confinement, Permissions, Question
from turnkeeper_protocol.queue import Attachment, TurnKind
from turnkeeper_protocol.sessions import AgentSettings, McpServer, SessionGrant
from turnkeeper_server.features.sessions.model import Content, Job
from turnkeeper_server.features.sessions.rules.shell.reading import UNREADABLE, Reading


class Command(Struct, frozen=True):
    pass


# From people and bots.


class Enqueue(Command, frozen=True):
    action_id: str
    kind: TurnKind
    content: Content


class EnqueueOrHold(Enqueue, frozen=True):
    """It waits behind a pause if its sender hasn't seen a failure that came before."""


class Retry(Command, frozen=True):
    """Each copy, in order, with the id of its original."""

    copies: tuple[tuple[Enqueue, str], ...]
    keep_pause: bool = False


class Edit(Command, frozen=True):
    action_id: str
    prompt: str
    expected_version: int | None = None
    attachments: tuple[Attachment, ...] | None = None


class Remove(Command, frozen=True):
    action_id: str


class Clear(Command, frozen=True):
    pass


class Move(Command, frozen=True):
    action_id: str
    before_action_id: str | None


class Steer(Command, frozen=True):
    action_id: str


class HoldEntry(Command, frozen=True):
    action_id: str
    holder: str


class ReleaseEntry(Command, frozen=True):
    action_id: str


class HolderLeft(Command, frozen=True):
    holder: str


class Inject(Command, frozen=True):
    action_id: str
    attempt_id: str


class Stop(Command, frozen=True):
    action_id: str
    expected_action_id: str | None = None
    then: Then = "pause"


class PauseQueue(Command, frozen=True):
    until: int | None = None


class Resume(Command, frozen=True):
    pass


class See(Command, frozen=True):
    """The actor has been shown how this turn ended."""

    action_id: str


class SetModel(Command, frozen=True):
    action_id: str
    model: str


class SetOption(Command, frozen=True):
    action_id: str
    config_id: str
    value: ConfigValue


class Respond(Command, frozen=True):
    action_id: str
    request_id: str
    answer: Answer
    add_rules: bool = False


class Update(Command, frozen=True):
    title: str | None = None
    permissions: Permissions | None = None
    on_failure: Then | None = None
    sandbox: Confinement | None = None
    mcp_servers: tuple[McpServer, ...] | None = None


class Grant(Command, frozen=True):
    grant: SessionGrant


class ShareRun(Command, frozen=True):
    """The task of the session's run is now shared with these names."""

    readers: tuple[str, ...]


class Withdraw(Command, frozen=True):
    """These names have lost their access. With `stops`, a turn that has their prompt ends too."""

    names: frozenset[str]
    stops: bool


# From the harness.


class Deliver(Command, frozen=True):
    """The harness acknowledged the turn, or showed by other means that it has it."""

    action_id: str
    attempt: int
    takes_prompts: bool = False


class AnswerInjection(Command, frozen=True):
    attempt_id: str
    injected: bool


class Refuse(Command, frozen=True):
    """The harness answered `turn.start` with an error."""

    action_id: str
    attempt: int
    error: str


class Ask(Command, frozen=True):
    action_id: str
    question: Question
    # Its command, which is read beforehand so that no commit waits for the parser.
    reading: Reading = UNREADABLE


class Finish(Command, frozen=True):
    action_id: str
    stop_reason: str | None = None
    error: str | None = None
    injected: tuple[str, ...] = ()
    changes: Changes | None = None
    total_changes: Changes | None = None
    # After a usage limit, the id for the entry that takes the turn up again.
    continuation_id: str | None = None
    tokens: int | None = None


class Hear(Command, frozen=True):
    """This is when the running turn's latest update came."""

    at: int


class Amend(Command, frozen=True):
    """The harness has said what a turn changed that had ended without it."""

    action_id: str
    changes: Changes
    total_changes: Changes | None


class Entitle(Command, frozen=True):
    """The agent reported a title."""

    title: str


class BeginReply(Command, frozen=True):
    """The next words of the running turn's reply, and whether its start is then known."""

    text: str
    is_all: bool


class CloseLog(Command, frozen=True):
    """There is no room for more of the turn's updates."""

    action_id: str
    why: str


class Spend(Command, frozen=True):
    """The agent reported what its session has cost so far."""

    total_usd: float


class CountTokens(Command, frozen=True):
    """The running turn has used this many so far."""

    tokens: int


class Reconnect(Command, frozen=True):
    """The harness registered again, with these turns."""

    same_instance: bool
    turns: frozenset[str]


class Report(Command, frozen=True):
    resume_id: str | None = None
    rejected: AgentSettings | None = None
    may_act_unasked: str | None = None


# From the goal loop.


class Round(Command, frozen=True):
    """It is subject to none of the queue's limits, and rewrites a round that still waits."""

    action_id: str
    prompt: str
    stays_held: bool = False


class Hold(Command, frozen=True):
    held: bool


class TakeUpRun(Command, frozen=True):
    budget_usd: float | None


class Decline(Command, frozen=True):
    request_id: str


class EndRun(Command, frozen=True):
    pass


# About jobs.


class AddJob(Command, frozen=True):
    job: Job


class CancelJob(Command, frozen=True):
    job_id: str


class EndJob(Command, frozen=True):
    """A string is the harness's reason for not running it."""

    job_id: str
    result: JobResult | str


class ResendJob(Command, frozen=True):
    """The harness has come or gone."""


# From the server itself.


class Tick(Command, frozen=True):
    """Time has passed, or the harness's room has changed."""
