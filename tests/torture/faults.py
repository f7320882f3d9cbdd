"""Kills and full disks, with cut sockets and stalled readers between them."""

import asyncio
from base64 import b64encode
from contextlib import suppress

from websockets.exceptions import WebSocketException

from tests.support.wire import Refused, SessionOnWire, Wire, eventually
from turnkeeper_protocol.limits import MIB

# A long run's database can have more free pages than this. Such a fill isn't counted.
_MOST_UPLOADS_TO_FILL = 500


class Faults:
    """Half of the kills hit the server, and half hit a recording harness."""

    def __init__(self, deployment, recorders, proxies, rng):
        self._deployment, self._recorders, self._proxies = deployment, recorders, proxies
        self._rng, self._kills, self._full_disks = rng, 0, 0

    async def inject(self, plan, queues, history):
        """Spreads the plan's faults over its actions, and returns when both are done."""
        rng, events = self._rng, history.events
        due = [((n + 0.5) / plan.kills, self._kill) for n in range(plan.kills)]
        due += [((n + 0.4) / plan.full_disks, self._fill_disk) for n in range(plan.full_disks)]
        due.sort(key=lambda each: each[0])
        cuts_before = sum(proxy.cuts for proxy in self._proxies)
        while due or len(history.actions) < plan.actions:
            await asyncio.sleep(rng.random() / 2)
            if rng.random() < 0.5:
                rng.choice(self._proxies).cut_instead_of(b'"result"')
            elif rng.random() < 0.3:
                rng.choice(queues.viewers).stall = rng.random() * 3
                events["stalled readers"] += 1
            if due and len(history.actions) >= due[0][0] * plan.actions:
                await due.pop(0)[1](queues, history)
        events["sockets cut before a reply"] = sum(p.cuts for p in self._proxies) - cuts_before

    async def _kill(self, _, history):
        self._kills += 1
        if self._kills % 2:
            await self._deployment.inject_fault(history)
        else:
            await self._recorders.kill_and_restart(self._rng.choice(self._recorders.names))
            history.events["harness kills"] += 1

    async def _fill_disk(self, queues, history):
        """Every other time the server is killed on it, so that nothing is saved from memory."""
        self._full_disks += 1
        deployment = self._deployment
        wire = await eventually(self._try_to_connect)
        await deployment.disk.fill()
        history.is_disk_full = True
        await self._use_up_free_pages(wire, queues, history)
        await wire.close()
        await asyncio.sleep(self._rng.uniform(0.5, 1.5))
        history.is_disk_full = False
        if self._full_disks % 2:
            await deployment.kill_and_restart(history, meanwhile=deployment.disk.free)
        else:
            await deployment.disk.free()

    async def _try_to_connect(self):
        machine = self._deployment.machine
        with suppress(OSError, WebSocketException):
            return await Wire.open(machine.url, machine.admin_token)

    async def _use_up_free_pages(self, wire, queues, history):
        """A database has room inside its files. Ever smaller uploads take it, until none fits."""
        size = MIB
        for _ in range(_MOST_UPLOADS_TO_FILL):
            session = SessionOnWire(wire, self._rng.choice(queues.sessions))
            data = self._rng.randbytes(size)
            try:
                file = await session.call(
                    "attachment.upload", name="f", data=b64encode(data).decode()
                )
                queues.note_upload(session.id, file["uri"], data)
            except Refused as refusal:
                if not refusal.data["retryable"]:
                    history.refusals.append(f"an upload to a full disk: {refusal.message}")
                if (size := size // 8) < 10_000:
                    history.events["full disks"] += 1
                    return
