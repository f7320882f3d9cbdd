"""Runs the load and the faults, then lets everything settle and collects the history.

The seed fixes what each actor chooses, but not how the processes interleave.
"""

import asyncio
import json
import logging
import random
import signal
import sys
import time
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from tests.support.proxy import Proxy
from tests.support.wire import SessionOnWire, eventually
from tests.torture.history import Action, History, Run
from tests.torture.viewer import Viewer
from turnkeeper_client import Reason, RpcError, connect

SESSIONS, CLIENTS, CALLS_IN_FLIGHT, VIEWERS, HARNESSES = 32, 4, 6, 8, 2
ROOT = Path(__file__).parents[2]


class FaultRun:
    """Keeps clients busy and injects faults until there have been enough actions and kills."""

    def __init__(self, deployment, seed, actions, kills):
        self._deployment, self._machine = deployment, deployment.machine
        self._seed, self._actions, self._kills = seed, actions, kills
        self._history = History()
        self._harnesses = {}
        self._harness_records = []
        self._killed = 0

    async def run(self, seconds):
        logging.getLogger("turnkeeper_client").setLevel(logging.ERROR)
        async with asyncio.timeout(seconds), AsyncExitStack() as stack:
            stack.push_async_callback(self._machine.shut_down)
            await self._deployment.open()
            self._proxies = [
                await stack.enter_async_context(Proxy(self._machine.port))
                for _ in range(CLIENTS + HARNESSES)
            ]
            await self._set_up()
            async with asyncio.TaskGroup() as watching:
                url, token = self._machine.url, self._machine.admin_token
                viewing = [watching.create_task(each.run(url, token)) for each in self._viewers]
                await asyncio.gather(self._inject_faults(), *map(self._run_client, range(CLIENTS)))
                await self._collect()
                for task in viewing:
                    task.cancel()
        self._read_runs()
        return self._history

    @property
    def _enough(self):
        return len(self._history.actions) >= self._actions and self._killed >= self._kills

    async def _set_up(self):
        admin = self._machine.admin
        for number in range(HARNESSES):
            await self._start_harness(number)

        async def all_registered():
            names = {each["name"] for each in (await admin.call("options.get"))["harnesses"]}
            return len(names - {"local"}) == HARNESSES

        await eventually(all_registered)
        wanted = [
            {"harness": f"h{n % HARNESSES}", "onFailure": "continue"} for n in range(SESSIONS)
        ]
        self._sessions = [(await admin.new_session(**each)).id for each in wanted]
        # Every session has two viewers.
        self._viewers = [
            Viewer(n, self._sessions[n // 2 :: VIEWERS // 2], self._history) for n in range(VIEWERS)
        ]

    async def _start_harness(self, number):
        generation = len(self._harness_records)
        record = self._machine.root / f"turns-{generation}.jsonl"
        arguments = [
            self._proxies[CLIENTS + number].url,
            await self._machine.token(f"h{number}", "harness"),
        ]
        arguments += [
            record,
            f"{self._seed}/{generation}",
            *(["duplicate"] * (self._deployment.plant == "duplicate")),
        ]
        process = await self._machine.start(
            "-m",
            "tests.torture.recording_bot",
            *arguments,
            program=sys.executable,
            PYTHONPATH=str(ROOT),
        )
        self._harness_records.append(ending := [record, float("inf")])
        self._harnesses[number] = process, ending

    async def _run_client(self, number):
        while True:
            # It may begin while the server is down, which `connect` doesn't wait out.
            with suppress(ConnectionError):
                async with connect(self._proxies[number].url, self._machine.admin_token) as client:
                    rngs = (
                        random.Random(f"{self._seed}/{number}/{n}") for n in range(CALLS_IN_FLIGHT)
                    )
                    await asyncio.gather(*(self._make_calls(client, rng) for rng in rngs))
                    return
            await asyncio.sleep(0.1)

    async def _make_calls(self, client, rng):
        """Each caller changes only its own last prompt, so it knows which text must run."""
        while not self._enough:
            session = client.session(rng.choice(self._sessions))
            text = f"{rng.getrandbits(64):x}"
            try:
                action_id = (await session.prompt(text)).action_id
                self._history.actions[action_id] = action = Action(session.id, text)
                await self._change_queue(session, action_id, action, rng)
            except RpcError as error:
                if error.reason is Reason.QUEUE_FULL:
                    await asyncio.sleep(0.1)
                elif error.reason is not Reason.NOT_QUEUED:
                    raise

    async def _change_queue(self, session, action_id, action, rng):
        match kind := rng.choice(["edits", "removals", "steers", "moves", "stops", *[None] * 20]):
            case "edits":
                await session.edit(action_id, text := f"{action.text} edited")
                action.text = text
            case "removals":
                await session.remove(action_id)
                action.removed = True
            case "steers":
                await session.steer(action_id)
            case "moves":
                await session.move(action_id)
            case "stops":
                stop_id = (await session.stop(then="continue")).action_id
                self._history.actions[stop_id] = Action(session.id, None)
            case None:
                return
        self._history.events[kind] += 1

    async def _inject_faults(self):
        """Kills are spread over the actions. Cuts and stalls come between them."""
        rng, events = random.Random(self._seed), self._history.events
        while not self._enough:
            await asyncio.sleep(rng.random() / 2)
            if len(self._history.actions) >= (self._killed + 0.5) * self._actions / self._kills:
                await (
                    self._kill_harness(rng)
                    if self._killed % 2
                    else self._deployment.inject_fault(self._history)
                )
                # Only now, so that the clients go on for as long as a fault needs them.
                self._killed += 1
            elif rng.random() < 0.5:
                rng.choice(self._proxies).cut_instead_of(b'"result"')
            elif rng.random() < 0.3:
                rng.choice(self._viewers).stall = rng.random() * 3
                events["stalled readers"] += 1
        events["sockets cut before a reply"] = sum(proxy.cuts for proxy in self._proxies)

    async def _kill_harness(self, rng):
        process, ending = self._harnesses[number := rng.randrange(HARNESSES)]
        await process.end(signal.SIGKILL)
        ending[1] = time.monotonic()
        await self._start_harness(number)
        self._history.events["harness kills"] += 1

    async def _collect(self):
        """With no more faults, every queue must empty by itself."""
        history = self._history
        await self._deployment.reconnect_admin()
        for session_id in self._sessions:
            session = SessionOnWire(self._machine.admin, session_id)
            idle = await session.until(lambda now: not now["entries"] and "running" not in now)
            history.final_snapshots[session_id], history.logs[session_id] = (
                idle,
                await session.log(),
            )
            self._machine.admin.frames.clear()

        def caught_up():
            return all(
                view.refusals
                or (
                    view.last_snapshot == history.final_snapshots[s]
                    and len(view.seqs) >= len(history.logs[s])
                )
                for (_, s), view in history.views.items()
            )

        # A viewer that never catches up is for the checker to report.
        with suppress(TimeoutError):
            await eventually(caught_up)

    def _read_runs(self):
        for record, killed_at in self._harness_records:
            running = {}
            for line in record.read_text().splitlines() if record.exists() else ():
                moment, action_id, *started = json.loads(line)
                if started:
                    running[action_id] = run = Run(action_id, *started, moment, killed_at)
                    self._history.runs.append(run)
                else:
                    running[action_id].end = moment
