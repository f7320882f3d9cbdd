"""The checker's part for tasks, landings and undos."""

from collections import Counter
from itertools import pairwise


def violations(history):
    for key, task in history.tasks.items():
        yield from _runs(key, task, history.last_steps)
    yield from _landings(history)
    for undo in history.undos:
        wanted = undo.before if undo.succeeded else undo.after
        if wrong := {name for name, _ in wanted.items() ^ undo.found.items()}:
            outcome = "succeeded" if undo.succeeded else "was refused"
            yield f"undo: that of {undo.action} {outcome}, and {len(wrong)} files are wrong"


def _runs(key, task, last_steps):
    due_times = [run.due_at for run in task.runs]
    if len(due_times) > (len(set(due_times)) if task.recurs else 1):
        yield f"run twice: {key} has runs for {due_times}"
    if len(task.runs) + (task.skipped if task.recurs else 0) < task.due_times:
        yield f"run lost: {key} was due {task.due_times} times, and has runs for {due_times}"
    for earlier, later in pairwise(task.runs):
        if earlier.ended_at and later.started_at < earlier.ended_at:
            yield f"runs overlap: {earlier.id} and {later.id} of {key}"
    for run in task.runs:
        if not run.result:
            yield f"run never ended: {run.id} of {key}"
        # The check of work that lands is run again, on the branch.
        elif run.result == "done" and not task.lands and last_steps.get(run.session_id) != "passed":
            yield f"done unchecked: {run.id} of {key}"


def _landings(history):
    for key, times in Counter(commit.task for commit in history.commits).items():
        if times > 1:
            yield f"landed twice: {key} has {times} commits on the branch"
    on_branch = {commit.task: commit.id for commit in history.commits}
    for key in on_branch.keys() - history.tasks.keys():
        yield f"landed twice: {key} had ended in an earlier batch"
    for key, task in history.tasks.items():
        for run in task.runs if task.lands else ():
            told = run.landing and run.landing.commit
            if told != on_branch.get(key) or bool(told) != (run.result == "done"):
                found = on_branch.get(key)
                yield f"landing: {key} is {run.result} with {run.landing}; the branch has {found}"
    for commit in history.commits:
        if not commit.passes_check:
            yield f"broken branch: {commit.id} of {commit.task} fails the check"
    if history.uncommitted:
        yield f"half landed: the checkout has {history.uncommitted!r}"
