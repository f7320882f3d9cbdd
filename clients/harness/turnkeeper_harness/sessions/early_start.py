"""An agent that is started while its prompt is still being written."""

from collections import deque
from operator import attrgetter

import anyio
from msgspec import Raw

from turnkeeper_protocol.harness import AgentSetup

_UPDATES_HELD = 64
# Only the settings can be changed in an agent that is up.
_fixed_part = attrgetter(*(each for each in AgentSetup.__struct_fields__ if each != "settings"))


class EarlyStart:
    """It lasts from the hint until a turn takes the agent over."""

    def __init__(self, setup: AgentSetup) -> None:
        self.setup = setup
        self.scope = anyio.CancelScope()
        # Set once the agent is ready, or certainly won't be.
        self.settled = anyio.Event()
        # What the agent says meanwhile. It is logged only if a turn comes.
        self.updates: deque[Raw] = deque(maxlen=_UPDATES_HELD)

    def is_for(self, setup: AgentSetup) -> bool:
        return bool(_fixed_part(setup) == _fixed_part(self.setup))
