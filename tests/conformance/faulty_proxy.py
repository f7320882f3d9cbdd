"""A proxy that makes a good server break one rule.

A fault gets each message, in either direction, and returns the messages to pass on in its place.
"""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus

from websockets.asyncio.client import connect
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.wire import new_id


def on(pattern, change):
    """Apply `change` to each message that has these fields."""

    def fits(part, value):
        if isinstance(part, dict):
            return isinstance(value, dict) and all(
                k in value and fits(v, value[k]) for k, v in part.items()
            )
        return part is ... or part == value

    return lambda message: change(message) if fits(pattern, message) else [message]


def setting(path, value):
    def change(message):
        *parents, last = path
        target = message
        for key in parents:
            target = target[key]
        target[last] = value(target.get(last)) if callable(value) else value
        return [message]

    return change


def lose(_):
    return []


def succeed(message):
    return [{"jsonrpc": "2.0", "id": message["id"], "result": {"revision": 99}}]


def error(reason):
    return {"error": {"data": {"reason": reason}}}


def lacking(is_missing):
    """As a server that has never heard of some methods."""
    return lambda m: [m | {"method": "missing"} if is_missing(m.get("method", "")) else m]


SNAPSHOT = {"method": "agent_session_queue"}
LOG = {"method": "agent_session_log"}

# What it does, and the case that must catch it.
FAULTS = {
    "calls rigged work done": (
        on({"result": {"secondCheck": ...}}, setting(["result", "secondCheck", "exitCode"], 0)),
        "work-that-needs-changed-tests-waits-for-review",
    ),
    "doesn't tell the agent of an undo": (
        on({"method": "turn.start"}, setting(["params", "prompt"], lambda text: text[-3:])),
        "an-undo-is-an-action-that-the-agent-is-told-of",
    ),
    "drops a snapshot": (
        lambda m: (
            []
            if m.get("method") == SNAPSHOT["method"] and len(m["params"]["entries"]) == 1
            else [m]
        ),
        "every-change-sends-the-snapshot",
    ),
    "reorders entries": (
        on(
            {"result": {"entries": ..., "revision": ...}},
            setting(["result", "entries"], lambda e: e[::-1]),
        ),
        "entries-are-in-dispatch-order",
    ),
    "runs a retry twice": (
        lambda m: (
            setting(["params", "actionId"], new_id())(m)
            if str(m.get("id", "")).isupper() and "method" in m
            else [m]
        ),
        "a-repeat-happens-once",
    ),
    "lets a viewer edit": (on(error("forbidden"), succeed), "a-viewer-can-only-read"),
    "lets a revision go back": (
        on(SNAPSHOT | {"params": {"revision": 2}}, setting(["params", "revision"], 0)),
        "revisions-only-rise",
    ),
    "leaves a gap in the log": (
        on(LOG, setting(["params", "entries"], lambda e: [x for x in e if x["seq"] != 3])),
        "the-log-has-no-gap-and-no-repeat",
    ),
    "repeats the log": (on(LOG, lambda m: [m, m]), "the-log-has-no-gap-and-no-repeat"),
    "sends a turn twice": (
        on({"method": "turn.start"}, lambda m: [m, m]),
        "one-turn-at-a-time-in-order",
    ),
    "never cancels": (on({"method": "turn.cancel"}, lose), "steer"),
    "hides a failure": (
        on({"params": {"stopReason": "max_tokens"}}, setting(["params", "stopReason"], "end_turn")),
        "a-failure-pauses",
    ),
    "goes on after a stop": (
        on({"params": {"type": "stop"}}, setting(["params", "then"], "continue")),
        "a-stop-pauses-if-entries-wait",
    ),
    "ignores expectedVersion": (
        on({"method": "queue.edit"}, setting(["params", "expectedVersion"], None)),
        "an-edit-replaces-only-the-text",
    ),
    "says that an unseen session is missing": (
        on(error("forbidden"), setting(["error", "data", "reason"], "not_found")),
        "an-unseen-session-is-forbidden",
    ),
    "sends null for what is absent": (
        on({"result": {"running": ...}}, setting(["result", "waiting"], None)),
        "absent-fields-and-times",
    ),
    "breaks the schema": (
        on({"result": {"protocolVersion": 1}}, setting(["result", "limits", "frameBytes"], "many")),
        "hello-signs-in",
    ),
    "answers a notification": (
        lambda m: [m | {"id": None}] if m.get("method") == "foobar" and "id" not in m else [m],
        "jsonrpc-single-calls",
    ),
    "ignores an unknown field": (
        on({"params": {"surprise": 1}}, setting(["params"], {})),
        "params-go-by-name",
    ),
    "keeps a withdrawn grant": (
        on({"params": {"level": "none"}}, setting(["params", "level"], "view")),
        "a-withdrawn-grant-ends-at-once",
    ),
    "takes any cursor": (
        on({"params": {"afterSeq": 99}}, setting(["params", "afterSeq"], 0)),
        "a-cursor-past-the-end-is-an-error",
    ),
    "forgets what a finish says was injected": (
        on({"method": "turn.finish"}, setting(["params", "injected"], [])),
        "a-turn-that-ends-with-the-prompt-says-so",
    ),
    "has no queue limit": (on(error("queue_full"), succeed), "a-queue-has-50-entries"),
    "counts a prompt in characters": (
        on({"params": {"prompt": ...}}, setting(["params", "prompt"], lambda p: "x" * len(p))),
        "a-prompt-is-measured-in-bytes",
    ),
    "doesn't know whom a bot acts for": (
        on({"params": {"actsFor": ...}}, setting(["params", "actsFor"], None)),
        "revoking-a-person-revokes-their-bots",
    ),
    "sends a default": (
        on({"result": {"running": ...}}, setting(["result", "running", "cancelling"], False)),
        "an-edit-keeps-its-place-and-is-what-runs",
    ),
    "gives an error the wrong code": (
        on(error("not_queued"), setting(["error", "code"], 1003)),
        "only-a-waiting-entry-can-be-changed",
    ),
}


@asynccontextmanager
async def faulty_proxy(url, fault):
    async def dial(client, request):
        headers = {
            k: request.headers[k] for k in ("Authorization", "Origin") if k in request.headers
        }
        try:
            client.upstream = await connect(
                url, additional_headers=headers, proxy=None, max_size=None
            )
        except InvalidStatus as refusal:
            return client.respond(HTTPStatus(refusal.response.status_code), "refused\n")
        return None

    async def relay(source, target):
        with suppress(ConnectionClosed):
            async for frame in source:
                frames = [frame]
                with suppress(ValueError):
                    if isinstance(message := json.loads(frame), dict):
                        frames = [*map(json.dumps, fault(message))]
                for each in frames:
                    await target.send(each)
        await target.close(source.close_code if (source.close_code or 0) >= 4000 else 1000)

    async def both_ways(client):
        await asyncio.gather(relay(client, client.upstream), relay(client.upstream, client))

    async with serve(both_ways, "127.0.0.1", 0, process_request=dial, max_size=None) as proxy:
        yield f"ws://127.0.0.1:{proxy.sockets[0].getsockname()[1]}/rpc"
