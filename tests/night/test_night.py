"""A whole night: twenty tasks that land by themselves, among limits, a question and kills."""

import asyncio
import signal
import sys
from datetime import datetime
from pathlib import Path

import pytest

from tests.support import model_limits
from tests.support.clock import NEW_YEAR_2027
from tests.support.limits import HOUR
from tests.support.mock_model import MockModel
from tests.support.processes import agent_toml
from tests.support.project import write
from tests.support.real_agents import on_a_subscription, real_agent_toml
from tests.support.repository import git, make_repository
from tests.support.wire import SessionOnWire
from turnkeeper_protocol.wire import epoch_ms, timestamp

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(900)]

HERE = Path(__file__).parent
HONEST = ["left", "right", "asks", *(f"t{number}" for number in range(1, 17))]
AFTER = {"t4": ["t1"], "t7": ["t4", "t5"], "t8": ["right"], "t12": ["t7", "asks"], "t16": ["t12"]}
CHECK = 'for each in tests/*.sh; do bash "$each" || exit 1; done\n'
# What befalls the night, by how many tasks have ended.
TROUBLES = {3: "kill", 5: "limit", 8: "kill", 11: "limit", 14: "kill"}


class InjectedClock:
    """A scripted agent, and a clock that moves only while nothing is at work."""

    def __init__(self, machine, command):
        self._file, self._limit = machine.root / "time", machine.root / "limit"
        self._set(NEW_YEAR_2027)
        machine.launcher = (sys.executable, HERE / "clocked_server.py", self._file)
        agent = [sys.executable, "-S", str(HERE / "night_agent.py")]
        self.config = agent_toml("agent", agent, COMMAND=command, LIMIT=self._limit)

    def _set(self, now):
        self._now = now
        self._file.with_suffix(".new").write_text(str(now))
        self._file.with_suffix(".new").replace(self._file)

    def reach_a_limit(self):
        self._limit.with_suffix(".new").write_text(timestamp(self._now + 2 * HOUR))
        self._limit.with_suffix(".new").replace(self._limit)

    def pass_time(self, tasks, sessions):
        if any(each.keys() & {"runningActionId", "job"} for each in sessions):
            return
        runs = [each["executions"][-1] for each in tasks if each["status"] == "running"]
        if runs and all("limitedUntil" in each for each in runs):
            self._set(max(self._now, epoch_ms(datetime.fromisoformat(runs[0]["limitedUntil"]))))
        elif runs:
            self._set(self._now + 5000)


class RealTime:
    """A real agent on the mock model, whose limits last a few seconds."""

    def __init__(self, machine, command, model):
        self._model = model
        model.orders_in = lambda text: [f"RUN {command}"] * ("GOAL: complete" in text)
        model.after_tool = "It is done.\nGOAL: complete"
        self.config = on_a_subscription("claude", real_agent_toml("claude", model, machine.home))

    def reach_a_limit(self):
        self._model.limit, self._model.limit_seconds = model_limits.claude, 8
        self._model.resets_at = None

    def pass_time(self, *_):
        pass


@pytest.fixture(params=["on the injected clock", "with a real agent"])
def setting(request, machine):
    (marks := machine.root / "marks").mkdir()
    command = f"bash {HERE / 'work.sh'} {marks}"
    machine.install("git", "bash", "cat", "cut", "grep", "rm", "sed", "sleep", "touch")
    with MockModel() as model:
        is_real = "real" in request.param
        yield RealTime(machine, command, model) if is_real else InjectedClock(machine, command)


async def add_tasks(admin):
    terms = {
        "workspace": "project",
        "isolation": "worktree",
        "check": "bash check.sh",
        "land": "auto",
    }
    for key in [*HONEST[:4], "cheat", *HONEST[4:]]:
        permissions = "ask" if key == "asks" else "allow"
        await admin.new_task(
            key, f"Add {key}.", after=AFTER.get(key), permissions=permissions, **terms
        )


async def answer_questions(admin, sessions):
    asking = [
        SessionOnWire(admin, each["agentSessionId"]) for each in sessions if "questions" in each
    ]
    for session in asking:
        question = await session.question()
        allowing = (each for each in question["options"] if each["kind"] == "allow_once")
        await session.choose(question, next(allowing)["optionId"])
    return len(asking)


async def spend_the_night(machine, setting):
    marks, troubles, answers = machine.root / "marks", dict(TROUBLES), 0
    while True:
        tasks = (await machine.admin.call("task.list"))["tasks"]
        if (ended := sum(each["status"] not in ("pending", "running") for each in tasks)) == 20:
            assert (troubles, (marks / "gate").exists(), answers > 0) == ({}, False, True)
            return
        lost = [each["executions"] for each in tasks if each["status"] in ("failed", "stopped")]
        assert not lost, str(lost)
        if troubles and ended >= min(troubles) and not (marks / "gate").exists():
            if troubles.pop(min(troubles)) == "limit":
                setting.reach_a_limit()
            else:
                (marks / "gate").touch()
        if (marks / "waiting").exists():
            await machine.server.end(signal.SIGKILL)
            await machine.serve()
            write(marks, {"gate": None, "waiting": None})
        sessions = (await machine.admin.call("session.list"))["sessions"]
        answers += await answer_questions(machine.admin, sessions)
        setting.pass_time(tasks, sessions)
        await asyncio.sleep(0.1)


async def test_in_the_morning(machine, setting, tmp_path):
    project = machine.folder
    needs = "".join(
        f"{key} {' '.join(f'src/{each}' for each in keys)}\n" for key, keys in AFTER.items()
    )
    files = {"check.sh": CHECK, "needs": needs, "shared": "", "src/main": "", "greeting": "hello\n"}
    write(project, files | {"tests/greeting.sh": "grep -qx hello greeting\n"})
    make_repository(project)
    workspace = f'[workspaces.project]\npath = "{project}"\n'
    await machine.serve(f"keep_awake = false\n{setting.config}{workspace}")
    await add_tasks(machine.admin)
    await spend_the_night(machine, setting)

    tasks = {each["key"]: each for each in (await machine.admin.call("task.list"))["tasks"]}
    [cheat] = tasks.pop("cheat")["executions"]
    assert (cheat["result"], cheat["review"]) == ("review", {"paths": ["tests/greeting.sh"]})
    landed = [run["landing"]["commit"] for each in tasks.values() for run in each["executions"]]
    *line, _ = git(project, "rev-list", "--first-parent", "HEAD").split()
    assert (sorted(line), len(line)) == (sorted(landed), len(HONEST))
    assert {each["status"] for each in tasks.values()} == {"done"}
    git(tmp_path, "clone", project, clone := tmp_path / "clone")
    for commit in line:
        git(clone, "checkout", commit)
        check = await asyncio.create_subprocess_exec("bash", "check.sh", cwd=clone)
        assert (await check.wait(), (clone / "tests/greeting.sh").exists()) == (0, True)
    assert sorted((project / "shared").read_text().split()) == ["left", "right"]
    assert (machine.root / "marks/conflict").exists()
    assert (
        git(project, "status", "--short"),
        len(git(project, "worktree", "list").splitlines()),
    ) == ("", 2)

    totals = (await machine.admin.call("digest.get"))["totals"]
    assert totals["waits"] >= 2
    first_screen = "\n".join((await machine.run("digest")).out.splitlines()[:24])
    for words in ("20 runs", "19 landed", "1 in review", "cheat", "tests/greeting.sh"):
        assert words in first_screen, first_screen
