"""Random lives of three sessions on one harness, checked against a model of that harness."""

from collections import Counter
from contextlib import suppress
from itertools import count

from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from msgspec import json

from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.questions import PermissionOption, PermissionQuestion, Selected
from turnkeeper_server.api.identity import NOBODY
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.model import Content, Session
from turnkeeper_server.features.sessions.rules import commands, events
from turnkeeper_server.features.sessions.rules import queue as rules
from turnkeeper_server.features.sessions.rules.editor import NotQueued
from turnkeeper_server.features.sessions.rules.slots import HarnessSlots

SESSIONS = st.sampled_from("abc")
PICK = st.integers(0, 5)
PAUSES = ("paused", "stopped", "turnFailed", "interrupted")


def pick(items, index):
    items = list(items)
    return items[index % len(items)] if items else "unknown"


class Sessions(RuleBasedStateMachine):
    def __init__(self, seen):
        super().__init__()
        self.seen = seen

    @initialize(capacity=st.integers(1, 3))
    def begin(self, capacity):
        self.now = 0
        self.ids = (f"action-{number}" for number in count())
        self.slots = HarnessSlots(capacity, online=True)
        self.sessions = {
            name: Session(
                id=name,
                owner="alice",
                harness="h",
                agent_preset="agent",
                permissions="ask",
                on_failure="continue" if name == "c" else "pause",
                created_at=0,
                updated_at=0,
            )
            for name in "abc"
        }
        self.session_of = {}
        self.endings = Counter()
        self.logged_as_started = Counter()
        # The harness: starts on their way to it, replies on their way back, and its agents.
        self.starts = {}
        self.replies = []
        self.working = set()
        self.told_to_cancel = set()
        self.runs = Counter()
        # Prompts on their way to a running turn, its answer to each offer, and those it took.
        self.offers, self.answers, self.taken = {}, {}, []

    def apply(self, name, command):
        self.step(name, command)
        self.serve_line()

    def serve_line(self):
        while name := self.slots.next_in_line():
            self.step(name, commands.Tick())

    def step(self, name, command):
        before = self.sessions[name]
        frozen = json.encode(before)
        with suppress(RpcError, NotQueued):
            room = self.slots.room_for(before)
            after, happened = rules.decide(before, command, NOBODY, room, self.now)
            self.slots.follow(before, after)
            self.sessions[name] = after
            self.check_revision(before, after)
            for event in happened:
                self.observe(name, event)
        assert json.encode(before) == frozen, "the rules changed their input"

    def check_revision(self, before, after):
        old, new = views.snapshot(before), views.snapshot(after)
        rise, new.revision = new.revision - old.revision, old.revision
        assert rise == (new != old)

    def observe(self, name, event):
        self.seen[type(event).__name__] += 1
        match event:
            case events.Queued(entry):
                self.session_of[entry.action_id] = name
            case events.Dispatched(entry, attempt):
                assert self.slots.online
                assert len(self.slots.taken) <= self.slots.capacity
                assert not self.runs[entry.action_id], "sent again after reaching the agent"
                assert not self.endings[entry.action_id]
                assert name not in map(self.session_of.get, self.working), "two turns at once"
                self.starts[entry.action_id] = attempt
            case events.InjectionOffered(attempt_id, entry, into) if self.slots.online:
                self.offers[attempt_id] = entry.action_id, into
            case events.Started(entry):
                self.logged_as_started[entry.action_id] += 1
            case events.CancelRequested(action_id) if self.slots.online:
                self.told_to_cancel.add(action_id)
            case events.Settled(entry):
                self.endings[entry.action_id] += 1

    # People

    @rule(name=SESSIONS, how_many=st.integers(1, 3))
    def prompt(self, name, how_many):
        for _ in range(how_many):
            self.apply(name, commands.Enqueue(next(self.ids), "prompt", Content("go", weight=2)))

    @rule(name=SESSIONS, then=st.sampled_from(["pause", "continue"]))
    def stop(self, name, then):
        had_turn = self.sessions[name].turn
        self.apply(name, commands.Stop(next(self.ids), None, then))
        after = self.sessions[name]
        if had_turn and then == "pause" and after.queue:
            assert after.halt.reason == "stopped"

    @rule(name=SESSIONS, which=PICK)
    def steer(self, name, which):
        before = self.sessions[name]
        chosen = pick(before.queue, which)
        self.apply(name, commands.Steer(chosen))
        after = self.sessions[name]
        if chosen == before.injecting:
            assert after == before, "an entry on its way into the turn can't be steered"
        elif chosen != "unknown":
            assert not after.pause
            assert not after.halt
            if after.queue[:1] == (chosen,):
                assert not after.turn or after.turn.cancelling
            else:
                assert after.turn.action_id == chosen

    @rule(name=SESSIONS, which=PICK, other=PICK, choice=st.integers(0, 6))
    def rearrange(self, name, which, other, choice):
        queue = self.sessions[name].queue
        possible = [
            commands.Edit(pick(queue, which), "new"),
            commands.Remove(pick(queue, which)),
            commands.Move(pick(queue, which), pick(queue, other)),
            commands.PauseQueue(self.now + 5000 if which else None),
            commands.Resume(),
            commands.Retry(
                ((commands.Enqueue(next(self.ids), "prompt", Content("again", weight=5)), "old"),)
            ),
            commands.Clear(),
        ]
        self.apply(name, possible[choice])

    @rule(name=SESSIONS, which=PICK)
    def inject(self, name, which):
        self.apply(name, commands.Inject(pick(self.sessions[name].queue, which), next(self.ids)))

    @rule(name=SESSIONS, is_considered=st.booleans(), answer_is_lost=st.booleans())
    def inject_into_a_running_turn(self, name, is_considered, answer_is_lost):
        """An injection is taken only after so many steps that chance alone never gets there."""
        self.prompt(name, 2)
        while self.starts:
            self.launch(0, succeeds=True)
        while self.replies:
            self.reply_arrives()
        self.inject(name, 0)
        if is_considered and self.offers:
            self.consider_offer(0, willing=True, answer_is_lost=answer_is_lost)

    @rule(name=SESSIONS)
    def answer(self, name):
        turn = self.sessions[name].turn
        for question in turn.questions[:1] if turn else ():
            self.apply(name, commands.Respond(next(self.ids), question.request_id, Selected("y")))

    # Time

    @rule(ms=st.sampled_from([500, 1000, 5000, 60_000, 120_000]))
    def time_passes(self, ms):
        # A reply that is on its way arrives long before any timeout.
        while self.replies and ms > 5000:
            self.reply_arrives()
        ms = min(ms, 1) if self.replies else ms
        self.now += ms
        for name in "abc":
            if (due := self.sessions[name].wake_at) is not None and due <= self.now:
                self.apply(name, commands.Tick())

    # The harness

    @precondition(lambda self: self.starts)
    @rule(which=PICK, succeeds=st.booleans())
    def launch(self, which, succeeds):
        action_id = pick(self.starts, which)
        attempt = self.starts.pop(action_id)
        if succeeds and not self.endings[action_id]:
            self.runs[action_id] += 1
            self.working.add(action_id)
            self.replies.append(commands.Deliver(action_id, attempt, takes_prompts=True))
        else:
            self.replies.append(commands.Refuse(action_id, attempt, "no agent"))

    @precondition(lambda self: self.offers)
    @rule(which=PICK, willing=st.booleans(), answer_is_lost=st.booleans())
    def consider_offer(self, which, willing, answer_is_lost):
        action_id, into = self.offers.pop(attempt_id := pick(self.offers, which))
        if attempt_id not in self.answers:
            self.answers[attempt_id] = willing and into in self.working
            if self.answers[attempt_id]:
                self.runs[action_id] += 1
                self.taken.append(action_id)
                self.seen["injection taken"] += 1
        if answer_is_lost:
            self.disconnect()
        else:
            answer = commands.AnswerInjection(attempt_id, self.answers[attempt_id])
            self.apply(self.session_of[action_id], answer)

    @precondition(lambda self: self.replies)
    @rule()
    def reply_arrives(self):
        reply = self.replies.pop(0)
        self.apply(self.session_of[reply.action_id], reply)

    @precondition(lambda self: self.working and self.slots.online)
    @rule(which=PICK)
    def ask(self, which):
        action_id = pick(sorted(self.working), which)
        question = PermissionQuestion(
            next(self.ids), {}, (PermissionOption("y", "Y", "allow_once"),)
        )
        self.apply(self.session_of[action_id], commands.Ask(action_id, question))

    @precondition(lambda self: self.working and self.slots.online)
    @rule(which=PICK, reason=st.sampled_from(["end_turn", "cancelled", "refusal"]))
    def finish(self, which, reason):
        self.working.remove(action_id := pick(sorted(self.working), which))
        self.slots.release_straggler(action_id)
        self.apply(
            self.session_of[action_id],
            commands.Finish(action_id, reason, injected=tuple(self.taken)),
        )

    @precondition(lambda self: self.slots.online)
    @rule()
    def disconnect(self):
        self.starts.clear()
        self.offers.clear()
        self.replies.clear()
        self.told_to_cancel.clear()
        self.slots.online = False
        for name in self.slots.sessions():
            self.step(name, commands.Tick())

    @precondition(lambda self: not self.slots.online)
    @rule(same_instance=st.booleans(), keeps_agents=st.booleans())
    def reconnect(self, same_instance, keeps_agents):
        if not same_instance and not keeps_agents:
            self.working.clear()
        self.slots.online = True
        affected = self.slots.sessions()
        stragglers = self.working - self.slots.turns_that_go_on(same_instance)
        self.told_to_cancel |= stragglers
        self.slots.set_stragglers({each: self.session_of[each] for each in sorted(stragglers)})
        for name in affected:
            self.step(name, commands.Reconnect(same_instance, frozenset(self.working)))
        self.serve_line()

    # What must always hold

    @invariant()
    def each_action_is_in_exactly_one_place(self):
        places = Counter(self.endings)
        for session in self.sessions.values():
            open_ids = [
                *session.queue,
                *([session.turn.action_id, *session.turn.joined] if session.turn else []),
            ]
            assert sorted(open_ids) == sorted(session.entries)
            assert session.weight == sum(each.content.weight for each in session.entries.values())
            places.update(open_ids)
        assert places == Counter(self.session_of.keys())

    @invariant()
    def nothing_runs_or_is_logged_twice(self):
        assert max([*self.runs.values(), *self.logged_as_started.values()], default=1) == 1

    @invariant()
    def no_entry_waits_without_a_true_reason(self):
        for name, session in self.sessions.items():
            if session.turn or not session.queue:
                continue
            match session.waiting.reason:
                case "harnessOffline":
                    assert not self.slots.online
                case "harnessBusy":
                    holders = [slot.session_id for slot in self.slots.taken.values()]
                    assert self.slots.online
                    assert len(holders) >= self.slots.capacity or name in holders
                case "dispatchFailed":
                    assert self.now < session.wake_at <= self.now + 60_000
                case reason:
                    assert reason in PAUSES
                    assert session.pause or session.halt

    @invariant()
    def slots_belong_to_turns(self):
        turns = {each.turn.action_id for each in self.sessions.values() if each.turn}
        assert {key for key, slot in self.slots.taken.items() if not slot.straggler} == turns
        assert len({slot.number for slot in self.slots.taken.values()}) == len(self.slots.taken)

    @invariant()
    def a_cancel_reaches_the_harness_and_closes_questions(self):
        for session in self.sessions.values():
            if session.turn and session.turn.cancelling:
                assert not session.turn.questions
                assert not self.slots.online or session.turn.action_id in self.told_to_cancel


def test_random_lives_keep_every_invariant():
    seen = Counter()
    run_state_machine_as_test(
        seed(2027)(lambda: Sessions(seen)),
        settings=settings(
            max_examples=200,
            stateful_step_count=60,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
    # An invariant proves nothing about a state that no life reaches.
    rarest = ("Returned", "Asked", "QuestionClosed", "InjectionEnded", "injection taken")
    assert min(seen[each] for each in rarest) >= 10, seen
