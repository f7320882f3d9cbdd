"""Machines with bubblewrap, with Landlock alone and with neither, for root and for anyone else."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.processes import TURNKEEPER

BACKENDS = ("bubblewrap", "Landlock")
# Only root can be both.
USERS = ("root", "ordinary") if os.geteuid() == 0 else ("ordinary",)
_REFUSING = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n"


def use_sandbox(machine, backend, user=USERS[0]):
    """From here on, the machine's long-lived commands run so, with the data in its usual place."""
    machine.data = machine.home / ".local/share/turnkeeper"
    machine.data.mkdir(parents=True)
    machine.env["PATH"] += ":/usr/bin:/bin"
    options = []
    if backend != "bubblewrap":
        (bwrap := machine.root / "bin/bwrap").write_text(_REFUSING)
        bwrap.chmod(0o755)
    if backend == "neither":
        options.append("--without-landlock")
    if user != USERS[0]:
        checkout = Path(__file__).parents[2]
        options += ["--as-nobody", sys.base_prefix, sys.prefix, checkout, machine.root]
        machine.before_serving = lambda: subprocess.run(
            ["chown", "-R", "nobody:", machine.root], check=True
        )
    host = Path(__file__).with_name("simulated_host.py")
    machine.launcher = (sys.executable, host, *options, "--", TURNKEEPER)
