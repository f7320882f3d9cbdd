"""Changes to a session's settings and grants, and what a loss of access takes with it."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from turnkeeper_protocol.errors import check_limit
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.sessions import AgentSettings
from turnkeeper_server.features.sessions.model import (
    Halt,
)
from turnkeeper_server.features.sessions.rules import (
    commands,
    events,
)
from turnkeeper_server.features.sessions.rules.editor import SessionEditor


def _set_model(editor: SessionEditor, command: commands.SetModel) -> None:
    editor.session.settings = replace(editor.session.settings, model=command.model)
    editor.events.append(events.Applied(command.action_id, "setModel", editor.actor, command.model))


def _set_option(editor: SessionEditor, command: commands.SetOption) -> None:
    options = {**editor.session.settings.options, command.config_id: command.value}
    check_limit("the session", len(options), LIMITS.settings, "config options")
    editor.session.settings = replace(editor.session.settings, options=options)
    applied = events.Applied(command.action_id, "setConfigOption", editor.actor)
    editor.events.append(replace(applied, config_id=command.config_id, value=command.value))


def _update(editor: SessionEditor, command: commands.Update) -> None:
    session = editor.session
    if command.title is not None:
        session.title = command.title or None
    session.on_failure = command.on_failure or session.on_failure
    session.sandbox = command.sandbox or session.sandbox
    if command.mcp_servers is not None:
        session.mcp_servers = command.mcp_servers
    # Open questions stay open: whoever loosens the policy may never have seen them.
    session.permissions = command.permissions or session.permissions


def _report(editor: SessionEditor, command: commands.Report) -> None:
    session = editor.session
    if command.resume_id is not None:
        session.resume_id = command.resume_id or None
        if not command.resume_id:
            editor.events.append(events.ContextLost())
    if command.may_act_unasked is not None:
        session.may_act_unasked = command.may_act_unasked or None
    if rejected := command.rejected:
        # Compared by value, because someone may have corrected the setting meanwhile.
        model, options = session.settings.model, session.settings.options
        session.settings = AgentSettings(
            None if model == rejected.model else model,
            {key: value for key, value in options.items() if rejected.options.get(key) != value},
        )


def _grant(editor: SessionEditor, command: commands.Grant) -> None:
    grants = dict(editor.session.grants)
    if command.grant.level == "none":
        grants.pop(command.grant.name, None)
    else:
        grants[command.grant.name] = command.grant.level
    check_limit("the session", len(grants), LIMITS.grants, "grants")
    editor.session.grants = grants


def _share_run(editor: SessionEditor, command: commands.ShareRun) -> None:
    if run := editor.session.run:
        editor.session.run = replace(run, readers=command.readers)


def _withdraw(editor: SessionEditor, command: commands.Withdraw) -> None:
    session = editor.session
    theirs = {key for key, each in session.entries.items() if each.actor.is_one_of(command.names)}
    if session.injecting in theirs:
        # It may have reached the agent. If it hasn't, it mustn't come back to the queue.
        editor.end_injection(taken=True)
    for action_id in filter(theirs.__contains__, session.queue):
        editor.settle(action_id, "removed")
    turn = session.turn
    has_theirs = turn and not theirs.isdisjoint((turn.action_id, *turn.joined))
    # One that isn't delivered could be refused, and then it would wait again.
    if turn and has_theirs and (command.stops or not turn.delivered) and not turn.cancelling:
        editor.stop_turn(turn)
        if session.on_failure == "pause":
            session.halt = Halt("stopped")
    elif turn and has_theirs:
        session.turn = replace(turn, is_withdrawn=True)


RULES: dict[type[commands.Command], Callable[[SessionEditor, Any], None]] = {
    commands.SetModel: _set_model,
    commands.SetOption: _set_option,
    commands.Update: _update,
    commands.Report: _report,
    commands.Grant: _grant,
    commands.ShareRun: _share_run,
    commands.Withdraw: _withdraw,
}
