"""Commands through usage limits, one task after another, and prechecks."""

import json

import pytest

from tests.support.jobs import OFFER, changed, edit, job
from tests.support.limits import HOUR, hit_limit
from tests.support.wire import DONE, chunk
from turnkeeper_protocol.wire import timestamp

heavy = pytest.mark.heavy
# The clock starts at midnight UTC, and the commands run five hours west of that.
FIRST_WAIT = "waiting until 2026-12-31 20:00 for the agent's usage limit"


@pytest.fixture
async def harness(server):
    return await server.harness(**OFFER)


@pytest.fixture
def machine(machine, server):
    signed_in = {"TURNKEEPER_URL": server.url, "TURNKEEPER_TOKEN": server.admin_token}
    machine.env |= signed_in | {"TZ": "EST5"}
    return machine


async def cut_off(server, harness, says, *paths):
    turn = await harness.take()
    await harness.call("turn.update", actionId=turn["id"], seq=1, updates=[chunk(says)])
    limit = {"stopReason": "usage_limit", "resetsAt": timestamp(server.clock.now() + HOUR)}
    await harness.finish(turn["id"], **limit, error="no quota", changes=changed(*paths))


async def test_send_follows_a_prompt_to_its_real_ending(server, machine, session, harness):
    send = await machine.start("send", "-s", session.id, "--wait", "--json", "go")
    await cut_off(server, harness, "Half.", "first.txt")
    await send.shows(FIRST_WAIT)
    server.clock.advance(ms=HOUR)
    await cut_off(server, harness, "Not yet.")
    await send.shows("waiting until 2026-12-31 21:00")
    server.clock.advance(ms=HOUR)
    await edit(harness, "second.txt", says="All done.")

    assert await send.exit_code() == 0
    ending = json.loads(next(line for line in send.output.splitlines() if line.startswith("{")))
    assert (ending["state"], ending["reply"], len(ending["cutOff"])) == (
        "completed",
        "All done.",
        2,
    )
    await send.shows(r"first.txt \(before a usage limit\)\nChanged .*: second.txt\n")


@heavy
async def test_a_cut_off_turn_is_a_wait_everywhere(server, machine, session, harness):
    machine.env["TURNKEEPER_SESSION"] = session.id
    send, watch = await machine.start("send", "--wait", "go"), await machine.start("watch")
    await watch.shows("running|Nothing is running")
    await cut_off(server, harness, "Half.", "first.txt")
    await watch.shows(r"\[cut off by a usage limit, and queued again: no quota\]")
    await watch.shows(rf"go \(continued\)\n\| W{FIRST_WAIT[1:]}")
    digest = (await machine.run("digest")).out
    assert digest.startswith("1 wait for a usage limit.\n")
    assert "Waiting for a usage limit\n  until 2026-12-31 20:00: session" in digest
    shown = [digest, (await machine.run("turns")).out, watch.output]
    assert not any("failed" in each for each in shown)

    await session.call("queue.clear")
    assert await send.exit_code() == 5
    for follower in (send, watch):
        await follower.shows("the entry that was to take it up again was removed")


@heavy
async def test_undo_names_the_part_that_it_left(server, machine, session, harness):
    await session.prompt("go")
    await cut_off(server, harness, "Half.", "first.txt")
    server.clock.advance(ms=HOUR)
    await edit(harness, "second.txt")
    undo = await machine.start("undo", "-s", session.id)
    await job(harness, "undo", changes=changed("second.txt"))
    await undo.shows("(?s)Undid turn 2 .*turn 1 has more of it: `turnkeeper undo 1 ")


@heavy
async def test_silence_and_quota_are_shown(server, machine, session, harness):
    await session.prompt("go")
    await harness.take()
    week = {"name": "week", "usedPercent": 41.6, "resetsAt": timestamp(server.clock.now() + HOUR)}
    await harness.call("agent.report", agentSessionId=session.id, quota=[week])
    server.clock.advance(minutes=3)
    await session.until(lambda now: "silentSince" in now["running"])
    queue = await machine.run("queue", "-s", session.id)
    assert "has sent nothing since 2026-12-31 19:00" in queue.out

    used = "42% used (week, resets 2026-12-31 20:00)"
    assert used in (await machine.run("session", "show", session.id)).out
    await session.wire.new_task(cron="@daily")
    listed = await machine.run("task", "list")
    assert (used in listed.err, listed.out.count("\n")) == (True, 1)
    doctor = await machine.start("doctor")
    check = await harness.next("agent.check")
    agent = {"id": "fake", "program": "/bin/fake", "status": "ready"}
    await harness.send(id=check["id"], result={"agents": [agent]})
    await doctor.shows(r"Quota: 42% used \(week")


@heavy
async def test_a_task_says_what_it_waits_for(server, machine, admin, harness):
    first = await admin.new_task("first", maxAttempts=1)
    add = ("task", "add", "--scratch", "--key", "second", "--wait", "--on-interrupt", "stop")
    adding = await machine.start(*add, "--after", "first", "Go on.")
    await adding.shows(r"second is due, but waits for first\.")
    await harness.play(error="boom")
    await adding.shows("second is due, but waits for first, which ended failed: .*boom")
    assert "waits for first, which" in (await machine.run("task", "list")).out

    await first.do("rerun")
    await edit(harness)
    await hit_limit(harness, server.clock.now() + HOUR)
    logs = await machine.start("task", "logs", "--follow", "second")
    for follower in (adding, logs):
        await follower.shows(f"second is {FIRST_WAIT}")
    await admin.new_task("third")
    listed = await machine.run("task", "list")
    assert "at its usage limit until 2026-12-31 20:00" in listed.err
    assert "third\tpending\tdue, but its agent is at a usage limit" in listed.out
    shown = (await machine.run("task", "show", "second")).out
    assert all(each in shown for each in (FIRST_WAIT, "after    first", "restart of its harness"))

    await admin.call("task.stop", key="third")
    server.clock.advance(ms=HOUR)
    await harness.play(DONE)
    for follower in (adding, logs):
        assert await follower.exit_code() == 0
        assert "1 wait for a usage limit that took 60 min" in follower.output


@pytest.mark.parametrize(
    ("exit_code", "ours", "words"),
    [
        (1, 0, "look: skipped, since its precheck found nothing to do"),
        pytest.param(0, 0, "look: done", marks=heavy),
        pytest.param(2, 5, "the precheck exited with status 2", marks=heavy),
    ],
)
async def test_waiting_for_a_run_outlasts_its_precheck(machine, harness, exit_code, ours, words):
    add = ("task", "add", "--scratch", "--key", "look", "--wait", "--precheck", "./news", "Go.")
    adding = await machine.start(*add)
    await adding.shows("wait for you")
    assert (await job(harness, "check", exit_code))["command"] == "./news"
    if exit_code == 0:
        await edit(harness)
    assert (await adding.exit_code(), words in adding.output) == (ours, True)
