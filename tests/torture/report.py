"""Counts what got through in each batch, and says whether that was enough to prove anything."""

import time
from collections import Counter

from tests.torture.checker import violations


def _rows(plan):
    """Each count's name, its words in the table, and the least that a run with this plan needs."""
    actions, rare = plan.actions, plan.actions // 1000
    return [
        ("actions", "actions acknowledged", actions),
        ("turns", "turns that reached an agent", actions // 2),
        *((kind, kind, rare) for kind in ("edits", "removals", "moves", "steers", "stops")),
        ("injected", "injected prompts that reached an agent", rare // 2),
        ("not injected", "injected prompts that stayed queued", rare // 4),
        ("uploads", "uploads read back", rare),
        ("limits", "prompts queued again after a usage limit", rare),
        ("done", "runs that ended `done`", plan.tasks // 10),
        ("not done", "runs that ended otherwise", plan.tasks // 10),
        # The only cron times are whole minutes, which a short run may never see.
        ("cron runs", "runs at a cron time", plan.tasks // 400),
        ("undos", "undos and redos", plan.undos // 2),
        ("landings", "landings", plan.landing_pairs),
        ("server kills", "kills of the server or a node", plan.kills // 4),
        ("harness kills", "kills of a recording harness", plan.kills // 2),
        ("kills during an undo", "kills of the real harness during an undo", plan.undos // 40),
        (
            "kills during a landing",
            "kills of the real harness during a landing",
            plan.landing_pairs // 4,
        ),
        ("node freezes", "nodes frozen with SIGSTOP, and woken", 0),
        ("PostgreSQL crashes", "crashes of PostgreSQL", 0),
        ("full disks", "disks filled until calls were refused", (plan.full_disks + 1) // 2),
        ("on a full disk", "actions and uploads acknowledged on a full disk", 0),
        ("sockets cut before a reply", "sockets cut before a reply", actions // 20_000),
        ("stalled readers", "stalled readers", actions // 50_000),
    ]


def _counts(history):
    runs = [(task, run) for task in history.tasks.values() for run in task.runs]
    acknowledged = (*history.actions.values(), *history.uploads.values())
    return history.events + Counter(
        {
            "actions": len(history.actions),
            "turns": len(history.turns),
            "injected": len(history.injections),
            "not injected": sum(each.injected is False for each in history.actions.values()),
            "uploads": len(history.uploads),
            "limits": sum("continues" in each for log in history.logs.values() for each in log),
            "done": sum(run.result == "done" for _, run in runs),
            "not done": sum(run.result != "done" for _, run in runs),
            "cron runs": sum(task.recurs for task, _ in runs),
            "undos": sum(each.succeeded for each in history.undos),
            "landings": len(history.commits),
            "on a full disk": sum(each.on_full_disk for each in acknowledged),
        }
    )


class Report:
    """All that a run keeps of its batches."""

    def __init__(self, plan):
        self.counts, self.violations = Counter(), []
        self._plan, self._began = plan, time.monotonic()

    def add(self, history):
        self.counts += _counts(history)
        self.violations += violations(history)

    @property
    def shortfalls(self):
        return [
            f"too few {words}: {self.counts[name]}, and at least {least} are needed"
            for name, words, least in _rows(self._plan)
            if self.counts[name] < least
        ]

    @property
    def _minutes(self):
        return f"{(time.monotonic() - self._began) / 60:.1f}"

    def progress(self):
        kills = self.counts["server kills"] + self.counts["harness kills"]
        return (
            f"{self._minutes} minutes: {self.counts['actions']:,} of {self._plan.actions:,} "
            f"actions, {kills:,} kills, {len(self.violations)} violations"
        )

    def table(self, heading):
        rows = [("", heading), ("---", "---"), ("minutes", self._minutes)]
        rows += [(words, f"{self.counts[name]:,}") for name, words, _ in _rows(self._plan)]
        rows.append(("violations", len(self.violations)))
        return "\n".join(f"| {words} | {figure} |" for words, figure in rows)
