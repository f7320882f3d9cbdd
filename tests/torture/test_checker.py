"""A fault run that finds nothing proves something only if the checker can find each violation."""

import pytest

from tests.torture.checker import violations
from tests.torture.history import WORDS_A_TURN, Action, History, Run, View


def sound_history():
    """One session in which the prompts `a` and `b` ran in turn, under one viewer."""
    history, entries = History(), []
    for start, name in enumerate("ab"):
        history.actions[name] = Action("s", name)
        history.runs.append(Run(name, "s", name, start, start + 0.5))
        updates = [
            {"kind": "update", "update": {"content": {"text": str(number)}}}
            for number in range(WORDS_A_TURN)
        ]
        finish = {"kind": "finished", "state": "completed"}
        own = [{"kind": "action"}, {"kind": "started"}, *updates, finish]
        entries += [each | {"requestId": name} for each in own]
    history.logs["s"] = [each | {"seq": seq} for seq, each in enumerate(entries, start=1)]
    history.final_snapshots["s"] = {"revision": 2}
    seqs = [each["seq"] for each in history.logs["s"]]
    history.views[0, "s"] = View([(1, "x"), (2, "y")], seqs, {"revision": 2})
    return history


DAMAGE = {
    "gap: in the log": lambda h: h.logs["s"][0].update(seq=0),
    "gap: a is completed": lambda h: h.logs["s"][2].update(kind="other"),
    "gap: viewer 0": lambda h: h.views[0, "s"].seqs.pop(),
    "lost: c was acknowledged": lambda h: h.actions.update(c=Action("s", "c")),
    "lost: the removal": lambda h: setattr(h.actions["a"], "removed", True),
    "lost: b completed without": lambda h: h.runs.pop(),
    "lost: the agent got": lambda h: setattr(h.actions["a"], "text", "edited"),
    "twice: the log": lambda h: h.logs["s"][1].update(kind="action"),
    "twice: a reached": lambda h: h.runs.append(Run("a", "s", "a", 5, 6)),
    "two turns": lambda h: setattr(h.runs[0], "end", 1.2),
    "revision: viewer 0": lambda h: h.views[0, "s"].snapshots.reverse(),
    "revision: 2 of s": lambda h: h.views[0, "s"].snapshots.append((2, "z")),
    "diverged": lambda h: h.final_snapshots["s"].update(revision=3),
}


def test_a_sound_history_has_no_violation():
    assert list(violations(sound_history())) == []


@pytest.mark.parametrize("words", DAMAGE)
def test_each_violation_is_found(words):
    DAMAGE[words](history := sound_history())
    [found] = violations(history)
    assert found.startswith(words)
