"""A client of plain dicts that shares no code with the product, so that it checks the wire."""

import asyncio
import itertools
import json
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

PATIENCE = 30
TOOL = {"sessionUpdate": "tool_call", "toolCallId": "1", "title": "ls"}
DONE = "GOAL: complete"


def new_id():
    return str(uuid4())


def chunk(text):
    return {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}


def cost(usd, currency="USD"):
    return {"sessionUpdate": "usage_update", "cost": {"amount": usd, "currency": currency}}


def texts(snapshot):
    return [entry.get("prompt") for entry in snapshot["entries"]]


def permission(kind="execute", **tool_call):
    options = [
        {"optionId": "forever", "name": "Always", "kind": "allow_always"},
        {"optionId": "ok", "name": "Allow", "kind": "allow_once"},
        {"optionId": "nope", "name": "Reject", "kind": "reject_once"},
    ]
    call = {"toolCallId": "t1", "title": "rm -rf build", "kind": kind, **tool_call}
    return {"kind": "permission", "requestId": new_id(), "toolCall": call, "options": options}


async def eventually(probe, patience=PATIENCE):
    """For what no message announces, such as a process ending."""
    async with asyncio.timeout(patience):
        while True:
            result = probe()
            if result := (await result if asyncio.iscoroutine(result) else result):
                return result
            await asyncio.sleep(0.02)


class Refused(Exception):
    """An error response."""

    def __init__(self, error):
        super().__init__(error)
        self.code, self.message, self.data = error["code"], error["message"], error["data"]


@contextmanager
def refused(reason, mentions="", **data):
    with pytest.raises(Refused) as caught:
        yield
    assert caught.value.data["reason"] == reason, caught.value.message
    assert mentions in caught.value.message
    assert data.items() <= caught.value.data.items()


class Wire:
    """One websocket, which keeps every message that it gets."""

    def __init__(self, socket):
        self.socket = socket
        self.inbox = []
        self.frames = []
        self._numbers = itertools.count(1)
        self._replies = {}
        self._read_up_to = {}
        self._arrival = asyncio.Event()
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def open(cls, url, token=None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        socket = await connect(
            url, additional_headers=headers, max_size=None, proxy=None, **options
        )
        return cls(socket)

    async def _read(self):
        with suppress(ConnectionClosed):
            async for frame in self.socket:
                self.frames.append(frame)
                message = json.loads(frame)
                is_reply = isinstance(message, dict) and "method" not in message
                if is_reply and self._replies.get(message["id"]):
                    self._replies[message["id"]].pop(0).set_result(message)
                else:
                    self.inbox.append(message)
                self._arrival.set()

    async def close(self):
        self.socket.transport.abort()
        await self._reader

    async def closed(self):
        """Wait for the server to close the socket, and return the code."""
        await asyncio.wait_for(asyncio.shield(self._reader), PATIENCE)
        return self.socket.close_code

    async def send(self, **message):
        await self.socket.send(json.dumps({"jsonrpc": "2.0", **message}))

    async def begin(self, method, id=None, /, **params):
        """Send a request, and return something to await for its result."""
        id = next(self._numbers) if id is None else id
        reply = asyncio.get_running_loop().create_future()
        self._replies.setdefault(id, []).append(reply)
        await self.send(id=id, method=method, params=params)
        return Pending(reply)

    async def call(self, method, id=None, /, **params):
        return await (await self.begin(method, id, **params))

    async def exchange(self, frame):
        """Send a frame as it is, and return the next message that nobody is waiting for."""
        seen = len(self.inbox)
        await self.socket.send(frame)
        return await self.until(lambda: self.inbox[seen:] and self.inbox[seen])

    async def until(self, probe):
        async with asyncio.timeout(PATIENCE):
            while not (result := probe()):
                self._arrival.clear()
                await self._arrival.wait()
        return result

    def received(self, method):
        return [
            each for each in self.inbox if isinstance(each, dict) and each.get("method") == method
        ]

    async def next(self, method):
        """The first message of this method that no earlier call has returned."""
        index = self._read_up_to.get(method, 0)
        self._read_up_to[method] = index + 1
        return (await self.until(lambda: self.received(method)[index:]))[0]

    async def settle(self):
        """Once this returns, all that earlier commits had for this socket has arrived."""
        await self.call("hello")
        await self.call("hello")

    @property
    def snapshots(self):
        return [each["params"] for each in self.received("agent_session_queue")]

    @property
    def log(self):
        messages = self.received("agent_session_log")
        return [entry for each in messages for entry in each["params"]["entries"]]

    async def new_session(self, **params):
        return SessionOnWire(self, (await self.call("session.create", **params))["agentSessionId"])

    async def new_task(self, key="task", content="Do it.", **fields):
        await self.call("task.create", key=key, content=content, **fields)
        return TaskOnWire(self, key)

    def on(self, session):
        return SessionOnWire(self, session.id)


class Pending:
    """The reply to a request that has been sent. Await it for the result."""

    def __init__(self, reply):
        self.reply = reply

    def __await__(self):
        message = yield from asyncio.wait_for(self.reply, PATIENCE).__await__()
        if "error" in message:
            raise Refused(message["error"])
        return message["result"]


class SessionOnWire:
    """One session's calls, made on a `Wire`."""

    def __init__(self, wire, id):
        self.wire, self.id = wire, id

    async def begin(self, method, id=None, /, **params):
        return await self.wire.begin(method, id, agentSessionId=self.id, **params)

    async def call(self, method, id=None, /, **params):
        return await (await self.begin(method, id, **params))

    async def control(self, type, id=None, /, **fields):
        return await self.call("session.control", id, type=type, **fields)

    async def prompt(self, text, **fields):
        return (await self.control("prompt", prompt=text, **fields))["actionId"]

    async def prompts(self, *many):
        return [await self.prompt(text) for text in many]

    async def snapshot(self):
        return await self.call("queue.get")

    async def waits_for(self):
        return (await self.snapshot()).get("waiting", {}).get("reason")

    async def until(self, condition, patience=PATIENCE):
        async def probe():
            snapshot = await self.snapshot()
            return condition(snapshot) and snapshot

        return await eventually(probe, patience)

    async def until_waiting_for(self, reason, patience=PATIENCE):
        return await self.until(
            lambda now: now.get("waiting", {}).get("reason") == reason, patience
        )

    async def question(self):
        snapshot = await self.until(lambda now: now.get("running", {}).get("questions"))
        return snapshot["running"]["questions"][0]

    async def choose(self, question, option_id):
        answer = {"kind": "selected", "optionId": option_id}
        return await self.control(
            "respondToPermission", requestId=question["requestId"], answer=answer
        )

    async def state(self, action_id):
        return (await self.call("action.get", actionId=action_id))["state"]

    async def ending(self, action_id):
        return await self.call("action.wait", actionId=action_id)

    async def run(self, text, **fields):
        """Send a prompt and wait. Return how it ended, with the agent's words under `reply`."""
        ending = await self.ending(await self.prompt(text, **fields))
        return ending | {"reply": await self.reply_to(ending["actionId"])}

    async def reply_to(self, action_id):
        own = [each for each in await self.messages() if each["requestId"] == action_id]
        return "".join(each["text"] for each in own if each["role"] == "agent")

    async def messages(self, **params):
        return (await self.call("session.messages", **params))["messages"]

    async def log(self):
        entries = []
        while page := (await self.call("session.log", afterSeq=len(entries), limit=1000))[
            "entries"
        ]:
            entries += page
        return entries


class TaskOnWire:
    """One task's calls, made on a `Wire`."""

    def __init__(self, wire, key):
        self.wire, self.key = wire, key

    async def do(self, verb, **params):
        return await self.wire.call(f"task.{verb}", key=self.key, **params)

    async def get(self):
        return (await self.do("get"))["task"]

    async def until(self, condition):
        async def probe():
            task = await self.get()
            return condition(task) and task

        return await eventually(probe)

    async def ending(self):
        """The latest run, once the task is neither pending nor running."""
        task = await self.until(lambda now: now["status"] not in ("pending", "running"))
        return task["executions"][-1]

    async def folder(self):
        """The latest run's, once its ending has been written there."""
        folder = Path((await self.ending())["workDir"])
        result, file = (await self.get())["reports"]["result"], folder / "result.json"
        await eventually(lambda: file.exists() and file.read_text() == result)
        return folder

    async def session(self):
        return SessionOnWire(
            self.wire, (await self.until(lambda now: "sessionId" in now))["sessionId"]
        )


class HarnessOnWire(Wire):
    """A harness whose every step the test takes by hand."""

    async def play(self, *updates, **ending):
        """Take the next turn, and end it after these words and updates."""
        turn = await self.take()
        listed = [chunk(each) if isinstance(each, str) else each for each in updates]
        await self.call("turn.update", actionId=turn["id"], seq=1, updates=listed)
        await self.finish(turn["id"], **ending)
        return turn

    async def do_job(self, exit_code=0, **result):
        job = await self.next("job.start")
        await self.send(id=job["id"], result={"exitCode": exit_code, **result})
        await self.barrier()
        return job["params"]

    async def register(self, **offer):
        default = {"instanceId": "one", "capacity": 8, "agents": [{"id": "fake"}], "users": ["*"]}
        return await self.call("harness.register", **default | offer)

    async def offered(self):
        """The next `turn.start`, unanswered."""
        request = await self.next("turn.start")
        return request["params"] | {"id": request["id"]}

    async def take(self, **result):
        turn = await self.offered()
        await self.send(id=turn["id"], result=result)
        await self.barrier()
        return turn

    async def answer_injection(self, injected):
        request = await self.next("turn.inject")
        await self.send(id=request["id"], result={"injected": injected})
        return request

    async def refuse(self, message="no agent"):
        turn = await self.offered()
        await self.send(id=turn["id"], error={"code": 1, "message": message})
        await self.barrier()
        return turn

    async def barrier(self):
        """A change that does nothing, behind whatever this harness has said."""
        with suppress(Refused):
            await self.call("turn.finish", actionId="none", stopReason="end_turn")

    async def finish(self, action_id, reason="end_turn", **fields):
        await self.call("turn.finish", actionId=action_id, **fields or {"stopReason": reason})

    async def complete(self, *words):
        turn = await self.take()
        if words:
            await self.call("turn.update", actionId=turn["id"], seq=1, updates=[*map(chunk, words)])
        await self.finish(turn["id"])
        return turn

    async def started(self):
        """The ids of all the turns that were ever offered on this socket."""
        await self.barrier()
        await self.settle()
        return [each["id"] for each in self.received("turn.start")]

    async def cancelled(self):
        return (await self.next("turn.cancel"))["params"]["actionId"]
