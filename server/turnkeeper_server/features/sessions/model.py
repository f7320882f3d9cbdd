"""A session's state. These structs are stored, so renaming a field takes a migration."""

from typing import Literal

from msgspec import Struct, field

from turnkeeper_protocol import jobs as wire
from turnkeeper_protocol.actions import ActionKind, Outcome, Then
from turnkeeper_protocol.changes import Landing, Undoing
from turnkeeper_protocol.errors import Reason, check_limit, refusal
from turnkeeper_protocol.harness import JobStart
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.questions import NOT_KNOWN_TO_ASK, Confinement, Permissions, Question
from turnkeeper_protocol.queue import Attachment, HaltReason, TurnKind, Waiting
from turnkeeper_protocol.quotas import QuotaWindow
from turnkeeper_protocol.sessions import AgentSettings, McpServer
from turnkeeper_protocol.wire import encode
from turnkeeper_server.api.identity import GOAL_LOOP, Actor

Room = Literal["free", "full", "offline"]
"""Whether a session's harness could take a turn from it now."""

_ENDING_BY_THEMSELVES = ("harnessBusy", "usageLimit", "editing")


class Content(Struct, frozen=True, omit_defaults=True):
    """What an entry says. `weight` is what it counts towards the queue's byte limit."""

    prompt: str | None = None
    attachments: tuple[Attachment, ...] = ()
    weight: int = 0


def content_of(prompt: str | None, attachments: tuple[Attachment, ...] = ()) -> Content:
    # JSON spells a control character in six bytes, and a full snapshot must still fit a frame.
    weight = max(len(prompt.encode()), len(encode(prompt)) // 2) if prompt else 0
    for each in attachments:
        weight += len(encode(each))
    return Content(prompt, attachments, weight)


def prompt_content(prompt: str, attachments: tuple[Attachment, ...]) -> Content:
    if not prompt or prompt.isspace():
        raise refusal(Reason.EMPTY_PROMPT, "a prompt can't be blank")
    check_limit("the prompt", len(prompt.encode()), LIMITS.prompt_bytes)
    if attachments:
        check_limit("the prompt", len(attachments), LIMITS.attachments, "attachments")
    return content_of(prompt, attachments)


class Continuation(Struct, frozen=True):
    """The turn that a usage limit cut off, and when a limit first cut off its prompt."""

    action_id: str
    since: int


class Entry(Struct, frozen=True):
    """An action that takes a turn, until it reaches a final state."""

    action_id: str
    kind: TurnKind
    content: Content
    actor: Actor
    created_at: int
    version: int = 0
    failed_attempts: int = 0
    continues: Continuation | None = None


class ActionRecord(Struct, frozen=True, omit_defaults=True):
    """What is kept of any action for as long as its session exists, apart from its content."""

    action_id: str
    session_id: str
    kind: ActionKind
    actor: Actor
    created_at: int
    version: int = 0
    failed_attempts: int = 0
    outcome: Outcome | None = None
    finished_seq: int | None = None
    injected: bool = False
    undoes: Undoing | None = None
    undone_by: str | None = None
    continues: Continuation | None = None

    @property
    def turn_ended_at(self) -> str | None:
        """When a prompt that a person or their bot queued had its turn, if it has."""
        counts = self.kind == "prompt" and self.actor.bot != GOAL_LOOP
        outcome = self.outcome
        return outcome.finished_at if counts and outcome and outcome.state != "removed" else None


def action_record(session_id: str, entry: Entry, outcome: Outcome | None = None) -> ActionRecord:
    return ActionRecord(
        entry.action_id,
        session_id,
        entry.kind,
        entry.actor,
        entry.created_at,
        entry.version,
        entry.failed_attempts,
        outcome,
        continues=entry.continues,
    )


class Injection(Struct, frozen=True):
    """One attempt to hand an entry to the running turn. The entry keeps its place meanwhile."""

    id: str
    action_id: str


class Turn(Struct, frozen=True, omit_defaults=True):
    """`delivered` is set by the first sign that the harness has the turn."""

    action_id: str
    attempt: int
    started_at: int
    delivered: bool = False
    cancelling: bool = False
    questions: tuple[Question, ...] = ()
    cost_usd: float | None = None
    tokens: int | None = None
    takes_prompts: bool = False
    injection: Injection | None = None
    # The entries that it has taken, which end as it does.
    joined: tuple[str, ...] = ()
    # When the agent is last known to have spoken, if it has. Updates don't change the session,
    # so this is brought up to date only when the turn would count as silent.
    heard_at: int | None = None
    is_silent: bool = False
    # One of its authors has lost access, so a usage limit is its end.
    is_withdrawn: bool = False
    # How much of its reply's start the session has as `last_reply`.
    reply_start: Literal["none", "part", "all"] = "none"
    # There is no room for more of its updates. `failure` says so, if it is cancelled for that.
    is_log_closed: bool = False
    failure: str | None = None

    @property
    def was_asked_to_stop(self) -> bool:
        return self.cancelling and not self.failure


class Pause(Struct, frozen=True):
    """A pause that someone asked for."""

    until: int | None


class Halt(Struct, frozen=True):
    """A pause that the queue took by itself. It ends when the queue is empty."""

    reason: HaltReason
    error: str | None = None


class Failure(Struct, frozen=True):
    """A turn that ended badly by itself, and the names that have been shown it."""

    action_id: str
    author: str
    halt: Halt
    seen_by: tuple[str, ...] = ()


class Backoff(Struct, frozen=True):
    """Dispatches that have failed in a row."""

    failures: int
    error: str
    retry_at: int


class EditHold(Struct, frozen=True):
    """Someone is editing this entry. `holder` is the id of their connection."""

    action_id: str
    holder: str
    until: int


class UsageLimit(Struct, frozen=True, omit_defaults=True):
    """No turn of an agent starts before `until`. That is a guess if there have been `guesses`."""

    until: int
    error: str | None
    guesses: int = 0
    # One turn has been sent to find out whether it is over, and the others wait for that.
    is_on_trial: bool = False


class AgentState(Struct, frozen=True, omit_defaults=True):
    """What all sessions with one agent on one harness share."""

    limit: UsageLimit | None = None
    quota: tuple[QuotaWindow, ...] = ()
    quota_at: int | None = None


class RunRef(Struct, frozen=True):
    """The task run that a session was made for."""

    id: str
    task_id: str
    task_key: str
    # Those with whom the task is shared. They may view the session.
    readers: tuple[str, ...] = ()
    # The bot that made the task, if only its workspace's `bots` let it.
    listed_bot: str | None = None


class Worktree(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A session's own worktree. It is made when a turn needs it, and anew once it has gone."""

    # What to ask the harness for.
    branch: str
    base: str | None = None
    merge: tuple[str, ...] = ()
    # What the harness last made, even if that has gone since, unless it was pruned.
    made: wire.Worktree | None = None
    is_set_up: bool = False
    # None on a harness that can't land.
    landing: Landing | None = None

    @property
    def is_gone(self) -> bool:
        return bool(self.landing and self.landing.state in ("landed", "discarded"))

    @property
    def present_branch(self) -> str | None:
        return self.made.branch if self.made and not self.is_gone else None


class Job(Struct, frozen=True, omit_defaults=True):
    """Work in the session's folder that isn't a turn. The folder is filled in as it is sent."""

    order: JobStart
    actor: Actor
    timeout_ms: int
    undoing: Undoing | None = None
    # Set once it has started: when it is cancelled, or after that, given up.
    deadline: int | None = None
    cancelled: bool = False

    @property
    def id(self) -> str:
        return self.order.job_id

    @property
    def is_a_callers(self) -> bool:
        """Whether a call asked for it, and waits for its outcome."""
        return bool(self.actor.name) and self.actor.bot != GOAL_LOOP

    @property
    def must_settle(self) -> bool:
        """Whether we must learn how it came out even if it was cancelled."""
        return isinstance(self.order, wire.UndoJob | wire.LandJob | wire.DiscardJob | wire.PruneJob)


class Session(Struct, kw_only=True, omit_defaults=True):
    """The rules work on a copy and replace its fields, so a session once shared never changes."""

    id: str
    owner: str
    harness: str
    agent_preset: str
    workspace: str | None = None
    workspace_path: str | None = None
    # The one that someone gave it, the one that its agent reported, and its first prompt's start.
    title: str | None = None
    agent_title: str | None = None
    prompt_title: str | None = None
    # The start of the latest reply.
    last_reply: str | None = None
    permissions: Permissions
    may_act_unasked: str | None = NOT_KNOWN_TO_ASK
    sandbox: Confinement | None = None
    on_failure: Then
    grants: dict[str, Literal["view", "edit"]] = field(default_factory=dict)
    settings: AgentSettings = field(default_factory=AgentSettings)
    mcp_servers: tuple[McpServer, ...] = ()
    resume_id: str | None = None
    created_at: int
    updated_at: int

    revision: int = 0
    queue: tuple[str, ...] = ()
    turn: Turn | None = None
    # The entries of `queue` and `turn`. They are stored in rows of their own.
    entries: dict[str, Entry] = field(default_factory=dict)
    # The sum of their weights, which isn't stored either.
    weight: int = 0
    pause: Pause | None = None
    halt: Halt | None = None
    backoff: Backoff | None = None
    edit_holds: tuple[EditHold, ...] = ()
    # Someone has asked to try the next turn in spite of a usage limit.
    ignores_limit: bool = False
    waiting: Waiting | None = None
    # Set while the session has work that only its harness is holding up.
    in_line_since: int | None = None
    # When the rules must run again even if nothing happens.
    wake_at: int | None = None
    last_outcome: Outcome | None = None
    # The newest, until someone says to go on, or its author's next turn starts.
    failure: Failure | None = None
    # Whether any entry has had to wait since the session was last idle.
    had_backlog: bool = False
    # The agent's own running total, as it last reported it.
    reported_cost_usd: float = 0.0

    worktree: Worktree | None = None
    # The first starts once no turn runs, and no turn starts while there are any.
    jobs: tuple[Job, ...] = ()
    worktree_jobs: int = 0
    # The files that undos have changed, until the agent has been told.
    undone_paths: tuple[str, ...] = ()

    run: RunRef | None = None
    # The goal loop's entry, while it waits or runs.
    round_id: str | None = None
    # No turn starts while the goal loop judges a round, sets up or checks.
    held: bool = False
    # What the run may still spend.
    budget_usd: float | None = None

    @property
    def open_ids(self) -> list[str]:
        """The entries that run or wait."""
        running = [self.turn.action_id, *self.turn.joined] if self.turn else []
        return [*running, *self.queue]

    @property
    def shown_title(self) -> str | None:
        return self.title or self.agent_title or self.prompt_title

    @property
    def is_limited(self) -> bool:
        return bool(self.waiting and self.waiting.reason == "usageLimit")

    @property
    def is_held(self) -> bool:
        return self.held or bool(self.jobs)

    @property
    def landing(self) -> Landing | None:
        return self.worktree.landing if self.worktree else None

    @property
    def injecting(self) -> str | None:
        """The entry that is on its way to the running turn."""
        return self.turn.injection.action_id if self.turn and self.turn.injection else None

    @property
    def can_inject(self) -> bool:
        return self.why_no_injection is None

    @property
    def why_no_injection(self) -> str | None:
        if not (turn := self.turn):
            return "no turn is running"
        if not turn.takes_prompts:
            return (
                "the agent takes no prompt in mid-turn"
                if turn.delivered
                else "the turn is still starting"
            )
        if turn.cancelling:
            return "the turn is being cancelled"
        if turn.injection:
            return "another prompt is on its way to the turn"
        return "the harness is offline" if self.waiting == Waiting("harnessOffline") else None

    @property
    def readers(self) -> set[str]:
        """Every name that can see it without being an admin."""
        return {self.owner, self.harness, *self.grants, *(self.run.readers if self.run else ())}

    def is_shared_as(self, other: "Session") -> bool:
        return self.grants is other.grants and self.run is other.run

    def failure_unseen_by(self, name: str) -> Failure | None:
        """Once later turns have run, a failure matters only to its author."""
        failure, last = self.failure, self.last_outcome
        if failure is None or name in failure.seen_by:
            return None
        is_latest = not self.turn and last and last.action_id == failure.action_id
        return failure if is_latest or name == failure.author else None

    @property
    def needs_a_person(self) -> bool:
        stuck = self.queue and self.waiting and self.waiting.reason not in _ENDING_BY_THEMSELVES
        ends_by_itself = self.pause and self.pause.until is not None
        unnoticed = self.failure and not self.failure.seen_by
        asks = self.turn and self.turn.questions
        return bool(asks or unnoticed or (stuck and not ends_by_itself))


class SessionRecord(Struct, frozen=True):
    """A session, the version of its row, and where its log stands."""

    session: Session
    version: int
    last_seq: int = 0
    turn_updates: int = 0
    log_bytes: int = 0
    # What `log_bytes` was when the last turn started.
    log_bytes_at_start: int = 0


class LogRow(Struct, frozen=True):
    """`body` is the entry as it goes on the wire. `running_bytes` is the log's size up to here."""

    session_id: str
    seq: int
    kind: str
    action_id: str | None
    update_number: int | None
    body: bytes
    running_bytes: int


class LoggedEdit(Struct, frozen=True):
    """With the log entries that hold it. `attachments_seq` is None if the old ones were kept."""

    content: Content
    text_seq: int
    attachments_seq: int | None


class FileRow(Struct, frozen=True):
    """An uploaded file. `weight` is what it counts towards its session's limit."""

    session_id: str
    uri: str
    weight: int
    data: bytes
