"""Submitting, changing, listing and following tasks."""

import pytest

from tests.support.wire import DONE, Refused, TaskOnWire, eventually, new_id, refused

pytestmark = pytest.mark.usefixtures("harness")
LATER = {"schedule": "2030-01-01T00:00:00Z"}


async def test_the_defaults(admin):
    detail = await (await admin.new_task(**LATER)).get()
    assert {
        "status": "pending",
        "priority": 5,
        "maxGoalRounds": 40,
        "maxBlockedResumes": 3,
        "timeoutMs": 5_400_000,
        "autoArchive": False,
        "stallThreshold": 10,
        "unknownThreshold": 3,
        "maxAttempts": 3,
        "missed": "once",
        "permissions": "ask",
        "questionTimeoutMs": 600_000,
        "isolation": "none",
    }.items() <= detail.items()


async def test_what_is_wrong_is_refused_when_submitted_or_changed(admin):
    task = await admin.new_task("good", **LATER)
    before = await task.get()
    for fields, reason, mentions in [
        ({"key": ""}, "invalid_params", "key"),
        ({"key": "a\n"}, "invalid_params", "key"),
        ({"key": "k" * 201}, "invalid_params", "key"),
        ({"content": " \n"}, "empty_prompt", "blank"),
        ({"content": "é" * 2**20 + "x"}, "too_large", str(2**21)),
        ({"priority": 11}, "invalid_params", "priority"),
        ({"maxGoalRounds": 0}, "invalid_params", "maxGoalRounds"),
        ({"maxBlockedResumes": 11}, "invalid_params", "maxBlockedResumes"),
        ({"timeoutMs": 0}, "invalid_params", "timeoutMs"),
        ({"cron": "often"}, "invalid_params", "`cron`"),
        ({"cron": ""}, "invalid_params", "`cron`"),
        ({"deadline": "0 0 30 2 *"}, "invalid_params", "`deadline`"),
        ({"schedule": "01/02/2027"}, "invalid_params", "`schedule`"),
        ({"timezone": "../etc/passwd"}, "invalid_params", "`timezone`"),
        ({"check": " \n# todo"}, "invalid_params", "`check`"),
        ({"webhook": "http://xn--a.test/"}, "invalid_params", "`webhook`"),
        ({"check": " "}, "invalid_params", "`check`"),
        ({"webhook": "file:///etc/passwd"}, "invalid_params", "`webhook`"),
        ({"isolation": "worktree"}, "invalid_params", "workspace"),
        ({"agentPreset": "nope"}, "not_found", "nope"),
        ({"workspace": "nope"}, "not_found", "nope"),
        ({"requestId": "r"}, "invalid_params", "requestId"),
    ]:
        with refused(reason, mentions):
            await admin.call("task.create", **{"key": "bad", "content": "x"} | fields)
        with refused(reason, mentions):
            await admin.call("task.update", **{"key": "good"} | fields)
    assert ((await admin.call("task.list"))["revision"], await task.get()) == (1, before)


async def test_bad_config_is_refused(admin):
    for fields, reason in [
        ({"maxConcurrent": 1001}, "invalid_params"),
        ({"defaultDeadline": "soon"}, "invalid_params"),
        ({"queueDir": "relative"}, "invalid_params"),
        ({"webhook": "http://10.0.0.1/"}, "invalid_params"),
        ({"workspace": "nope"}, "not_found"),
        ({"agentPreset": "nope"}, "not_found"),
    ]:
        with refused(reason, next(iter(fields)) if reason == "invalid_params" else "nope"):
            await admin.call("config.set", **fields)


async def test_the_configs_agent_and_workspace_are_defaults(server, admin, harness):
    await harness.register(
        agents=[{"id": "a"}, {"id": "b"}], workspaces=[{"id": "w", "permissions": "deny"}]
    )
    await admin.call(
        "config.set", agentPreset="b", workspace="w", webhook="http://hooks.test/secret"
    )
    assert (await (await admin.new_task()).get())["permissions"] == "deny"
    turn = await harness.take()
    assert (turn["agentPreset"], turn["workspace"]) == ("b", "w")
    assert "webhook" not in await (await server.sign_in("alice")).call("config.get")


async def test_a_taken_key_shows_its_task_only_to_those_who_can_see_it(server, admin):
    call_id = new_id()
    for _ in range(2):
        await admin.call("task.create", call_id, key="k", content="secret", cron="@daily")
    existing = {
        "status": "pending",
        "cron": "@daily",
        "body": "secret",
        "createdAt": "2027-01-01T00:00:00.000Z",
    }
    with refused("task_exists", existing=existing):
        await admin.new_task("k")
    with pytest.raises(Refused) as caught:
        await (await server.sign_in("alice")).new_task("k")
    assert caught.value.data == {"reason": "task_exists", "retryable": False, "key": "k"}


async def test_update_changes_and_clears(server, admin, harness):
    task = await admin.new_task(cron="@daily", priority=9)
    await task.do("update", content="New text.", cron="@hourly", priority=None)
    detail = await task.get()
    assert (detail["priority"], detail["nextRunAt"]) == (5, "2027-01-01T01:00:00.000Z")
    await task.do("update", cron=None, schedule="2027-01-01T00:05:00Z")
    server.clock.advance(minutes=5)
    assert (await harness.play(DONE))["prompt"].startswith("New text.")
    await task.do("update", content="Doesn't run it again.")
    assert (await task.get())["status"] == "done"


async def test_a_bot_can_not_change_a_task_that_has_a_privilege(server, admin):
    await admin.new_task(check="make test", **LATER)
    task = TaskOnWire(await server.sign_in("helper", "bot", actsFor="admin"), "task")
    for change in ({"content": "evil"}, {"check": None}):
        with refused("forbidden"):
            await task.do("update", **change)
    await task.do("pause")
    for verb in ("resume", "rerun", "archive", "restore", "delete"):
        with refused("forbidden"):
            await task.do(verb)


async def test_a_bot_can_not_write_for_a_harness_that_is_closed_to_it(server, admin):
    await server.built_in_harness()
    await admin.new_task("remote", harness="bench", **LATER)
    await admin.new_task("own", harness="local", **LATER)
    bot = await server.sign_in("helper", "bot", actsFor="admin")
    for key, change in [("remote", {"harness": "local"}), ("own", {"content": "evil"})]:
        with refused("forbidden"):
            await TaskOnWire(bot, key).do("update", **change)


async def test_a_running_task_refuses_all_but_stop_and_pause(admin):
    task = await admin.new_task()
    for verb in ("update", "rerun", "archive", "delete"):
        with refused("invalid_state", "running"):
            await task.do(verb)
    await task.do("pause")
    assert (await task.get())["status"] == "running"


async def test_rerun(admin, harness):
    task = await admin.new_task(**LATER)
    await task.do("stop")
    assert (await task.get())["status"] == "stopped"
    with refused("invalid_state"):
        await task.do("stop")
    await task.do("rerun")
    await harness.play(DONE)
    first_folder = (await task.get())["workDir"]
    with refused("invalid_state", "force"):
        await task.do("rerun")
    await task.do("rerun", force=True)
    detail = await task.get()
    assert (detail["status"], len(detail["executions"]), "reports" in detail) == (
        "running",
        2,
        False,
    )
    assert detail["workDir"] != first_folder


async def test_batch_archive_and_listing(server, admin):
    for key in ("Alpha", "beta", "gamma"):
        await admin.new_task(key, f"About {key}", **LATER)
        server.clock.advance(ms=1)
    await admin.new_task("running")
    results = (await admin.call("task.archive", keys=["beta", "running", "nope"]))["results"]
    assert [(each["ok"], "error" in each) for each in results] == [
        (True, False),
        (False, True),
        (False, True),
    ]

    async def keys(**only):
        page = await admin.call("task.list", limit=2, **only)
        assert not any("body" in each for each in page["tasks"])
        rest = await keys(**only | {"cursor": page["nextCursor"]}) if "nextCursor" in page else []
        return [each["key"] for each in page["tasks"]] + rest

    assert await keys() == ["running", "gamma", "Alpha"]
    assert await keys(archived=True, status="pending") == ["gamma", "beta", "Alpha"]
    assert (await keys(search="ALP"), await keys(search="%")) == (["Alpha"], [])
    assert (await (await server.sign_in("alice")).call("task.list"))["tasks"] == []


async def test_subscribers_follow_their_own_tasks(server, admin, harness):
    alice, bob = await server.sign_in("alice"), await server.sign_in("bob")
    for each in (admin, alice, bob):
        await each.call("task.subscribe")
    task = await alice.new_task(**LATER)
    await task.do("rerun")
    await harness.play(DONE)
    await task.do("delete")
    await admin.settle()
    await bob.settle()
    states = [each["params"] for each in alice.received("task_state")]
    assert [each.get("task", {}).get("status") for each in states] == [
        "pending",
        "running",
        "done",
        None,
    ]
    revisions = [each["revision"] for each in states]
    assert revisions == sorted(set(revisions))
    assert revisions[-1] == (await alice.call("task.list"))["revision"]
    assert (admin.received("task_state"), bob.received("task_state")) == (
        alice.received("task_state"),
        [],
    )


async def test_revoking_someone_pauses_their_tasks(server, admin, harness):
    await (await server.sign_in("alice")).new_task("own", cron="@hourly")
    await (await server.sign_in("helper", "bot", actsFor="alice")).new_task("bot's", cron="@hourly")
    await admin.call("token.revoke", name="alice")
    server.clock.advance(minutes=60)
    assert [each["paused"] for each in (await admin.call("task.list"))["tasks"]] == [True, True]
    assert await harness.started() == []


async def test_a_runs_session_is_not_taken_for_a_folders(admin, harness):
    await harness.register(workspaces=[{"id": "w"}])
    of_run = await (await admin.new_task(workspace="w")).session()
    assert (await of_run.call("session.get"))["taskKey"] == "task"
    assert (await admin.new_session(workspace="w", reuse=True)).id != of_run.id


async def test_a_run_now_can_keep_the_set_time_and_be_called_off(server, admin, harness):
    task = await admin.new_task(**LATER)
    set_time = (await task.get())["nextRunAt"]
    await task.do("rerun", keepSchedule=True)
    await harness.play(DONE)
    assert await task.until(lambda now: now["attempts"] and now.get("nextRunAt") == set_time)

    await task.until(lambda now: now["status"] != "running")
    await harness.close()
    await eventually(lambda: is_offline(admin))
    await task.do("rerun", force=True)
    assert (await task.get())["rerunWaiting"]
    await task.do("stop")
    after = await task.get()
    assert (after["nextRunAt"], len(after["executions"])) == (set_time, 1)


async def is_offline(wire):
    return not any(each["online"] for each in (await wire.call("options.get"))["harnesses"])


async def test_the_total_counts_every_page(admin):
    for key in ("a1", "a2", "b"):
        await admin.new_task(key, **LATER)
    page = await admin.call("task.list", search="a", limit=1)
    rest = await admin.call("task.list", search="a", limit=1, cursor=page["nextCursor"])
    assert (page["total"], rest["total"]) == (2, 2)


async def test_a_scratch_folder_can_be_chosen_over_the_default_workspace(server, admin):
    await server.harness(workspaces=[{"id": "site", "path": "/site"}], instanceId="two")
    await admin.call("config.set", workspace="site")
    usual, scratch = [
        await (await admin.new_task(key, **LATER, **fields)).get()
        for key, fields in (("usual", {}), ("scratch", {"scratch": True}))
    ]
    assert (usual["workspace"], "workspace" in scratch) == ("site", False)
    with refused("invalid_params", "`scratch`"):
        await admin.new_task("both", scratch=True, workspace="site")


async def test_a_stop_for_a_run_that_has_ended_pauses_nothing(admin, harness):
    task = await admin.new_task(cron="@daily")
    await task.do("rerun")
    await harness.play(DONE)
    ended = await task.ending()
    await task.do("stop", executionId=ended["id"])
    assert not (await task.get())["paused"]

    await task.do("rerun", force=True)
    running = (await task.get())["executions"][-1]
    await task.do("stop", executionId=running["id"])
    assert (await task.ending())["result"] == "stopped"
