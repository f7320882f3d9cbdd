"""Clients, viewers and harnesses against a real server, amid kills, cuts and stalls."""

import argparse
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import uvloop

from tests.support.postgres import PostgresServer
from tests.torture.checker import violations
from tests.torture.deployments import Nodes, OneServer
from tests.torture.fault_run import FaultRun

parser = argparse.ArgumentParser(prog="make torture ARGS=", description=__doc__)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--actions", type=int, default=5000, help="at least this many")
parser.add_argument("--kills", type=int, default=10, help="at least this many")
parser.add_argument("--minutes", type=float, default=30, help="the longest that it may take")
parser.add_argument(
    "--plant", choices=["loss", "duplicate"], help="a fault for the checker to find"
)
parser.add_argument("--nodes", type=int, help="this many on PostgreSQL, behind nginx")
options = parser.parse_args()

started = time.monotonic()
with tempfile.TemporaryDirectory(prefix="turnkeeper-torture-") as folder, ExitStack() as stack:
    if options.nodes:
        deployment = Nodes(
            Path(folder), stack.enter_context(PostgresServer()), options.nodes, options.seed
        )
    else:
        deployment = OneServer(Path(folder), options.plant)
    fault_run = FaultRun(deployment, options.seed, options.actions, options.kills)
    history = uvloop.run(fault_run.run(options.minutes * 60))
found = list(violations(history))

endings = Counter(each["state"] for log in history.logs.values() for each in log if "state" in each)
print(f"seed {options.seed}, {time.monotonic() - started:.0f} s")
print(f"{len(history.actions)} actions acknowledged, {len(history.runs)} turns reached an agent")
for counts in (history.events, endings):
    print(", ".join(f"{count} {name}" for name, count in sorted(counts.items())))
print(*found[:20], f"{len(found)} violations", sep="\n")
sys.exit(bool(found))
