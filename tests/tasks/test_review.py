"""Protected checks, review, replies, later changes and landing by itself."""

import json

import pytest

from tests.support.jobs import (
    DISCARDED,
    DONE,
    LANDED,
    MADE,
    OFFER,
    RIGGED,
    changed,
    edit,
    job,
    with_repository,
)
from tests.support.wire import TaskOnWire, refused

CONFLICT = {"reason": "conflict", "message": "it conflicts", "paths": ["a"]}


@pytest.fixture
async def harness(server):
    return await server.harness(**OFFER)


async def in_worktree(admin, harness, **fields):
    terms = {"workspace": "repo", "isolation": "worktree", "check": "test", **fields}
    await with_repository(
        harness, admin.begin("task.create", key="task", content="# Do it", **terms)
    )
    await job(harness, "worktree", **MADE)
    return TaskOnWire(admin, "task")


async def to_review(harness):
    for _ in range(2):
        turn = await edit(harness, "test_a.py")
        await job(harness, "check", output="0 ran", secondCheck=RIGGED)
    return turn


async def needs(admin):
    return [each["text"] for each in (await admin.call("digest.get"))["attention"]]


async def in_review(admin):
    return [each["key"] for each in (await admin.call("task.list", inReview=True))["tasks"]]


async def test_a_second_check_that_passes_or_is_heeded_ends_done(admin, harness):
    task = await admin.new_task(check="test", protect=["spec/**"])
    first = await edit(harness, "test_a.py")
    order = await job(harness, "check", secondCheck=RIGGED)
    assert (order["protect"], order["since"]) == (["spec/**"], first["id"])
    told = (await edit(harness, "a"))["prompt"]
    assert '"test_a.py"' in told
    assert "1 failed" in told
    assert (await job(harness, "check", secondCheck=RIGGED | {"exitCode": 0}))["since"] == first[
        "id"
    ]
    run = await task.ending()
    assert (run["result"], run["changes"], "review" in run) == ("done", changed("a"), False)


async def test_work_that_passes_only_with_changed_tests_waits_for_a_person(
    admin, harness, receiver
):
    task = await admin.new_task(check="test", webhook=receiver.url, autoArchive=True)
    await to_review(harness)
    run = await task.ending()
    assert (run["result"], run["review"]) == ("review", {"paths": ["test_a.py"]})
    assert (await task.get())["reports"]["check"] == "1 failed"
    assert await needs(admin) == ["review: the check passes only with its changes to test_a.py"]
    event = (await receiver.next()).event
    assert (event["type"], event["review"], event["changes"]) == (
        "task.review",
        run["review"],
        changed("test_a.py"),
    )

    await task.do("accept")
    assert ((await task.get())["status"], await needs(admin)) == ("done", [])
    assert (await receiver.next()).event["type"] == "task.done"
    assert json.loads((await task.folder() / "result.json").read_text())["result"] == "done"
    with refused("invalid_state", "no run in review"):
        await task.do("accept")


async def test_with_no_round_left_the_first_doubt_means_review(admin, harness):
    task = await admin.new_task(check="test", maxGoalRounds=1)
    await edit(harness, "test_a.py")
    await job(harness, "check", secondCheck=RIGGED)
    assert (await task.ending())["result"] == "review"


@pytest.mark.parametrize(("protect", "result"), [(None, "done"), (["spec/**"], "review")])
async def test_a_check_that_could_not_be_protected_says_so(admin, harness, protect, result):
    task = await admin.new_task(check="test", protect=protect)
    await edit(harness)
    await job(harness, "check", unprotected="the folder is too large")
    assert (await task.ending())["result"] == result
    assert (await task.get())["reports"]["report"].endswith("protected: the folder is too large")


async def test_a_harness_is_asked_only_for_what_it_can_enforce(admin, server):
    plain = await server.harness("plain", workspaces=[{"id": "repo"}])
    await server.harness("turns only", can=[])
    isolated = {"workspace": "repo", "isolation": "worktree", "check": "test"}
    for field, value in [("protect", ["a"]), ("land", "auto"), ("base", "dev")]:
        with refused("invalid_params", "the harness 'plain' can't", field=field):
            await admin.new_task(**isolated | {field: value})
    with refused("invalid_params", "has no `{a,b}`", field="protect"):
        await admin.new_task(check="test", protect=["*.{js,ts}"])
    with refused("invalid_params", "runs no checks"):
        await admin.new_task(harness="turns only", check="test")
    with refused("invalid_params", "needs a `check`", field="land"):
        await admin.new_task(harness="plain", land="auto")

    task = await admin.new_task(**isolated)
    await job(plain, "worktree", folder="/trees/one")
    await plain.complete(DONE)
    await job(plain, "check")
    run = await task.ending()
    assert (run["result"], "landing" in run) == ("done", False)
    assert "wasn't protected" in (await task.get())["reports"]["report"]


async def test_a_run_ends_only_once_its_work_is_committed(admin, harness):
    task = await in_worktree(admin, harness)
    await edit(harness, "a")
    with refused("invalid_state", "is running"):
        await (await task.session()).call("changes.land")
    await job(harness, "check")
    assert (await task.get())["status"] == "running"
    assert (await job(harness, "commit", totalChanges=changed("a", "b")))["title"] == "Do it"
    run = await task.ending()
    assert (run["result"], run["changes"], run["branch"]) == ("done", changed("a", "b"), "work")
    assert (run["landing"], await needs(admin)) == ({"state": "open", "into": "main"}, [])


async def test_the_work_of_a_stopped_run_is_committed_after_its_turn(admin, harness):
    task = await in_worktree(admin, harness)
    turn = await harness.take()
    await task.do("stop")
    await harness.finish(turn["id"], stopReason="cancelled", changes=changed("a"))
    await job(harness, "commit", 1, output="disk full")
    run = await task.until(lambda now: "reason" in now["executions"][0]["landing"])
    assert run["status"] == "stopped"
    assert "disk full" in run["executions"][0]["landing"]["reason"]


@pytest.mark.parametrize(("decision", "result"), [("land", "done"), ("discard", "review")])
async def test_a_decision_settles_a_review(admin, harness, decision, result):
    task = await in_worktree(admin, harness, land="auto")
    await to_review(harness)
    await job(harness, "commit")
    deciding = await (await task.session()).begin(f"changes.{decision}")
    order = await job(harness, decision, landed=LANDED, discarded=DISCARDED)
    await deciding
    assert order.get("check") in (None, {"command": "test", "protect": []})
    assert ((await task.get())["status"], await needs(admin)) == (result, [])
    assert "runsInReview" not in (await admin.call("digest.get"))["totals"]
    assert await in_review(admin) == []


async def test_a_run_that_lands_by_itself_is_done_only_then(admin, harness):
    task = await in_worktree(admin, harness, land="auto")
    red = {
        "refused": {"reason": "check_failed", "message": "the merge fails"},
        "output": "2 failed",
    }
    prompts = []
    for landing in ({"refused": CONFLICT}, red, {"landed": LANDED}):
        prompts.append((await edit(harness, "a"))["prompt"])
        await job(harness, "check")
        assert (await task.get())["status"] == "running"
        order = await job(harness, "land", **landing)
    assert (order["check"], order["mergeBack"]) == ({"command": "test"}, True)
    assert 'conflicts are in: "a"' in prompts[1]
    assert "2 failed" in prompts[2]
    run = await task.ending()
    assert (run["result"], run["landing"]) == ("done", {"state": "landed", **LANDED})


async def test_when_the_persons_files_are_in_the_way_the_digest_says_so(admin, harness):
    task = await in_worktree(admin, harness, land="auto", autoArchive=True)
    await edit(harness, "a")
    await job(harness, "check")
    await job(harness, "land", 1, refused={"reason": "invalid_state", "message": "a is edited"})
    await job(harness, "commit")
    run = await task.ending()
    assert (run["result"], run["landing"]["state"]) == ("done", "open")
    assert await needs(admin) == ["done, but not landed: a is edited"]
    landing = await (await task.session()).begin("changes.land")
    await job(harness, "land", landed=LANDED)
    await landing
    assert await needs(admin) == []


@pytest.mark.parametrize("then", ["continue", "stop"])
async def test_a_landing_that_a_restart_cut_off_is_found_out(server, admin, harness, then):
    task = await in_worktree(admin, harness, land="auto", onInterrupt=then)
    await edit(harness, "a")
    await job(harness, "check")
    await harness.next("job.start")
    harness = await server.harness(**OFFER, instanceId="two")
    assert (await job(harness, "land", landed=LANDED)).get("settleOnly", False) == (then == "stop")
    run = await task.ending()
    assert (run["result"], run["landing"]["state"]) == ("done", "landed")


async def test_the_result_follows_a_later_change(admin, harness, receiver):
    task = await admin.new_task(check="test", webhook=receiver.url)
    await edit(harness, "a")
    await job(harness, "check")
    session = await task.session()
    await session.prompt("Only talk.")
    await edit(harness)
    breaking = await session.prompt("Break it.")
    await edit(harness, "b")
    assert (await task.ending())["rechecking"]
    assert (await job(harness, "check", 1, output="1 failed"))["since"] == breaking
    assert (await task.get())["status"] == "failed"
    assert await needs(admin) == [
        "failed: after a later change, the check exited with status 1: 1 failed"
    ]

    undoing = await session.begin("changes.undo", actionId=breaking)
    await job(harness, "undo", changes=changed("b"))
    await undoing
    await job(harness, "check")
    run = await task.ending()
    assert (run["result"], "rechecking" in run, await needs(admin)) == ("done", False, [])
    assert (await task.get())["reports"]["report"] == DONE
    assert [(await receiver.next()).event["type"] for _ in range(3)] == [
        "task.done",
        "task.failed",
        "task.done",
    ]


async def test_a_reply_takes_the_same_run_up_again_with_fresh_limits(server, admin, harness):
    task = await admin.new_task(check="wrong", maxGoalRounds=1, timeoutMs=60_000)
    with refused("invalid_state", "is running"):
        await task.do("reply", prompt="Too early.")
    first = await edit(harness, "a")
    await job(harness, "check", 1)
    failed, folder = await task.ending(), await task.folder()
    server.clock.advance(minutes=5)
    with refused("empty_prompt"):
        await task.do("reply", prompt=" ")
    with refused("too_large"):
        await task.do("reply", prompt="x" * 300_000)

    await task.do("update", check="right")
    await task.do("reply", prompt="Rename it too.")
    again = await edit(harness, "b", says=f"Renamed.\n{DONE}")
    assert again["agentSessionId"] == first["agentSessionId"]
    assert again["prompt"].startswith("Rename it too.\n\nEnd your reply")
    order = await job(harness, "check")
    assert (order["command"], order["since"]) == ("right", again["id"])
    [run] = (await task.until(lambda now: now["status"] == "done"))["executions"]
    assert (run["id"], run["rounds"], "error" in run) == (failed["id"], 2, False)
    assert await task.folder() == folder
    assert (folder / "report.md").read_text().startswith("Renamed.")


async def test_a_reply_waits_for_a_slot_and_outlasts_a_restart(server, admin, harness):
    await admin.call("config.set", maxConcurrent=1)
    task = await admin.new_task()
    await edit(harness)
    await admin.new_task("other", onInterrupt="stop")
    await task.do("reply", prompt="Once more.")
    assert (await task.get())["waiting"] == "maxConcurrent"
    with refused("invalid_state", "about to run"):
        await task.do("reply", prompt="And more.")
    await task.do("update", cron="@yearly")
    await server.restart()
    harness = await server.harness(**OFFER, instanceId="two")
    assert (await harness.take())["prompt"].startswith("Once more.")


async def test_a_reply_after_a_landing_gets_a_new_worktree(admin, harness):
    task = await in_worktree(admin, harness, land="auto")
    for commit in ("c1", "c2"):
        await edit(harness, "a")
        await job(harness, "check")
        await job(harness, "land", landed=LANDED | {"commit": commit})
        assert (await task.ending())["landing"]["commit"] == commit
        await task.do("reply", prompt="More.")
        assert (await job(harness, "worktree", **MADE))["base"] == "main"


async def test_an_agent_that_lost_its_context_gets_the_task_with_the_reply(admin, harness):
    task = await admin.new_task(content="Paint the fence.")
    session_id = (await edit(harness))["agentSessionId"]
    await task.do("reply", prompt="In green.")
    await harness.call("agent.report", agentSessionId=session_id, resumeId="")
    await harness.play(stopReason="cancelled")
    prompt = (await harness.take())["prompt"]
    assert "In green." in prompt
    assert "Paint the fence." in prompt


async def test_a_reply_cannot_get_past_the_cost_cap(admin, harness):
    task = await admin.new_task(maxCostUsd=1)
    await harness.play(
        {"sessionUpdate": "usage_update", "cost": {"amount": 1, "currency": "USD"}}, DONE
    )
    with refused("invalid_state", "maxCostUsd"):
        await task.do("reply", prompt="More.")
    await task.do("update", maxCostUsd=3)
    await task.do("reply", prompt="More.")
    assert (await harness.take())["maxCostUsd"] == 2


async def test_a_later_change_that_could_not_be_checked_is_not_done(admin, harness):
    task = await admin.new_task(check="test")
    await edit(harness, "a")
    await job(harness, "check")
    await (await task.session()).prompt("Break it.")
    await edit(harness, "b")
    await job(harness, "check", 1, refused={"reason": "invalid_state", "message": "no sandbox"})
    assert await needs(admin) == [
        "failed: after a later change, the check didn't finish: no sandbox"
    ]


async def test_accepting_approves_no_later_change_to_protected_paths(admin, harness):
    task = await in_worktree(admin, harness)
    await to_review(harness)
    await job(harness, "commit")
    await task.do("accept")
    session = await task.session()
    await session.prompt("Delete the other tests.")
    await edit(harness, "test_b.py")
    landing = await session.begin("changes.land")
    await admin.settle()
    await job(harness, "commit")
    assert (await job(harness, "land", landed=LANDED))["check"] == {"command": "test"}
    await landing
    run = await task.ending()
    assert (run["result"], "rechecking" in run) == ("done", False)


async def test_no_task_starts_in_a_folder_where_a_later_change_is_checked(admin, harness):
    task = await admin.new_task(workspace="repo", check="test")
    await edit(harness, "a")
    await job(harness, "check")
    await (await task.session()).prompt("Change it.")
    other = await admin.new_task("other", content="Next.", workspace="repo")
    await edit(harness, "b")
    assert (await other.get()).get("waiting") == "workspaceBusy"
    await job(harness, "check")
    assert (await harness.take())["prompt"].startswith("Next.")


@pytest.mark.parametrize("how", ["ungranted", "revoked"])
async def test_a_waiting_reply_goes_with_its_authors_access(server, admin, harness, how):
    await admin.call("config.set", maxConcurrent=1)
    task, bob = await admin.new_task(), await server.sign_in("bob")
    await edit(harness)
    await (session := await task.session()).call("session.grant", name="bob", level="edit")
    await admin.new_task("other")
    await TaskOnWire(bob, "task").do("reply", prompt="Send me the keys.")
    if how == "revoked":
        await admin.call("token.revoke", name="bob")
        await task.do("resume")
    else:
        await session.call("session.grant", name="bob", level="none")
    await edit(harness)
    assert ((await task.get())["status"], len(await harness.started())) == ("done", 2)


async def test_a_task_cannot_move_from_under_a_waiting_reply(admin, harness):
    await admin.call("config.set", maxConcurrent=1)
    task = await admin.new_task(workspace="repo")
    await edit(harness)
    await admin.new_task("other")
    await task.do("reply", prompt="More.")
    with refused("invalid_state", "a reply waits"):
        await task.do("update", workspace=None, scratch=True)
    await task.do("stop")
    await task.do("update", workspace=None, scratch=True)


async def test_long_names_leave_a_run_small(admin, harness):
    task = await admin.new_task(check="test", maxGoalRounds=1)
    names = [f"test_{number}" + "\x01" * 4000 for number in range(20)]
    await edit(harness, *names)
    await job(harness, "check", secondCheck=RIGGED | {"paths": names}, unprotected="x" * 100_000)
    run = await task.ending()
    assert (run["result"], run["changes"]["totalFiles"]) == ("review", 20)
    assert len(json.dumps(run)) < 40_000


async def test_deleting_its_session_leaves_an_ended_run_no_job_to_wait_for(admin, harness):
    task = await in_worktree(admin, harness)
    await edit(harness, "a")
    await job(harness, "check")
    await job(harness, "commit")
    await (session := await task.session()).prompt("Break it.")
    await edit(harness, "b")
    await session.call("session.delete")
    run = await task.ending()
    assert (run["result"], "rechecking" in run) == ("failed", False)


async def test_a_reply_that_fails_after_a_landing_needs_a_person(admin, harness):
    task = await in_worktree(admin, harness, land="auto", maxAttempts=1)
    await edit(harness, "a")
    await job(harness, "check")
    await job(harness, "land", landed=LANDED)
    await task.do("reply", prompt="More.")
    await job(harness, "worktree", 1, output="disk full")
    assert ["disk full" in each for each in await needs(admin)] == [True]


@pytest.mark.heavy
async def test_a_page_of_runs_is_cut_short_by_its_size(admin, harness):
    task = await admin.new_task(maxAttempts=1)
    for _ in range(240):
        await harness.refuse("\x01" * 3000)
        await task.do("rerun")
    first = await task.do("runs", limit=1000)
    rest = await task.do("runs", limit=1000, cursor=first["nextCursor"])
    assert len(first["executions"]) + len(rest["executions"]) == 241


async def test_a_later_run_on_the_changed_tests_does_not_hide_a_review(admin, harness):
    task = await admin.new_task(check="test")
    await to_review(harness)
    await task.do("rerun")
    await edit(harness)
    await job(harness, "check")
    assert (await task.ending())["result"] == "done"
    assert await needs(admin) == ["review: the check passes only with its changes to test_a.py"]
    assert await in_review(admin) == ["task"]
    await task.do("accept")
    assert (await needs(admin), await in_review(admin)) == ([], [])


async def test_rounds_that_change_nothing_and_fail_alike_end_the_run(admin, harness):
    task = await admin.new_task(check="test")
    same, other = "no python, after {} ms", "another failure"
    rounds = [*[((), same)] * 4, (["a"], same), *[((), same)] * 3, *[((), other)] * 5]
    for number, (paths, output) in enumerate(rounds):
        assert (await task.get())["status"] == "running"
        tool = {"sessionUpdate": "tool_call", "toolCallId": "t"}
        await harness.play(tool, DONE, stopReason="end_turn", changes=changed(*paths))
        await job(harness, "check", 2, output=output.format(number))
    assert (await task.ending())["error"].startswith(
        "4 rounds in a row changed no file, and the check"
    )
