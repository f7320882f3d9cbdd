"""A session's ended turns, and which of them a person means."""

from collections.abc import Iterator

from turnkeeper_cli.connection.lookup import only_match, short_id
from turnkeeper_cli.failures import Failure
from turnkeeper_client import Session
from turnkeeper_protocol.actions import ActionInfo
from turnkeeper_protocol.wording import counted

_LONGEST_NUMBER = 3


class Turns:
    """A session's turns and undos, each in the order in which they ended."""

    def __init__(self, session_id: str, actions: list[ActionInfo]) -> None:
        ended = sorted(filter(_ran, reversed(actions)), key=lambda each: each.finished_at or "")
        self.turns = [each for each in ended if not each.undoes]
        self.undos = [each for each in ended if each.undoes]
        self._actions = {each.action_id: each for each in actions}
        self._session = short_id(session_id)
        self._advice = f"See them with `turnkeeper turns --session {self._session}`."

    @classmethod
    async def of(cls, session: Session) -> "Turns":
        return cls(session.id, [each async for each in session.list_actions()])

    def number_of(self, turn_id: str) -> int:
        return [each.action_id for each in self.turns].index(turn_id) + 1

    def other_parts(self, turn: ActionInfo) -> list[ActionInfo]:
        """The rest of the same prompt's work, if usage limits split it, in any state."""
        first = turn
        while first.continues in self._actions:
            first = self._actions[first.continues]
        parts = [first]
        while (next_id := parts[-1].continued_by) in self._actions:
            parts.append(self._actions[next_id])
        return [each for each in parts if each.action_id != turn.action_id]

    def split_notes(self, turn: ActionInfo, command: str) -> Iterator[str]:
        """For a `diff`, `undo` or `redo` of this turn, which leaves out the other parts."""
        for part in self.other_parts(turn):
            if part.state == "queued":
                yield "A usage limit cut that turn off, and its prompt is queued to run again."
            elif part in self._changing() and bool(part.undone_by) == (command == "redo"):
                number = self.number_of(part.action_id)
                yield (
                    f"A usage limit split that prompt's work, and turn {number} has more of it: "
                    f"`turnkeeper {command} {number} --session {self._session}`"
                )

    def named(self, reference: str) -> ActionInfo:
        """By its number, the start of its id, or `last` for the last that changed something."""
        if reference == "last":
            return self._last(self._changing(), "has changed a file")
        if reference.isdecimal() and len(reference) <= _LONGEST_NUMBER:
            if not 1 <= int(reference) <= len(self.turns):
                had = counted(len(self.turns), "ended turn")
                message = f"there is no turn {reference}: session {self._session} has {had}"
                raise Failure(message, self._advice)
            return self.turns[int(reference) - 1]
        by_id = {each.action_id: each for each in (*self.turns, *self.undos)}
        return by_id[only_match("ended turn", reference, by_id, self._advice)]

    def to_undo(self, reference: str | None) -> ActionInfo:
        if reference in (None, "last"):
            standing = [each for each in self._changing() if not each.undone_by]
            return self._last(standing, "has changes left to undo")
        action = self.named(str(reference))
        if action.undone_by:
            advice = f"`turnkeeper redo {reference}` brings it back."
            raise Failure(f"turn {reference} is undone already", advice)
        return action

    def to_redo(self, reference: str | None) -> ActionInfo:
        """The undo to take back."""
        in_force = {each.undone_by for each in self.turns}
        undos = {each.action_id: each for each in self.undos if each.action_id in in_force}
        if reference in (None, "last"):
            return self._last([*undos.values()], "is undone")
        action = self.named(str(reference))
        if undo := undos.get(action.undone_by or action.action_id):
            return undo
        raise Failure(f"turn {reference} isn't undone", self._advice)

    def _changing(self) -> list[ActionInfo]:
        """Also those without a checkpoint, so that an earlier turn isn't taken for the last."""
        return [each for each in self.turns if not (each.changes and each.changes.is_empty)]

    def _last(self, actions: list[ActionInfo], what: str) -> ActionInfo:
        if not self.turns:
            advice = "`turnkeeper doctor` says whether its harness keeps checkpoints."
            raise Failure(f"no turn of session {self._session} has ended with a checkpoint", advice)
        if not actions:
            raise Failure(f"no turn of session {self._session} {what}", self._advice)
        return actions[-1]


def _ran(action: ActionInfo) -> bool:
    """A turn that was cut off gets its changes only when its harness is back."""
    return bool(action.changes) or action.state == "interrupted"
