"""A real agent that was started before its session's first prompt."""

from contextlib import suppress

import psutil
import pytest

from tests.support.processes import is_running
from tests.support.wire import eventually

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(300)]


async def test_it_takes_the_first_turn(agent, machine, session):
    def outermost_process():
        with suppress(psutil.NoSuchProcess):
            children = machine.server.built_in_harness.children()
            return next((each for each in children if " ".join(each.cmdline())[-3:] == "acp"), None)

    await session.call("session.prepare")
    started = await eventually(outermost_process, patience=90)
    await session.prompt("«SAY hello»")
    await session.until(lambda now: "running" not in now, patience=120)
    assert (await session.messages())[-1]["text"].endswith("hello")
    assert is_running(started)
