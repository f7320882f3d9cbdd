"""A run in the middle of a decision, and the moves that several of its rules share."""

from copy import copy

from turnkeeper_protocol.tasks import RunResult
from turnkeeper_protocol.wording import counted
from turnkeeper_server.features.tasks.model import Job, Run, RunJobKind
from turnkeeper_server.features.tasks.rules import prompts, run_events

ERROR_LENGTH = 3000

_IDENTICAL_REPLIES = 3
# An agent may report a round's cost just after its end.
_ROUNDS_WITHOUT_COST = 2
_ROUNDS_WITHOUT_TOKENS = 2


class RunEditor:
    """A copy of a run, and the orders given so far."""

    def __init__(self, run: Run, now: int) -> None:
        self.run = copy(run)
        self.now = now
        self.orders: list[run_events.Order] = []

    def end(self, result: RunResult, why: str | None = None) -> None:
        """End it at once. What is uncommitted is committed afterwards."""
        run = self.run
        result, why = run.conclusion or (result, why)
        run.result, run.error, run.ended_at = result, why and why[:ERROR_LENGTH], self.now
        run.was_cut_off_landing = bool(run.job and run.job.kind == "land")
        run.uncommitted |= bool(run.job and run.job.kind == "commit")
        if result == "failed" and not run.has_worktree_to_land:
            run.landing = None  # What became of earlier work doesn't settle a failed reply.
        run.is_tentative = False
        self.stop_waiting()
        run.goal_revision += 1
        run.questions, run.carry_on, run.conclusion, run.reply = {}, None, None, None

    def stop_waiting(self) -> None:
        run = self.run
        if run.waiting_since is not None:
            run.waited_ms += self.now - run.waiting_since
        run.waiting_since = run.limited_until = run.capped_until = None

    def conclude(self, result: RunResult, why: str | None = None) -> None:
        """End it once its branch is the whole result, since whoever hears of it may look there."""
        if self.run.has_worktree_to_land:
            self.run.conclusion = result, why and why[:ERROR_LENGTH]
            self.run.job = self.new_job("commit")
        else:
            self.end(result, why)

    def new_job(self, kind: RunJobKind) -> Job:
        run = self.run
        run.jobs_made += 1
        job = Job(f"{run.id}/{kind}/{run.rounds}.{run.jobs_made}", kind)
        self.orders.append(run_events.StartJob(job))
        return job

    @property
    def can_go_on(self) -> bool:
        run = self.run
        return run.rounds_used < run.terms.max_goal_rounds and not why_no_more_spending(run)

    def next_round(self, note: str | None, cause: str = "") -> None:
        """`cause` says why the work is unfinished, for when no round is left."""
        run = self.run
        if self.can_go_on:
            run.goal_revision += 1
            self.orders.append(
                run_events.SendRound(note if run.rounds_used else None, not run.briefed)
            )
        else:
            unfinished = f"not complete after {counted(run.rounds_used, 'round')}"
            why = why_no_more_spending(run) or f"{unfinished}{cause and f': {cause}'}"
            self.conclude("failed", why)

    def go_on(self, note: str, cause: str = "", blocked_by: str | None = None) -> None:
        """After a round that didn't finish the task."""
        run = self.run
        if run.identical_replies >= _IDENTICAL_REPLIES:
            loop = (
                f"the agent gave the same reply {run.identical_replies} times without a tool call"
            )
            self.conclude("failed", f"{loop}{cause and f': {cause}'}")
            return
        if blocked_by is None and run.rounds_without_tools >= run.terms.stall_threshold:
            rounds = counted(run.rounds_without_tools, "round")
            blocked_by = cause = f"stalled, with no tool call in {rounds}"
        if blocked_by is None:
            self.next_round(note, cause)
        elif run.blocked_resumes >= run.terms.max_blocked_resumes:
            self.conclude("failed", f"blocked: {blocked_by}")
        else:
            run.blocked_resumes += self.can_go_on
            self.next_round(f"{prompts.unblock(blocked_by)}\n{note}".strip(), cause)
            run.rounds_without_tools = 0

    def add_cost(self, usd: float) -> None:
        self.run.cost_usd = round((self.run.cost_usd or 0) + usd, 9)

    def add_tokens(self, tokens: int) -> None:
        self.run.tokens = max((self.run.tokens or 0) + tokens, 0)


def why_no_more_spending(run: Run) -> str | None:
    return _why_no_more_cost(run) or _why_no_more_tokens(run)


def _why_no_more_tokens(run: Run) -> str | None:
    if (cap := run.terms.max_tokens) is None:
        return None
    if run.tokens == cap:
        return f"its tokens reached the cap of {cap:,}"
    is_spent = (run.tokens or 0) > cap or run.rounds_without_tokens >= _ROUNDS_WITHOUT_TOKENS
    return run.warning if is_spent else None


def _why_no_more_cost(run: Run) -> str | None:
    if (cap := run.terms.max_cost_usd) is None:
        return None
    if run.cost_usd is None and run.rounds_without_cost >= _ROUNDS_WITHOUT_COST:
        return run.warning
    if run.cost_usd is not None and run.cost_usd >= cap:
        return run.warning or f"its cost reached the cap of ${cap:g}"
    return None
