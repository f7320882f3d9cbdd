"""An ACP agent that asks to run COMMAND for every prompt, and then says that it is done.

If the file LIMIT is there, it removes it and reports a usage limit until the time that it held.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))

import scripted_agent as agent


def take_turn(request):
    with suppress(FileNotFoundError):
        taken = Path(os.environ["LIMIT"]).rename(f"{os.environ['LIMIT']}.taken")
        error = {
            "code": -32003,
            "message": "Quota exceeded",
            "data": {"resetsAt": taken.read_text()},
        }
        agent.send(id=request["id"], error=error)
        return
    call = {"toolCallId": "work", "kind": "execute", "title": os.environ["COMMAND"]}
    agent.update("tool_call", **call)
    choices = [{"optionId": "yes", "name": "Yes", "kind": "allow_once"}]
    agent.ask("session/request_permission", toolCall=call, options=choices)
    subprocess.run(os.environ["COMMAND"], shell=True, stdout=sys.stderr)
    agent.say("\nGOAL: complete")
    agent.send(id=request["id"], result={"stopReason": "end_turn"})


agent.take_turn = take_turn
agent.main()
