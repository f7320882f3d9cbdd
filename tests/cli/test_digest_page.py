"""The digest's first screen, of 24 rows and 80 columns, after a night of twenty tasks."""

import pytest
from rich.cells import chop_cells

from turnkeeper_cli.output.digest_page import page_of
from turnkeeper_protocol.changes import Landing
from turnkeeper_protocol.digest import Attention, Digest, RunDigest, Totals

NOW = "2027-01-02T03:00:00.000Z"


def night(results, landed, waiting=()):
    """The last `landed` runs have landed."""
    facts = {"id": "1", "session_id": "s", "attempt": 1, "due_at": NOW, "started_at": NOW}
    facts |= {"work_dir": "", "rounds": 1, "blocked_resumes": 0, "last_reply": "One.\nTwo."}
    runs = [RunDigest(**facts, key=f"t{n}", result=each) for n, each in enumerate(results)]
    for run in runs[len(runs) - landed :]:
        run.landing = Landing("landed", "abc", "main")
    needs = [
        Attention("run", "原因 " * 90, "s", run.key, f"task:{run.key}", NOW, run.result)
        for run in runs
        if run.result != "done" and not run.landing
    ]
    counts = {"runs_done": results.count("done"), "runs_in_review": results.count("review")}
    counts |= {"prompts": 0, "prompts_completed": 0, "unknown_costs": 0, "waits": 2}
    totals = Totals(runs=len(runs), runs_landed=landed, **counts)
    page = page_of(Digest(NOW, totals, runs, [], needs, waiting=waiting))
    return [row for text, _ in page for row in chop_cells(text, 80) or [""]]


@pytest.mark.parametrize(
    ("results", "landed", "words"),
    [
        (["review", *["done"] * 19], 19, "20 runs: 19 landed, 1 in review."),
        (
            ["failed", "stopped", "done", "done"],
            1,
            "4 runs: 1 landed, 1 done, 2 failed or stopped.",
        ),
        (["done", "failed"], 1, "2 runs: 1 landed, 1 done."),
    ],
)
def test_the_headline_counts_each_run_once(results, landed, words):
    assert night(results, landed)[0] == f"{words} 2 waits for a usage limit."


def test_what_to_do_follows_from_the_result():
    screen = "\n".join(night(["review", *["done"] * 19], 19)[:24])
    assert screen.index("Needs you") < screen.index("task diff t0") < screen.index("Tasks")


def test_a_bad_night_fits_too_and_loses_nothing():
    ends = [f"2027-01-02T0{n % 5}:00:00.000Z" for n in range(20)]
    waiting = [Attention("run", "", "s", f"waiting-task-{n}", at=at) for n, at in enumerate(ends)]
    rows = night(["failed"] * 20, 0, waiting)
    screen, rest = "\n".join(rows[:24]), "\n".join(rows[24:])
    order = [
        "20 failed",
        "task show t0",
        "more, listed below",
        "Waiting for",
        "8 more, until later",
    ]
    assert sorted(order, key=screen.index) == order
    assert all(f"--dismiss task:t{n}\n" in rest for n in range(20))
