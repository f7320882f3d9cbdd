"""A real filesystem that can be filled: a tmpfs in a user namespace, which needs no privilege."""

import asyncio
import shutil
import subprocess
from asyncio.subprocess import PIPE, STDOUT
from pathlib import Path

from turnkeeper_protocol.limits import MIB

_UNSHARE = ("unshare", "--user", "--map-root-user", "--mount")
# Without the first option, `mount` repeats the owner's id, which means nothing in the namespace.
_RESIZE = 'mount --options-mode ignore -o remount,size={} "$DISK"'


def is_available():
    command = [*_UNSHARE, "mount", "-t", "tmpfs", "none", "/tmp"]
    return shutil.which("unshare") and not subprocess.run(command, capture_output=True).returncode


class SmallDisk:
    """A shell holds the namespace, so the files outlast every process that is killed on them.

    Programs that `launcher` starts find it at `folder`, and any other at `from_outside`.
    """

    def __init__(self, folder, user=None):
        self.folder, self._user = folder, user

    async def __aenter__(self):
        # The standard library's, since uvloop's can't change the user.
        self._shell = subprocess.Popen(
            [*_UNSHARE, "sh"],
            stdin=PIPE,
            stdout=PIPE,
            stderr=STDOUT,
            text=True,
            user=self._user,
            cwd="/",
            env={"PATH": "/usr/bin:/bin", "DISK": self.folder},
        )
        await self._run('mount -t tmpfs -o mode=700 none "$DISK"')
        pid = str(self._shell.pid)
        self.from_outside = Path("/proc", pid, "root", *self.folder.parts[1:])
        self.launcher = (shutil.which("nsenter"), "-t", pid, "-U", "-m", "--preserve-credentials")
        return self

    async def __aexit__(self, *_):
        self._shell.communicate()

    async def resize(self, size):
        await self._run(_RESIZE.format(size))

    async def fill(self):
        """It shrinks first, so that filling it takes little time and memory."""
        await self.resize(shutil.disk_usage(self.from_outside).used + 32 * MIB)
        await self._run('cat /dev/zero 2>&1 > "$DISK/filler" | grep -q "No space left"')

    async def free(self):
        await self._run(f'rm "$DISK/filler" && {_RESIZE.format("50%")}')

    async def _run(self, command):
        print(f"{command} && echo ok || echo failed", file=self._shell.stdin, flush=True)
        said = await asyncio.to_thread(self._shell.stdout.readline)
        assert said == "ok\n", f"`{command}` said: {said}"
