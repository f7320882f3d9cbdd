"""An ACP agent that asks what its prompt lists, each at once after the last answer.

A prompt is a JSON list. A string in it is a command to get permission for, and an object is a
form's schema. The agent says each answer as JSON, on a line of its own.
"""

import json
import sys

SESSION = {"sessionId": "asking"}
OPTIONS = [
    {"optionId": "yes", "name": "Allow", "kind": "allow_once"},
    {"optionId": "no", "name": "Reject", "kind": "reject_once"},
]
RESULTS = {"initialize": {"protocolVersion": 1, "agentCapabilities": {}}, "session/new": SESSION}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask(number, subject):
    if isinstance(subject, str):
        title = subject.partition("\n")[0]
        call = {"toolCallId": str(number), "title": title, "kind": "execute"}
        method = "session/request_permission"
        params = {"toolCall": call | {"rawInput": {"command": subject}}, "options": OPTIONS}
    else:
        method = "elicitation/create"
        params = {"mode": "form", "message": "How shall I deploy?", "requestedSchema": subject}
    send(id=number, method=method, params=SESSION | params)
    return next(each for each in map(json.loads, sys.stdin) if "method" not in each)["result"]


def take_turn(prompt):
    # A task's prompt has instructions after its content.
    subjects, _ = json.JSONDecoder().raw_decode(prompt)
    for number, subject in enumerate(subjects):
        content = {"type": "text", "text": json.dumps(ask(number, subject)) + "\n"}
        update = {"sessionUpdate": "agent_message_chunk", "content": content}
        send(method="session/update", params=SESSION | {"update": update})
    return {"stopReason": "end_turn"}


for message in map(json.loads, sys.stdin):
    if message.get("method") == "session/prompt":
        send(id=message["id"], result=take_turn(message["params"]["prompt"][0]["text"]))
    elif message.get("method") in RESULTS:
        send(id=message["id"], result=RESULTS[message["method"]])
    elif "id" in message:
        send(id=message["id"], error={"code": -32601, "message": "no such method"})
