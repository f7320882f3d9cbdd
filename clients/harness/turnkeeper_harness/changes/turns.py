"""The checkpoints around a turn, and the recovery of what a kill cut off. All of it blocks."""

import time
from pathlib import Path

from turnkeeper_harness.changes.actions import Action
from turnkeeper_harness.changes.private_folder import pause
from turnkeeper_harness.changes.rewriting import Rewriter
from turnkeeper_harness.changes.store import FAULTS, NoCheckpoint, Store
from turnkeeper_harness.changes.versions import Edits
from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.harness import TurnChanges

# A process may also end after a turn has, but before the server has heard of that.
_PERHAPS_UNREPORTED = """state = 'closed' AND NOT is_undo AND ended_ns > ?
    AND (was_cut_off OR number > (SELECT max(number) - 32 FROM actions))"""
_REPORTED_FOR_NS = 30 * 24 * 3600 * 10**9


def begin(store: Store, turn: Action, *, reuse: bool) -> None:
    with store.db.transaction():
        others = store.others_open(turn.folder, turn.id)
        for each in others:
            if not each.is_undo and each.session != turn.session and not store.is_cut_off(each):
                store.actions.update(each, overlapped=True)
                turn.overlapped = True
        store.actions.add(turn)
    # An undo looks for turns as it is recorded, so one of the two always sees the other.
    while any(each.is_undo or store.is_cut_off(each) for each in others):
        recover(store, turn.folder)
        others = [each for each in store.others_open(turn.folder, turn.id) if each.is_undo]
        if others:
            pause()
    with store.checkpoint(turn.folder, reuse=reuse) as index:
        mark = index.mark()
        store.actions.update(turn, mark=mark, began_ns=time.time_ns())
    turn.mark = mark


def close(store: Store, turn: Action) -> Edits:
    """Take the closing checkpoint, and store what the turn changed."""
    edits: Edits = {}
    if turn.mark is not None:
        with store.checkpoint(turn.folder) as index:
            edits = index.edits_since(turn.mark)
    edits = {path: edit for path, edit in edits.items() if edit.is_kept or edit.why_skipped}
    total = store.merger.add_up(store.actions.edits(turn.session), edits) if edits else {}
    with store.db.transaction():
        store.actions.put_edits(turn.id, edits)
        store.actions.put_edits(turn.session, total)
        store.actions.close(turn)
    turn.state = "closed"
    return edits


def end(store: Store, turn: Action) -> TurnChanges:
    if turn.mark is None:
        give_up(store, turn)
        return report(store, turn, {})
    if not (stored := store.actions.get(turn.session, turn.id)):
        return report(store, turn, {})  # The session has been deleted.
    turn.overlapped = stored.overlapped
    try:
        edits = close(store, turn)
    except FAULTS as error:
        turn.error, edits = why_failed(error), {}
        give_up(store, turn)
    return report(store, turn, edits)


def give_up(store: Store, turn: Action) -> None:
    """Record a turn that has no checkpoints, or that never reached its agent."""
    with store.db.transaction():
        if not store.actions.get(turn.session, turn.id):
            store.actions.add(turn)
        store.actions.close(turn, error=turn.error)


def report(store: Store, turn: Action, edits: Edits) -> TurnChanges:
    if not (edits or turn.error):
        return TurnChanges(turn.id, Changes((), 0, 0, 0, overlapped=bool(turn.overlapped)))
    changes, total = store.summaries(turn.session, edits, store.actions.edits(turn.session))
    changes.overlapped, changes.error = bool(turn.overlapped), turn.error
    return TurnChanges(turn.id, changes, total)


def recover(store: Store, folder: Path = Path("/")) -> None:
    """Close the turns, and roll back the undos, that were cut off in a folder."""
    with store.private.lock("recovery"):
        for action in filter(store.is_cut_off, store.others_open(folder)):
            if action.is_undo:
                roll_back(store, action)
                continue
            store.actions.update(action, was_cut_off=True)
            try:
                close(store, action)
            except FAULTS as error:
                store.actions.close(action, error=why_failed(error))


def roll_back(store: Store, undo: Action) -> None:
    Rewriter(store.db, store.merger, undo.folder, undo.id).roll_back(store.actions.edits(undo.id))
    with store.db.transaction(durable=True):
        store.actions.remove(undo.id)


def unreported(store: Store) -> list[Action]:
    """Every new process sends these, since it can't tell which are its own harness's."""
    turns = store.actions.where(_PERHAPS_UNREPORTED, time.time_ns() - _REPORTED_FOR_NS)
    return [*filter(store.is_cut_off, reversed(turns))]


def report_again(store: Store, turn: Action) -> TurnChanges:
    return report(store, turn, store.actions.edits(turn.id))


def why_failed(error: Exception) -> str:
    return str(error) if isinstance(error, NoCheckpoint) else f"the checkpoint failed: {error}"
