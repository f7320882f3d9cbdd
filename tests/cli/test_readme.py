"""The README's first commands, run by a shell as they stand."""

import re
from pathlib import Path

from tests.support.processes import TURNKEEPER
from tests.support.repository import git

README = Path(__file__).parents[2] / "README.md"


async def test_the_first_screen_tells_the_truth(machine):
    machine.install("git", "bash")
    await machine.serve()
    (machine.folder / ".venv").symlink_to(Path(TURNKEEPER).parents[1])
    commands = re.search(r"```sh\n(.*?)```", README.read_text(), re.DOTALL)[1]
    script = f"trap 'echo \"exit $? from $BASH_COMMAND\"' ERR\n{commands}"
    shell = await machine.start("-c", script, program=machine.root / "bin/bash")
    assert await shell.process.wait() == 0, shell.output

    [(code, failed)] = re.findall(r"^exit (\d+) from (.*)", shell.output, re.MULTILINE)
    assert (code, "--key cheat" in failed) == ("5", True)
    story = ['-echo "Helo', "+Keep this.", "Undid turn 1", "cheat: review", "fix: done"]
    story += ["--- a/test_greet.sh", "Discarded", "Landed in main"]
    assert re.search(".*".join(map(re.escape, story)), shell.output, re.DOTALL), shell.output
    project = machine.home / "turnkeeper-demo"
    assert git(project, "status", "--porcelain") == "?? notes.txt\n"
    assert git(project, "show", "main:greet.sh") == 'echo "Hello, $1!"\n'
    assert git(project, "branch") == "* main\n"
    assert (project / "test_greet.sh").exists()
