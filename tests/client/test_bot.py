"""The base class of bots, against a real server."""

import asyncio
import sys
from pathlib import Path

import anyio
import pytest
from websockets.asyncio.server import serve

from tests.support.bots import serving_turns
from tests.support.proxy import Proxy
from tests.support.wire import Wire, eventually, new_id
from turnkeeper_client import Bot, Replaced
from turnkeeper_protocol.questions import Elicitation

EXAMPLE = Path(__file__).parents[2] / "examples/shouting_bot.py"


class ScriptedBot(Bot):
    """Its steps are whatever the test gives it."""

    def __init__(self, run, prepare=None):
        super().__init__(["puppet"])
        self.runs = 0
        self._run, self._prepare = run, prepare

    async def prepare(self, turn):
        if self._prepare:
            await self._prepare(turn)

    async def run(self, turn):
        self.runs += 1
        return await self._run(turn)


async def done(turn):
    return "end_turn"


async def test_the_example_bot_runs_turns_and_can_be_stopped(server, machine):
    assert len(EXAMPLE.read_text().splitlines()) <= 20
    token = await server.token("shouter", "harness")
    await machine.start(
        EXAMPLE, program=sys.executable, TURNKEEPER_URL=server.url, TURNKEEPER_TOKEN=token
    )
    alice = await server.sign_in("alice")

    async def offered():
        return (await alice.call("options.get"))["harnesses"]

    await eventually(offered)
    session = await alice.new_session(agentPreset="shout")
    assert (await session.run("good morning"))["reply"] == "GOOD! MORNING! "
    endless = await session.prompt("la " * 10_000)
    await eventually(lambda: session.reply_to(endless))
    await session.control("stop")
    assert (await session.ending(endless))["state"] == "cancelled"


@pytest.mark.parametrize("lost", [b"turn.start", b'"result":{}', b'"answer"'])
async def test_a_turn_rides_out_a_lost_message(server, admin, lost):
    async def interview(turn):
        await turn.say("before")
        answer = await turn.ask(Elicitation(new_id(), "Go on?"))
        await turn.say(answer.action)
        return "end_turn"

    bot, token = ScriptedBot(interview), await server.token("bot", "harness")
    async with Proxy(server.port) as proxy, serving_turns(bot, proxy.url, token):
        proxy.cut_instead_of(lost)
        session = await admin.new_session()
        action_id = await session.prompt("go")
        request_id = (await session.question())["requestId"]
        await session.control("respondElicitation", requestId=request_id, action="accept")
        assert (await session.ending(action_id))["state"] == "completed"
        assert (proxy.cuts, bot.runs) == (1, 1)
        assert await session.reply_to(action_id) == "before\n\naccept"
    assert [each["kind"] for each in await session.log()].count("question") == 1


async def test_a_failure_to_prepare_is_tried_again_but_a_failure_to_run_is_not(server, admin):
    async def prepare(turn):
        if turn.start.attempt == 1:
            raise OSError("not yet")

    async def run(turn):
        raise ValueError("bad \ud800 luck")

    bot = ScriptedBot(run, prepare)
    async with serving_turns(bot, server.url, await server.token("bot", "harness")):
        session = await admin.new_session()
        action_id = await session.prompt("go")
        assert (await session.until_waiting_for("dispatchFailed"))["waiting"]["error"] == "not yet"
        server.clock.advance(seconds=1)
        ending = await session.ending(action_id)
    assert (ending["state"], ending["error"], bot.runs) == ("failed", "bad ? luck", 1)


async def test_a_turn_that_was_still_starting_when_the_socket_dropped_is_sent_again(server, admin):
    preparing = asyncio.Event()

    async def prepare(turn):
        if turn.start.attempt == 1:
            preparing.set()
            await asyncio.Future()

    bot, token = ScriptedBot(done, prepare), await server.token("bot", "harness")
    async with Proxy(server.port) as proxy, serving_turns(bot, proxy.url, token):
        session = await admin.new_session()
        action_id = await session.prompt("go")
        await preparing.wait()
        proxy.cut()
        assert ((await session.ending(action_id))["state"], bot.runs) == ("completed", 1)


async def test_a_run_that_returns_no_stop_reason_fails_its_turn(server, admin):
    bot = ScriptedBot(lambda turn: turn.say("forgot to return"))
    async with serving_turns(bot, server.url, await server.token("bot", "harness")):
        assert "not a stop reason" in (await (await admin.new_session()).run("go"))["error"]


async def test_a_replaced_bot_gives_up_and_does_not_fight_back(server):
    async with serving_turns(
        ScriptedBot(done), server.url, await server.token("bot", "harness")
    ) as task:
        await server.harness("bot")
        with pytest.raises(Replaced):
            await task


async def test_a_repeated_start_is_answered_without_a_second_run(server):
    """The test plays a server that forgets how a turn ended, as one put back to a backup does."""
    welcome, wires = await server.admin.call("hello"), asyncio.Queue()

    async def accept(socket):
        wires.put_nowait(wire := Wire(socket))
        await wire.send(id=(await wire.next("hello"))["id"], result=welcome)
        await wire.send(id=(await wire.next("harness.register"))["id"], result={"epoch": 1})
        await wire.closed()

    bot, action_id = ScriptedBot(done), new_id()
    start = {
        "agentSessionId": "s",
        "actionId": action_id,
        "agentPreset": "p",
        "attempt": 1,
        "kind": "compact",
    }
    async with serve(accept, "127.0.0.1", 0) as listener:
        url = f"ws://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        async with serving_turns(bot, url, "token"):
            wire = await wires.get()
            repeats = [await wire.begin("turn.start", action_id, **start) for _ in range(2)]
            assert [await each for each in repeats] == [{}, {}]
            for _ in range(3):
                finish = await wire.next("turn.finish")
                assert finish["params"] == {"actionId": action_id, "stopReason": "end_turn"}
                await wire.send(id=finish["id"], result={})
                assert await wire.call("turn.start", action_id, **start) == {}
    assert bot.runs == 1


class Listener(Bot):
    """Its turn ends as soon as it is offered a prompt, and before it says whether it took it."""

    def __init__(self, verdict):
        super().__init__(["listener"])
        self.heard, self._verdict, self._offered = [], verdict, asyncio.Event()

    async def prepare(self, turn):
        turn.can_inject = True

    async def run(self, turn):
        self.heard.append(turn.prompt)
        await self._offered.wait()
        return "end_turn"

    async def inject(self, turn, prompt):
        self._offered.set()
        await turn.say("thinking")
        await turn.flush()
        if self._verdict is None:
            raise OSError("the agent has gone")
        self.heard += [prompt.prompt] * self._verdict
        return self._verdict


@pytest.mark.parametrize("verdict", [True, False, None])
@pytest.mark.parametrize("lost", [None, b"turn.inject"])
async def test_a_prompt_injected_as_its_turn_ends_is_delivered_once(server, admin, verdict, lost):
    bot, token = Listener(verdict), await server.token("bot", "harness")
    async with Proxy(server.port) as proxy, serving_turns(bot, proxy.url, token):
        proxy.cut_instead_of(lost)
        session = await admin.new_session()
        _, second = await session.prompts("first", "second")
        await session.until(lambda now: now["running"].get("canInject"))
        assert (await session.call("queue.inject", actionId=second))["injected"] == (
            verdict is not False
        )
        ending = await session.ending(second)
    expected = ("failed", ["first"]) if verdict is None else ("completed", ["first", "second"])
    assert (ending["state"], bot.heard) == expected


async def test_a_bot_that_is_cancelled_while_it_talks_finishes_its_shielded_cleanup(server, admin):
    talking, cleaned = asyncio.Event(), asyncio.Event()

    async def talk(turn):
        try:
            while True:
                await turn.say("more")
                talking.set()
                await asyncio.sleep(0)
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.sleep(0.1)
                cleaned.set()

    ready, token = asyncio.Event(), await server.token("puppeteer", "harness")
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(ScriptedBot(talk).serve, server.url, token, ready.set)
        await ready.wait()
        await (await admin.new_session()).prompt("go")
        await talking.wait()
        tasks.cancel_scope.cancel()
    assert cleaned.is_set()
