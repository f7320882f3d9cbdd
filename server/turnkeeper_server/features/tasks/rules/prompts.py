"""What the goal loop says to an agent."""

from turnkeeper_server.features.tasks.model import Run

_HOW_TO_END = (
    "End your reply with a short report. Make its last line `GOAL: complete` if the task is done, "
    "or `GOAL: blocked <why>` if you can't go on."
)

CONTINUE = "The task isn't marked as complete yet. Carry on with it."


def briefing(content: str, run: Run, note: str | None) -> str:
    """The whole task, for an agent that doesn't have it in its context."""
    instructions = ["You are working unattended: nobody will reply, so decide for yourself."]
    if run.branch:
        instructions.append(
            f"This folder is a git worktree of its own, on the branch {run.branch}."
        )
    if run.terms.check:
        instructions.append("When you say that you are done, a check of your work is run.")
    if note:
        instructions.append(f"Earlier work on this task may be in the folder already. {note}")
    return f"{content}\n\n---\n{' '.join(instructions)}\n{_HOW_TO_END}"


def follow_up(note: str) -> str:
    return f"{note}\n\n{_HOW_TO_END}"


def unblock(reason: str) -> str:
    return f"You are blocked: {reason}\nNobody can help just now. Find another way to do the task."


def carry_on(error: str) -> str:
    return f"Your last turn failed: {error}\nCarry on from where you were. Don't start over."


def check_failed(command: str, exit_code: int, output: str) -> str:
    return (
        f"The task isn't complete: the check `{command}` exited with status {exit_code}. "
        f"Mend the cause, and don't weaken the check. Its output:\n\n{output or '(none)'}"
    )
