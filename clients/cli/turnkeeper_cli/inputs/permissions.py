"""The options that say what an agent may do: `--permissions`, rules for commands and `--night`."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, get_args

import click

from turnkeeper_protocol.questions import (
    AllowKinds,
    CommandRules,
    Permissions,
    ToolKind,
    spelled_out,
    with_rules,
)

Command = Callable[..., Any]


class PermissionChoice(NamedTuple):
    """What the options ask for, which is a change to the permissions that would hold without."""

    policy: Permissions | None
    rules: CommandRules
    clears_rules: bool

    @property
    def is_given(self) -> bool:
        return self != (None, CommandRules(), False)

    def applied_to(self, present: Permissions) -> Permissions | None:
        """None if no option was given. A `deny` rule goes only when that is asked for."""
        if not self.is_given:
            return None
        kinds, kept = spelled_out(present)
        if self.policy:
            present = with_rules(
                self.policy, CommandRules(deny=() if self.clears_rules else kept.deny)
            )
        elif self.clears_rules and isinstance(present, AllowKinds):
            present = "allow" if kinds == "all" else AllowKinds(kinds) if kinds else "ask"
        if present == "deny" and self.rules.allow:
            raise click.UsageError("Under `deny` no command is allowed. Add --permissions ask.")
        return with_rules(present, self.rules)

    def for_a_night(self) -> "PermissionChoice":
        rules = CommandRules(self.rules.allow, ("git push", *self.rules.deny))
        return PermissionChoice(self.policy or "allow", rules, self.clears_rules)


def _parse_policy(_: click.Context, __: click.Parameter, text: str | None) -> Any:
    if text in (None, "ask", "allow", "deny"):
        return text
    kinds: Any = tuple(kind.strip() for kind in str(text).split(","))
    if not set(kinds) <= set(get_args(ToolKind)):
        known = ", ".join(get_args(ToolKind))
        raise click.BadParameter(f"use ask, allow, deny, or a comma-separated list of {known}")
    return AllowKinds(kinds)


def _check_rules(_: click.Context, __: click.Parameter, rules: tuple[str, ...]) -> tuple[str, ...]:
    try:
        return CommandRules(rules).allow
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def permission_options(command: Command) -> Command:
    """The command gets them all as one `PermissionChoice`, named `permissions`."""

    @click.option(
        "--permissions",
        metavar="POLICY",
        callback=_parse_policy,
        help="What the agent may do unasked: ask, allow, deny, or kinds such as read,edit.",
    )
    @click.option(
        "--allow-command",
        metavar="WORDS",
        multiple=True,
        callback=_check_rules,
        help='Allow commands that start so, such as "git status". Repeat it for more.',
    )
    @click.option(
        "--deny-command",
        metavar="WORDS",
        multiple=True,
        callback=_check_rules,
        help='Reject commands that start so, such as "git push". Repeat it for more.',
    )
    @click.option(
        "--clear-rules", is_flag=True, help="Drop the rules for commands that it would keep."
    )
    @wraps(command)
    def with_choice(
        permissions: Permissions | None,
        allow_command: tuple[str, ...],
        deny_command: tuple[str, ...],
        clear_rules: bool,
        **others: Any,
    ) -> Any:
        rules = CommandRules(allow_command, deny_command)
        return command(permissions=PermissionChoice(permissions, rules, clear_rules), **others)

    return with_choice


night_option = click.option(
    "--night",
    is_flag=True,
    help="To leave it alone: a worktree, the workspace sandbox, and all allowed but `git push`.",
)
