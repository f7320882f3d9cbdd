"""A workspace's `bots`, and the defaults that it gives its tasks."""

import pytest

from tests.support.jobs import MADE, OFFER, edit, job, with_repository
from tests.support.wire import DONE, TaskOnWire, refused

SITE = {"id": "site", "bots": ["ci"], "check": "make test"}
AGENTS = [{"id": "fake", "sandbox": "basic", "maxSandbox": "workspace"}]


async def built_in(server, **site):
    workspaces = [SITE | site, {"id": "other"}]
    return await server.built_in_harness(can=OFFER["can"], workspaces=workspaces, agents=AGENTS)


@pytest.fixture(params=[{}, {"actsFor": "admin"}], ids=["on its own", "for an admin"])
async def ci(server, request):
    return await server.sign_in("ci", "bot", **request.param)


async def test_a_listed_bot_runs_tasks_on_the_workspaces_terms_and_nothing_more(server, ci):
    harness = await built_in(server, isolation="worktree", sandbox="workspace")
    assert [each["workspaceId"] for each in (await ci.call("options.get"))["workspaces"]] == [
        "site"
    ]
    with refused("forbidden"):
        await ci.new_session(workspace="site")
    for elsewhere in ({}, {"scratch": True}, {"workspace": "other"}):
        with refused("forbidden", "`bots`"):
            await ci.new_task(**elsewhere)
    loosenings = {"check": "true", "precheck": "true", "isolation": "none", "land": "auto"}
    for name, value in (loosenings | {"protect": ["x"], "permissions": "allow"}).items():
        creating = ci.begin("task.create", key="k", content="x", workspace="site", **{name: value})
        with refused("forbidden", "only a person"):
            await (await creating if name == "isolation" else with_repository(harness, creating))

    cleared = {"check": None, "isolation": None, "sandbox": "basic"}
    creating = ci.begin("task.create", key="task", content="x", workspace="site", **cleared)
    await with_repository(harness, creating)
    task = TaskOnWire(ci, "task")
    await job(harness, "worktree", **MADE)
    assert (await edit(harness))["sandbox"] == "workspace"
    assert (await job(harness, "check"))["command"] == "make test"
    await job(harness, "commit")
    await task.do("wait")
    session = await task.session()
    assert await session.messages()
    for method, params in [
        ("session.control", {"type": "prompt", "prompt": "Outside the task's terms."}),
        ("session.update", {"title": "mine"}),
        ("session.grant", {"name": "admin", "level": "edit"}),
    ]:
        with refused("forbidden"):
            await session.call(method, **params)
    await task.do("update", check=None, content="Something else.")
    assert (await task.get())["check"] == "make test"


async def test_a_listed_bot_reruns_a_persons_task_but_cannot_edit_it(server, admin, ci):
    await built_in(server)
    terms = {"cron": "@yearly", "check": "make more"}
    tasks = [await admin.new_task(each, workspace=each, **terms) for each in ("site", "other")]
    tasks.append(await admin.new_task("plain", workspace="site", cron="@yearly"))
    for task in () if (await ci.call("task.list"))["total"] else tasks:
        await task.do("grant", name="ci", level="edit")
    for key in ("site", "plain"):
        with refused("forbidden"):
            await ci.call("task.update", key=key, content="Something else.")
    with refused("forbidden"):
        await ci.call("task.rerun", key="other")
    await ci.call("task.rerun", key="site")
    assert [(await each.get())["check"] for each in tasks] == ["make more"] * 2 + ["make test"]
    assert (await tasks[0].get())["status"] == "running"


async def test_taking_a_bot_off_the_list_ends_its_work(server, admin, ci, tmp_path):
    harness = await server.built_in_harness()
    await admin.call("workspace.add", path=str(tmp_path), id="site", bots=["ci"])
    task = await ci.new_task(workspace="site")
    turn = await harness.take()
    added = await admin.call("workspace.add", path=str(tmp_path), check="make test")
    assert (added["bots"], (await task.get())["status"]) == (["ci"], "running")
    await admin.call("workspace.add", path=str(tmp_path), bots=[])
    assert await harness.cancelled() == turn["id"]
    assert "among its `bots`" in (await task.ending())["error"]
    await harness.finish(turn["id"], "cancelled")

    await task.do("rerun")
    assert "can't start" in (await task.ending())["error"]
    with refused("forbidden"):
        await (await task.session()).prompt("In the failed run's session.")

    await admin.call("workspace.add", path=str(tmp_path), bots=["ci"])
    await task.do("rerun")
    assert "terms have changed" in (await task.ending())["error"]
    await task.do("update")
    await task.do("rerun")
    await harness.play(DONE)
    assert (await job(harness, "check"))["command"] == "make test"


@pytest.mark.parametrize("revoking", [False, True])
async def test_unlisting_or_revoking_a_bot_ends_its_reruns_of_a_persons_tasks(
    server, admin, ci, tmp_path, revoking
):
    harness = await server.built_in_harness(can=OFFER["can"])
    await admin.call("workspace.add", path=str(tmp_path), id="site", bots=["ci"])
    terms = {"workspace": "site", "cron": "@yearly", "check": "make more"}
    tasks = [await admin.new_task(each, **terms) for each in ("running", "waiting", "wanted")]
    is_hidden = not (await ci.call("task.list"))["total"]
    for task in tasks:
        if is_hidden:
            await task.do("grant", name="ci", level="edit")
        await ci.call("task.rerun", key=task.key)
    running, waiting, wanted = tasks
    await wanted.do("rerun")
    turn = await harness.take()

    if revoking:
        await admin.call("token.revoke", name="ci")
    else:
        await admin.call("workspace.add", path=str(tmp_path), bots=[])
    assert ("revoked" if revoking else "among its `bots`") in (await running.ending())["error"]
    await harness.finish(turn["id"], "cancelled")
    await wanted.until(lambda now: now["status"] == "running")
    left = await waiting.get()
    assert (left["executions"], left.get("rerunWaiting"), left["paused"]) == ([], None, False)
