"""An ACP agent for the real harness. In a task it claims a number, and otherwise rewrites files."""

import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))

import scripted_agent as agent

FILES = 100


def claim_a_number():
    """Two tasks that start together claim the same, so each passes the check only alone."""
    branch = subprocess.check_output(["git", "branch", "--show-current"], text=True)
    own = Path("claims", branch.strip().rpartition("/")[2])
    others = (each.read_text() for each in own.parent.iterdir() if each != own)
    own.write_text(f"{max(map(int, others)) + 1}\n")


def rewrite_files(number):
    """It changes most of the files, deletes some, and adds those that it deleted last time."""
    for each in range(FILES):
        file = Path(f"{each}.txt")
        if (each + number) % 10:
            file.write_text(f"{number}\n")
        else:
            file.unlink(missing_ok=True)


def take_turn(request):
    prompt = request["params"]["prompt"][0]["text"]
    if "GOAL: complete" in prompt:
        claim_a_number()
    else:
        rewrite_files(int(prompt.split()[-1]))
    agent.update("tool_call", toolCallId="work", kind="edit", title="Write files")
    agent.say("GOAL: complete")
    agent.send(id=request["id"], result={"stopReason": "end_turn"})


agent.take_turn = take_turn
agent.main()
