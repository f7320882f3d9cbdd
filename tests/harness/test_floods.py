"""An agent or a check that prints without end leaves the harness to the others too."""

import asyncio
import json
import sys
import time
from itertools import groupby

import anyio
import pytest

from tests.support.wire import eventually
from turnkeeper_harness.acp import process
from turnkeeper_harness.acp.abridging import fitted
from turnkeeper_harness.acp.connection import AcpConnection
from turnkeeper_harness.acp.framing import lines_with_messages
from turnkeeper_harness.agents.traits import AgentSpec
from turnkeeper_harness.processes.launcher import Launcher, Secrets
from turnkeeper_harness.processes.pacing import Pacer
from turnkeeper_harness.processes.supervised import run_to_the_end
from turnkeeper_protocol.limits import KIB, MIB
from turnkeeper_protocol.log import OMITTED

FLOODS = ("garbage", "brackets", "stderr", "updates", "huge lines", "questions", "requests")


def line(method, **params):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params}) + "\n"


async def hear(folder, text, handlers):
    """Read a process that prints this, to its end."""
    (folder / "output").write_text(text)
    spec = AgentSpec("cat", "cat", ("/bin/cat", "output"))
    async with process.running(spec, Launcher(folder, folder, Secrets(), None)) as running:
        connection = AcpConnection(running)
        connection.handlers |= handlers
        await connection.listen()


@pytest.fixture
def rests(monkeypatch):
    """The seconds of each rest that a pacer takes. Its clock stands still, so it earns nothing."""
    taken = []

    async def sleep(seconds):
        taken.append(seconds)
        await asyncio.sleep(0)

    monkeypatch.setattr(anyio, "sleep", sleep)
    clock = type("Clock", (), {"monotonic": lambda: 0})
    monkeypatch.setattr("turnkeeper_harness.processes.pacing.time", clock)
    return taken


@pytest.mark.parametrize(
    "kind", ["blank lines", *(pytest.param(each, marks=pytest.mark.heavy) for each in FLOODS)]
)
async def test_a_neighbour_works_beside_a_flood_which_can_be_stopped(with_agent, admin, kind):
    flooder = await with_agent(session={"permissions": "allow"})
    flood = await flooder.prompt(f"flood {kind}")
    await eventually(lambda: flooder.reply_to(flood))
    neighbour = await admin.new_session()
    assert (await neighbour.run("count 3"))["reply"] == "1 2 3 "
    held = await neighbour.prompt("hold")
    await eventually(lambda: neighbour.reply_to(held))
    for session, action_id in ((neighbour, held), (flooder, flood)):
        assert await session.state(action_id) == "running"
        await session.control("stop")
        assert (await session.ending(action_id))["state"] == "cancelled"


async def test_other_tasks_run_between_the_messages_of_one_read(tmp_path):
    order = []

    async def slow_to_handle(*_):
        order.append("message")
        until = time.process_time() + 0.002
        while time.process_time() < until:
            pass

    reading = asyncio.create_task(hear(tmp_path, line("m") * 20, {"m": slow_to_handle}))
    while not reading.done():
        order.append("other")
        await asyncio.sleep(0.0001 if "message" not in order else 0)
    await reading
    assert [len([*run]) for what, run in groupby(order) if what == "message"] == [1] * 20


def test_only_lines_that_may_hold_a_message_are_looked_at():
    wanted = [b'{"jsonrpc":"2.0"}', b'> {"jsonrpc": 1}{"jsonrpc": 2}\r']
    lines = b"\n" * MIB + wanted[0] + b"\n{}\nnoise" * 1000 + b"\n" + wanted[1] + b"\n\n"
    assert [*lines_with_messages(lines)] == wanted


@pytest.mark.parametrize("flooders", [1, 4])
async def test_after_a_burst_all_flooders_together_get_a_fifth_of_the_time(rests, flooders):
    async def flood(pacer, seconds):
        for _ in range(round(seconds / 0.002)):
            await pacer.charge(0.002)

    pacers = [Pacer() for _ in range(flooders)]
    await asyncio.gather(*(flood(each, 0.2) for each in pacers))
    assert rests == []
    await asyncio.gather(*(flood(each, 0.2) for each in pacers))
    assert max(rests) == pytest.approx(5 * 0.01 * flooders)


async def test_a_stop_ends_the_rests(rests):
    with (pacer := Pacer()).without_rests():
        await pacer.charge(10)
    assert rests == []
    await pacer.charge(10)
    assert rests == [1]


async def test_a_check_that_floods_is_paced_and_only_its_end_is_kept(tmp_path, rests):
    command = [sys.executable, "-Sc", "for _ in range(200): print('x' * 2**20)\nprint('end')"]
    result = await run_to_the_end(Launcher(tmp_path, tmp_path, Secrets(), None), command)
    assert result.output == "[…]" + "x" * (16 * KIB - 5) + "\nend\n"
    assert rests


@pytest.mark.heavy
@pytest.mark.parametrize("before", ["", "a title "])
async def test_a_huge_message_reaches_the_loop_only_in_short(tmp_path, before):
    call = {"toolCallId": "t1", "kind": "edit", "status": "completed", "content": "x" * 3 * MIB}
    update = call | {"sessionUpdate": "tool_call"}
    text = line("m", update=update), line("m", toolCall=call, options=[1]), line("m", last=True)
    heard = []

    async def keep(_, params):
        heard.append(params)

    await hear(tmp_path, "".join(before + each for each in text), {"m": keep})
    note = {"content": f"[{3 * MIB + 2} bytes left out]"}
    marker = heard[0].pop(OMITTED)
    assert (marker["sessionUpdate"], marker["was"]) == (OMITTED, "tool_call")
    assert heard == [
        {"update": update | note},
        {"toolCall": call | note, "options": [1]},
        {"last": True},
    ]


def test_a_tool_call_with_endless_fields_is_cut_to_size():
    """If the time were quadratic, this would take hours."""
    call = {"kind": "edit", "k" * 3 * MIB: 1} | dict.fromkeys(map(str, range(200_000)), "x" * KIB)
    kept = fitted(call, 96 * KIB)
    assert (kept["kind"], len(json.dumps(kept)) < 128 * KIB) == ("edit", True)
