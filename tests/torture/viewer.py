"""A viewer on the bare wire, so that no client library can hide what the server sent."""

import asyncio
import json
from contextlib import suppress

from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from tests.torture.history import View


class Viewer:
    """Subscribes to some sessions and records all it gets. Set `stall` to make it stop reading."""

    def __init__(self, number, sessions, history):
        self.views = {each: history.views.setdefault((number, each), View()) for each in sessions}
        self.stall = 0

    async def run(self, url, token):
        headers = {"Authorization": f"Bearer {token}"}
        while True:
            with suppress(OSError, WebSocketException):
                async with connect(
                    url, additional_headers=headers, proxy=None, max_size=None
                ) as socket:
                    for session, view in self.views.items():
                        params = {"agentSessionId": session, "afterSeq": len(view.seqs)}
                        call = {"jsonrpc": "2.0", "id": session, "method": "session.subscribe"}
                        await socket.send(json.dumps(call | {"params": params}))
                    async for frame in socket:
                        self._take(frame)
                        if self.stall:
                            seconds, self.stall = self.stall, 0
                            await asyncio.sleep(seconds)
            await asyncio.sleep(0.1)

    def _take(self, frame):
        match json.loads(frame):
            case {"method": "agent_session_queue", "params": snapshot}:
                view = self.views[snapshot["agentSessionId"]]
                view.snapshots.append((snapshot["revision"], hash(frame)))
                view.last_snapshot = snapshot
            case {"method": "agent_session_log", "params": appended}:
                self.views[appended["agentSessionId"]].seqs += [
                    e["seq"] for e in appended["entries"]
                ]
            case {"error": {"data": {"retryable": True}}}:
                raise ConnectionError("storage is failing, so start again")
            case {"id": session, "error": error}:
                self.views[session].refusals.append(error["message"])
