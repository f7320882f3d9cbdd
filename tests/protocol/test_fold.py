"""The server against `folds.json`, which the TypeScript client's tests read too.

Each case is a log and its messages, without their times. `{"$repeat": [text, n]}` is a long text.
"""

import json
from pathlib import Path

import pytest

from turnkeeper_protocol.fold import Reply


def _repeated(value):
    return value["$repeat"][0] * value["$repeat"][1] if "$repeat" in value else value


CASES = json.loads(Path(__file__).with_name("folds.json").read_bytes(), object_hook=_repeated)


def only(entry, *names):
    return {name: entry[name] for name in names if name in entry}


def timeless(items):
    return [{name: value for name, value in each.items() if name != "createdAt"} for each in items]


async def reenact(log, session, harness):
    running, updates = None, 0
    for entry in log:
        action = {"actionId": entry.get("requestId")}
        match entry:
            case {"type": "respondToPermission"}:
                asked = (await session.question())["requestId"]
                answer = next(each["answer"] for each in log if each.get("questionId") == asked)
                await session.control(entry["type"], **action, requestId=asked, answer=answer)
            case {"kind": "question"}:
                await harness.begin("turn.ask", **action, question=entry["question"])
                await session.question()
            case {"kind": "action"}:
                await session.control(
                    entry["type"], **action, **only(entry, "prompt", "attachments")
                )
            case {"kind": "edit"}:
                await session.call("queue.edit", **action, prompt=entry["prompt"])
            case {"kind": "started"}:
                running, updates = (await harness.take(canInject=True))["id"], 0
            case {"kind": "injected"}:
                injecting = await session.begin("queue.inject", **action)
                await harness.answer_injection(True)
                await injecting
            case {"kind": "update", "requestId": _}:
                updates += 1
                await harness.call("turn.update", **action, seq=updates, updates=[entry["update"]])
            case {"kind": "update"}:
                await harness.call(
                    "agent.update", agentSessionId=session.id, updates=[entry["update"]]
                )
            case {"state": "removed"}:
                await session.call("queue.remove", **action)
            case {"kind": "finished", "requestId": ended} if ended == running:
                await harness.call("turn.finish", **action, **only(entry, "stopReason", "error"))


@pytest.mark.parametrize("name", CASES)
async def test_the_server_folds_a_log_into_its_messages(session, harness, name):
    await reenact(CASES[name]["log"], session, harness)
    assert timeless(await session.log()) == CASES[name]["log"]
    messages = []
    while page := await session.messages(afterSeq=messages[-1]["seq"] if messages else 0):
        messages += page
    assert timeless(messages) == CASES[name]["messages"]


def test_an_update_to_a_large_tool_call_reads_only_itself():
    reply, call = Reply(), {"sessionUpdate": "tool_call", "toolCallId": "1", "rawInput": ["small"]}
    reply.add(call)
    # Encoding the call again would now fail.
    call["rawInput"].append(object())
    before = reply.size
    reply.add({"sessionUpdate": "tool_call_update", "toolCallId": "1", "status": "done"})
    assert reply.size - before == len(',"status":"done"')
