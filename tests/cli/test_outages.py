"""Commands while the server restarts, or the harness is away."""

import signal

import pytest


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
async def test_send_waits_for_a_server_that_restarts(machine, how):
    await machine.serve()
    await machine.server.end(how)
    send = ("send", "--wait", "--agent", "demo", "hi")
    by_address = {"TURNKEEPER_URL": machine.url}
    with_token = by_address | {"TURNKEEPER_TOKEN": machine.admin_token}
    sending = [await machine.start(*send, **env) for env in ({}, by_address, with_token)]
    for each in sending:
        await each.shows("Waiting up to 30 s for the server")
    await machine.serve()
    for each in sending:
        assert (await each.exit_code(), "You said: hi" in each.output) == (0, True)


async def test_patience_has_an_end(machine):
    await machine.serve()
    await machine.server.end()
    gone = await machine.run("queue", TURNKEEPER_PATIENCE="0.3")
    assert (gone.code, "turnkeeper serve" in gone.err) == (3, True)
    mistyped = await machine.run("queue", TURNKEEPER_PATIENCE="30s")
    assert (mistyped.code, "number of seconds" in mistyped.err) == (2, True)


async def test_inject_says_what_it_waits_for_and_stops(machine, server, session, harness):
    await session.prompts("running", "joining")
    await harness.take(canInject=True)
    env = {"TURNKEEPER_URL": server.url, "TURNKEEPER_TOKEN": server.admin_token}
    injecting = await machine.start(
        "queue", "-s", session.id, "inject", "1", TURNKEEPER_PATIENCE="2", **env
    )
    await harness.next("turn.inject")
    await harness.close()
    await injecting.shows("Waiting up to 2 s")
    await injecting.shows("still on its way to the turn: the harness is offline")
    assert await injecting.exit_code() == 1
