"""Tasks and their runs. These structs are stored, so renaming a field takes a migration."""

from typing import Literal

from msgspec import Struct, field

from turnkeeper_protocol.access import Level
from turnkeeper_protocol.changes import Changes, Landing
from turnkeeper_protocol.questions import Permissions
from turnkeeper_protocol.tasks import (
    Awaited,
    ConfigFields,
    Execution,
    Review,
    RunResult,
    Skipped,
    TaskFields,
    TaskStatus,
    TaskTerms,
)
from turnkeeper_protocol.wire import Timestamp, timestamp
from turnkeeper_protocol.wording import counted
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.db.sql import NEWEST, Position

RunJobKind = Literal["precheck", "worktree", "check", "commit", "land"]


class PauseTasks(Struct, frozen=True, tag="pause_tasks"):
    """Those of revoked names, whose keys come `after` this one."""

    names: frozenset[str]
    after: str = ""


class ShareRuns(Struct, frozen=True, tag="share_runs"):
    """Gives the sessions of a task's runs these readers, going from new runs to old."""

    task_id: str
    key: str
    readers: tuple[str, ...]
    # The task is gone, and so its runs go too.
    deletes: bool = False
    before: Position = NEWEST


Chore = PauseTasks | ShareRuns
"""What is left of a change that is too large for one commit."""


class TaskSettings(Struct, frozen=True):
    """What all tasks share. `config` holds only what an admin has set."""

    version: int = 0
    revision: int = 0
    config: ConfigFields = field(default_factory=ConfigFields)
    chores: tuple[Chore, ...] = ()
    # The end of the day, once its spending has reached `max_cost_usd_per_day`.
    capped_until: Timestamp | None = None

    @property
    def being_revoked(self) -> set[str]:
        """Names some of whose tasks have yet to be paused."""
        return {name for each in self.chores if isinstance(each, PauseTasks) for name in each.names}


class Reply(Struct, frozen=True):
    """What a person has said to an ended run, which is to be taken up again."""

    run_id: str
    author: str
    prompt: str


class Rerun(Struct, frozen=True):
    """`set_time` is a one-off's own, which comes back if the rerun is called off or `keeps` it."""

    set_time: int | None
    keeps: bool
    reply: Reply | None = None
    # The bot that asked for it, if only its workspace's `bots` let it.
    listed_bot: str | None = None


class Task(Struct, kw_only=True, omit_defaults=True):
    """The rules work on a copy. `chosen` holds the fields that someone or the workspace set."""

    id: str
    key: str
    heading: str
    owner: str
    creator: str
    # Who else has changed it. Revoking any of them pauses it.
    editors: tuple[str, ...] = ()
    updates: int = 0
    grants: dict[str, Literal["view", "edit"]] = field(default_factory=dict)
    chosen: TaskFields
    # The names of the fields of `chosen` that are its workspace's defaults.
    inherited: tuple[str, ...] = ()
    # Fixed when the task is submitted or changed, from `chosen` and the defaults of that time.
    harness: str
    agent: str
    workspace: str | None
    permissions: Permissions
    timezone: str
    # It has its own check or looser terms than its workspace's, so only a person may change it.
    privileged: bool
    created_at: int
    updated_at: int
    archived_at: int | None = None
    paused: bool = False

    # When a one-off or a rerun is to happen, until it starts.
    owed_at: int | None = None
    # While a rerun waits.
    rerun: Rerun | None = None
    next_cron_time: int | None = None
    # Set from the moment that it should run until it does.
    due_at: int | None = None
    # Where a newer cron time has replaced one that waited, when the wait began.
    due_since: int | None = None
    # While it is due, those of its `after` that aren't done.
    waits_for: tuple[Awaited, ...] = ()
    wake_at: int | None = None
    skipped: tuple[Skipped, ...] = ()
    skipped_count: int = 0
    # How many of those its precheck skipped, which needs nobody.
    quiet_skips: int = 0
    skipped_at: int | None = None

    result: RunResult | None = None
    running: str | None = None
    recent: tuple[Execution, ...] = ()
    goal_revision: int = 0
    # Its `failure`, once that has left `recent`.
    older_failure: Execution | None = None
    # What was dismissed from the digest: a failed run, and this many skipped times.
    dismissed_run: str | None = None
    dismissed_skips: int = 0

    @property
    def version(self) -> str:
        """With the id, since a later task may have the same key."""
        return f"{self.id}.{self.updates}"

    @property
    def authors(self) -> set[str]:
        return {self.owner, self.creator, *self.editors}

    @property
    def waiting_reply(self) -> Reply | None:
        return self.rerun.reply if self.rerun else None

    @property
    def rerun_by(self) -> str | None:
        return self.rerun.listed_bot if self.rerun else None

    def is_seen_by(self, caller: Identity) -> bool:
        return self.level_of(caller) is not None

    def level_of(self, caller: Identity) -> Level | None:
        return "owner" if caller.reader in (None, self.owner) else self.grants.get(caller.grantee)

    @property
    def failure(self) -> Execution | None:
        """The run that needs a person, if any does and wasn't dismissed.

        A later run that is done mends a failure. It doesn't mend a review in the same folder,
        since it began with the tests as that run had left them.
        """
        is_newest = True
        for run in filter(None, (*reversed(self.recent), self.older_failure)):
            if run.id == self.dismissed_run:
                break
            if run.result in (None, "stopped"):
                continue
            if (is_newest or (run.result == "review" and not run.landing)) and trouble_with(run):
                return run
            is_newest = False
        return None

    @property
    def in_review(self) -> bool:
        return any(run.result == "review" and trouble_with(run) for run in self.recent)

    @property
    def has_new_skip(self) -> bool:
        return self.skipped_count - self.quiet_skips > self.dismissed_skips

    @property
    def is_stuck(self) -> bool:
        """Whether it waits for a task that won't be done unless someone steps in."""
        return any(each.problem for each in self.waits_for)

    @property
    def needs_a_person(self) -> bool:
        """A skipped time does until a later run starts."""
        last_start = self.recent[-1].started_at if self.recent else ""
        is_skipping = self.has_new_skip and timestamp(self.skipped_at or 0) > last_start
        return self.archived_at is None and bool(self.failure or is_skipping or self.is_stuck)

    @property
    def status(self) -> TaskStatus:
        if self.running:
            return "running"
        return "pending" if self.owed_at is not None else self.result or "pending"

    @property
    def place(self) -> tuple[str, str | None, bool]:
        """Its harness, its workspace, and whether it works in a worktree."""
        return self.harness, self.workspace, self.chosen.isolation == "worktree"

    @property
    def lane(self) -> str | None:
        """What it needs to itself: its workspace, unless it has a worktree or a scratch folder."""
        if self.workspace is None or self.chosen.isolation == "worktree":
            return None
        return lane_of(self.harness, self.workspace)


def trouble_with(run: Execution) -> str | None:
    """Why an ended run needs a person. One whose work has been landed or discarded has had one."""
    landing = run.landing
    if landing and landing.state in ("landed", "discarded"):
        return None
    if run.result != "done":
        return f"{run.result}: {run.error}"
    return f"done, but not landed: {landing.reason}" if landing and landing.reason else None


def lane_of(harness: str, workspace: str) -> str:
    """Neither name can hold a newline."""
    return f"{harness}\n{workspace}"


class Job(Struct, frozen=True):
    """A job of the run's session that the run waits for."""

    id: str
    kind: RunJobKind


class Run(Struct, kw_only=True, omit_defaults=True):
    """It keeps the terms that it started with, and its `slot` until all its work has settled."""

    id: str
    task_id: str
    key: str
    heading: str
    owner: str
    session_id: str
    terms: TaskTerms
    work_dir: str
    due_at: int
    cron_time: int | None
    started_at: int
    deadline_at: int | None
    slot: int | None
    lane: str | None
    # These follow its session.
    branch: str | None = None
    worktree: str | None = None
    changes: Changes | None = None
    landing: Landing | None = None
    uncommitted: bool = False
    commit: str | None = None
    commit_failed: bool = False

    # Until its precheck has passed, nobody is shown the run.
    is_tentative: bool = False
    precheck_output: str = ""
    # The ids of the runs of its task's `after`, whose reports the agent is given.
    after_runs: tuple[str, ...] = ()
    # The `listed_bot` of the rerun that started it.
    rerun_by: str | None = None

    # From when a person last took it up again: what they said, and the rounds before that.
    taken_up_at: int | None = None
    reply: Reply | None = None
    earlier_rounds: int = 0
    # The first turn since it began or was taken up, or since its last check after it ended.
    first_turn: str | None = None

    rounds: int = 0
    attempts: int = 1
    blocked_resumes: int = 0
    goal_revision: int = 0
    cost_usd: float | None = None
    tokens: int | None = None
    # The latest turn for which tokens were reported, and how many rounds had none.
    counted_turn: str | None = None
    rounds_without_tokens: int = 0
    # Streaks, each of which ends the run if it grows too long.
    failed_launches: int = 0
    failed_turns: int = 0
    rounds_without_tools: int = 0
    identical_replies: int = 0
    unrunnable_checks: int = 0
    rounds_without_cost: int = 0
    unanswered_questions: int = 0
    repeated_failures: int = 0
    last_reply_digest: str = ""
    last_failure_digest: str = ""
    # Whether its harness says that the latest round left every file as it was.
    changed_nothing: bool = False
    # Whether the agent has the task's text in its context.
    briefed: bool = False
    # Where the latest round in which the agent said anything ended in the log.
    reply_seq: int | None = None

    job: Job | None = None
    jobs_made: int = 0
    check_output: str | None = None
    unprotected: str | None = None
    sandbox_notice: str | None = None
    warned_of_protection: bool = False
    # The check is run without the agent's word, only to see whether it can be run by now.
    trying_check: bool = False
    # Open questions by id: when each was asked, and what about.
    questions: dict[str, tuple[int, str]] = field(default_factory=dict)
    # How many commands a `deny` rule has rejected, and the last of them with its rule.
    rejections: int = 0
    last_rejection: tuple[str, str] | None = None
    # After a failed turn: when to carry on, and from what error.
    carry_on: tuple[int, str] | None = None
    # While it waits for a usage limit or the daily cap: since when, and until when for each.
    # Once both are over, it needs only a slot.
    waiting_since: int | None = None
    limited_until: Timestamp | None = None
    capped_until: Timestamp | None = None
    waits: int = 0
    waited_ms: int = 0
    # How much of that came before it was last taken up.
    earlier_waited_ms: int = 0
    harness_away_since: int | None = None
    # When the running round passed a cap.
    over_cap_since: int | None = None
    reports_over_cap: int = 0
    last_round: str | None = None

    # How it ends once its work is committed.
    conclusion: tuple[RunResult, str | None] | None = None
    result: RunResult | None = None
    error: str | None = None
    review: Review | None = None
    ended_at: int | None = None
    # The turn that was running when it ended, or else the last before that.
    last_turn: str | None = None
    # After its end: whether files have changed since its check, and the job that it waits for.
    unchecked: bool = False
    late_job: Job | None = None
    was_cut_off_landing: bool = False

    @property
    def rounds_used(self) -> int:
        """Those that count towards `max_goal_rounds`."""
        return self.rounds - self.earlier_rounds

    @property
    def is_waiting(self) -> bool:
        """For a usage limit or the daily cap, or after those for a place among `maxConcurrent`."""
        return self.waiting_since is not None

    @property
    def is_pruned(self) -> bool:
        """Whether its worktree was removed because it held no work."""
        return bool(self.landing and self.landing.state == "empty" and not self.branch)

    @property
    def has_worktree_to_land(self) -> bool:
        is_undecided = self.landing and self.landing.state not in ("landed", "discarded")
        return bool(is_undecided and not self.is_pruned)

    @property
    def warning(self) -> str | None:
        """What a person must know of its caps, whatever the result."""
        return "; ".join(filter(None, (self._cost_warning(), self._token_warning()))) or None

    def _token_warning(self) -> str | None:
        if (cap := self.terms.max_tokens) is None:
            return None
        if (self.tokens or 0) > cap:
            return f"its {self.tokens:,} tokens passed the cap of {cap:,}"
        if self.rounds_without_tokens:
            rounds = counted(self.rounds_without_tokens, "round")
            return f"the agent reported no tokens in {rounds}, so the cap of {cap:,} couldn't apply"
        return None

    def _cost_warning(self) -> str | None:
        cap, cost = self.terms.max_cost_usd, self.cost_usd
        if cap is not None and cost is not None and cost > cap:
            return f"its cost of ${cost:g} passed the cap of ${cap:g}"
        if (
            cap is not None
            and not cost
            and self.briefed
            and (self.result or self.rounds_without_cost)
        ):
            return f"the agent reported no cost, so the cap of ${cap:g} couldn't apply"
        return None
