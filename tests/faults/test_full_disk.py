"""A real server on a real disk of 48 MiB, which an agent or another program fills."""

import signal

import httpx
import pytest

from tests.support.processes import TURNKEEPER
from tests.support.wire import chunk, eventually, refused
from tests.torture import small_disk
from turnkeeper_protocol.limits import MIB

pytestmark = pytest.mark.heavy


@pytest.fixture
async def disk(machine):
    if not small_disk.is_available():
        pytest.skip("needs user namespaces")
    async with small_disk.SmallDisk(machine.data) as disk:
        await disk.resize(48 * MIB)
        machine.data = disk.from_outside
        disk.serving = {
            "launcher": (*disk.launcher, TURNKEEPER),
            "options": ("--data", disk.folder),
        }
        yield disk


async def health(machine):
    async with httpx.AsyncClient(trust_env=False) as http:
        response = await http.get(f"http://127.0.0.1:{machine.port}/healthz")
    return response.status_code, response.json().get("problem", "")


async def is_healthy(machine):
    return (await health(machine))[0] == 200


async def flood(harness, action_id):
    """Until it is refused. Return the next `seq`."""
    with refused("unavailable", "disk is full", retryable=True):
        for seq in range(1, 1000):
            await harness.call(
                "turn.update", actionId=action_id, seq=seq, updates=[chunk("x" * 200_000)]
            )
    return seq


async def test_a_flooding_agent_can_be_stopped_and_its_session_deleted(machine, disk):
    server = await machine.serve(**disk.serving)
    harness = await machine.harness(capacity=1)
    session, other = [await machine.admin.new_session(harness="bench") for _ in range(2)]
    flooding, waiting = await session.prompt("flood"), await other.prompt("waits")
    await harness.take()
    seq = await flood(harness, flooding)

    status, problem = await health(machine)
    assert (status, "disk is full" in problem) == (503, True)
    with refused("unavailable", "disk is full"):
        await other.prompt("no room")
    await session.control("stop")
    assert await harness.cancelled() == flooding
    await harness.call("turn.update", actionId=flooding, seq=seq, updates=[chunk("x" * MIB)])
    await harness.finish(flooding, "cancelled")
    assert (await session.state(flooding), await other.state(waiting)) == ("cancelled", "queued")

    await server.end(signal.SIGKILL)
    await machine.serve(**disk.serving)
    harness = await machine.harness(capacity=1)
    await machine.admin.on(session).call("session.delete")
    assert (await harness.take())["id"] == waiting
    await eventually(lambda: is_healthy(machine))
    await machine.admin.on(other).prompt("x" * MIB)


async def test_when_another_program_takes_every_byte(machine, disk):
    server = await machine.serve(**disk.serving)
    harness = await machine.harness()
    session, other = [await machine.admin.new_session(harness="bench") for _ in range(2)]
    second, third = [await machine.admin.new_session(harness="bench") for _ in range(2)]
    running = await session.prompt("running")
    await harness.take()
    await disk.fill()
    assert (await health(machine))[0] == 503
    await session.control("stop")
    await harness.finish(running, "cancelled")
    await other.call("session.delete")
    deleted = await machine.admin.call("session.deleteMany", agentSessionIds=[second.id])
    items = [{"kind": "scratch", "id": third.id}]
    assert (await machine.admin.call("prune.plan"))["disk"]
    pruned = await machine.admin.call("prune.apply", before="2999-01-01T00:00:00Z", items=items)
    assert [each["results"][0]["ok"] for each in (deleted, pruned)] == [True, True]
    await disk.free()
    await eventually(lambda: is_healthy(machine))

    await server.end()
    await disk.fill()
    failed = await machine.start(
        *disk.launcher[1:],
        TURNKEEPER,
        "serve",
        "--data",
        disk.folder,
        "--port",
        "0",
        program=disk.launcher[0],
    )
    assert await failed.exit_code() == 1
    assert ("disk is full" in failed.output, "backup" in failed.output) == (True, False)
    await disk.free()
    await machine.serve(**disk.serving)
    assert await machine.admin.on(session).state(running) == "cancelled"
