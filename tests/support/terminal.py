"""A pseudo-terminal for a command to run on."""

import asyncio
import os
import pty
import re
from contextlib import suppress

from tests.support.wire import eventually


class Terminal:
    def __init__(self):
        self._ours, self.theirs = pty.openpty()
        self.raw = b""
        asyncio.get_running_loop().add_reader(self._ours, self._read)

    def _read(self):
        with suppress(OSError):
            self.raw += os.read(self._ours, 65536)

    @property
    def text(self):
        return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", self.raw.decode(errors="replace"))

    async def shows(self, text, times=1):
        await eventually(lambda: self.text.count(text) >= times)

    def type(self, line):
        os.write(self._ours, f"{line}\n".encode())

    def close(self):
        asyncio.get_running_loop().remove_reader(self._ours)
        os.close(self._ours)
        os.close(self.theirs)
