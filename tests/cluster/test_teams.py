"""Waiting for a shared task on one node while it changes on another."""

import pytest

from tests.support.wire import DONE, refused

pytestmark = pytest.mark.heavy


async def test_a_wait_hears_of_an_ending_and_of_a_withdrawn_grant(nodes):
    one, two, _ = nodes
    harness, bob = await one.harness(), await two.sign_in("bob")
    task = await one.admin.new_task()
    await task.do("grant", name="bob", level="view")
    waiting = await bob.begin("task.wait", key=task.key)
    await bob.settle()
    await harness.play(DONE)
    assert (await waiting)["task"]["status"] == "done"
    assert (
        len((await bob.call("digest.get"))["runs"]) == (await bob.call("task.list"))["total"] == 1
    )

    await task.do("rerun", force=True)
    await bob.on(await task.session()).call("session.subscribe")
    waiting = await bob.begin("task.wait", key=task.key)
    await bob.settle()
    await task.do("grant", name="bob", level="none")
    with refused("not_found"):
        await waiting
    await bob.next("subscription_ended")
