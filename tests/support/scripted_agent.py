"""An ACP agent that does, or botches, what each prompt names. It needs only the standard library.

QUIRKS lists how it departs from good manners. RECORD is a file for every message that it gets.
MEND is the prompt to act on when it is told that its work couldn't land.
"""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

QUIRKS = os.environ.get("QUIRKS", "").split(",")
SESSION = {"sessionId": f"acp-{time.time_ns()}"}
BUSY = Path(os.environ.get("RECORD", ""), "../busy").resolve()
# If this file exists, it has an error for each method that is to fail.
REFUSALS = BUSY.with_name("refusals.json")
BORN = time.time_ns()
VALUES = {"brain": "small", "careful": True, "mode": "free"}

cancelled = threading.Event()
answers = queue.Queue()
writing = threading.Lock()


def write(line):
    with writing:
        sys.stdout.buffer.write(line + b"\n")
        sys.stdout.buffer.flush()


def send(**message):
    write(json.dumps({"jsonrpc": "2.0", **message}).encode())


def update(kind, /, **fields):
    send(method="session/update", params=SESSION | {"update": {"sessionUpdate": kind, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def ask(method, **params):
    send(id=0, method=method, params=SESSION | params)
    reply = answers.get()
    say(json.dumps(reply.get("result", reply.get("error"))))


def options():
    choices = [{"group": "all", "options": [{"value": "small"}, {"value": "large"}]}]
    brain = {"id": "brain", "category": "model", "type": "select", "options": choices}
    careful = {"id": "careful", "type": "boolean"}
    mode = {"id": "mode", "category": "mode", "type": "select", "options": []}
    offered = (brain, careful, mode) if "mode_option" in QUIRKS else (brain, careful)
    return {"configOptions": [each | {"currentValue": VALUES[each["id"]]} for each in offered]}


def spawn_stubborn_orphan():
    """It leaves our process group, loses its parent, and ignores SIGTERM."""
    script = "trap '' TERM; /bin/sleep 600 >/dev/null 2>&1 & echo $!"
    return subprocess.check_output(["/bin/sh", "-c", script], start_new_session=True).decode()


def wait_for(path):
    while not Path(path).exists() and not cancelled.wait(0.01):
        pass


def flood(kind):
    """Until the turn is cancelled, as fast as the pipe takes it."""

    def line(method, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": SESSION | params}
        has_id = method != "session/update"
        return json.dumps(message | {"id": 0} if has_id else message, separators=",:").encode()

    def chunk(**content):
        sent = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", **content}}
        return line("session/update", update=sent)

    call, choices = {"toolCallId": "t1"}, [{"optionId": "o1", "name": "Yes", "kind": "allow_once"}]
    one = {
        "blank lines": lambda: b"",
        "stderr": lambda: b"noise",
        "garbage": lambda: b'{"jsonrpc":',
        "brackets": lambda: b"[" * 500 + b'"jsonrpc":[' * 500,
        "updates": lambda: chunk(text="x"),
        "huge lines": lambda: chunk(text="x", of=0).replace(b":0", b":[%s0]" % (b"{}," * 2**22)),
        "questions": lambda: line("session/request_permission", toolCall=call, options=choices),
        "requests": lambda: line("unknown/method"),
    }[kind]()
    many = b"\n".join([one] * (1 + 2**16 // (len(one) + 1)))
    while not cancelled.is_set():
        os.write(2, many) if kind == "stderr" else write(many)


def act(word, rest):
    match word:
        case "hold":
            say("holding")
            wait_for(rest or "/never")
        case "count":
            for number in range(1, int(rest) + 1):
                say(f"{number} ")
        case "tick":
            number = 0
            while not Path(rest).exists():
                say(f"{(number := number + 1)} ")
                time.sleep(0.005)
        case "permission":
            update(
                "tool_call", toolCallId="t1", title="Edit a.txt", kind="edit", rawInput=rest * 1000
            )
            choices = [
                {"optionId": "o1", "name": "Yes", "kind": "allow_once", "_meta": {}},
                {"optionId": "o2", "name": "No", "kind": "reject_once"},
            ]
            ask("session/request_permission", toolCall={"toolCallId": "t1"}, options=choices)
        case "form":
            schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
            ask("elicitation/create", mode="form", message="How many?", requestedSchema=schema)
        case "request":
            ask(rest)
        case "orphan":
            say(spawn_stubborn_orphan())
            wait_for("/never")
        case "deaf":
            say(spawn_stubborn_orphan())
            time.sleep(600)
        case "crash":
            print(rest, file=sys.stderr, flush=True)
            os._exit(3)
        case "junk":
            for line in (
                b"Loading...",
                b"\xff\xfe",
                b"[1]",
                b"",
                b"[" * 5000,
                b'{"jsonrpc":"2.0","id":9}',
            ):
                write(line)
            sys.stderr.write("noise " * 100_000)
            update("from_the_future", novel=[1])
            say("a\ud83d")
            update("usage_update", used=float("nan"))
            say("z")
        case "big":
            say("x" * int(rest))
            say("after")
        case "deep":
            update("tool_call", rawOutput=json.loads("[" * 100 + "]" * 100))
        case "afterwards":
            threading.Thread(target=lambda: (wait_for(rest), act("count", "1000"))).start()
        case "relax":
            VALUES["careful"] = False
            update("config_option_update", **options())
        case "write":
            Path(rest).write_text("by the agent")
        case "whoami":
            facts = {
                "pid": os.getpid(),
                "born": BORN,
                "cwd": str(Path.cwd()),
                "env": dict(os.environ),
            }
            say(json.dumps(facts | VALUES | SESSION))
        case "shell":
            done = subprocess.run(rest.split(), capture_output=True, text=True)
            say(json.dumps([done.returncode, done.stderr]))
        case "sh":
            done = subprocess.run(rest, shell=True, capture_output=True, text=True)
            say(json.dumps([done.returncode, done.stdout + done.stderr]))
        case "mute":
            update("usage_update", used=1, size=2)
            say(" ")
        case "raw":
            write(bytes.fromhex(rest))
            say("end")
        case "half":
            say("a\ud83d")
        case "hang_up":
            os.close(1)
            time.sleep(600)
        case "edit":
            choices = [{"optionId": "o1", "name": "Yes", "kind": "allow_once"}]
            call = {"toolCallId": "t1", "kind": "edit", "locations": [{"path": rest}]}
            ask("session/request_permission", toolCall=call, options=choices)
        case "trailing" | "dawdling":
            say(f"Early{rest}.")
        case "tardy":
            threading.Timer(0.05, say, [rest]).start()
        case "quota":
            for status in json.loads(rest):
                send(method="quota/status_update", params=status)
            say("reported")
        case "updates":
            for each in json.loads(rest):
                update(each.pop("sessionUpdate"), **each)
            wait_for(BUSY.with_name("go"))
        case "flood":
            say("flooding")
            flood(rest)
        case "loosen":
            VALUES["mode"] = "free"
            update("current_mode_update", currentModeId="free")
            say("loosened")
        case _:
            say(f"{word} {rest}".strip())


def take_turn(request):
    text, is_task, _ = request["params"]["prompt"][0]["text"].partition("\n\n---\n")
    if text.startswith("Your work") and "MEND" in os.environ:
        text, is_task = os.environ["MEND"], True
    word, _, rest = text.partition(" ")
    if word == "error":
        error = {"code": int(rest), "message": "Internal error", "data": {"details": "over quota"}}
        send(id=request["id"], error=error)
        return
    if word == "error_as":
        send(id=request["id"], error=json.loads(rest))
        return
    if word == "end_after":
        say("said")
        ending = {"_meta": {}, "id": request["id"], "result": {"stopReason": "end_turn"}}
        write(bytes.fromhex(rest) + json.dumps(ending | {"jsonrpc": "2.0"}).encode())
        return
    act(word, rest)
    if (is_task or "insists" in QUIRKS) and word != "trailing":
        say("\nGOAL: complete")
    reason = rest if word == "reason" else "cancelled" if cancelled.is_set() else "end_turn"
    send(id=request["id"], result={"stopReason": reason})
    if word == "dawdling":
        for kind in ["tool_call", "plan", "agent_thought_chunk"] * 8:
            update(kind, toolCallId="t1", content={"type": "text", "text": "hm"})
            time.sleep(0.1)
    if word in ("trailing", "dawdling"):
        time.sleep(0.03)
        say(f" Late{rest}." + "\nGOAL: complete" * bool(is_task))


def answer(method, params):
    match method:
        case "initialize":
            time.sleep(600 * ("hangs" in QUIRKS))
            if "slow" in QUIRKS:
                wait_for(BUSY.with_name("go"))
            abilities = {"loadSession": "amnesiac" not in QUIRKS, "auth": {"status": {}}}
            if not {"amnesiac", "loads"} & set(QUIRKS):
                abilities["sessionCapabilities"] = {"resume": {}}
            if "QUOTA" in os.environ:
                abilities["quota"] = {}
            meta = {"steering": {"supported": "steerable" in QUIRKS}}
            return {"result": {"protocolVersion": 1, "agentCapabilities": abilities, "_meta": meta}}
        case _ if REFUSALS.exists() and method in (refusals := json.loads(REFUSALS.read_text())):
            return {"error": refusals[method]}
        case "quota/status":
            return {"result": json.loads(os.environ["QUOTA"])}
        case "auth/status":
            return {
                "result": {"state": "unauthenticated" if "expired" in QUIRKS else "authenticated"}
            }
        case "session/new" if "logged_out" in QUIRKS:
            return {"error": {"code": -32000, "message": "Authentication required"}}
        case "session/new" if "older" in QUIRKS:
            listed = [{"modelId": each, "name": each.title()} for each in ("small", "large")]
            return {
                "result": SESSION
                | {"models": {"currentModelId": "small", "availableModels": listed}}
            }
        case "session/set_model" if "older" in QUIRKS:
            VALUES["brain"] = params["modelId"]
            return {"result": {}}
        case "session/resume" if BUSY.exists():
            return {"error": {"code": -32603, "message": "lookup api.example: no such host"}}
        case "session/resume" if "forgetful" in QUIRKS:
            return {"error": {"code": -32603, "message": f"Unknown session {params['sessionId']}"}}
        case "session/new":
            return {"result": SESSION | options()}
        case "session/resume" if "choking" in QUIRKS:
            os._exit(9)
        case "session/resume" | "session/load":
            SESSION["sessionId"] = params["sessionId"]
            if method == "session/load":
                say("replayed history")
            return {"result": options()}
        case "session/set_config_option" if params["value"] in ("small", "large", True, False):
            VALUES[params["configId"]] = params["value"]
            return {"result": options()}
        case "session/set_config_option" if params["configId"] == "mode":
            VALUES["mode"] = VALUES["mode"] if "set_in_its_ways" in QUIRKS else params["value"]
            return {"result": options()}
        case "session/set_mode" if "modes" in QUIRKS:
            VALUES["mode"] = params["modeId"]
            return {"result": {}}
    return {"error": {"code": -32602, "message": f"can't do {method}"}}


def main():
    if "stubborn" in QUIRKS:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if "dies" in QUIRKS:
        sys.exit("cannot find module 'brain'")
    cancels_to_lose = int("loses_cancel" in QUIRKS)
    for line in sys.stdin.buffer:
        if record := os.environ.get("RECORD"):
            with Path(record).open("ab") as file:
                file.write(line)
        message = json.loads(line)
        match message.get("method"):
            case None:
                answers.put(message)
            case "session/prompt":
                cancelled.clear()
                threading.Thread(target=take_turn, args=[message]).start()
            case "session/cancel":
                if (cancels_to_lose := cancels_to_lose - 1) < 0:
                    cancelled.set()
            case method:
                send(id=message["id"], **answer(method, message["params"]))


if __name__ == "__main__":
    main()
