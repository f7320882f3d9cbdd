"""`turnkeeper`, on a clock that shows whatever time a file holds.

python clocked_server.py FILE ARGUMENTS...
"""

import asyncio
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))

from tests.support.clock import ManualClock
from turnkeeper_cli.main import main
from turnkeeper_server.app import server

FILE = Path(sys.argv.pop(1))


class FileClock(ManualClock):
    def __init__(self):
        super().__init__()
        self._follow()

    def _follow(self):
        self.advance(ms=int(FILE.read_text()) - self.time)
        asyncio.get_running_loop().call_later(0.02, self._follow)


server.SystemClock = FileClock
main()
