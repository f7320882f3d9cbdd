"""Builds the parts of pruning, and adds its methods to the router."""

from pathlib import Path

from turnkeeper_protocol import methods
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.features.changes.assembly import Changes
from turnkeeper_server.features.harnesses.assembly import Harnesses
from turnkeeper_server.features.operations.pruning.harness_disks import HarnessDisks
from turnkeeper_server.features.operations.pruning.planner import Planner
from turnkeeper_server.features.operations.pruning.pruner import Pruner
from turnkeeper_server.features.sessions.assembly import Sessions


def add_pruning(
    committer: Committer,
    router: Router,
    harnesses: Harnesses,
    sessions: Sessions,
    changes: Changes,
    runs_folder: Path,
) -> None:
    disks = HarnessDisks(committer, harnesses.requests)
    pruner = Pruner(committer, sessions.service, changes.calls.waits, disks, runs_folder)
    router.reads(methods.PRUNE_PLAN, Planner(committer, disks, runs_folder).plan)
    router.changes(methods.PRUNE_APPLY, pruner.apply)
