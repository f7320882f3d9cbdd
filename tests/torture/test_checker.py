"""A fault run that finds nothing proves something only if the checker can find each violation."""

from dataclasses import astuple

import pytest
from msgspec.structs import replace

from tests.torture.checker import violations
from tests.torture.history import (
    WORDS_A_TURN,
    Action,
    Commit,
    History,
    Injection,
    Task,
    Turn,
    Undo,
    Upload,
    View,
)
from tests.torture.plan import Plan
from tests.torture.report import Report
from turnkeeper_protocol.changes import Landing
from turnkeeper_protocol.log import omitted
from turnkeeper_protocol.tasks import Execution


def entries(name, *kinds, **fields):
    return [{"kind": kind, "requestId": name, **fields} for kind in kinds]


def words(name):
    updates = ({"content": {"text": str(number)}} for number in range(WORDS_A_TURN))
    return [{"kind": "update", "requestId": name, "update": each} for each in updates]


def whole_turn(name, **accepted):
    began = entries(name, "action", **accepted) + entries(name, "started")
    return began + words(name) + entries(name, "finished", state="completed")


def run(name, minute, **fields):
    times = {
        "due_at": f"00:0{minute}",
        "started_at": f"00:0{minute}",
        "ended_at": f"00:0{minute}:9",
    }
    counts = {"attempt": 1, "rounds": 1, "blocked_resumes": 0}
    return Execution(id=name, session_id=name, work_dir="", **times, **counts, **fields)


def set_log(history, log):
    history.logs["s"] = [each | {"seq": seq} for seq, each in enumerate(log, start=1)]
    history.views[0, "s"].seqs = [each["seq"] for each in history.logs["s"]]


def sound_history():
    """The prompts `a` and `b` run. Then `j` joins `l`, which meets a limit and goes on as `m`."""
    history = History()
    history.actions = {name: Action("s", name) for name in "ablj"}
    history.actions["j"].injected, history.actions["b"].injected = True, False
    texts = {"a": "a", "b": "b", "l": "l", "m": "l\n\nj"}
    for start, (name, text) in enumerate(texts.items()):
        history.turns.append(Turn(name, "s", text, start, start + 0.5, met_limit=name == "l"))
    history.injections.append(Injection("j", "l", "j"))
    history.final_snapshots["s"] = {"revision": 2}
    history.views[0, "s"] = View([(1, "x"), (2, "y")], [], {"revision": 2})
    log = whole_turn("a") + whole_turn("b") + entries("l", "action", "started")
    log += entries("j", "action") + entries("j", "injected", into="l")
    log += entries("j", "finished", state="failed") + entries("l", "finished", state="failed")
    set_log(history, log + whole_turn("m", continues="l"))

    history.uploads["u"] = Upload("s", "digest", reads=["digest", "digest"])
    landed = run("r4", 0, result="done", landing=Landing("landed", "c1"))
    history.tasks = {
        "once": Task(runs=[run("r1", 0, result="done")]),
        "cron": Task(recurs=True, due_times=3, skipped=1),
        "lands": Task(lands=True, runs=[landed]),
    }
    history.tasks["cron"].runs = [run("r2", 1, result="failed"), run("r3", 2, result="failed")]
    history.last_steps = {"r1": "passed", "r2": "failed"}
    history.commits.append(Commit("c1", "lands", passes_check=True))
    before, after = {"x": "1", "y": "1"}, {"x": "2", "z": "2"}
    history.undos = [Undo("d", before, after, dict(before), True)]
    history.undos.append(Undo("e", before, after, dict(after), False))
    return history


def entry(history, name, kind):
    return next(e for e in history.logs["s"] if (e["requestId"], e["kind"]) == (name, kind))


def change_run(history, key, **fields):
    history.tasks[key].runs[-1] = replace(history.tasks[key].runs[-1], **fields)


def drop_continuation(history):
    set_log(history, [each for each in history.logs["s"] if each["requestId"] != "m"])
    history.turns.pop()


def continue_again(history):
    set_log(history, history.logs["s"] + whole_turn("n", continues="l"))
    history.turns.append(Turn("n", "s", "l\n\nj", 8, 9))


DAMAGE = {
    "gap: in the log": lambda h: h.logs["s"][0].update(seq=0),
    "gap: a is completed": lambda h: h.logs["s"][2].update(kind="other"),
    "gap: viewer 0": lambda h: h.views[0, "s"].seqs.pop(),
    "lost: c was acknowledged,": lambda h: h.actions.update(c=Action("s", "c")),
    "lost: c was acknowledged on a full disk": lambda h: h.actions.update(
        c=Action("s", "c", on_full_disk=True)
    ),
    "lost: the removal": lambda h: setattr(h.actions["a"], "removed", True),
    "lost: b completed without": lambda h: h.turns.pop(1),
    "lost: the agent got Turn(action='a'": lambda h: setattr(h.actions["a"], "text", "edited"),
    "lost: the agent got Turn(action='m'": lambda h: setattr(h.turns[-1], "text", "l"),
    "twice: the log": lambda h: h.logs["s"][1].update(kind="action"),
    "twice: a reached": lambda h: h.turns.append(Turn("a", "s", "a", 5, 6)),
    "twice: j reached": lambda h: h.turns.append(Turn("j", "s", "j", 5, 6)),
    "two turns": lambda h: setattr(h.turns[0], "end", 1.2),
    "revision: viewer 0": lambda h: h.views[0, "s"].snapshots.reverse(),
    "revision: 2 of s": lambda h: h.views[0, "s"].snapshots.append((2, "z")),
    "diverged": lambda h: h.final_snapshots["s"].update(revision=3),
    "inject: the answer for b": lambda h: setattr(h.actions["b"], "injected", True),
    "inject: the answer for j": lambda h: setattr(h.actions["j"], "injected", False),
    "inject: j is cancelled": lambda h: entry(h, "j", "finished").update(state="cancelled"),
    "inject: the agent got": lambda h: setattr(h.injections[0], "into", "a"),
    "inject: j left the queue": lambda h: h.injections.clear(),
    "limit: l was queued again 0": drop_continuation,
    "limit: l was queued again 2": continue_again,
    "limit: l met none": lambda h: setattr(h.turns[2], "met_limit", False),
    "upload: u was acknowledged,": lambda h: h.uploads["u"].reads.append("other"),
    "upload: v was acknowledged on a full disk": lambda h: h.uploads.update(
        v=Upload("s", "digest", on_full_disk=True, reads=[None])
    ),
    "run twice: once": lambda h: h.tasks["once"].runs.append(run("r5", 1, result="failed")),
    "run twice: cron": lambda h: change_run(h, "cron", due_at="00:01"),
    "run lost: once": lambda h: h.tasks["once"].runs.clear(),
    "run lost: cron": lambda h: setattr(h.tasks["cron"], "skipped", 0),
    "runs overlap": lambda h: change_run(h, "cron", started_at="00:01:5"),
    "run never ended": lambda h: change_run(h, "once", result=None),
    "done unchecked: r1": lambda h: h.last_steps.update(r1="round"),
    "done unchecked: r3": lambda h: change_run(h, "cron", result="done"),
    "landed twice: lands": lambda h: h.commits.insert(0, Commit("c2", "lands", True)),
    "landed twice: old": lambda h: h.commits.append(Commit("c2", "old", True)),
    "landing: lands is done": lambda h: h.commits.clear(),
    "landing: lands is failed": lambda h: change_run(h, "lands", result="failed"),
    "broken branch": lambda h: setattr(h.commits[0], "passes_check", False),
    "half landed": lambda h: setattr(h, "uncommitted", "D  claims/lands\n"),
    "undo: that of d succeeded": lambda h: h.undos[0].found.update(z="2"),
    "undo: that of e was refused": lambda h: h.undos[1].found.update(x="1"),
    "refused": lambda h: h.refusals.append("internal error"),
}


def test_a_sound_history_has_no_violation():
    assert list(violations(sound_history())) == []


@pytest.mark.parametrize("words", DAMAGE)
def test_each_violation_is_found(words):
    DAMAGE[words](history := sound_history())
    [found] = violations(history)
    assert found.startswith(words)


def insert_before(history, later, new):
    place = (log := history.logs["s"]).index(later)
    set_log(history, log[:place] + new + log[place:])


def close_log(history):
    marker = omitted("the rest of the turn", "the server's disk is full")
    insert_before(history, entry(history, "l", "finished"), entries("l", "update", update=marker))


@pytest.mark.parametrize("damage", [drop_continuation, close_log])
@pytest.mark.parametrize(("steered", "is_excused"), [("l", True), ("b", False)])
def test_only_a_steer_during_the_turn_itself_excuses_this(damage, steered, is_excused):
    damage(history := sound_history())
    insert_before(
        history, entry(history, steered, "finished"), entries("a", "queue", change="steer")
    )
    assert (not list(violations(history))) == is_excused


def test_a_run_falls_short_of_each_kind_that_did_not_get_through():
    report = Report(Plan.mixed(actions=100_000, kills=200))
    report.add(sound_history())
    shortfalls = "\n".join(report.shortfalls)
    for kind in ("injected", "uploads", "usage limit", "`done`", "undos", "landings", "disks"):
        assert kind in shortfalls
    report.counts.update(dict.fromkeys(["landings", "undos"], 100))
    assert "landings" not in "\n".join(report.shortfalls)


def test_the_batches_add_up_to_the_plan():
    plan = Plan.mixed(actions=1_000_001, kills=77)
    batches = [astuple(each) for each in plan.batches(20_000)]
    assert tuple(map(sum, zip(*batches, strict=True))) == astuple(plan)
    assert max(actions for actions, *_ in batches) <= 20_000
