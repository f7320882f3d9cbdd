"""Who is told of what, and when. A later message shows that no earlier one was sent."""

import pytest

from tests.support.chat_services import DISCORD, NTFY
from tests.support.jobs import MADE, OFFER, RIGGED, edit, job, with_repository
from tests.support.limits import HOUR, hit_limit
from tests.support.wire import DONE, TaskOnWire, permission

CONSOLE = "https://tk.test/#"


@pytest.fixture
async def told(admin):
    await admin.call("notify.add", url=NTFY)


async def ask(harness, turn, title):
    await harness.begin("turn.ask", actionId=turn, question=(asked := permission(title=title)))
    await harness.barrier()
    return asked


async def fail_a_turn(wire, harness, error="boom"):
    session = await wire.new_session()
    await harness.finish(turn := await session.prompt("go"), error=error)
    await harness.offered()
    return session, turn


async def fail_a_task(wire, harness, key, **fields):
    task = await wire.new_task(key, maxAttempts=1, **fields)
    await harness.play("Hm.", error="boom " * 100)
    assert (await task.ending())["result"] == "failed"
    return task


async def test_a_question_is_told_only_if_it_stays_open(server, told, session, harness, heard):
    turn = await session.prompt("go")
    quick = await ask(harness, turn, "quick")
    server.clock.advance(seconds=29)
    await session.choose(quick, "ok")
    await ask(harness, turn, "slow")
    server.clock.advance(seconds=29)
    assert await heard(seconds=1) == f"Session fake asks: slow {CONSOLE}/sessions/{session.id}"


async def test_a_question_goes_to_those_who_may_answer(server, admin, harness, services, heard):
    names = ("owner", "editor", "viewer", "former")
    people = {name: await server.sign_in(name) for name in names} | {"admin": admin}
    for name, wire in people.items():
        await wire.call("notify.add", url=f"ntfy://{name}")
    session = await people["owner"].new_session()
    for name, level in {"editor": "edit", "viewer": "view", "former": "edit"}.items():
        await session.call("session.grant", name=name, level=level)
    await ask(harness, await session.prompt("go"), "may I")
    await session.call("session.grant", name="former", level="view")
    for name in ("owner", "editor"):
        await heard(people[name], seconds=30 * (name == "owner"))
    await server.stop()
    assert sorted(each.event["topic"] for each in services.posts) == ["editor", "owner"]


async def test_a_failed_turn_is_told_unless_it_was_seen_or_stopped(admin, told, harness, heard):
    seen, turn = await fail_a_turn(admin, harness)
    await seen.call("action.seen", actionId=turn)
    stopped = await admin.new_session()
    turn, _ = await stopped.prompts("one", "two")
    await harness.take()
    await stopped.control("stop")
    await harness.finish(turn, "cancelled")
    await (await admin.new_task()).do("stop")
    await harness.offered()
    unseen, _ = await fail_a_turn(admin, harness)
    link = f"{CONSOLE}/sessions/{unseen.id}"
    assert await heard(minutes=1) == f"Session fake: a turn failed: boom {link}"


async def test_a_stuck_queue_is_told(admin, told, session, harness, heard):
    turn, _ = await session.prompts("one", "two")
    await harness.take()
    await harness.finish(turn, error="boom")
    await session.call("action.seen", actionId=turn)
    await (await admin.new_session(title="other")).prompt("go")
    await harness.refuse("no such program")
    heading, paused, refused = (await heard(minutes=1)).splitlines()
    assert heading == "2 things need you."
    assert paused.startswith("Session fake is paused: a turn failed: boom")
    assert refused.startswith("Session other: the agent couldn't be started: no such program")


async def test_twenty_failures_in_a_minute_are_one_message(server, admin, harness, services, heard):
    await admin.call("notify.add", url=DISCORD)
    for number in range(20):
        task = await fail_a_task(admin, harness, f"t{number}")
        server.clock.advance(seconds=2)
    heading, first, *others, rest = (await heard(seconds=20)).splitlines()
    assert heading == "20 things need you."
    assert (first[:15], f"<{CONSOLE}/tasks/t0/runs/" in first) == ("Task t0: failed", True)
    assert rest == f"And {19 - len(others)} more. <{CONSOLE}/>"

    await task.do("rerun")
    await harness.play("Hm.", error="again")
    run = (await task.ending())["id"]
    assert (await heard(minutes=1)).endswith(f"again <{CONSOLE}/tasks/t19/runs/{run}>")


async def test_a_task_stuck_behind_another_is_told(admin, told, harness, heard):
    first = await fail_a_task(admin, harness, "first")
    await admin.call("digest.dismiss", id=f"task:{first.key}")
    await (await admin.new_task("deleted", after=["first"])).do("delete")
    await admin.new_task("second", after=["first"])
    message = await heard(minutes=1)
    assert message.startswith("Task second waits for first, which ended failed")
    assert message.endswith(f"{CONSOLE}/tasks/second")


async def test_a_run_in_review_is_told(server, admin, told, heard):
    harness = await server.harness(**OFFER)
    terms = {"workspace": "repo", "check": "test", "maxGoalRounds": 1}
    task = await admin.new_task(**terms)
    await edit(harness, "test_a.py")
    await job(harness, "check", secondCheck=RIGGED)
    assert (await task.ending())["result"] == "review"
    assert (await heard(minutes=1)).startswith("Task task: review: ")


async def test_a_run_that_could_not_land_needs_attention_and_is_not_finished(server, admin, heard):
    await admin.call("notify.add", url=NTFY, events=["attention", "finished"])
    harness = await server.harness(**OFFER)
    terms = {"workspace": "repo", "isolation": "worktree", "check": "test", "land": "auto"}
    await with_repository(harness, admin.begin("task.create", key="task", content="Go.", **terms))
    await job(harness, "worktree", **MADE)
    await edit(harness, "a")
    await job(harness, "check")
    await job(harness, "land", 1, refused={"reason": "invalid_state", "message": "a is edited"})
    await job(harness, "commit")
    await TaskOnWire(admin, "task").ending()
    assert (await heard(minutes=1)).startswith("Task task: done, but not landed: a is edited ")


async def test_finished_work_is_told_to_those_who_ask(admin, session, harness, heard):
    await admin.call("notify.add", url=NTFY, events=["finished"])
    await fail_a_turn(admin, harness)
    await session.prompts("one", "two")
    for _ in "ab":
        await harness.complete()
    task = await admin.new_task()
    await harness.play(DONE)
    assert (await heard(minutes=1)).splitlines() == [
        "2 finished.",
        f"Session fake has worked off its queue {CONSOLE}/sessions/{session.id}",
        f"Task task is done {CONSOLE}/tasks/task/runs/{(await task.ending())['id']}",
    ]


async def test_a_long_limit_is_told_at_once_and_once(server, admin, harness, heard):
    await admin.call("notify.add", url=NTFY, timezone="Asia/Tokyo")
    sessions = [await admin.new_session() for _ in range(10)]
    turns = [(await each.prompt("go"), await harness.take())[1] for each in sessions[:8]]
    await hit_limit(harness, reset := server.clock.now() + HOUR, turns[0])
    assert await heard() == (
        "Session fake waits for the usage limit of fake to reset, at 10:00 on Friday "
        f"{CONSOLE}/sessions/{sessions[0].id}"
    )
    for turn in turns[1:7]:
        await hit_limit(harness, reset, turn)
    await sessions[9].prompt("late")
    await admin.new_task()
    server.clock.advance(minutes=20)
    await ask(harness, turns[7]["id"], "next")
    assert (await heard(seconds=30)).startswith("Session fake asks: next")


async def test_a_limit_with_no_known_end_is_told_after_ten_minutes(
    server, told, session, harness, services, heard
):
    await session.prompt("go")
    for minutes in (1, 2, 4):
        await hit_limit(harness)
        server.clock.advance(minutes=minutes)
    await hit_limit(harness)
    assert services.posts == []
    assert (await heard(minutes=3)).startswith("Session fake waits for the usage limit of fake to ")


async def test_a_short_wait_is_not_told(server, admin, told, session, harness, heard):
    await session.prompt("go")
    await hit_limit(harness, server.clock.now() + 5 * 60_000)
    server.clock.advance(minutes=5)
    await harness.complete()
    server.clock.advance(minutes=5)
    await fail_a_turn(admin, harness)
    assert (await heard(minutes=1)).startswith("Session fake: a turn failed")


async def test_another_persons_limit_is_told_to_a_due_tasks_owner(server, session, harness, heard):
    alice = await server.sign_in("alice")
    await alice.call("notify.add", url=NTFY)
    await session.prompt("go")
    await hit_limit(harness, server.clock.now() + HOUR)
    await alice.new_task("hers")
    assert (await heard(alice)).startswith("Task hers waits for the usage limit")


async def test_an_offline_harness_is_told_after_ten_minutes(
    server, admin, told, session, harness, heard
):
    await harness.close()
    await session.prompt("go")
    await session.until_waiting_for("harnessOffline")
    await admin.new_task()
    assert await heard(minutes=10) == (
        f"Session fake and 1 more wait for the harness bench, which is offline {CONSOLE}/"
    )


async def test_after_a_start_a_harness_has_time_to_return(
    server, told, session, harness, services, heard
):
    await harness.close()
    await session.prompt("go")
    await session.until_waiting_for("harnessOffline")
    await server.admin.call("notify.add", url="ntfy://daily", events=["digest"])
    await server.stop()
    server.clock.advance(minutes=9 * 60)
    await server.start()
    assert (await services.next()).event["topic"] == "daily"
    harness = await server.harness()
    await harness.finish((await harness.take())["id"], error="boom")
    assert (await heard(minutes=1)).startswith("Session fake: a turn failed")


async def test_the_digest_comes_once_a_day_through_restarts(server, admin, harness, heard):
    await admin.call(
        "notify.add", url=NTFY, events=["digest"], digestAt="07:30", timezone="Europe/Paris"
    )
    await admin.new_task("good")
    await harness.play(DONE)
    await fail_a_task(admin, harness, "bad")
    heading, need = (await heard(minutes=390)).splitlines()
    assert heading == f"In the last 24 hours: 1 of 2 runs done. 1 thing needs you. {CONSOLE}/"
    assert (need[:16], need[-10:]) == ("Task bad: failed", "/tasks/bad")

    await server.restart()
    await server.admin.call("digest.dismiss", id="task:bad")
    await server.stop()
    server.clock.advance(minutes=3 * 24 * 60 + 5)
    await server.start()
    quiet = f"In the last 24 hours: nothing ended. Nothing needs you. {CONSOLE}/"
    assert await heard() == quiet
    assert await heard(minutes=24 * 60 - 5) == quiet
