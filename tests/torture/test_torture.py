import pytest

from tests.torture.checker import violations
from tests.torture.deployments import Nodes, OneServer
from tests.torture.fault_run import FaultRun

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(600)]


async def test_a_short_run_breaks_no_promise(tmp_path):
    history = await FaultRun(OneServer(tmp_path), seed=1, actions=3000, kills=6).run(seconds=500)
    assert list(violations(history)) == []
    assert min(history.events["server kills"], history.events["harness kills"]) >= 3


async def test_three_nodes_break_no_promise(tmp_path, postgres):
    deployment = Nodes(tmp_path, postgres, count=3, seed=1)
    history = await FaultRun(deployment, seed=1, actions=2000, kills=6).run(seconds=500)
    assert list(violations(history)) == []
    assert {"node kills", "node freezes", "PostgreSQL crashes"} <= history.events.keys()


@pytest.mark.parametrize(("plant", "promise"), [("loss", "lost"), ("duplicate", "twice")])
async def test_the_checker_catches_a_planted_fault(tmp_path, plant, promise):
    """The loss is a database put back to an earlier state. The duplicate is the agent's."""
    history = await FaultRun(OneServer(tmp_path, plant), seed=2, actions=600, kills=1).run(
        seconds=500
    )
    assert promise in {each.partition(":")[0] for each in violations(history)}
