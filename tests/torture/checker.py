"""Holds a history against the promises. Each violation starts with the promise's name."""

from collections import Counter, defaultdict
from itertools import pairwise

from tests.torture import work_checker
from tests.torture.history import WORDS_A_TURN, Action

_STEPS = ("action", "started", "injected", "finished")
_FULL_DISK_MARKER = "the server's disk is full"


def violations(history):
    for session, log in history.logs.items():
        if [entry["seq"] for entry in log] != list(range(1, len(log) + 1)):
            yield f"gap: in the log of {session}"
    logged = _Logged(history)
    actions = _with_continuations(history)
    yield from _actions(history, actions, logged)
    yield from _turns(history, actions)
    yield from _injections(history, actions, logged)
    yield from _limits(history, logged)
    yield from _uploads(history)
    yield from _views(history)
    yield from work_checker.violations(history)
    yield from (f"refused: {each}" for each in history.refusals)


class _Logged:
    """The logs' entries by action and kind, and the turns that a stop or a steer came during."""

    def __init__(self, history):
        self._entries, self.cancelled = defaultdict(list), set()
        for log in history.logs.values():
            is_cancelling = False
            for entry in log:
                action_id = entry.get("requestId")
                self._entries[action_id, entry["kind"]].append(entry)
                is_cancelling |= entry.get("type") == "stop" or entry.get("change") == "steer"
                if is_cancelling and entry["kind"] == "finished" and self.all(action_id, "started"):
                    self.cancelled.add(action_id)
                    is_cancelling = False

    def all(self, action_id, kind):
        return self._entries.get((action_id, kind), [])

    def field(self, action_id, kind, name):
        return next((each.get(name) for each in self.all(action_id, kind)), None)

    def state(self, action_id):
        return self.field(action_id, "finished", "state")


def _with_continuations(history):
    """A continuation must have the text of its turn, and then those that were injected."""
    actions, joined = dict(history.actions), defaultdict(list)
    for session, log in history.logs.items():
        for entry in log:
            if entry["kind"] == "injected":
                joined[entry["into"]].append(entry["requestId"])
            elif turn_id := entry.get("continues"):
                texts = (
                    actions[each].text for each in (turn_id, *joined[turn_id]) if each in actions
                )
                actions[entry["requestId"]] = Action(session, "\n\n".join(texts))
    return actions


def _acknowledged(thing):
    return "was acknowledged" + " on a full disk" * thing.on_full_disk


def _text(update):
    return update.get("why") or update["content"]["text"]


def _actions(history, actions, logged):
    reached = Counter(each.action for each in (*history.turns, *history.injections))
    for action_id, times in reached.items():
        if times > 1:
            yield f"twice: {action_id} reached an agent {times} times"
    for action_id, action in actions.items():
        kinds = {kind: len(logged.all(action_id, kind)) for kind in _STEPS}
        if not kinds["action"] or not kinds["finished"]:
            yield f"lost: {action_id} {_acknowledged(action)}, and its log has {kinds}"
            continue
        if max(kinds["action"], kinds["started"] + kinds["injected"], kinds["finished"]) > 1:
            yield f"twice: the log of {action_id} has {kinds}"
        state = logged.state(action_id)
        if action.removed != (state == "removed") or (action.removed and action_id in reached):
            yield f"lost: the removal of {action_id} is {action.removed}, and it is {state}"
        words = [_text(each["update"]) for each in logged.all(action_id, "update")]
        # So that it can end on a full disk, a cancelled turn's log is closed with a marker.
        is_cut = action_id in logged.cancelled and words[-1:] == [_FULL_DISK_MARKER]
        words = words[:-1] if is_cut else words
        whole = state == "completed" and action.text is not None and not kinds["injected"]
        if words != [str(n) for n in range(WORDS_A_TURN if whole and not is_cut else len(words))]:
            yield f"gap: {action_id} is {state} with the updates {words}"
        if whole and action_id not in reached:
            yield f"lost: {action_id} completed without reaching an agent"


def _turns(history, actions):
    by_session = defaultdict(list)
    for turn in sorted(history.turns, key=lambda turn: turn.start):
        by_session[turn.session].append(turn)
        action = actions.get(turn.action)
        if action is None or (action.session, action.text) != (turn.session, turn.text):
            yield f"lost: the agent got {turn}, and the client was promised {action}"
    for turns in by_session.values():
        for earlier, later in pairwise(turns):
            if later.start < earlier.end:
                yield f"two turns: {earlier.action} and {later.action}"


def _injections(history, actions, logged):
    taken = {each.action: each for each in history.injections}
    for action_id, action in actions.items():
        into, state = logged.field(action_id, "injected", "into"), logged.state(action_id)
        if action.injected not in (None, bool(into)):
            yield f"inject: the answer for {action_id} was {action.injected}, and it joined {into}"
        if into and state != logged.state(into):
            yield f"inject: {action_id} is {state}, unlike the turn that it joined"
        if injection := taken.get(action_id):
            if (injection.into, injection.text) != (into, action.text):
                yield f"inject: the agent got {injection}, and the log has it join {into}"
        elif into and state != "interrupted":
            yield f"inject: {action_id} left the queue, and reached no agent"


def _limits(history, logged):
    """A limit queues the prompt again, unless the turn was being cancelled or was cut off."""
    met = {turn.action for turn in history.turns if turn.met_limit}
    again = Counter(
        e["continues"] for log in history.logs.values() for e in log if "continues" in e
    )
    for action_id in again.keys() - met:
        yield f"limit: {action_id} met none, and was queued again"
    for action_id in met:
        is_excused = action_id in logged.cancelled or logged.state(action_id) == "interrupted"
        if again[action_id] not in ((0, 1) if is_excused else (1,)):
            yield f"limit: {action_id} was queued again {again[action_id]} times"


def _uploads(history):
    for uri, upload in history.uploads.items():
        if set(upload.reads) != {upload.digest}:
            yield f"upload: {uri} {_acknowledged(upload)}, and read back as {upload.reads}"


def _views(history):
    contents = {}
    for (viewer, session), view in history.views.items():
        who = f"viewer {viewer} of {session}"
        for (before, _), (after, _) in pairwise(view.snapshots):
            if after < before:
                yield f"revision: {who} went from {before} back to {after}"
        for revision, digest in view.snapshots:
            if contents.setdefault((session, revision), digest) != digest:
                yield f"revision: {revision} of {session} had two contents"
        if view.refusals or view.seqs != list(range(1, len(history.logs[session]) + 1)):
            yield f"gap: {who} got {len(view.seqs)} entries, and {view.refusals[:1]}"
        if view.last_snapshot != history.final_snapshots[session]:
            yield f"diverged: {who}"
