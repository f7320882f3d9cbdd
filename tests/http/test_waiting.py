"""Sharing a task and waiting for it, over HTTP."""

import asyncio

import pytest

from tests.support.wire import DONE, eventually


async def waiting(server, http, **options):
    """A request that has reached its wait, which its alarm shows."""
    params, until = {"key": "task", "timeoutMs": 123_456}, server.clock.now() + 123_456
    request = asyncio.ensure_future(http.get("/api/queue/wait", params=params, **options))
    await eventually(lambda: any(alarm.when == until for alarm in server.clock.alarms))
    return request


async def test_a_teammate_waits_for_a_shared_task(server, admin, harness, http):
    await admin.new_task(webhook="https://hooks.test/secret")
    bob = {"authorization": f"Bearer {await server.token('bob')}"}
    action = {"kind": "grant", "key": "task", "name": "bob", "level": "view"}
    assert (await http.post("/api/queue/action", json={"requestId": "1", "action": action})).json()[
        "ok"
    ]
    now = (await http.get("/api/queue/wait?key=task&timeoutMs=0", headers=bob)).json()
    assert (now["ended"], now["task"]["status"], now["task"]["webhook"]) == (False, "running", None)
    assert (await http.get("/api/queue/wait?key=task&timeoutMs=soon")).status_code == 400
    request = await waiting(server, http, headers=bob)
    await harness.play(DONE)
    ended = (await request).json()
    assert (ended["ended"], ended["task"]["reports"]["report"]) == (True, DONE)


@pytest.mark.parametrize("cause", ["a revocation", "a shutdown"])
async def test_a_wait_that_is_cut_off_says_so(server, admin, harness, http, cause):
    await (await server.sign_in("bob")).new_task(cron="@yearly")
    request = await waiting(
        server, http, headers={"authorization": f"Bearer {server.tokens['bob']}"}
    )
    await (server.stop() if cause == "a shutdown" else admin.call("token.revoke", name="bob"))
    assert (await request).status_code == 503
