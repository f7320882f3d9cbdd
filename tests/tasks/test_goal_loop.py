"""A run, round by round, with the test as the agent."""

import json

import pytest

from tests.support.wire import DONE, TOOL, TaskOnWire, chunk, cost, new_id, permission, texts

pytestmark = pytest.mark.usefixtures("harness")


async def failure(task):
    run = await task.ending()
    assert run["result"] == "failed"
    return run["error"]


async def test_a_run_from_its_first_prompt_to_its_reports(server, admin, harness):
    task = await admin.new_task("../日报 1", "\n# Daily report\n\nWrite it.", autoArchive=True)
    first = await harness.play("Started.", cost(0.25))
    assert first["prompt"].startswith("\n# Daily report\n\nWrite it.\n")
    assert all(words in first["prompt"] for words in ("unattended", DONE, "GOAL: blocked"))
    revision = (await task.get())["goalRef"]["revision"]
    server.clock.advance(seconds=15)
    second = await harness.play("Looking", TOOL, "GOAL: com", "plete", cost(0.75))
    assert "Write it." not in second["prompt"]

    detail = await task.get()
    assert (detail["status"], detail["archivedAt"]) == ("done", "2027-01-01T00:00:15.000Z")
    assert detail["goalRef"]["revision"] > revision
    reports = detail["reports"]
    assert reports["goal"] == "Goal: # Daily report\nResult: done\nTime: 2027-01-01T00:00:15.000Z"
    assert reports["report"] == "Looking\n\nGOAL: complete"
    expected = {"result": "done", "error": None, "rounds": 2, "costUsd": 0.75, "branch": None}
    assert expected.items() <= json.loads(reports["result"]).items()
    folder = await task.folder()
    assert folder.parent == server.data / "runs/2027-01"
    assert {file.name: file.read_text() for file in folder.iterdir()} == {
        "task.md": detail["body"],
        "goal.txt": reports["goal"],
        "result.json": reports["result"],
        "report.md": reports["report"],
    }


async def test_thoughts_and_echoes_are_not_the_agents_reply(admin, harness):
    task = await admin.new_task(maxGoalRounds=2)
    await harness.play(chunk(DONE) | {"sessionUpdate": "agent_thought_chunk"})
    await harness.play(chunk(DONE) | {"sessionUpdate": "user_message_chunk"})
    assert await failure(task) == "not complete after 2 rounds"
    assert json.loads((await task.get())["reports"]["result"])["costUsd"] is None


async def test_content_may_be_larger_than_a_prompt(admin, harness):
    await admin.new_task(content="x" * 2**21)
    assert len((await harness.take())["prompt"]) > 2**21


async def test_a_failed_checks_output_is_the_next_prompt(admin, harness):
    task = await admin.new_task(check="make test")
    await harness.play(DONE)
    assert (await task.get())["status"] == "running"
    assert (await harness.do_job(2, output="3 tests failed"))["command"] == "make test"
    assert "3 tests failed" in (await harness.play(TOOL, DONE))["prompt"]
    await harness.do_job(0)
    assert (await task.ending())["result"] == "done"


async def test_a_harness_that_can_not_check_fails_the_run(admin, harness):
    task = await admin.new_task(check="true")
    await harness.play(DONE)
    await harness.send(
        id=(await harness.next("job.start"))["id"], error={"code": -32601, "message": "eh?"}
    )
    assert "eh?" in await failure(task)


async def test_a_blocked_agent_is_asked_to_find_another_way(admin, harness):
    task = await admin.new_task(maxBlockedResumes=2)
    prompts = [(await harness.play(f"GOAL: blocked wall {n}"))["prompt"] for n in range(3)]
    assert "wall 0" in prompts[1]
    assert "another way" in prompts[1]
    assert (await failure(task), (await task.get())["blockedResumes"]) == ("blocked: wall 2", 2)


async def test_rounds_without_a_tool_call_count_as_blocked(admin, harness):
    task = await admin.new_task(stallThreshold=2, maxBlockedResumes=1)
    for reply in (["a"], ["b", TOOL], ["c"], ["d"]):
        assert (await task.get())["blockedResumes"] == 0
        await harness.play(*reply)
    assert "stalled" in (await harness.play("e"))["prompt"]
    await harness.play("f")
    assert "stalled" in await failure(task)


async def test_a_looping_agent_is_stopped(admin, harness):
    task = await admin.new_task()
    for reply in (["same"], ["same"], ["same", TOOL], ["same"], ["same"], ["same"]):
        assert (await task.get())["status"] == "running"
        await harness.play(*reply)
    assert "same reply 3 times" in await failure(task)


async def test_unanswered_questions_are_declined_and_three_free_the_slot(server, admin, harness):
    await admin.call("config.set", maxConcurrent=1)
    task, next_task = await admin.new_task(questionTimeoutMs=60_000), await admin.new_task("next")
    turn, session = (await harness.take())["id"], await task.session()
    for answered in (False, False, True, False, False, False):
        assert (await task.get())["status"] == "running"
        asking = await harness.begin("turn.ask", actionId=turn, question=permission())
        question = await session.question()
        server.clock.advance(ms=59_999)
        if answered:
            await session.choose(question, "ok")
        server.clock.advance(ms=1)
        assert (await asking)["answer"]["optionId"] == ("ok" if answered else "nope")
    assert "the execute permission, for: rm -rf build" in await failure(task)
    await harness.finish(turn, "cancelled")
    assert (await next_task.get())["status"] == "running"


async def test_a_form_is_declined_and_the_policy_answers_the_rest(server, admin, harness):
    await admin.new_task(permissions={"allow": ["edit"]})
    turn = (await harness.take())["id"]
    assert (await harness.call("turn.ask", actionId=turn, question=permission("edit")))["answer"][
        "optionId"
    ] == "ok"
    form = {"kind": "elicitation", "requestId": new_id(), "message": "?"}
    asking = await harness.begin("turn.ask", actionId=turn, question=form)
    await harness.barrier()
    server.clock.advance(minutes=10)
    assert (await asking)["answer"]["action"] == "decline"


async def test_launches_are_bounded(server, admin, harness):
    task = await admin.new_task(maxAttempts=3)
    for pause in (1, 2, 4):
        await harness.refuse("not logged in")
        server.clock.advance(seconds=pause)
    assert await failure(task) == "the agent didn't start in 3 tries: not logged in"
    assert ((await task.get())["attempts"], len(await harness.started())) == (3, 3)
    assert texts(await (await task.session()).snapshot()) == []


async def test_after_a_failed_turn_it_is_asked_to_carry_on(server, admin, harness):
    task = await admin.new_task(content="The whole text.", maxAttempts=2)
    await harness.play("half", error="overloaded")
    server.clock.advance(ms=4999)
    assert len(await harness.started()) == 1
    server.clock.advance(ms=1)
    prompt = (await harness.play("better"))["prompt"]
    assert ("overloaded" in prompt, "start over" in prompt, "whole text" in prompt) == (
        True,
        True,
        False,
    )
    await harness.play(error="once")
    server.clock.advance(seconds=5)
    await harness.play(error="twice")
    assert await failure(task) == "2 turns in a row failed: twice"
    assert (await task.get())["reports"]["report"] == "better"


async def test_an_agent_that_lost_its_context_gets_the_task_again(server, admin, harness):
    task = await admin.new_task(content="The whole text.")
    await harness.play("begun")
    await harness.call("agent.report", agentSessionId=(await task.session()).id, resumeId="")
    await harness.play(error="its context can't be restored")
    server.clock.advance(seconds=5)
    assert (await harness.take())["prompt"].startswith("The whole text.")


async def test_a_persons_prompt_goes_before_the_next_round(admin, harness):
    task = await admin.new_task()
    session = await task.session()
    await session.prompt("first word")
    await harness.play("working")
    await session.prompt("second word")
    assert [(await harness.play(DONE))["prompt"] for _ in range(2)] == ["first word", "second word"]
    assert (await task.get())["status"] == "running"
    await session.prompt("too late")
    await harness.play(DONE)
    assert (await task.ending())["rounds"] == 2
    assert (texts(await session.snapshot()), await session.waits_for()) == (["too late"], "stopped")


async def test_a_cancelled_or_displaced_round_counts_as_neither_and_pauses_nothing(admin, harness):
    task = await admin.new_task()
    session = await task.session()
    for _ in range(3):
        await harness.play(DONE, stopReason="cancelled")
    await session.call("queue.steer", actionId=await session.prompt("look here"))
    await harness.play(DONE, stopReason="cancelled")
    assert (await harness.play("seen"))["prompt"] == "look here"
    await harness.play(DONE)
    assert (await task.ending())["rounds"] == 5


@pytest.mark.parametrize("how", ["stop", "remove", "delete"])
async def test_people_can_stop_a_run_from_its_session(admin, harness, how):
    task = await admin.new_task()
    session = await task.session()
    if how == "remove":
        await session.call("queue.pause")
        await harness.play("one round")
        await session.call("queue.clear")
    else:
        await (session.control("stop") if how == "stop" else session.call("session.delete"))
    assert (await task.ending())["result"] == "stopped"
    assert (await task.get())["reports"]["goal"].startswith("Goal: Do it.\nResult: stopped")


async def test_a_hung_agent_delays_no_other_tasks_timeout_or_deadline(server, admin, harness):
    await admin.call("config.set", maxConcurrent=3, defaultDeadline="30 0 * * *")
    tasks = [
        await admin.new_task(key, timeoutMs=minutes * 60_000)
        for key, minutes in [("a", 10), ("b", 20), ("c", 99)]
    ]
    for _ in tasks:
        await harness.take()
    for task, result in zip(tasks, ["failed", "failed", "stopped"], strict=True):
        assert (await task.get())["status"] == "running"
        server.clock.advance(minutes=10)
        assert (await task.ending())["result"] == result


async def test_a_harness_that_stays_away_is_unreachable(server, admin, harness):
    task = await admin.new_task(unknownThreshold=2)
    turn, session = (await harness.take())["id"], await task.session()
    for seconds in (19, 19, 20):
        assert (await task.get())["status"] == "running"
        await (await server.harness(turns=[turn])).close()
        await session.until_waiting_for("harnessOffline")
        server.clock.advance(seconds=seconds)
    assert "unreachable" in await failure(task)
    assert await session.state(turn) == "interrupted"


async def test_a_restart_cuts_off_only_the_built_in_harnesss_runs(server, admin, harness):
    built_in = await server.built_in_harness()
    await admin.new_task("own", harness="local", onInterrupt="stop")
    await admin.new_task("remote", harness="bench", check="true", onInterrupt="stop")
    await built_in.take()
    await harness.play(DONE)
    job = await harness.next("job.start")
    await server.restart()
    own, remote = TaskOnWire(server.admin, "own"), TaskOnWire(server.admin, "remote")
    assert (await own.get())["status"] == "interrupted"
    back = await server.harness(jobs=[job["id"]])
    assert (await back.do_job(0))["jobId"] == job["id"]
    assert ((await remote.ending())["result"], back.received("job.cancel")) == ("done", [])


async def test_a_harness_that_restarts_interrupts_runs_that_say_so(server, admin, harness):
    task = await admin.new_task(check="true", onInterrupt="stop")
    await harness.play(DONE)
    await server.harness(instanceId="two")
    assert (await task.ending())["result"] == "interrupted"


async def test_the_round_that_a_restart_cut_off_is_no_later_change(server, admin, harness):
    task = await admin.new_task(check="true", onInterrupt="stop")
    await harness.take()
    await server.harness(instanceId="two")
    run = await task.ending()
    assert (run["result"], "rechecking" in run) == ("interrupted", False)


async def test_a_run_does_not_start_for_someone_the_harness_no_longer_serves(server, harness):
    task = await (await server.sign_in("alice")).new_task(cron="@hourly")
    await harness.register(users=[])
    server.clock.advance(minutes=60)
    assert "`users`" in await failure(task)
    assert await harness.started() == []


async def test_a_round_that_was_waiting_when_the_context_was_lost_gets_the_task(admin, harness):
    session = await (await admin.new_task(content="The whole text.")).session()
    await session.prompt("a person's")
    await harness.play("begun")
    await harness.call("agent.report", agentSessionId=session.id, resumeId="")
    await harness.play(error="its context can't be restored")
    assert (await harness.take())["prompt"].startswith("The whole text.")


async def test_a_round_that_is_rewritten_keeps_the_files_that_it_was_given(server, admin, harness):
    session = await (await admin.new_task(content="The whole text.")).session()
    await session.call("queue.pause")
    await harness.play("begun")
    [waiting] = (await session.snapshot())["entries"]
    files = [{"uri": "file:///plan.md", "name": "plan.md"}]
    await session.call("queue.edit", actionId=waiting["actionId"], prompt="Go.", attachments=files)
    await harness.call("agent.report", agentSessionId=session.id, resumeId="")

    [rewritten] = (await session.snapshot())["entries"]
    await server.restart()
    assert (await server.admin.on(session).snapshot())["entries"] == [rewritten]
    assert rewritten["prompt"].startswith("The whole text.")
    assert rewritten["attachments"] == files


async def test_a_steer_wins_over_a_round_that_completes_at_that_moment(admin, harness):
    task = await admin.new_task()
    session = await task.session()
    await session.call("queue.steer", actionId=await session.prompt("not like that"))
    await harness.play(DONE)
    assert ((await harness.take())["prompt"], (await task.get())["status"]) == (
        "not like that",
        "running",
    )


async def test_a_check_that_the_agent_makes_runnable_still_needs_its_word(admin, harness):
    task = await admin.new_task(check="./check.sh")
    await harness.play(TOOL, DONE)
    await harness.do_job(127)
    await harness.play(TOOL, "I have written the script.")
    await harness.do_job(0)
    await harness.play(TOOL, DONE)
    await harness.do_job(0)
    run = await task.ending()
    assert (run["result"], run["rounds"]) == ("done", 3)
