"""Tasks and their runs in plain words."""

import shlex
from collections.abc import Iterator

from turnkeeper_cli.output.change_wording import changes_in_brief, landing_in_brief
from turnkeeper_cli.output.wording import (
    cap_in_words,
    cost_in_words,
    limit_in_words,
    local_time,
    rules_in_words,
    unasked_warning,
    waits_in_words,
)
from turnkeeper_cli.terminal import one_line
from turnkeeper_protocol.harness import AgentOffer
from turnkeeper_protocol.questions import NOT_KNOWN_TO_ASK, spelled_out
from turnkeeper_protocol.tasks import Awaited, Execution, Skipped, TaskInfo, TaskWait
from turnkeeper_protocol.wording import counted

RESULT_COLORS = {
    "done": "green",
    "completed": "green",
    "failed": "red",
    "interrupted": "red",
    "review": "yellow",
}

_UNATTENDED_CHOICES = """\
  --night                          all but `git push`, in a sandbox and on a branch of its own
  --permissions allow --worktree   edits and commands, on a branch of its own
  --permissions read,edit          edits, while commands still wait for you
  --permissions deny               reading only, as for a review"""
_WAITS: dict[TaskWait, str] = {
    "harnessOffline": "its harness is offline",
    "dailyCap": "today's spending has reached `maxCostUsdPerDay`",
    "usageLimit": "its agent is at a usage limit",
    "previousRun": "its last run is still ending",
    "workspaceBusy": "other work is going on in its workspace",
    "maxConcurrent": "as many tasks as `maxConcurrent` allows are running",
    "harnessBusy": "its harness has no room",
}


def _goes_on_at(task: TaskInfo) -> str | None:
    """When its run goes on, if that waits for a usage limit or the daily cap."""
    ends = (end for run in task.executions for end in (run.limited_until, run.capped_until))
    return max(filter(None, ends), default=None)


def wait_of_run(task: TaskInfo) -> str | None:
    """Why its run has come to a halt, and until when."""
    return next((_wait_of(run) for run in task.executions if not run.result), None)


def _wait_of(run: Execution) -> str | None:
    if run.capped_until:
        return cap_in_words(run.capped_until)
    return limit_in_words(run.limited_until) if run.limited_until else None


def is_prechecking(task: TaskInfo) -> bool:
    """A run is listed only once its precheck has passed."""
    return task.status == "running" and all(run.result for run in task.executions)


def precheck_skip(task: TaskInfo) -> Skipped | None:
    return next((each for each in reversed(task.skipped) if each.reason == "precheck"), None)


def when_next(task: TaskInfo) -> str:
    if task.archived_at or task.paused:
        return "archived" if task.archived_at else "paused"
    if until := _goes_on_at(task):
        return f"goes on at {local_time(until)}"
    if task.waiting == "after":
        return f"due, but waits for {'; '.join(map(_awaited, task.waits_for))}"
    if task.waiting:
        return f"due, but {_WAITS[task.waiting]}"
    return local_time(task.next_run_at) if task.next_run_at else "-"


def plan_of(task: TaskInfo) -> Iterator[tuple[str, str]]:
    """Where and when it runs, what it may do unasked, and what ends it."""
    place = f"workspace {task.workspace}" if task.workspace else "a scratch folder"
    base = f"{task.base} in " if task.base else ""
    worktree = f"a new git worktree of {base}" if task.isolation == "worktree" else ""
    yield "where", f"{task.agent} on {task.harness}, in {worktree}{place}"
    when = "running now" if task.status == "running" else when_next(task)
    when = wait_of_run(task) or when
    yield "when", when + (f", and on `{task.cron}` in {task.timezone}" if task.cron else "")
    if task.after:
        yield "after", ", ".join(task.after)
    if task.precheck:
        yield "precheck", task.precheck
    yield "unasked", _unasked(task)
    if task.sandbox:
        yield "sandbox", task.sandbox
    if task.check:
        yield "check", task.check
        usual = "tests, their configuration and the check's scripts"
        yield "protects", usual if task.protect is None else ", ".join(task.protect) or "nothing"
    if task.land == "auto":
        yield "lands", "by itself, once the merged work passes the check"
    if task.on_interrupt == "stop":
        yield "restart", "a restart of its harness ends the run"
    limits = [counted(task.max_goal_rounds, "round"), _duration(task.timeout_ms)]
    limits += [f"${task.max_cost_usd:g}"] if task.max_cost_usd else []
    limits += [f"{task.max_tokens:,} tokens"] if task.max_tokens else []
    limits += [f"the deadline `{task.deadline}`"] if task.deadline else []
    yield "limits", ", ".join(limits)


def run_in_brief(run: Execution) -> str:
    facts = [counted(run.rounds, "round"), cost_in_words(run.cost_usd)]
    if run.cost_usd is None and run.tokens:
        facts.append(f"{run.tokens:,} tokens")
    if run.waits:
        minutes = round(run.waited_ms / 60_000)
        facts.append(waits_in_words(run.waits) + f" that took {minutes} min" * bool(minutes))
    if run.changes and not run.changes.is_empty:
        facts.append(changes_in_brief(run.changes))
    if run.branch and not (run.landing and run.landing.state in ("landed", "discarded")):
        facts.append(f"branch {run.branch}")
    if run.landing and run.result:
        facts.append(landing_in_brief(run.landing))
    going = _wait_of(run) or "running"
    result = f"{run.result or going}{', but being checked again' * run.rechecking}"
    why = "".join(f": {one_line(each, 3000)}" for each in (run.error, run.warning) if each)
    return f"{result} ({', '.join(facts)}){why}"


def status_of(task: TaskInfo) -> str:
    """With what has become of its latest run's work."""
    run = task.executions[-1] if task.executions else None
    if run and run.capped_until:
        return "running, at the daily cap"
    if run and run.limited_until:
        return "running, at a usage limit"
    if run is None and task.status == "stopped" and precheck_skip(task):
        return "stopped, nothing to do"
    if run is None or run.result != task.status:
        return task.status
    if run.rechecking:
        return f"{task.status}, rechecking"
    state = run.landing.state if run.landing else "empty"
    return task.status + {"empty": "", "open": ", not landed"}.get(state, f", {state}")


def next_steps(task: TaskInfo, run: Execution, choice: str = "") -> Iterator[str]:
    """The caller's commands for work that waits for a decision. `choice` names the run."""
    name = f"{shlex.quote(task.key)}{choice}"
    state = run.landing.state if run.landing else None
    if not run.result or state in ("landed", "discarded"):
        return
    if run.result == "review" or state == "open":
        yield f"See the work:   turnkeeper task diff {name}"
        if task.level != "view":
            yield f"Ask for more:   turnkeeper task reply {name} TEXT"
    if task.level != "owner":
        return
    if run.result == "review":
        yield f"Call it done:   turnkeeper task accept {name}"
    if state == "open":
        if run.result == "done":
            yield f"Merge it:       turnkeeper task land {name}"
        yield f"Throw it away:  turnkeeper task discard {name}"


def warnings_for(task: TaskInfo, agent: AgentOffer) -> Iterator[str]:
    """What would spoil a night that nobody watches."""
    kinds, rules = spelled_out(task.permissions)
    if task.permissions != "deny" and not (kinds or rules.allow):
        yield (
            f"This task will stop and wait for you before each edit or command. After "
            f"{_duration(task.question_timeout_ms)} a request is declined, and three in a row fail "
            f"the run. To leave it alone, give it one of these:\n{_UNATTENDED_CHOICES}"
        )
    if not agent.asks and task.permissions != "allow":
        yield unasked_warning(task.agent, NOT_KNOWN_TO_ASK)
    if task.max_cost_usd and not agent.reports_cost:
        yield f"If {task.agent} turns out to report no cost, the cap ends the run after two rounds."


def _awaited(other: Awaited) -> str:
    return other.key + (f", which {one_line(other.problem, 300)}" if other.problem else "")


def _unasked(task: TaskInfo) -> str:
    if task.permissions in ("allow", "deny"):
        return "anything" if task.permissions == "allow" else "no edit and no command"
    kinds, rules = spelled_out(task.permissions)
    never = f"; never {rules_in_words(rules.deny)}" if rules.deny else ""
    if kinds == "all":
        return f"anything{never}"
    listed = ", ".join(filter(None, [*kinds, rules_in_words(rules.allow)]))
    wait = f"waits {_duration(task.question_timeout_ms)} for you, then is declined"
    return (
        f"{listed}{never}; any other request {wait}"
        if listed
        else f"nothing: each request {wait}{never}"
    )


def _duration(ms: int) -> str:
    return f"{ms / 60_000:g} min" if ms >= 60_000 else f"{ms / 1000:g} s"
