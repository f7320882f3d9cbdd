"""Checks a task as it is submitted or changed, and fixes where and how it will run."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from turnkeeper_protocol.errors import Reason, check_limit, refusal
from turnkeeper_protocol.harness import Ability
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.sessions import SessionCreate
from turnkeeper_protocol.tasks import SharedFields, TaskFields
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.api.moments import moment_of
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.harnesses.service.offers import (
    bind,
    require_ability,
    require_sandbox,
)
from turnkeeper_server.features.sessions.rules import policy
from turnkeeper_server.features.sessions.service.binding import require_worktree_terms
from turnkeeper_server.features.tasks.model import Task
from turnkeeper_server.features.tasks.rules import workspace_terms
from turnkeeper_server.features.tasks.rules.terms import checked_cron, checked_zone
from turnkeeper_server.features.tasks.store.tasks import TaskStore

_FIRST_LINE = re.compile(r"\S[^\n\r]{0,199}")
_ALTERNATIVES = re.compile(r"\{[^{}]*,[^{}]*\}")
_PLACE = ("agent_preset", "workspace", "harness", "scratch")


VetWebhook = Callable[[SharedFields], Awaitable[None]]
"""Refuses params whose `webhook` mustn't be posted to. It may look up a name."""


def heading_of(content: str) -> str:
    """Refuses content that is blank or too long."""
    check_limit("`content`", len(content.encode()), LIMITS.task_bytes)
    if not (line := _FIRST_LINE.search(content)):
        raise refusal(Reason.EMPTY_PROMPT, "a task's content can't be blank")
    return line[0].rstrip()


def require_abilities(harness: HarnessRecord, chosen: TaskFields) -> None:
    """The default `protect` isn't asked for, so a harness that lacks it runs the task anyway."""
    wanted: list[tuple[object, Ability, str]] = [
        (chosen.check, "check", "check"),
        (chosen.precheck, "check", "precheck"),
        (chosen.after and chosen.isolation == "worktree", "land", "after"),
        (chosen.isolation == "worktree", "worktree", "isolation"),
        (chosen.protect, "protect", "protect"),
        (chosen.base, "land", "base"),
        (chosen.land == "auto", "land", "land"),
    ]
    for is_set, ability, field in wanted:
        if is_set:
            require_ability(harness, ability, field)


async def fixed_fields(
    tx: Transaction, creator: Identity, chosen: TaskFields, old: Task | None, server_zone: str
) -> dict[str, Any]:
    """The fields of a `Task` that follow from those that someone has `chosen`.

    A change keeps what it doesn't touch, but takes the workspace's present defaults.
    """

    def kept(*names: str) -> bool:
        return old is not None and all(getattr(old.chosen, n) == getattr(chosen, n) for n in names)

    zone = checked_zone(
        old.timezone if old and kept("timezone") else chosen.timezone or server_zone
    )
    for field in ("cron", "deadline"):
        if (expression := getattr(chosen, field)) is not UNSET:
            checked_cron(field, expression)
    if chosen.schedule is not UNSET:
        moment_of("schedule", chosen.schedule or "", zone)
    for field in ("check", "precheck"):
        if (command := getattr(chosen, field)) and all(
            line.strip()[:1] in "#" for line in command.splitlines()
        ):
            message = f"`{field}` has no command, so it could never fail"
            raise refusal(Reason.INVALID_PARAMS, message)

    config = (await tx[TaskStore].queue()).config
    if chosen.scratch and chosen.workspace:
        raise refusal(Reason.INVALID_PARAMS, "`scratch` can't go with a `workspace`")
    workspace = None if chosen.scratch else chosen.workspace or config.workspace
    if old and kept("workspace", "scratch"):
        workspace = old.workspace
    wanted = SessionCreate(
        chosen.agent_preset or config.agent_preset, workspace, chosen.harness or None
    )
    if old and kept(*_PLACE):
        wanted.agent_preset, wanted.harness = old.agent, old.harness
    if listing := next(filter(_ALTERNATIVES.search, chosen.protect or ()), None):
        message = f"`protect` takes globs as in .gitignore, which has no `{{a,b}}`: {listing!r}"
        raise refusal(Reason.INVALID_PARAMS, message)
    binding = await bind(tx, creator, wanted, for_task=True)
    takes_a_person = workspace_terms.takes_a_person(chosen, binding.workspace)
    inherited = workspace_terms.inherited_by(chosen, binding.workspace)
    chosen = replace(chosen, **inherited)
    if sandbox := binding.sandbox_for(chosen.sandbox or None):
        require_sandbox(binding.harness, binding.agent_preset, sandbox)
        chosen = replace(chosen, sandbox=sandbox)
    require_worktree_terms(chosen.isolation or "none", workspace, chosen.base or None)
    if chosen.land == "auto" and not (chosen.check and chosen.isolation == "worktree"):
        raise refusal(
            Reason.INVALID_PARAMS, "`land` auto needs a `check`, and `isolation` worktree"
        )
    if chosen.protect and not chosen.check:
        raise refusal(Reason.INVALID_PARAMS, "`protect` needs a `check`")
    require_abilities(binding.harness, chosen)
    has_no_cost = binding.harness.agent(binding.agent_preset).reports_cost is False
    if chosen.max_cost_usd and has_no_cost and not kept("max_cost_usd", *_PLACE):
        message = (
            f"`maxCostUsd` can't apply, since {binding.agent_preset} reports no cost. "
            "Limit the task with `maxTokens`, `timeoutMs` or `maxGoalRounds` instead."
        )
        raise refusal(Reason.INVALID_PARAMS, message)
    permissions = chosen.permissions or binding.default_permissions
    if old and kept("permissions", *_PLACE):
        permissions = old.permissions
    return {
        "chosen": chosen,
        "inherited": tuple(inherited),
        "harness": binding.harness.name,
        "agent": binding.agent_preset,
        "workspace": workspace,
        "permissions": permissions,
        "timezone": zone.key,
        "privileged": takes_a_person or policy.loosens(binding.default_permissions, permissions),
    }
