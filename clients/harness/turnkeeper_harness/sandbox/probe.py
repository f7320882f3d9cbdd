"""Finds the sandbox backend that works on this machine, by trying each for real."""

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
from turnkeeper_harness.sandbox.view import FileSystemView, SandboxBackend

_PROBE_SCRIPT = 'read -r line < open && ! read -r line < "$0"'
_PROBE_SECONDS = 20


def find_backend() -> SandboxBackend | str:
    """A string says why there is none, and what to do about it."""
    faults = []
    for backend in _candidates():
        if (fault := _try(backend)) is None:
            return backend
        faults.append(fault)
    return (
        f"this machine can't confine a process ({'; '.join(faults)}). Install bubblewrap where "
        'user namespaces are allowed, or set `sandbox = "off"` in the configuration. '
        "Then restart Turnkeeper."
    )


def system_program(name: str) -> str | None:
    """On the PATH, or in the usual places if a service was given a narrow one."""
    return shutil.which(name) or shutil.which(name, path=os.defpath)


def _candidates() -> Iterator[SandboxBackend]:
    if sys.platform == "darwin":
        yield Seatbelt()
        return
    if program := system_program("bwrap"):
        yield Bubblewrap(program)
    yield Landlock()


def _try(backend: SandboxBackend) -> str | None:
    with tempfile.TemporaryDirectory(prefix="turnkeeper-probe-") as name:
        work, hidden = (Path(name).resolve() / each for each in ("work", "hidden"))
        for file in (work / "open", hidden / "secret"):
            file.parent.mkdir()
            file.write_text("text\n")
        try:
            prefix = backend.prefix(FileSystemView(work, (hidden,)), work)
            command = [*prefix, "/bin/sh", "-c", _PROBE_SCRIPT, str(hidden / "secret")]
            trial = subprocess.run(command, cwd=work, capture_output=True, timeout=_PROBE_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"{backend.name}: {error}"
    said = trial.stderr.decode(errors="replace").strip()[-200:]
    return (said or f"{backend.name} didn't hide a file") if trial.returncode else None
