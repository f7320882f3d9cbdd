"""What a person should hear of a session or a task. An item lasts as long as its cause."""

from collections.abc import Iterator

from turnkeeper_protocol.console import run_link, session_link, task_link
from turnkeeper_protocol.questions import question_title
from turnkeeper_protocol.queue import WAIT_MEANINGS
from turnkeeper_server.features.notifications.model.targets import Item
from turnkeeper_server.features.notifications.rules.wording import failure_in_words, with_cause
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.tasks.model import Run, Task, trouble_with


def editors_of(session: Session) -> set[str]:
    """Those who may answer there, without every admin."""
    return {session.owner, *(name for name, level in session.grants.items() if level == "edit")}


def name_of(session: Session) -> str:
    if session.run:
        return f"Task {session.run.task_key}"
    return f"Session {(session.title or session.workspace or session.agent_preset)[:60]}"


def of_session(session: Session) -> Iterator[Item]:
    name, link = name_of(session), session_link("", session.id)
    for question in session.turn.questions if session.turn else ():
        key = f"question\n{session.id}\n{question.request_id}"
        text = f"{name} asks: {question_title(question)}"
        yield Item(key=key, event="question", text=text, link=link)
    key, failure = f"session\n{session.id}", session.failure
    is_halted = session.halt and session.halt.reason != "stopped"
    if failure and (is_halted or not failure.seen_by):
        text = f"{name}{' is paused' if is_halted else ''}: {failure_in_words(failure)}"
        yield Item(key=key, event="attention", version=failure.action_id, text=text, link=link)
    # A run gives up by itself, and is told of then.
    elif session.backoff and not (session.round_id or session.pause or session.halt):
        text = with_cause(f"{name}: {WAIT_MEANINGS['dispatchFailed']}", session.backoff.error)
        yield Item(key=key, event="attention", text=text, link=link)


def of_task(task: Task) -> Iterator[Item]:
    if task.archived_at is not None:
        return
    if run := task.failure:
        yield Item(
            key=failure_key(task),
            event="attention",
            version=f"{run.id} {run.result}",
            text=f"Task {task.key}: {trouble_with(run)}",
            link=run_link("", task.key, run.id),
        )
    for each in task.waits_for:
        if each.problem:
            yield Item(
                key=f"after\n{task.id}\n{each.key}",
                event="attention",
                text=f"Task {task.key} waits for {each.key}, which {each.problem}",
                link=task_link("", task.key),
            )


def failure_key(task: Task) -> str:
    return f"task\n{task.id}"


def queue_emptied(session: Session) -> Item:
    return Item(
        key=f"emptied\n{session.id}",
        event="finished",
        version=str(session.revision),
        text=f"{name_of(session)} has worked off its queue",
        link=session_link("", session.id),
    )


def run_done(run: Run) -> Item:
    landing = run.landing
    landed = f", and landed in {landing.into}" if landing and landing.state == "landed" else ""
    return Item(
        key=f"done\n{run.task_id}",
        event="finished",
        version=run.id,
        text=f"Task {run.key} is done{landed}",
        link=run_link("", run.key, run.id),
    )
