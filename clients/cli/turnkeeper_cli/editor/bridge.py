"""Answers an editor's ACP calls with Turnkeeper's. An ACP session is a session of the same id."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from uuid import uuid4

import anyio
import msgspec
from anyio.abc import TaskGroup
from msgspec.structs import replace

from turnkeeper_cli.connection import lookup
from turnkeeper_cli.editor import slash_commands
from turnkeeper_cli.editor.mcp_servers import EditorsServer, hand_over
from turnkeeper_cli.editor.open_session import OpenSession
from turnkeeper_cli.failures import Failure
from turnkeeper_cli.inputs.permissions import PermissionChoice
from turnkeeper_client import Client, Reason, RpcError
from turnkeeper_client.peer import Peer
from turnkeeper_protocol import RELEASE, actions, methods
from turnkeeper_protocol.agent_options import find_option
from turnkeeper_protocol.jsonrpc import Envelope
from turnkeeper_protocol.sessions import SessionCreate, SessionList
from turnkeeper_protocol.wire import JsonObject, Wire, as_uuid

_NOT_FOUND = -32002
_LAST_WAIT_S = 5
_INITIALIZE_RESULT = {
    "protocolVersion": 1,
    "agentInfo": {"name": "turnkeeper", "title": "Turnkeeper", "version": RELEASE},
    "agentCapabilities": {
        "loadSession": True,
        "mcpCapabilities": {"http": True},
        "promptCapabilities": {"image": True, "embeddedContext": True},
        "sessionCapabilities": {"list": {}, "resume": {}},
    },
}


class _Capabilities(Wire):
    elicitation: JsonObject | None = None


class _Params(Wire):
    """Of all the methods together."""

    client_capabilities: _Capabilities | None = None
    session_id: str = ""
    cwd: Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")] | None = None
    cursor: str | None = None
    prompt: list[JsonObject] = msgspec.field(default_factory=list)
    mcp_servers: list[EditorsServer] | None = None
    config_id: str = ""
    value: str | bool = ""


class Bridge:
    """Handles one editor's ACP calls, and holds the sessions that it has open."""

    def __init__(
        self,
        client: Client,
        editor: Peer,
        tasks: TaskGroup,
        wanted: SessionCreate,
        permissions: PermissionChoice,
    ) -> None:
        self._client = client
        self._editor = editor
        self._tasks = tasks
        self._wanted = wanted
        self._permissions = permissions
        self._elicitation_modes: JsonObject = {}
        self._open_sessions: dict[str, OpenSession] = {}
        # Those that were just opened, by the call's id, each with what to tell the editor's user.
        self._to_greet: dict[bytes, tuple[OpenSession, list[str]]] = {}
        # Two loads at once would both follow the session.
        self._loading = anyio.Lock()
        self._handlers: dict[str, Callable[[_Params, Envelope], Awaitable[JsonObject]]] = {
            "initialize": self._initialize,
            "session/new": self._new,
            "session/load": self._load,
            "session/resume": self._load,
            "session/list": self._list,
            "session/prompt": self._prompt,
            "session/cancel": self._cancel,
            "session/set_config_option": self._set_option,
        }

    async def handle(self, message: Envelope) -> None:
        outcome: JsonObject | RpcError
        if not (handler := self._handlers.get(str(message.method))):
            await self._editor.decline(message)
            return
        try:
            outcome = await handler(
                msgspec.json.decode(message.params or b"{}", type=_Params), message
            )
        except msgspec.ValidationError as error:
            outcome = RpcError(Reason.INVALID_PARAMS.code, str(error))
        except Failure as failure:
            outcome = RpcError(Reason.INVALID_PARAMS.code, f"{failure}. {failure.advice}")
        except RpcError as error:
            # Our codes mean other things in ACP.
            is_unseen = error.reason in (Reason.FORBIDDEN, Reason.NOT_FOUND)
            outcome = RpcError(
                _NOT_FOUND if is_unseen else Reason.INTERNAL_ERROR.code, error.message
            )
        if message.id:
            await self._editor.respond(message.id, outcome)
        # Only now, since an editor drops the updates of a session that it doesn't know yet.
        if greeting := self._to_greet.pop(bytes(message.id or b""), None):
            opened, notes = greeting
            await opened.greet(notes)

    async def finish_submitting(self) -> None:
        with anyio.move_on_after(_LAST_WAIT_S):
            await anyio.sleep(0.01)  # For the calls that were only just read.
            while any(opened.submitting for opened in self._open_sessions.values()):
                await anyio.sleep(0.01)

    async def _initialize(self, params: _Params, _: Envelope) -> JsonObject:
        self._elicitation_modes = (
            params.client_capabilities and params.client_capabilities.elicitation
        ) or {}
        return _INITIALIZE_RESULT

    async def _new(self, params: _Params, message: Envelope) -> JsonObject:
        wanted, offered = self._wanted, await lookup.harnesses(self._client)
        folder = Path(params.cwd or ".").resolve()
        place = await lookup.workspace_for_work(
            self._client, offered, wanted.workspace, wanted.harness, wanted.agent_preset, folder
        )
        wanted = replace(wanted, harness=place.harness, workspace=place.workspace)
        wanted.permissions = self._permissions.applied_to(
            lookup.default_permissions(offered, place)
        )
        session_id = (await self._client.call(methods.SESSION_CREATE, wanted)).agent_session_id
        opened = OpenSession(self._client, self._editor, session_id, self._elicitation_modes)
        await self._follow(opened, 0)
        await self._finish_opening(opened, params, message)
        return {"sessionId": session_id}

    async def _load(self, params: _Params, message: Envelope) -> JsonObject:
        async with self._loading:
            opened = self._open_sessions.get(params.session_id.lower())
            opened = opened or OpenSession(
                self._client, self._editor, params.session_id, self._elicitation_modes
            )
            options = await opened.options()
            opened.following.cancel()
            try:
                if message.method == "session/load":
                    await self._follow(opened, await opened.replay())
                else:
                    await self._follow(opened, (await opened.session.get()).last_seq)
            except RpcError as error:
                opened.close_with(error)
                raise
        await self._finish_opening(opened, params, message)
        return {"configOptions": options}

    async def _finish_opening(
        self, opened: OpenSession, params: _Params, message: Envelope
    ) -> None:
        notes = []
        if params.mcp_servers is not None:
            notes = await hand_over(self._client, await opened.session.get(), params.mcp_servers)
        # An editor doesn't say when someone types. This follows the servers, which the agent needs.
        with suppress(RpcError):
            await opened.session.prepare()
        self._to_greet[bytes(message.id or b"")] = opened, notes

    async def _follow(self, opened: OpenSession, after_seq: int) -> None:
        await self._tasks.start(opened.follow, after_seq)
        self._open_sessions[opened.session.id] = opened

    async def _list(self, params: _Params, _: Envelope) -> JsonObject:
        offered, wanted = await lookup.harnesses(self._client), self._wanted
        only = SessionList(wanted.harness, wanted.workspace, cursor=params.cursor)
        if params.cwd and not wanted.workspace:
            place = lookup.workspace_of_folder(
                self._client, offered, wanted.harness, Path(params.cwd).resolve()
            )
            if not place:
                return {"sessions": []}
            only.harness, only.workspace = place
        page = await self._client.call(methods.SESSION_LIST, only)
        folders = {(each.name, ws.id): ws.path for each in offered for ws in each.workspaces}
        sessions = [
            {
                "sessionId": each.agent_session_id,
                "cwd": params.cwd
                or folders.get((each.harness, each.workspace or ""))
                or str(Path.cwd()),
                "title": each.title
                or f"{each.agent_preset} {lookup.short_id(each.agent_session_id)}",
                "updatedAt": each.updated_at,
            }
            for each in page.sessions
        ]
        return {"sessions": sessions, "nextCursor": page.next_cursor}

    async def _prompt(self, params: _Params, message: Envelope) -> JsonObject:
        if slash_commands.asks_to_resume(params.prompt):
            await self._open_session(params).resume_queue()
            return {"stopReason": "end_turn"}
        action_id = as_uuid(msgspec.json.decode(message.id or b"null")) or str(uuid4())
        return {"stopReason": await self._open_session(params).prompt(action_id, params.prompt)}

    async def _cancel(self, params: _Params, _: Envelope) -> JsonObject:
        await self._open_session(params).cancel()
        return {}

    async def _set_option(self, params: _Params, _: Envelope) -> JsonObject:
        opened = self._open_session(params)
        model = find_option(await opened.options(), None)
        if model and model.get("id") == params.config_id:
            await opened.session.set_model(str(params.value))
        else:
            await opened.session.control(
                actions.SetConfigOption(opened.session.id, params.config_id, params.value)
            )
        return {"configOptions": await opened.options()}

    def _open_session(self, params: _Params) -> OpenSession:
        if opened := self._open_sessions.get(params.session_id.lower()):
            return opened
        raise Failure(f"the session {params.session_id!r} isn't open", "Load it first.")
