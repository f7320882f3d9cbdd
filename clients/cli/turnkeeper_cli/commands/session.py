"""`turnkeeper session` lists, creates and changes sessions."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Literal, get_args

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.commands.session_delete import delete
from turnkeeper_cli.connection import lookup
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.inputs import completion, options
from turnkeeper_cli.inputs.permissions import PermissionChoice, permission_options
from turnkeeper_cli.output.change_wording import landing_in_brief, landing_in_full
from turnkeeper_cli.output.quota_wording import quota_in_words
from turnkeeper_cli.output.run_log import RunLog
from turnkeeper_cli.output.transcript import PlainPage, Transcript
from turnkeeper_cli.output.wording import (
    local_time,
    note_if_unasked,
    permissions_in_words,
    wait_in_brief,
    work_ended,
)
from turnkeeper_client import Client, Session
from turnkeeper_protocol import methods
from turnkeeper_protocol.actions import SetConfigOption, Then
from turnkeeper_protocol.agent_options import choices_of, find_option
from turnkeeper_protocol.export.document import exported
from turnkeeper_protocol.export.items import ExportFormat
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.questions import Confinement
from turnkeeper_protocol.sessions import SessionCreate, SessionGrant, SessionInfo, SessionUpdate

title_option = click.option("--title", help="A name for the session in lists.")
on_failure_option = click.option(
    "--on-failure",
    type=click.Choice(["pause", "continue"]),
    help="What the queue does after a turn that ends badly. By default, pause.",
)


def on_named_session(work: options.AsyncCommand) -> Callable[..., None]:
    """`in_session`, where the session may also be given as the argument."""
    with_option = options.in_session(work)

    @click.argument("named", metavar="[ID]", required=False, shell_complete=completion.sessions)
    @wraps(with_option)
    def run(named: str | None, session_id: str | None, **arguments: Any) -> None:
        with_option(session_id=session_id if named is None else named, **arguments)

    return run


@click.group("session")
def command() -> None:
    """List, make, share and delete sessions. Without an id, this folder's is meant."""


command.add_command(delete)


@command.command("list")
@click.option("-n", "--limit", default=50, show_default=True, type=click.IntRange(1))
@options.connected
async def list_sessions(client: Client, limit: int, as_json: bool) -> None:
    """List the sessions that you can see, newest first."""
    sessions: list[SessionInfo] = []
    async for session in client.sessions():
        if len(sessions) == limit:
            terminal.note(f"Only the newest {limit} are shown. --limit shows more.")
            break
        sessions.append(session)
    if as_json:
        terminal.say_json(sessions)
    elif sessions:
        header = ["ID", "AGENT", "WORKSPACE", "QUEUED", "STATE", "TITLE", "LAST REPLY"]
        terminal.say_table(header, [_row(each) for each in sessions])
    else:
        terminal.note("No sessions yet. Start one with `turnkeeper send`.")


def _row(info: SessionInfo) -> list[str]:
    names = [short_id(info.agent_session_id), info.agent_preset, info.workspace or "-"]
    landing = f", {landing_in_brief(info.landing)}" if info.landing else ""
    texts = (terminal.one_line(each or "", 50) for each in (info.title, info.last_reply))
    return [*names, str(info.queued), _state(info) + landing, *texts]


def _state(info: SessionInfo) -> str:
    if info.questions:
        return "needs an answer"
    if info.job:
        return f"running the {info.job} job"
    if info.waiting:
        return ("running, " if info.running_action_id else "") + wait_in_brief(info.waiting)
    if info.running_action_id:
        return "running"
    last = info.last_outcome
    if last and last.continued_by:
        return "idle, last turn cut off by a usage limit"
    return f"idle, last turn {last.state}" if last and last.state != "completed" else "idle"


@command.command()
@options.agent_option
@options.workspace_option
@click.option("--scratch", is_flag=True, help="Work in an empty folder of the session's own.")
@options.worktree_option
@options.base_option
@options.harness_option
@title_option
@permission_options
@options.sandbox_option
@on_failure_option
@options.connected
async def create(
    client: Client,
    agent: str | None,
    workspace: str | None,
    scratch: bool,
    worktree: bool,
    base: str | None,
    harness: str | None,
    title: str | None,
    permissions: PermissionChoice,
    sandbox: Confinement | None,
    on_failure: Then | None,
    as_json: bool,
) -> None:
    """Make a session, by default for this folder, and print its id."""
    if scratch and workspace:
        raise click.UsageError("Give --scratch or --workspace, not both.")
    isolation = options.isolation_of(worktree, base)
    offered = await lookup.harnesses(client)
    if not scratch:
        harness, workspace = await lookup.workspace_for_work(
            client, offered, workspace, harness, agent
        )
    default = lookup.default_permissions(offered, lookup.WorkspaceRef(harness, workspace))
    chosen = permissions.applied_to(default)
    wanted = SessionCreate(agent, workspace, harness, title, chosen, on_failure or "pause")
    wanted.sandbox, wanted.isolation, wanted.base = sandbox, isolation, base
    info = await client.call(methods.SESSION_CREATE, wanted)
    terminal.report(as_json, info, info.agent_session_id)
    note_if_unasked(info.agent_preset, info.may_act_unasked)


@command.command()
@on_named_session
async def show(_: Client, session: Session, as_json: bool) -> None:
    """Show a session's settings, and who it is shared with."""
    info = await session.get()
    if as_json:
        terminal.say_json(info)
        return
    facts = {
        "id": session.id,
        "title": info.title,
        "state": f"{_state(info)}; {info.queued} waiting",
        "agent": f"{info.agent_preset} on {info.harness}",
        "model": info.settings.model,
        "quota": quota_in_words(info.quota),
        "workspace": info.workspace or "a scratch folder",
        "branch": info.branch,
        "worktree": info.worktree,
        "work": landing_in_full(info.landing) if info.landing else None,
        "permissions": permissions_in_words(info.permissions),
        "unasked": info.may_act_unasked and f"it may act without asking: {info.may_act_unasked}",
        "sandbox": info.sandbox,
        "on failure": info.on_failure,
        "access": ", ".join(
            f"{each.name} ({'revoked' if each.revoked else each.level})" for each in info.people
        ),
        "created": local_time(info.created_at),
    }
    for label, fact in facts.items():
        if fact:
            terminal.say(f"{label:12} {terminal.one_line(fact, 500)}")


@command.command()
@title_option
@permission_options
@options.sandbox_option
@on_failure_option
@on_named_session
async def update(
    client: Client,
    session: Session,
    title: str | None,
    permissions: PermissionChoice,
    sandbox: Confinement | None,
    on_failure: Then | None,
    as_json: bool,
) -> None:
    """Change the title, the permissions or what a failure does."""
    chosen = permissions.applied_to((await session.get()).permissions)
    change = SessionUpdate(session.id, title, chosen, on_failure, sandbox)
    if change == SessionUpdate(session.id):
        raise click.UsageError("Give --title, --permissions, a rule, --sandbox or --on-failure.")
    terminal.report(as_json, await client.call(methods.SESSION_UPDATE, change), "Updated.")


@command.command()
@click.argument("name")
@click.argument("level", type=click.Choice(["view", "edit", "none"]))
@options.in_session
async def grant(
    client: Client,
    session: Session,
    name: str,
    level: Literal["view", "edit", "none"],
    as_json: bool,
) -> None:
    """Share a session. Edit lets NAME run commands where the agent runs."""
    result = await client.call(methods.SESSION_GRANT, SessionGrant(session.id, name, level))
    may = {"view": "can watch", "edit": "can run commands through", "none": "has no grant on"}
    words = f"{name} {may[level]} session {short_id(session.id)}.{work_ended(result)}"
    terminal.report(as_json, result, words)


@command.command()
@click.argument("name", required=False)
@options.in_session
async def model(_: Client, session: Session, name: str | None, as_json: bool) -> None:
    """Choose the agent's model, or list those that it offers."""
    if name:
        terminal.report(as_json, await session.set_model(name), f"The model is {name}.")
        return
    option = find_option((await session.get()).config_options, None) or {}
    if as_json:
        terminal.say_json(option)
        return
    for choice in choices_of(option):
        terminal.say(f"{'*' if choice == option.get('currentValue') else ' '} {choice}")
    if not option:
        terminal.note("The agent hasn't listed any models. It does so with its first turn.")


@command.command()
@click.argument("setting", metavar="[OPTION=VALUE]", required=False)
@options.in_session
async def option(_: Client, session: Session, setting: str | None, as_json: bool) -> None:
    """Set one of the agent's own options, or list them."""
    known = (await session.get()).config_options
    if setting is None and as_json:
        terminal.say_json(known)
        return
    if setting is None:
        rows = [
            [
                str(each.get("id")),
                str(each.get("currentValue")),
                ", ".join(map(str, choices_of(each))),
            ]
            for each in known
        ]
        terminal.say_table(["OPTION", "VALUE", "CHOICES"], rows)
        return
    config_id, equals, text = setting.partition("=")
    if not equals:
        raise click.UsageError("Give OPTION=VALUE.")
    is_boolean = (find_option(known, config_id) or {}).get("type") == "boolean"
    value = click.BOOL(text) if is_boolean else text
    result = await session.control(SetConfigOption(session.id, config_id, value))
    terminal.report(as_json, result, f"{config_id} is {text}.")


@command.command()
@click.option(
    "-n", "--limit", default=40, show_default=True, type=click.IntRange(1, LIMITS.page_length)
)
@on_named_session
async def messages(_: Client, session: Session, limit: int, as_json: bool) -> None:
    """Print the end of the conversation."""
    history = older = await session.messages(limit)
    # A large reply fills a page by itself.
    while older.messages and (missing := limit - len(history.messages)):
        older = await session.messages(missing, before_seq=older.messages[0].seq)
        history.messages[:0] = older.messages
    if as_json:
        terminal.say_json(history)
        return
    page = PlainPage()
    Transcript(page).show_messages(history.messages)
    page.end_line()


@command.command()
@click.option("--format", type=click.Choice(get_args(ExportFormat)), help="By default, markdown.")
@on_named_session
async def export(
    client: Client, session: Session, format: ExportFormat | None, as_json: bool
) -> None:
    """Print the whole conversation, with its questions, answers and changes."""
    if as_json and format == "markdown":
        raise click.UsageError("Give --json or --format markdown, not both.")
    chosen: ExportFormat = "json" if as_json else format or "markdown"
    async for piece in exported(client.call, await session.get(), chosen):
        terminal.pipe(piece)


@command.command()
@click.option("--after", default=0, type=click.IntRange(0), help="Start after this `seq`.")
@on_named_session
async def log(client: Client, session: Session, after: int, as_json: bool) -> None:
    """Print the whole log, one JSON object a line."""
    await RunLog(client, session.id, as_json=True, after_seq=after).print_new_entries()
