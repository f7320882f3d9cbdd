"""Acting on several at once, removing workspaces, and pruning with a harness played by hand."""

import os

from tests.support.wire import chunk, eventually, new_id, refused

DAY_MINUTES = 24 * 60


def outcomes(reply):
    return [each["ok"] for each in reply["results"]]


async def apply(admin, plan):
    return await admin.call("prune.apply", before=plan["before"], items=plan["items"])


async def test_several_sessions_are_deleted_once_and_only_by_their_owner(server, admin, harness):
    alice = await server.sign_in("alice")
    own, running, shared = (
        await alice.new_session(),
        await alice.new_session(),
        await admin.new_session(),
    )
    await shared.call("session.grant", name="alice", level="edit")
    await running.prompt("go")
    await harness.take()
    ids, call_id = [own.id, shared.id, running.id.upper(), own.id, "none"], new_id()
    for _ in range(2):
        reply = await alice.call("session.deleteMany", call_id, agentSessionIds=ids)
        assert outcomes(reply) == [True, False, True, True, False]
    assert "owner access" in reply["results"][1]["error"]
    left = (await admin.call("session.list"))["sessions"]
    assert [each["agentSessionId"] for each in left] == [shared.id]


async def test_several_tasks_are_restored_and_deleted_with_their_runs(server, admin, harness):
    ran = await admin.new_task("ran")
    await harness.complete("GOAL: complete")
    await ran.ending()
    await admin.new_task("later", cron="@daily")
    await admin.new_task("busy")
    await harness.take()
    await admin.call("task.archive", keys=["later"])
    assert outcomes(await admin.call("task.restore", keys=["later", "ran"])) == [True, False]
    deleted = await admin.call("task.delete", keys=["ran", "busy", "later", "ran", "none"])
    assert outcomes(deleted) == [True, False, True, True, False]
    assert [each["key"] for each in (await admin.call("task.list"))["tasks"]] == ["busy"]
    assert await server.rows("SELECT count(*) FROM runs") == [(1,)]


async def test_a_removed_workspace_keeps_its_folder_its_sessions_and_its_id(
    server, admin, tmp_path
):
    old, new = tmp_path / "old/site", tmp_path / "new/site"
    for folder in (old, new):
        folder.mkdir(parents=True)
    await server.built_in_harness(workspaces=[{"id": "fixed", "path": "/fixed"}])
    await admin.call("workspace.add", path=str(old))
    session = await admin.new_session(workspace="site")
    task = await admin.new_task("nightly", cron="@daily", workspace="site")
    await admin.call("config.set", workspace="site")
    with refused("invalid_state", "configuration"):
        await admin.call("workspace.remove", id="fixed")
    with refused("invalid_state", "default"):
        await admin.call("workspace.remove", id="site")
    await admin.call("config.set", workspace=None)
    with refused("invalid_state", keys=["nightly"]):
        await admin.call("workspace.remove", id="site")
    await task.do("archive")
    await admin.call("workspace.remove", id="site")

    await server.restart()
    admin, harness = server.admin, await server.built_in_harness()
    with refused("not_found"):
        await admin.new_session(workspace="site")
    await admin.on(session).prompt("go on")
    assert (await harness.take())["workspacePath"] == str(old)
    with refused("id_conflict", str(old)):
        await admin.call("workspace.add", path=str(new), id="site")
    assert (await admin.call("workspace.add", path=str(new)))["id"] == "site-2"
    assert (await admin.call("workspace.add", path=str(old)))["id"] == "site"


async def test_only_what_was_shown_goes_and_only_if_it_is_still_unused(server, admin):
    harness = await server.harness(workspaces=[{"id": "site"}])
    old, used, renamed, waiting = [await admin.new_session(workspace="site") for _ in range(4)]
    unseen = await admin.new_session()
    action_id = await old.prompt("hello")
    await harness.take()
    await harness.call("turn.update", actionId=action_id, seq=1, updates=[chunk("x" * 50_000)])
    await harness.finish(action_id)
    await old.call("attachment.upload", name="a", data="AAAA" * 10_000)
    await waiting.call("queue.pause")
    await waiting.prompt("later")
    server.clock.advance(minutes=29 * DAY_MINUTES)
    young = await admin.new_session(workspace="site")
    assert (await admin.call("prune.plan"))["items"] == []

    server.clock.advance(minutes=2 * DAY_MINUTES)
    plan = await admin.call("prune.plan")
    sizes = {each["id"]: each["bytes"] for each in plan["items"]}
    assert sizes.keys() == {old.id, used.id, renamed.id}
    assert 80_000 < sizes[old.id] < plan["disk"][0]["bytes"] < 150_000
    assert {each["id"]: each["reason"] for each in plan["kept"]} == {
        waiting.id: "it has prompts waiting",
        unseen.id: "the harness 'bench' can't say what its folders hold",
    }
    await used.prompt("back again")
    await renamed.call("session.update", title="Keep")
    server.clock.advance(minutes=40 * DAY_MINUTES)
    for _ in range(2):
        results = (await apply(admin, plan))["results"]
        assert [each["id"] for each in results if each["ok"]] == [old.id]
    left = {each["agentSessionId"] for each in (await admin.call("session.list"))["sessions"]}
    assert left == {each.id for each in (used, renamed, waiting, unseen, young)}
    [entry] = (await admin.call("audit.list", method="session.delete"))["entries"]
    assert (entry["name"], entry["subject"]) == ("admin", old.id)


async def test_a_prompt_that_comes_while_the_harness_looks_keeps_its_session(server, admin):
    harness = await server.harness(can=["prune"])
    session = await admin.new_session()
    items = [{"kind": "session", "id": session.id}]
    pruning = await admin.begin("prune.apply", before="2999-01-01T00:00:00Z", items=items)
    asked = await harness.next("folder.inspect")
    await session.prompt("write a file")
    await harness.complete()
    await harness.send(id=asked["id"], result={"bytes": 0})
    assert outcomes(await pruning) == [False]
    await session.call("session.get")


async def test_an_old_run_folder_goes_and_no_name_leads_out_of_their_folder(server, admin, harness):
    ended = await admin.new_task("ended")
    await harness.complete("GOAL: complete")
    await ended.ending()
    folder = await ended.folder()
    await admin.new_task("running")
    await harness.take()
    await eventually(lambda: len([*folder.parent.glob("*/task.md")]) == 2)
    for file in folder.parent.glob("*/*"):
        os.utime(file, (0, 0))
    plan = await admin.call("prune.plan", kinds=["runFolder"])
    assert [(each["id"], each["bytes"] > 0) for each in plan["items"]] == [(folder.name, True)]
    [running] = {*folder.parent.iterdir()} - {folder}
    plan["items"] += [{"kind": "runFolder", "id": name} for name in (running.name, "..", "*")]
    assert outcomes(await apply(admin, plan))[:2] == [True, False]
    assert [*folder.parent.iterdir()] == [running]
    assert (await ended.get())["reports"]["report"]
