"""Finds the means of confinement that works on this machine, by trying each for real."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from turnkeeper_harness.sandbox.bubblewrap import Bubblewrap
from turnkeeper_harness.sandbox.landlock import Landlock
from turnkeeper_harness.sandbox.seatbelt import Seatbelt
from turnkeeper_harness.sandbox.view import Means, View

_TRIAL = 'read -r line < open && ! read -r line < "$0"'
_TRIAL_SECONDS = 20


def find_means() -> Means | str:
    """A string says why there is none, and gives the ways on."""
    faults = []
    for means in _candidates():
        if (fault := _try(means)) is None:
            return means
        faults.append(fault)
    return (
        f"this machine can't confine a process ({'; '.join(faults)}). Install bubblewrap where "
        'user namespaces are allowed, or set `sandbox = "off"` in the configuration. '
        "Then restart Turnkeeper."
    )


def system_program(name: str) -> str | None:
    """On the PATH, or in the usual places if a service was given a narrow one."""
    return shutil.which(name) or shutil.which(name, path=os.defpath)


def _candidates() -> Iterator[Means]:
    if sys.platform == "darwin":
        yield Seatbelt()
        return
    if program := system_program("bwrap"):
        yield Bubblewrap(program)
    yield Landlock()


def _try(means: Means) -> str | None:
    with tempfile.TemporaryDirectory(prefix="turnkeeper-probe-") as name:
        work, hidden = (Path(name).resolve() / each for each in ("work", "hidden"))
        for file in (work / "open", hidden / "secret"):
            file.parent.mkdir()
            file.write_text("text\n")
        try:
            prefix = means.prefix(View(work, (hidden,)), work)
            command = [*prefix, "/bin/sh", "-c", _TRIAL, str(hidden / "secret")]
            trial = subprocess.run(command, cwd=work, capture_output=True, timeout=_TRIAL_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"{means.name}: {error}"
    said = trial.stderr.decode(errors="replace").strip()[-200:]
    return (said or f"{means.name} didn't hide a file") if trial.returncode else None
