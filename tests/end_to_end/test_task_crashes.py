"""No task lost, no run doubled and no delivery dropped, wherever the server is killed."""

import signal
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.processes import SCRIPTED_AGENT, agent_toml
from tests.support.recording import Recording
from tests.support.wire import TaskOnWire, eventually

pytestmark = [pytest.mark.heavy, pytest.mark.parametrize("moment", ["before", "after"])]


@pytest.fixture
def recording(tmp_path):
    return Recording(tmp_path / "agent.jsonl")


@pytest.fixture
def crash(machine, recording, moment):
    """Serve until `provoke` has led to the kill, then serve again."""

    async def run(step, provoke):
        config = 'webhook_allowed_hosts = ["127.0.0.1"]\n'
        config += agent_toml("scripted", SCRIPTED_AGENT, RECORD=recording.file)
        script = Path(__file__).with_name("crashing_server.py")
        server = await machine.serve(config, launcher=(sys.executable, script, moment, step))
        await provoke()
        assert await server.exit_code() == -signal.SIGKILL
        await machine.serve()
        return TaskOnWire(machine.admin, "task")

    return run


async def test_around_the_claim_of_a_run(machine, crash, recording, moment):
    async def schedule_it():
        await machine.admin.new_task(schedule="2999-01-01")
        soon = datetime.now(UTC) + timedelta(seconds=0.3)
        await machine.admin.call("task.update", key="task", schedule=soon.isoformat())

    task = await crash("claim", schedule_it)
    await task.ending()
    detail = await task.get()
    outcome = [each["result"] for each in detail["executions"]], len(recording.prompts)
    assert outcome == (["done"], 1)
    assert (await task.folder() / "task.md").read_text() == "Do it."


async def test_around_the_taking_of_an_inbox_file(machine, crash):
    inbox = machine.data / "inbox"

    async def drop_it():
        (inbox / "task.md").write_text("<!-- cron: @yearly -->\nDo it.")

    await crash("take", drop_it)
    await machine.admin.call("inbox.scan")
    assert [each["key"] for each in (await machine.admin.call("task.list"))["tasks"]] == ["task"]
    assert [str(each.relative_to(inbox)) for each in inbox.rglob("*.md*")] == ["accepted/task.md"]


async def test_around_the_sending_of_a_webhook(machine, crash, receiver, recording, moment):
    await crash("send", lambda: machine.admin.new_task(webhook=receiver.url))

    async def delivered():
        return (await machine.admin.call("webhook.deliveries", state="delivered"))["deliveries"]

    [delivery] = await eventually(delivered)
    ids = [each.headers["webhook-id"] for each in receiver.posts]
    assert (ids, len(recording.prompts)) == ([delivery["id"]] * (1 if moment == "before" else 2), 1)
