"""A harness's capacity: who holds its slots, who is next, and its agents' usage limits. Pure."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from turnkeeper_protocol.queue import WaitReason
from turnkeeper_server.features.sessions.model import AgentState, Room, Session, UsageLimit

_NOT_FOR_A_SLOT = ("dispatchFailed", "usageLimit", "editing")


class Slot(Struct, frozen=True):
    """A straggler is a turn that has ended here, but that the harness may still be running."""

    action_id: str
    number: int
    session_id: str | None
    straggler: bool = False
    # Whose session it is, unless it is a straggler.
    owner: str | None = None


class HarnessSlots:
    """A slot goes to the owner who holds the fewest, and owners who hold as many take turns.

    One owner's sessions get a slot in the order in which they came to need one.
    """

    def __init__(
        self,
        capacity: int,
        online: bool,
        slots: Iterable[Slot] = (),
        line: Iterable[tuple[str, str, WaitReason]] = (),
        agents: Iterable[tuple[str, AgentState]] = (),
    ) -> None:
        self.capacity = capacity
        self.online = online
        self.taken = {slot.action_id: slot for slot in slots}
        # By owner, and then by session.
        self._lines: dict[str, dict[str, WaitReason]] = {}
        for owner, session_id, reason in line:
            self._lines.setdefault(owner, {})[session_id] = reason
        self._numbers = {slot.number for slot in self.taken.values()}
        self._stragglers = {
            slot.action_id: slot.session_id for slot in self.taken.values() if slot.straggler
        }
        self._as_stored: dict[str, Slot | None] = {}
        self.has_changed = False
        self.agents = dict(agents)
        self._changed_agents: set[str] = set()

    def limit_of(self, agent: str) -> UsageLimit | None:
        state = self.agents.get(agent)
        return state.limit if state else None

    def change_agent(self, agent: str, **fields: Any) -> None:
        self.agents[agent] = replace(self.agents.get(agent, AgentState()), **fields)
        self._changed_agents.add(agent)
        self.has_changed = True

    def take_changed_agents(self) -> dict[str, AgentState]:
        changed, self._changed_agents = self._changed_agents, set()
        return {agent: self.agents[agent] for agent in changed}

    def room_for(self, session: Session) -> Room:
        """The room that the session would find once its running turn, if any, had ended."""
        if not self.online:
            return "offline"
        if session.id in self._stragglers.values():
            return "full"
        free = self.capacity - len(self.taken) + bool(session.turn)
        # A steered entry takes over its session's slot, and doesn't go to the back of the line.
        is_first = not self._lines or (session.turn and session.turn.cancelling)
        for ahead in () if is_first else self._ready():
            if free <= 0 or ahead == session.id:
                break
            free -= 1
        return "free" if free > 0 else "full"

    def room_for_another(self) -> Room:
        """The room that a new session would find."""
        if not self.online:
            return "offline"
        return "free" if len(self.taken) < self.capacity and not self.next_in_line() else "full"

    def crowd(self) -> set[str]:
        """The owners who wait for a slot, and those who hold at least as many as one of them."""
        waiting = {owner for owner, line in self._lines.items() if any(self._ready_in(line))}
        if not (self.online and self.capacity and waiting):
            return set()
        held = Counter(slot.owner for slot in self.taken.values() if slot.owner)
        fewest = min(held[owner] for owner in waiting)
        return waiting.union(owner for owner, slots in held.items() if slots >= fewest)

    def next_in_line(self) -> str | None:
        """A session that could start now."""
        if self._lines and self.online and len(self.taken) < self.capacity:
            return next(self._ready(), None)
        return None

    def sessions(self) -> list[str]:
        """The sessions that the harness's coming or going concerns, running ones first."""
        running = [slot.session_id for slot in self.taken.values() if not slot.straggler]
        return [each for each in chain(running, *self._lines.values()) if each]

    def follow(self, before: Session, after: Session) -> None:
        """Bring slots and line up to date with a decision."""
        old = before.turn and before.turn.action_id
        new = after.turn and after.turn.action_id
        if old != new:
            if old and old not in self._stragglers:
                self._release(old)
            if new:
                self._put(Slot(new, self._free_number(), after.id, owner=after.owner))
                if after.owner in self._lines:
                    self._lines[after.owner] = self._lines.pop(after.owner)
        in_line = after.in_line_since is not None and after.waiting
        self._stand(after, in_line.reason if in_line else None)

    def forget(self, session: Session) -> None:
        """A deleted session's turn keeps its slot until the harness finishes it."""
        self._stand(session, None)
        if session.turn:
            self._hold_straggler(session.turn.action_id, session.id)

    def turns_that_go_on(self, same_instance: bool) -> set[str]:
        """Of the turns that a registering harness may list, those that haven't ended here."""
        return self.taken.keys() - self._stragglers.keys() if same_instance else set()

    def set_stragglers(self, sessions_by_action: Mapping[str, str | None]) -> None:
        for action_id in self._stragglers.keys() - sessions_by_action.keys():
            self._release(action_id)
        for action_id, session_id in sessions_by_action.items():
            self._hold_straggler(action_id, session_id)

    def release_straggler(self, action_id: str) -> None:
        if action_id in self._stragglers:
            self._release(action_id)

    def take_changes(self) -> tuple[list[Slot], list[Slot]]:
        """The stored slots to delete and those to insert, since this was last called."""
        changed, self._as_stored, self.has_changed = self._as_stored, {}, False
        claimed = [self.taken[action_id] for action_id in changed if action_id in self.taken]
        return [slot for slot in changed.values() if slot], claimed

    def _stand(self, session: Session, reason: WaitReason | None) -> None:
        line = self._lines.get(session.owner, {})
        if line.get(session.id) == reason:
            return
        self.has_changed = True
        if reason:
            self._lines.setdefault(session.owner, line)[session.id] = reason
        else:
            del line[session.id]
            if not line:
                del self._lines[session.owner]

    def _ready(self) -> Iterator[str]:
        """Those that wait only for a slot, in the order in which they would get one."""
        held = Counter(slot.owner for slot in self.taken.values())
        lines = {owner: self._ready_in(line) for owner, line in self._lines.items()}
        while lines:
            owner = min(lines, key=held.__getitem__)
            if session_id := next(line := lines.pop(owner), None):
                yield session_id
                held[owner] += 1
                lines[owner] = line

    def _ready_in(self, line: Mapping[str, WaitReason]) -> Iterator[str]:
        for session_id, reason in line.items():
            if reason not in _NOT_FOR_A_SLOT and session_id not in self._stragglers.values():
                yield session_id

    def _hold_straggler(self, action_id: str, session_id: str | None) -> None:
        number = self.taken[action_id].number if action_id in self.taken else self._free_number()
        self._put(Slot(action_id, number, session_id, straggler=True))
        self._stragglers[action_id] = session_id

    def _free_number(self) -> int:
        return next(number for number in count() if number not in self._numbers)

    def _put(self, slot: Slot) -> None:
        self._as_stored.setdefault(slot.action_id, self.taken.get(slot.action_id))
        self.taken[slot.action_id] = slot
        self._numbers.add(slot.number)
        self.has_changed = True

    def _release(self, action_id: str) -> None:
        slot = self.taken.pop(action_id)
        self._as_stored.setdefault(action_id, slot)
        self._numbers.remove(slot.number)
        self._stragglers.pop(action_id, None)
        self.has_changed = True
