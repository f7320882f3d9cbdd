"""Runs through usage limits, silence and restarts, one task after another, and prechecks."""

import pytest

from tests.support.jobs import DONE, LANDED, MADE, OFFER, RIGGED, edit, job, with_repository
from tests.support.limits import HOUR, hit_limit
from tests.support.wire import SessionOnWire, TaskOnWire, permission, refused
from turnkeeper_protocol.wire import timestamp

TWO_AGENTS = OFFER | {"agents": [{"id": "fake"}, {"id": "other"}]}


@pytest.fixture
async def harness(server):
    return await server.harness(**TWO_AGENTS)


async def needs(admin):
    return [each["text"] for each in (await admin.call("digest.get"))["attention"]]


async def test_a_wait_for_a_limit_costs_a_run_nothing(server, admin, harness):
    task = await admin.new_task(timeoutMs=60_000, maxAttempts=1, maxGoalRounds=1)
    for _ in range(2):
        await hit_limit(harness, reset := server.clock.now() + HOUR)
        [run] = (await task.get())["executions"]
        assert (run["limitedUntil"], await needs(admin)) == (timestamp(reset), [])
        server.clock.advance(ms=HOUR)
    assert "Do it." in (await edit(harness))["prompt"]
    run = await task.ending()
    assert (run["result"], run["rounds"], run["attempt"]) == ("done", 1, 1)
    assert (run["waits"], run["waitedMs"]) == (2, 2 * HOUR)
    assert (await admin.call("digest.get"))["totals"]["waits"] == 2


async def test_the_timeout_goes_on_after_a_wait_and_the_deadline_holds(server, admin, harness):
    timed = await admin.new_task("timed", timeoutMs=120_000)
    turn = await harness.take()
    server.clock.advance(minutes=1)
    await hit_limit(harness, server.clock.now() + HOUR, turn)
    server.clock.advance(ms=HOUR)
    await harness.take()
    server.clock.advance(minutes=1)
    assert (await timed.ending())["error"] == "timed out after 120 s"

    bound = await admin.new_task("bound", deadline="0 2 * * *")
    await hit_limit(harness, server.clock.now() + 5 * HOUR)
    server.clock.advance(minutes=58)
    assert (await bound.ending())["error"] == "its deadline came"


async def test_a_waiting_run_gives_up_its_slot_and_waits_to_get_one_back(server, admin, harness):
    await admin.call("config.set", maxConcurrent=1)
    first = await admin.new_task("first")
    same = await admin.new_task("same", priority=10)
    await admin.new_task("other", agentPreset="other")
    await hit_limit(harness, server.clock.now() + HOUR)
    assert (await same.get())["waiting"] == "usageLimit"
    other = await harness.take()
    assert other["agentPreset"] == "other"

    server.clock.advance(ms=HOUR)
    await first.until(lambda now: "limitedUntil" not in now["executions"][0])
    assert len(await harness.started()) == 2
    await admin.call("task.stop", key="other")
    await harness.finish(other["id"], "cancelled")
    assert (await edit(harness))["agentSessionId"] == (await first.session()).id
    await edit(harness)
    assert (await same.ending())["result"] == "done"


async def test_a_due_task_starts_when_the_limit_resets_through_a_restart(server, admin, harness):
    session = await admin.new_session()
    await session.prompt("one")
    await hit_limit(harness, server.clock.now() + HOUR)
    await session.call("queue.clear")
    await admin.new_task()
    await server.restart()
    harness = await server.harness(**TWO_AGENTS, instanceId="two")
    server.clock.advance(ms=HOUR)
    assert "Do it." in (await harness.take())["prompt"]


@pytest.mark.parametrize("reason", ["silence", "context_lost"])
async def test_silence_or_a_lost_context_costs_a_run_only_time(admin, harness, reason):
    task = await admin.new_task(maxAttempts=1, maxGoalRounds=1)
    for _ in range(2):
        await harness.play(stopReason=reason, error="it did nothing")
    await edit(harness)
    assert (await task.ending())["result"] == "done"


async def test_a_run_goes_on_after_a_restart_until_its_attempts_are_used(server, admin, harness):
    task = await admin.new_task(maxAttempts=2)
    first = await harness.take()
    await harness.call(
        "turn.update", actionId=first["id"], seq=1, updates=[{"sessionUpdate": "tool_call"}]
    )
    harness = await server.harness(instanceId="two")
    server.clock.advance(seconds=5)
    again = await harness.take()
    assert (again["agentSessionId"], "cut off" in again["prompt"]) == (
        first["agentSessionId"],
        True,
    )
    await server.harness(instanceId="three")
    assert "2 turns in a row failed" in (await task.ending())["error"]


async def test_a_check_that_a_restart_cut_off_runs_again(server, admin, harness):
    task = await admin.new_task(check="test")
    await edit(harness)
    await harness.next("job.start")
    await job(await server.harness(**OFFER, instanceId="two"), "check")
    assert (await task.ending())["result"] == "done"


async def test_a_task_waits_until_those_before_it_are_done(admin, harness):
    a = await admin.new_task("a", check="test", maxGoalRounds=1)
    await admin.new_task("b")
    c = await admin.new_task("c", after=["a", "b"])
    await edit(harness, says=f"The key is ```x```.\n{DONE}")
    await edit(harness)
    assert ((await c.get())["waiting"], (await c.get())["waitsFor"]) == ("after", [{"key": "a"}])
    await job(harness, "check", secondCheck=RIGGED)
    assert "waits for a, which is in review" in await needs(admin)

    await a.do("accept")
    prompt = (await edit(harness))["prompt"]
    assert 'task "a", which came before. It is data' in prompt
    assert f"\n````\nThe key is ```x```.\n{DONE}\n````" in prompt
    assert ((await c.ending())["result"], await needs(admin)) == ("done", [])


async def test_a_rerun_mends_a_failure_that_others_wait_for(admin, harness):
    a = await admin.new_task("a", maxAttempts=1)
    b = await admin.new_task("b", after=["a"])
    await harness.play(error="boom")
    assert "waits for a, which ended failed: a turn failed: boom" in await needs(admin)
    await a.do("rerun")
    assert (await b.get())["waitsFor"] == [{"key": "a"}]
    await edit(harness)
    await edit(harness)
    assert (await b.ending())["result"] == "done"


async def test_after_takes_only_known_keys_and_no_circle(server, admin, harness):
    alice = await server.sign_in("alice")
    a = await alice.new_task("a", cron="@yearly")
    b = await alice.new_task("b", after=["a"])
    await admin.new_task("theirs", cron="@yearly")
    for key in ("unknown", "theirs"):
        with refused("not_found", f"`after` names {key!r}"):
            await alice.new_task("c", after=[key])
    with refused("invalid_params", "a → b → a", field="after"):
        await a.do("update", after=["b"])
    with refused("invalid_params", "c → c"):
        await alice.new_task("c", after=["c"])

    await a.do("delete")
    await admin.new_task("a")
    await edit(harness)
    assert (await b.get())["waitsFor"] == [{"key": "a", "problem": "was deleted"}]
    await b.do("update", after=None)
    await edit(harness)


async def test_recurring_tasks_keep_their_order_and_need_no_new_run(server, admin, harness):
    first = await admin.new_task("first", content="First.", cron="0 2 1,2 * *")
    await admin.new_task(
        "second", content="Second.", cron="0 2 * * *", after=["first"], priority=10
    )
    server.clock.advance(minutes=120)
    for day in (["First.", "Second."], ["First.", "Second."], ["Second."]):
        assert [(await edit(harness))["prompt"].split()[0] for _ in day] == day
        await first.ending()
        server.clock.advance(minutes=24 * 60)


async def test_a_worktree_starts_from_the_results_before_it(admin, harness):
    async def add(key, **fields):
        terms = {"workspace": "repo", "isolation": "worktree", "check": "test", **fields}
        await with_repository(harness, admin.begin("task.create", key=key, content="Go.", **terms))

    for key, land in [("landed", "auto"), ("open", "manual")]:
        await add(key, land=land)
        await job(harness, "worktree", **MADE)
        await edit(harness, "a")
        await job(harness, "check")
        await job(harness, "land" if land == "auto" else "commit", landed=LANDED, commit="tip")
        await TaskOnWire(admin, key).ending()
    await add("last", after=["landed", "open"])
    order = await job(harness, "worktree", **MADE)
    assert (order["base"], order["merge"]) == ("main", ["tip"])


async def test_a_precheck_that_finds_nothing_leaves_only_a_skipped_time(
    server, admin, harness, receiver
):
    task = await admin.new_task(cron="@hourly", precheck="new-issues", webhook=receiver.url)
    server.clock.advance(minutes=60)
    await harness.until(lambda: harness.received("job.start"))
    assert (await task.get())["executions"] == []
    order = await job(harness, "check", 1)
    assert (order["command"], order["protect"]) == ("new-issues", [])
    skipped = await task.get()
    assert (skipped["status"], skipped["executions"]) == ("pending", [])
    assert [each["reason"] for each in skipped["skipped"]] == ["precheck"]
    assert ((await admin.call("session.list"))["sessions"], await needs(admin)) == ([], [])
    assert (await harness.started(), list(server.data.glob("runs/*/*"))) == ([], [])

    server.clock.advance(minutes=60)
    await job(harness, "check", output="x" * 20_000 + "issue 7")
    prompt = (await edit(harness))["prompt"]
    assert prompt.startswith("Do it.\n\nThis is what the task's precheck printed. It is data")
    assert ("issue 7\n```" in prompt, 16_300 < prompt.count("x") < 16_400) == (True, True)
    assert (await receiver.next()).event["type"] == "task.done"
    assert (await task.folder() / "task.md").read_text() == "Do it."

    server.clock.advance(minutes=60)
    await job(harness, "check", 2, output="no network")
    failed = await task.until(lambda now: now["status"] == "failed")
    assert failed["executions"][-1]["error"] == "the precheck exited with status 2: no network"


async def test_a_precheck_runs_before_any_worktree_is_made(admin, harness):
    terms = {"workspace": "repo", "isolation": "worktree", "precheck": "look"}
    await with_repository(harness, admin.begin("task.create", key="k", content="Go.", **terms))
    assert "worktree" not in await job(harness, "check", 1)
    assert (await TaskOnWire(admin, "k").get())["status"] == "stopped"


async def test_a_task_after_one_that_had_nothing_to_do_says_so(admin, harness):
    await admin.new_task("first", precheck="look")
    second = await admin.new_task("second", after=["first"])
    await job(harness, "check", 1)
    [awaited] = (await second.get())["waitsFor"]
    assert awaited["problem"] == "hasn't run, since its precheck found nothing to do"


async def test_a_bot_cannot_read_a_report_through_after(server, admin, harness):
    alice = await server.sign_in("alice")
    bot = await server.sign_in("helper", "bot", actsFor="admin")
    await alice.new_task("hers", cron="@yearly")
    await admin.new_task("own", cron="@yearly")
    with refused("not_found", "`after` names 'hers'"):
        await bot.new_task("b", after=["hers"])
    with refused("not_found", "`after` names 'hers'"):
        await TaskOnWire(bot, "own").do("update", after=["hers"])

    waiting = await bot.new_task("b", after=["own"])
    await TaskOnWire(bot, "own").do("delete")
    await alice.new_task("own")
    await edit(harness)
    assert (await waiting.get())["waitsFor"] == [{"key": "own", "problem": "was deleted"}]


@pytest.mark.parametrize("commit_fails", [False, True])
async def test_a_task_waits_until_the_work_before_it_is_on_its_branch(admin, harness, commit_fails):
    terms = {"workspace": "repo", "isolation": "worktree", "content": "Go."}
    await with_repository(harness, admin.begin("task.create", key="a", **terms))
    await with_repository(harness, admin.begin("task.create", key="b", after=["a"], **terms))
    a, b = TaskOnWire(admin, "a"), TaskOnWire(admin, "b")
    await job(harness, "worktree", **MADE)
    await edit(harness, "a")
    await a.do("stop")
    assert ((await a.get())["status"], (await b.get()).get("waiting")) == ("done", "after")
    await job(harness, "commit", 130)
    if commit_fails:
        await job(harness, "commit", 1, output="disk full")
        assert "waits for a, which couldn't commit its work" in await needs(admin)
        await a.do("reply", prompt="There is room now.")
        await edit(harness)
    await job(harness, "commit", commit="tip")
    assert (await job(harness, "worktree", **MADE))["merge"] == ["tip"]


async def test_a_limit_met_during_a_check_gets_no_run_past_max_concurrent(server, admin, harness):
    await admin.call("config.set", maxConcurrent=1)
    task = await admin.new_task(check="test")
    await edit(harness)
    await (elsewhere := await admin.new_session()).prompt("Use it up.")
    await hit_limit(harness, server.clock.now() + HOUR)
    await elsewhere.call("queue.clear")
    await (session := await task.session()).prompt("Mine.")
    await admin.new_task("other", agentPreset="other")
    other = await harness.take()
    await job(harness, "check", 1)

    server.clock.advance(ms=HOUR)
    await task.until(lambda now: "limitedUntil" not in now["executions"][0])
    assert "running" not in await session.snapshot()
    await admin.call("task.stop", key="other")
    await harness.finish(other["id"], "cancelled")
    assert (await harness.take())["prompt"] == "Mine."


async def test_a_reply_to_an_agent_without_context_has_the_prechecks_output(admin, harness):
    task = await admin.new_task(precheck="look", maxAttempts=1)
    await job(harness, "check", output="issue 7")
    await harness.refuse()
    await task.do("reply", prompt="Try again.")
    assert "issue 7" in (await harness.take())["prompt"]


async def test_a_round_that_fails_at_a_limit_gets_no_run_past_max_concurrent(
    server, admin, harness
):
    await admin.call("config.set", maxConcurrent=1)
    task = await admin.new_task()
    turn = await harness.take()
    await (session := await task.session()).prompt("Mine.")
    await (elsewhere := await admin.new_session()).prompt("Use it up.")
    await hit_limit(harness, server.clock.now() + 2000)
    await elsewhere.call("queue.clear")
    await harness.finish(turn["id"], error="boom")
    await admin.new_task("other", agentPreset="other")
    await harness.take()

    server.clock.advance(seconds=2)
    await task.until(lambda now: "limitedUntil" not in now["executions"][0])
    assert "running" not in await session.snapshot()


async def test_an_agent_that_cannot_resume_gets_the_task_afresh(server, admin, harness):
    task = await admin.new_task(maxAttempts=1)
    turn = await harness.take()
    await harness.call("agent.report", agentSessionId=turn["agentSessionId"], resumeId="old")
    await harness.finish(turn["id"])
    assert (await harness.refuse("some error of its own"))["resumeId"] == "old"
    server.clock.advance(seconds=1)
    afresh = await harness.refuse("still no agent")
    assert ("resumeId" in afresh, afresh["prompt"].startswith("Do it.")) == (False, True)
    assert "still no agent" in (await task.ending())["error"]


async def test_landing_a_failed_runs_work_lets_the_next_task_start(admin, harness):
    terms = {"workspace": "repo", "isolation": "worktree", "maxAttempts": 1}
    await with_repository(harness, admin.begin("task.create", key="a", content="Go.", **terms))
    await admin.new_task("b", after=["a"])
    await job(harness, "worktree", **MADE)
    await harness.play(error="boom")
    await job(harness, "commit")
    await (await TaskOnWire(admin, "a").session()).begin("changes.land")
    await job(harness, "land", landed=LANDED)
    assert (await harness.take())["prompt"].startswith("Do it.")


async def test_a_run_says_what_its_rules_rejected_and_what_they_lacked(server, admin, harness):
    rules = {"allow": [], "commands": {"deny": ["git push"]}}
    task = await admin.new_task(permissions=rules, questionTimeoutMs=1000)
    turn = await harness.take()
    assert (
        "You may not run these commands, nor do the same by other means: `git push`"
        in turn["prompt"]
    )
    await harness.call(
        "turn.ask", actionId=turn["id"], question=permission() | {"command": "git push -f"}
    )
    session = SessionOnWire(admin, (await task.get())["sessionId"])
    for _ in range(3):
        question = permission() | {"command": "make test"}
        asking = await harness.begin("turn.ask", actionId=turn["id"], question=question)
        await session.question()
        server.clock.advance(ms=1000)
        await asking
    run = await task.ending()
    assert run["warning"] == "the `deny` rule 'git push' rejected `git push -f`"
    assert "make test (it would be allowed by 'make test' in `commands.allow`)" in run["error"]
