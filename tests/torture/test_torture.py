import pytest

from tests.torture import small_disk
from tests.torture.deployments import Nodes, OneServer
from tests.torture.fault_run import FaultRun
from tests.torture.plan import Plan

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(600)]


@pytest.fixture
def plan():
    if not small_disk.is_available():
        pytest.skip("needs `unshare` and user namespaces")
    return Plan.mixed(actions=1500, kills=5)


async def test_a_short_run_breaks_no_promise(tmp_path, plan):
    report = await FaultRun(OneServer(tmp_path), 1, plan, batch_actions=750).run(seconds=500)
    assert (report.violations, report.shortfalls) == ([], [])


async def test_three_nodes_break_no_promise(tmp_path, postgres, plan):
    report = await FaultRun(Nodes(tmp_path, postgres, count=3, seed=1), 1, plan).run(seconds=500)
    assert (report.violations, report.shortfalls) == ([], [])
    assert {"server kills", "node freezes", "PostgreSQL crashes"} <= report.counts.keys()


@pytest.mark.parametrize(("plant", "promise"), [("loss", "lost"), ("duplicate", "twice")])
async def test_the_checker_catches_a_planted_fault(tmp_path, plant, promise):
    """The loss is a database put back to an earlier state. The duplicate is the agent's."""
    report = await FaultRun(OneServer(tmp_path, plant), 2, Plan(actions=400, kills=1)).run(500)
    assert promise in {each.partition(":")[0] for each in report.violations}
