"""Three nodes act as one server, wherever each caller is."""

import asyncio
import os
from collections import Counter

import httpx
import pytest

from tests.support.bots import serving_turns
from tests.support.wire import (
    DONE,
    Refused,
    SessionOnWire,
    TaskOnWire,
    chunk,
    eventually,
    new_id,
    permission,
    refused,
    texts,
)
from turnkeeper_client import Bot

pytestmark = pytest.mark.heavy


async def test_a_viewer_a_submitter_and_the_harness_are_on_three_nodes(nodes):
    one, two, three = nodes
    harness, viewer = await three.harness(), two.admin
    await viewer.call("session.watch")
    session = await one.admin.new_session()
    await viewer.on(session).call("session.subscribe", afterSeq=0)
    action_id, second = await session.prompts("a\0b", "next")
    ending = await viewer.on(session).begin("action.wait", actionId=action_id)

    assert (await harness.take())["prompt"] == "a\0b"
    await harness.call("turn.update", actionId=action_id, seq=1, updates=[chunk("\0")])
    asked = await harness.begin("turn.ask", actionId=action_id, question=permission())
    await viewer.on(session).choose(await session.question(), "ok")
    assert (await asked)["answer"]["optionId"] == "ok"
    await session.call("queue.steer", actionId=second)
    await harness.finish(await harness.cancelled(), "cancelled")
    assert (await ending)["state"] == "cancelled"
    await harness.complete("done")

    log, snapshot = await session.log(), await session.snapshot()
    await viewer.until(lambda: viewer.log == log and viewer.snapshots[-1] == snapshot)
    await session.call("session.delete")
    await viewer.next("subscription_ended")
    assert (await harness.next("session.close"))["params"] == {"agentSessionId": session.id}
    await viewer.until(lambda: "session" not in viewer.received("session_state")[-1]["params"])


async def test_any_node_reads_what_another_has_just_acknowledged(nodes):
    await nodes[0].harness()
    session = await nodes[0].admin.new_session()
    await session.call("queue.pause")
    for number in range(30):
        await nodes[number % 3].admin.on(session).prompt(str(number))
        assert texts(await nodes[(number + 1) % 3].admin.on(session).snapshot())[-1] == str(number)


async def test_a_node_is_not_behind_the_others_on_its_own_commit(nodes):
    one, two, _ = nodes
    harness = await one.harness()
    await one.admin.new_task()
    turn = await harness.take()
    await harness.call("turn.update", actionId=turn["id"], seq=1, updates=[chunk(DONE)])
    here, there = (SessionOnWire(each.admin, turn["agentSessionId"]) for each in (one, two))
    finishing = asyncio.create_task(harness.finish(turn["id"]))
    await there.until(lambda now: "running" not in now)
    assert "running" not in await here.snapshot()
    await finishing


async def test_one_id_sent_to_all_nodes_at_once_happens_once(nodes):
    await nodes[0].harness(workspaces=[{"id": "site"}])
    twins = await asyncio.gather(
        *(each.admin.new_session(workspace="site", reuse=True) for each in nodes)
    )
    assert len({each.id for each in twins}) == 1
    await twins[0].call("queue.pause")
    for _ in range(10):
        action_id, removal_id = new_id(), new_id()
        await asyncio.gather(*(each.prompt("once", actionId=action_id) for each in twins))
        await asyncio.gather(
            *(each.call("queue.remove", removal_id, actionId=action_id) for each in twins)
        )
    assert Counter(each["kind"] for each in await twins[0].log()) == {
        "queue": 1,
        "action": 10,
        "finished": 10,
    }


async def test_access_that_ends_on_one_node_ends_on_all(nodes):
    one, two, _ = nodes
    await one.harness()
    session, bob = await one.admin.new_session(), await two.sign_in("bob")
    await session.call("session.grant", name="bob", level="view")
    await bob.on(session).call("session.subscribe", afterSeq=0)
    await session.call("session.grant", name="bob", level="none")
    await session.prompt("private")
    with refused("forbidden"):
        await bob.on(session).snapshot()
    await bob.next("subscription_ended")
    assert "private" not in "".join(bob.frames)
    await one.admin.call("token.revoke", name="bob")
    assert await bob.closed() == 4401


async def test_the_newest_connection_of_a_harness_wins_across_nodes(nodes):
    old, late = await nodes[0].harness(), await nodes[2].sign_in("bench", "harness")
    nodes[0].clock.advance(seconds=2)
    await nodes[1].harness()
    assert await old.closed() == 4409
    with refused("invalid_state", "newer connection"):
        await late.call("harness.register", instanceId="one", capacity=1, agents=[{"id": "fake"}])


class Counting(Bot):
    def __init__(self, capacity):
        super().__init__(["counting"], capacity=capacity)
        self.running, self.most, self.sessions = 0, 0, Counter()

    async def run(self, turn):
        self.sessions[turn.start.agent_session_id] += 1
        self.running += 1
        self.most = max(self.most, self.running)
        await turn.say(DONE)
        await turn.flush()
        self.running -= 1
        return "end_turn"


async def test_a_harness_gets_no_more_than_its_capacity_and_no_session_is_forgotten(nodes):
    async with serving_turns(
        bot := Counting(2), nodes[0].url, await nodes[0].token("h", "harness")
    ):
        sessions = [await each.admin.new_session() for each in nodes * 4]
        for _ in range(5):
            await asyncio.gather(*(each.run("go") for each in sessions))
    assert (bot.most <= 2, set(bot.sessions.values())) == (True, {5})


@pytest.mark.timeout(600)
async def test_a_thousand_tasks_due_in_one_minute_get_a_thousand_runs(
    nodes, postgres, database, receiver
):
    async with serving_turns(
        bot := Counting(64), nodes[1].url, await nodes[0].token("h", "harness")
    ):
        await nodes[2].admin.call("config.set", maxConcurrent=16)
        made = [
            await nodes[n % 3].admin.begin(
                "task.create",
                key=str(n),
                content="x",
                cron="0 2 * * *",
                webhook=receiver.url if n < 50 else None,
            )
            for n in range(1000)
        ]
        for each in made:
            await each
        nodes[0].clock.advance(minutes=120)

        async def all_done():
            await asyncio.sleep(0.5)
            tasks = (await nodes[0].admin.call("task.list", limit=1000))["tasks"]
            return all(each["status"] == "done" for each in tasks) and tasks

        tasks = await eventually(all_done, patience=500)
        await eventually(lambda: len(receiver.posts) >= 50)
    assert [len(each["executions"]) for each in tasks] == [1] * 1000
    assert postgres.sql(database, "SELECT count(*) FROM runs") == "1000"
    assert (len(bot.sessions), set(bot.sessions.values()), bot.most <= 16) == (1000, {1}, True)
    assert sorted(int(each.event["key"]) for each in receiver.posts) == list(range(50))


async def test_a_task_is_followed_and_its_report_read_from_any_node(nodes):
    one, two, three = nodes
    harness = await three.harness()
    await two.admin.call("task.subscribe")
    await one.admin.new_task("k", "with \0 inside", check="make")
    await harness.play(f"All good.\n{DONE}")
    await harness.do_job()
    await two.admin.until(lambda: '"status":"done"' in two.admin.frames[-1])
    task = await TaskOnWire(two.admin, "k").get()
    assert (task["reports"]["report"][:9], task["body"]) == ("All good.", "with \0 inside")
    assert task["workDir"].startswith(str(three.data))
    assert len((await two.admin.call("task.list", search="INSIDE"))["tasks"]) == 1

    ticket = (await one.admin.call("events.ticket"))["ticket"]
    events = f"http://127.0.0.1:{two.port}/api/queue/events?ticket={ticket}"
    async with httpx.AsyncClient(trust_env=False) as web, web.stream("GET", events) as stream:
        assert '"key":"k"' in await anext(stream.aiter_lines())


async def test_a_check_outlives_the_node_that_offered_it(nodes):
    one, two, three = nodes
    harness, task = await one.harness(), await three.admin.new_task(check="make")
    await harness.play(DONE)
    job = (await harness.next("job.start"))["params"]
    await two.restart()
    await one.stop()
    harness = await two.harness(jobs=[job["jobId"]])
    assert await harness.do_job() == job
    assert (await task.ending())["result"] == "done"
    assert not harness.received("job.cancel")


async def test_retention_reaches_the_folder_where_a_run_only_began(nodes):
    one, two, _ = nodes
    harness = await two.harness()
    await one.admin.new_task("ended")
    await harness.play(DONE)
    await one.admin.new_task("running")
    await harness.take()
    await eventually(lambda: len([*one.data.glob("runs/*/*/task.md")]) == 2)
    ended, running = sorted(one.data.glob("runs/*/*"))
    for each in one.data.glob("runs/*/*/*"):
        os.utime(each, (0, 0))
    await one.restart(keep_run_folders_days=1)
    await eventually(lambda: not ended.exists())
    assert running.exists()


async def test_nul_in_a_key_to_look_up_finds_nothing(nodes):
    admin = nodes[0].admin
    with pytest.raises(Refused, match="forbidden"):
        await admin.call("queue.get", agentSessionId="\0")
    assert (await admin.call("session.list", idPrefix="\0", cursor="1/\0"))["sessions"] == []


async def test_news_arrives_though_notifications_are_lost(nodes, postgres, database):
    await nodes[0].harness()
    session, viewer = await nodes[0].admin.new_session(), nodes[1].admin
    await viewer.on(session).call("session.subscribe")
    # Blocking, so the nodes don't see their connections end until the news is out.
    others = "datname = current_database() AND pid != pg_backend_pid()"
    postgres.sql(database, f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")

    async def is_accepted():
        try:
            return await session.prompt("unheard", actionId=action_id)
        except Refused as refusal:
            assert refusal.data["retryable"]  # noqa: PT017

    action_id = new_id()
    await eventually(is_accepted)
    await viewer.until(lambda: "running" in viewer.snapshots[-1])


async def test_a_node_that_missed_more_than_the_feed_holds_sends_its_clients_away(
    nodes, postgres, database
):
    await nodes[0].harness()
    session = await nodes[0].admin.new_session(title="before")
    postgres.sql(
        database,
        "UPDATE feed_head SET number = number + 1; UPDATE sessions SET version = version + 1,"
        " document ="
        " convert_to(replace(convert_from(document, 'UTF8'), 'before', 'after'), 'UTF8')",
    )
    assert [await each.admin.closed() for each in nodes] == [1012] * 3
    again = await nodes[0].connect(nodes[0].admin_token)
    assert (await again.on(session).call("session.get"))["title"] == "after"


async def test_a_harness_on_another_node_is_checked(nodes):
    harness = await nodes[0].harness()
    checking = await nodes[1].admin.begin("harness.check", harness="bench")
    checkup = {"agents": [{"id": "fake", "program": "/bin/fake", "status": "ready"}]}
    await harness.send(id=(await harness.next("agent.check"))["id"], result=checkup)
    assert await checking == checkup


async def test_no_prompt_slips_past_a_revocation_on_another_node(nodes):
    await nodes[0].harness()
    for name in map(str, range(10)):
        person = await nodes[1].sign_in(name)
        session = await person.new_session()
        await session.call("queue.pause")
        revoking = await nodes[0].admin.begin("token.revoke", name=name)
        await session.begin("session.control", type="prompt", prompt="at the last moment")
        await revoking
        assert texts(await nodes[2].admin.on(session).snapshot()) == []


async def test_a_hint_reaches_a_harness_on_another_node_and_is_not_audited(nodes):
    one, two, _ = nodes
    harness, session = await one.harness(can=["prepare"]), await two.admin.new_session()
    await session.call("session.prepare")
    assert (await harness.next("agent.prepare"))["params"]["agentSessionId"] == session.id
    assert (await two.admin.call("audit.list", method="session.prepare"))["entries"] == []
