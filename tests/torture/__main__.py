"""Clients, viewers and harnesses against a real server, amid kills, cuts, stalls and full disks."""

import argparse
import shutil
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import uvloop

from tests.support.postgres import PostgresServer
from tests.torture import small_disk
from tests.torture.deployments import Nodes, OneServer
from tests.torture.fault_run import FaultRun
from tests.torture.plan import BATCH_ACTIONS, Plan

parser = argparse.ArgumentParser(prog="make torture ARGS=", description=__doc__)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--actions", type=int, default=5000, help="at least this many")
parser.add_argument("--kills", type=int, default=10, help="at least this many")
parser.add_argument("--batch", type=int, default=BATCH_ACTIONS, help="actions between two checks")
parser.add_argument("--minutes", type=float, default=240, help="the longest that it may take")
parser.add_argument(
    "--plant", choices=["loss", "duplicate"], help="a fault for the checker to find"
)
parser.add_argument("--nodes", type=int, help="this many on PostgreSQL, behind nginx")
parser.add_argument("--no-full-disk", action="store_true", help="for a machine without namespaces")
options = parser.parse_args()

plan = (Plan if options.plant else Plan.mixed)(options.actions, options.kills)
if options.no_full_disk:
    plan = replace(plan, full_disks=0)
if plan.full_disks and not small_disk.is_available():
    parser.error(
        "`unshare` can't mount a tmpfs here, so no disk can be filled. Add --no-full-disk."
    )

folder = Path(tempfile.mkdtemp(prefix="turnkeeper-torture-"))
print(
    f"Seed {options.seed}. If the run fails, the processes' output stays in {folder}.", flush=True
)
with ExitStack() as stack:
    if options.nodes:
        postgres = stack.enter_context(PostgresServer())
        deployment = Nodes(folder, postgres, options.nodes, options.seed)
    else:
        deployment = OneServer(folder, options.plant)
    fault_run = FaultRun(deployment, options.seed, plan, options.batch)
    report = fault_run.report
    try:
        uvloop.run(
            fault_run.run(options.minutes * 60, lambda: print(report.progress(), flush=True))
        )
    finally:
        table = report.table(f"{options.nodes} nodes" if options.nodes else "SQLite")
        print("", table, "", *(report.violations[:20] or report.shortfalls), sep="\n")
if report.violations or report.shortfalls:
    sys.exit(1)
shutil.rmtree(folder)
