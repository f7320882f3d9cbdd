"""Diffs, undos and landings, with the caller and the harness on different nodes."""

import pytest

from tests.support.jobs import LANDED, MADE, OFFER, changed, edit, job, with_repository
from tests.support.wire import TaskOnWire, new_id, refused
from turnkeeper_protocol.limits import LIMITS

pytestmark = pytest.mark.heavy


async def test_a_large_diff_crosses_nodes(nodes):
    one, two, _ = nodes
    harness, session = await one.harness(**OFFER), await two.admin.new_session()
    getting = await session.begin("changes.get")
    patch = "+\0é\n" * (LIMITS.patch_bytes // 5)
    await harness.send(
        id=(await harness.next("diff.read"))["id"], result={"files": [], "patch": patch}
    )
    assert (await getting)["patch"] == patch

    getting = await session.begin("changes.get")
    await harness.next("diff.read")
    await harness.close()
    with refused("invalid_state", "connection ended"):
        await getting


async def test_an_undo_outlives_the_nodes_of_its_caller_and_its_harness(nodes):
    one, two, three = nodes
    harness, session = await one.harness(**OFFER), await two.admin.new_session()
    turn, call_id = await session.prompt("Edit."), new_id()
    await edit(harness, "a")
    await session.begin("changes.undo", call_id, actionId=turn)
    await harness.next("job.start")
    await one.stop()
    await two.restart()

    repeat = await two.admin.on(session).begin("changes.undo", call_id, actionId=turn)
    harness = await three.harness(**OFFER, jobs=[call_id])
    assert (await job(harness, "undo", changes=changed("a")))["jobId"] == call_id
    assert await repeat == {"actionId": call_id}
    assert (await three.admin.on(session).ending(turn))["undoneBy"] == call_id


async def test_a_run_lands_and_is_taken_up_again_from_any_node(nodes):
    one, two, three = nodes
    harness = await one.harness(**OFFER)
    terms = {"workspace": "repo", "isolation": "worktree", "check": "test", "land": "auto"}
    await with_repository(harness, two.admin.begin("task.create", key="k", content="Go.", **terms))
    for node in (three, two):
        await job(harness, "worktree", **MADE)
        await edit(harness, "a")
        await job(harness, "check")
        await job(harness, "land", landed=LANDED)
        task = TaskOnWire(node.admin, "k")
        assert (await task.ending())["landing"] == {"state": "landed", **LANDED}
        await task.do("reply", prompt="More.")
