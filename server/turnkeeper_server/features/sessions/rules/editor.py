"""A session in the middle of a decision, and the moves that several rules share."""

from msgspec.structs import replace

from turnkeeper_protocol.actions import FinalState, Outcome
from turnkeeper_protocol.changes import Changes, Landing
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.questions import Answer, Cancelled
from turnkeeper_protocol.queue import HaltReason
from turnkeeper_protocol.wire import timestamp
from turnkeeper_server.api.identity import NOBODY, Actor
from turnkeeper_server.features.sessions.model import (
    Backoff,
    Entry,
    Failure,
    Halt,
    Room,
    Session,
    Turn,
    UsageLimit,
)
from turnkeeper_server.features.sessions.rules import events, notes

FIRST_RETRY_MS = 1_000
LONGEST_RETRY_MS = 60_000

_ERROR_LENGTH = 4000


class NotQueued(Exception):
    """The entry isn't waiting. Only the store knows what became of it."""

    def __init__(self, action_id: str) -> None:
        self.action_id = action_id


class SessionEditor:
    """Works on its own copy, so a rule that raises leaves no trace."""

    def __init__(
        self, session: Session, actor: Actor, room: Room, now: int, limit: UsageLimit | None
    ) -> None:
        self.session = replace(session)
        self.actor = actor
        self.room = room
        self.now = now
        self.limit = limit
        self.events: list[events.Event] = []

    def waiting_entry(self, action_id: str) -> Entry:
        if action_id not in self.session.queue:
            raise NotQueued(action_id)
        if action_id == self.session.injecting:
            raise refusal(Reason.INVALID_STATE, "the entry is on its way to the running turn")
        return self.session.entries[action_id]

    def turn(self, action_id: str, attempt: int | None = None) -> Turn | None:
        """The running turn if it is this one. Word of any other comes too late to matter."""
        turn = self.session.turn
        if turn and turn.action_id == action_id and attempt in (None, turn.attempt):
            return turn
        return None

    def keep(self, entry: Entry) -> None:
        session = self.session
        old = session.entries.get(entry.action_id)
        session.weight += entry.content.weight - (old.content.weight if old else 0)
        session.entries = {**session.entries, entry.action_id: entry}

    def place(self, action_id: str, *, before: str | None) -> None:
        """Put an entry before another, or last."""
        if action_id != before:
            self._take_out(action_id)
            queue = list(self.session.queue)
            queue.insert(queue.index(before) if before else len(queue), action_id)
            self.session.queue = tuple(queue)

    def place_first(self, action_id: str) -> None:
        self.place(action_id, before=next(iter(self.session.queue), None))

    def check_room_in_queue(self, *, entries: int, weight: int) -> None:
        session = self.session
        # The snapshot shows those that have joined the turn too.
        held = session.queue + session.turn.joined if session.turn else session.queue
        if entries and len(held) + entries > LIMITS.queue_entries:
            message = f"the queue already holds its limit of {LIMITS.queue_entries} entries"
            raise refusal(Reason.QUEUE_FULL, message, limit=LIMITS.queue_entries)
        running = session.entries[session.turn.action_id].content.weight if session.turn else 0
        # A round or a continuation may outweigh any prompt, and the snapshot holds it too.
        total = weight + session.weight - min(running, 3 * LIMITS.prompt_bytes)
        if weight > 0 and total > LIMITS.queue_bytes:
            message = f"the queue would hold {total} bytes, over its limit of {LIMITS.queue_bytes}"
            raise refusal(Reason.QUEUE_FULL, message, limit=LIMITS.queue_bytes)

    def lift_pauses(self) -> None:
        self.session.pause = self.session.halt = self.session.failure = None
        self.retry_at_once()

    def try_in_spite_of_limit(self) -> None:
        self.session.ignores_limit = bool(self.limit and self.limit.until > self.now)

    def note_failure_seen(self) -> None:
        failure = self.session.failure
        if failure and self.actor.name not in failure.seen_by:
            self.session.failure = replace(failure, seen_by=(*failure.seen_by, self.actor.name))

    def retry_at_once(self) -> None:
        if backoff := self.session.backoff:
            self.session.backoff = replace(backoff, retry_at=self.now)

    def back_off(self, error: str) -> None:
        failures = self.session.backoff.failures if self.session.backoff else 0
        delay = min(FIRST_RETRY_MS << min(failures, 16), LONGEST_RETRY_MS)
        self.session.backoff = Backoff(failures + 1, error, self.now + delay)

    def note_changes(self, action_id: str, changes: Changes | None, total: Changes | None) -> None:
        """Without `changes`, it isn't known what changed."""
        worktree = self.session.worktree
        if changes is None or not changes.is_empty:
            if worktree and worktree.landing and not worktree.is_gone:
                landing = Landing("open", into=worktree.landing.into)
                self.session.worktree = replace(worktree, landing=landing)
            self.events.append(events.FilesChanged(action_id))
        if total:
            self.note_total(total)

    def note_total(self, total: Changes) -> None:
        worktree = self.session.worktree
        if worktree and (landing := worktree.landing) and landing.state in ("open", "empty"):
            landing = replace(landing, state="empty" if total.is_empty else "open")
            self.session.worktree = replace(worktree, landing=landing)
        self.events.append(events.Totalled(total))

    def dispatch(self) -> None:
        session = self.session
        entry = session.entries[session.queue[0]]
        session.queue, session.ignores_limit = session.queue[1:], False
        if session.failure and session.failure.author == entry.actor.name:
            session.failure = None
        session.turn = Turn(entry.action_id, entry.failed_attempts + 1, self.now)
        self.events.append(events.Dispatched(entry, session.turn.attempt))

    def mark_delivered(self) -> None:
        session = self.session
        if session.turn and not session.turn.delivered:
            session.turn = replace(session.turn, delivered=True)
            session.backoff = None
            self.events.append(events.Started(session.entries[session.turn.action_id]))

    def take_back(self, turn: Turn, error: str | None) -> None:
        """Deal with a turn that certainly never reached the agent."""
        if turn.cancelling:
            self.end_turn(turn, "cancelled")
            return
        entry = replace(self.session.entries[turn.action_id], failed_attempts=turn.attempt)
        self.session.turn = None
        self.keep(entry)
        self.place_first(entry.action_id)
        previous = self.session.backoff
        is_news = error is not None and not (previous and previous.error == error)
        self.events.append(events.Returned(entry, error, is_news))

    def end_injection(self, *, taken: bool) -> None:
        session = self.session
        if (turn := session.turn) and (action_id := session.injecting):
            joined = (*turn.joined, action_id) if taken else turn.joined
            session.turn = replace(turn, injection=None, joined=joined)
            if taken:
                self._take_out(action_id)
            into = turn.action_id if taken else None
            self.events.append(events.InjectionEnded(session.entries[action_id], into))

    def cancel_turn(self) -> None:
        if turn := self.session.turn:
            self.session.turn = replace(turn, cancelling=True)
            self.events.append(events.CancelRequested(turn.action_id))
            self._close_all_questions(turn)

    def stop_turn(self, turn: Turn) -> None:
        self.cancel_turn()
        if self.room == "offline":
            self.interrupt_turn(
                replace(turn, cancelling=True), "stopped while the harness was offline"
            )

    def interrupt_turn(self, turn: Turn, why: str) -> None:
        # It may have reached the agent, so it belongs in the conversation.
        self.mark_delivered()
        self.end_turn(turn, "interrupted", error=why)
        self.note_changes(turn.action_id, None, None)

    def end_turn(
        self,
        turn: Turn,
        state: FinalState,
        stop_reason: str | None = None,
        error: str | None = None,
        changes: Changes | None = None,
        continuation: Entry | None = None,
    ) -> None:
        session, continued_by = self.session, continuation.action_id if continuation else None
        self._close_all_questions(turn)
        # If nobody has said, it may have reached the agent, and so mustn't run again.
        self.end_injection(taken=True)
        for action_id in session.turn.joined if session.turn else ():
            self.settle(action_id, state, stop_reason, error, continued_by=continued_by)
        is_round = turn.action_id == session.round_id
        entry = session.entries[turn.action_id]
        was_read = session.turn and session.turn.delivered and not continuation
        if was_read and notes.tells_of_undo(session, entry):
            session.undone_paths = ()
        session.turn = None
        outcome = self.settle(
            turn.action_id, state, stop_reason, error, turn.cost_usd, changes, continued_by
        )
        # Without its changes, since the session is written again with every action.
        session.last_outcome = replace(outcome, changes=None)
        if continuation:
            self.keep(continuation)
            self.place_first(continuation.action_id)
            session.round_id = continued_by if is_round else session.round_id
            self.events.append(events.Queued(continuation))
            return
        if is_round:
            session.held = True
        # Whoever asked for the cancel has already said what follows it.
        if is_round or turn.was_asked_to_stop:
            return
        if session.had_backlog and not session.queue:
            self.events.append(events.Drained(outcome))
        if state != "completed" and session.on_failure == "pause":
            reason: HaltReason = "interrupted" if state == "interrupted" else "turnFailed"
            session.halt = Halt(reason, outcome.error)
            session.failure = Failure(turn.action_id, entry.actor.name, session.halt)

    def settle(
        self,
        action_id: str,
        state: FinalState,
        stop_reason: str | None = None,
        error: str | None = None,
        cost_usd: float | None = None,
        changes: Changes | None = None,
        continued_by: str | None = None,
    ) -> Outcome:
        session = self.session
        if action_id == session.round_id:
            session.round_id = None
        session.entries = dict(session.entries)
        entry = session.entries.pop(action_id)
        session.weight -= entry.content.weight
        self._take_out(action_id)
        outcome = Outcome(
            action_id=action_id,
            state=state,
            stop_reason=stop_reason,
            error=error and shortened(error),
            cost_usd=cost_usd,
            changes=changes,
            continued_by=continued_by,
            finished_at=timestamp(self.now),
        )
        injected = bool(session.turn and action_id in session.turn.joined)
        self.events.append(events.Settled(entry, outcome, self.actor, injected))
        return outcome

    def close_question(
        self, request_id: str, answer: Answer, actor: Actor = NOBODY, rule: str | None = None
    ) -> None:
        turn = self.session.turn
        if turn and any(each.request_id == request_id for each in turn.questions):
            still_open = tuple(each for each in turn.questions if each.request_id != request_id)
            self.session.turn = replace(turn, questions=still_open, heard_at=self.now)
            self.events.append(
                events.QuestionClosed(turn.action_id, request_id, answer, actor, rule)
            )

    def _take_out(self, action_id: str) -> None:
        if action_id in (queue := self.session.queue):
            self.session.queue = tuple(each for each in queue if each != action_id)

    def _close_all_questions(self, turn: Turn) -> None:
        for question in turn.questions:
            self.close_question(question.request_id, Cancelled())


def shortened(error: str) -> str:
    """A long error is cut and not refused, since a refusal would leave its turn hanging."""
    return error[:_ERROR_LENGTH]
