"""The main job, with a real coding agent and a mock model."""

import json
import signal
from pathlib import Path

import pytest
from standardwebhooks import Webhook

from tests.support.mock_model import MockModel
from tests.support.processes import all_end
from tests.support.real_agents import real_agent_toml
from tests.support.repository import make_repository
from tests.support.wire import TaskOnWire, eventually, texts

pytestmark = pytest.mark.heavy


@pytest.fixture
def model():
    with MockModel() as model:
        model.orders_in = lambda text: [text]
        yield model


def conversations(model):
    """The prompts that the model saw each time that there was a new one."""
    return [*{len(each.orders): each.orders for each in model.requests if each.tools}.values()]


async def session_in_project(machine, model):
    await machine.serve(real_agent_toml("opencode", model, machine.home))
    workspace = await machine.admin.call("workspace.add", path=str(machine.folder))
    return await machine.admin.new_session(workspace=workspace["id"])


async def test_it_works_through_a_queue_that_people_rearrange(machine, model):
    session = await session_in_project(machine, model)
    viewers = [await machine.sign_in(name) for name in ("alice", "bob", "carol")]
    for viewer, name in zip(viewers, ("alice", "bob", "carol"), strict=True):
        await session.call("session.grant", name=name, level="view" if name == "carol" else "edit")
        await viewer.on(session).call("session.subscribe", afterSeq=0)
    alice, bob, _ = (viewer.on(session) for viewer in viewers)

    busy = await alice.prompt("HANG on")
    await eventually(lambda: session.reply_to(busy))
    write = "RUN echo made > made.txt"
    edited, removed, steered = await alice.prompts("a typo", "not wanted", write)
    await bob.call("queue.edit", actionId=edited, prompt="the fixed text")
    await bob.call("queue.remove", actionId=removed)
    assert texts(await session.snapshot()) == ["the fixed text", write]
    await alice.call("queue.steer", actionId=steered)

    question = await bob.question()
    assert question["toolCall"]["kind"] == "execute"
    assert not (machine.folder / "made.txt").exists()
    [once] = [each["optionId"] for each in question["options"] if each["kind"] == "allow_once"]
    await bob.choose(question, once)
    await session.ending(edited)

    assert (machine.folder / "made.txt").read_text() == "made\n"
    prompts = ["HANG on", write, "the fixed text"]
    assert conversations(model) == [prompts[:1], prompts[:2], prompts]
    states = [await session.state(each) for each in (busy, removed, steered, edited)]
    assert states == ["cancelled", "removed", "completed", "completed"]
    assert await session.reply_to(edited) == "Heard: the fixed text"

    final = await session.snapshot()
    assert final.keys() == {"agentSessionId", "revision", "entries"}
    for viewer in viewers:
        await viewer.until(lambda viewer=viewer: viewer.snapshots[-1] == final)
        assert [each["revision"] for each in viewer.snapshots] == list(range(final["revision"] + 1))
        assert viewer.snapshots == viewers[0].snapshots


async def test_it_keeps_its_context_and_model_through_a_killed_server(machine, model):
    session = await session_in_project(machine, model)
    await session.control("setModel", model="mock/other")
    assert (await session.run("remember me"))["state"] == "completed"
    processes = machine.server.descendants()
    await machine.server.end(signal.SIGKILL)
    await all_end(processes)

    await machine.serve()
    session = machine.admin.on(session)
    assert (await session.run("who am I?"))["reply"] == "Heard: who am I?"
    assert conversations(model)[-1] == ["remember me", "who am I?"]
    assert "* mock/other" in (await machine.run("session", "model")).out
    assert "the model is broken" in (await session.run("BREAK down"))["error"]
    assert "✓ opencode" in (await machine.run("doctor")).out


async def test_a_task_that_claims_success_too_early_is_caught_by_its_check(
    machine, model, receiver
):
    make_repository(machine.folder)
    model.after_tool = "Now it is there.\n\n**GOAL: complete**"
    model.orders_in = lambda prompt: [
        "RUN echo fixed > proof.txt"
        if "no proof yet" in prompt
        else "SAY All done!\nGOAL: complete"
    ]
    await machine.serve(
        'webhook_allowed_hosts = ["127.0.0.1"]\n'
        + real_agent_toml("opencode", model, machine.home),
        PATH="/usr/bin:/bin",
    )
    check = "test -f proof.txt || { echo no proof' 'yet; exit 3; }"
    added = await machine.run(
        *("task", "add", "--key", "prove", "--agent", "opencode", "--worktree", "--check", check),
        *("--permissions", "execute", "--set", f"webhook={receiver.url}", "Prove it."),
    )
    assert added.code == 0, added.err
    task = TaskOnWire(machine.admin, "prove")
    run = await task.ending()

    assert (run["result"], run["rounds"]) == ("done", 2)
    assert "status 3" in model.requests[-1].text
    assert Path(run["worktree"], "proof.txt").read_text() == "fixed\n"
    assert not (machine.folder / "proof.txt").exists()
    detail = await task.get()
    assert detail["reports"]["report"] == model.after_tool
    assert json.loads((await task.folder() / "result.json").read_text())["branch"] == run["branch"]
    secret = (await machine.run("webhook", "secret")).out.strip()
    posted = await receiver.next()
    event = Webhook(secret).verify(posted.body, posted.headers)
    assert (event["key"], event["status"], event["executionId"]) == ("prove", "done", run["id"])
