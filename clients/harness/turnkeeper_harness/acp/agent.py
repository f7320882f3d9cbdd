"""One running agent with its one ACP session."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

import anyio
import msgspec
from anyio.abc import TaskStatus
from msgspec import Raw

from turnkeeper_client import Turn, TurnFailed
from turnkeeper_client.errors import ungrouped
from turnkeeper_client.peer import Disconnected
from turnkeeper_harness.acp import process, questions
from turnkeeper_harness.acp.agent_errors import explain, needs_login
from turnkeeper_harness.acp.connection import ACP_VERSION, AcpConnection
from turnkeeper_harness.acp.decoding import omitted
from turnkeeper_harness.acp.mcp_servers import McpServers
from turnkeeper_harness.acp.options import AgentOptions, SettingRejected
from turnkeeper_harness.acp.quota import QUOTA_UPDATE, QuotaMeters
from turnkeeper_harness.acp.resuming import ContextLost, ResumeRefused, is_session_gone
from turnkeeper_harness.acp.silence import FellSilent
from turnkeeper_harness.acp.tokens import TokenMeter
from turnkeeper_harness.acp.turn import AcpTurn, CancelIgnored
from turnkeeper_harness.acp.usage_limits import limit_in
from turnkeeper_harness.agents.launch import Launch, LaunchConditions
from turnkeeper_harness.config import HarnessConfig
from turnkeeper_harness.errors import LaunchError
from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.harness import CAP_REACHED
from turnkeeper_protocol.log import OMITTED
from turnkeeper_protocol.questions import Cancelled
from turnkeeper_protocol.queue import Attachment
from turnkeeper_protocol.sessions import AgentSettings
from turnkeeper_protocol.wire import JsonObject, dig


class NotLoggedIn(LaunchError):
    """The agent needs a login or a key before it can work."""


class Agent:
    """An agent process and the ACP session in it.

    `run_process` runs for as long as the process does. `open` must succeed before any turn.
    """

    def __init__(
        self,
        launch: Launch,
        on_idle_update: Callable[[JsonObject], Awaitable[None]] | None = None,
    ) -> None:
        self._files_allowed: set[tuple[str, int]] = set()
        self.launch = launch
        self.spec = launch.spec
        self.session_id = ""
        self.options = AgentOptions(launch.spec)
        self.quota = QuotaMeters(launch.spec)
        self._tokens = TokenMeter(launch.spec.tokens)
        self.initialize_result: JsonObject = {}
        self.ended = anyio.Event()
        self._on_idle_update = on_idle_update
        self._process_scope = anyio.CancelScope()
        self._acp_turn: AcpTurn | None = None
        self.resuming = False

    @property
    def alive(self) -> bool:
        return not self._process_scope.cancel_called

    @property
    def resume_method(self) -> str | None:
        abilities = self.initialize_result.get("agentCapabilities")
        if dig(abilities, "sessionCapabilities", "resume") is not None:
            return "session/resume"
        return "session/load" if dig(abilities, "loadSession") else None

    @property
    def takes_prompts_mid_turn(self) -> bool:
        return dig(self.initialize_result, "_meta", "steering", "supported") is True

    @property
    def may_act_unasked(self) -> str | None:
        return self.spec.why_unasked(self.options.mode) or self.launch.unasked_reason

    @property
    def stderr_suffix(self) -> str:
        return self.acp.process.stderr_suffix

    async def can_serve(self, conditions: LaunchConditions) -> bool:
        """Whether this process suits the next turn. If not, a new one resumes its session."""
        if not self.alive or self.launch.conditions != conditions:
            return False
        return not self.resume_method or await self._files_now() <= self._files_allowed

    async def _files_now(self) -> set[tuple[str, int]]:
        launcher = self.launch.launcher
        lists_files = launcher.backend and launcher.backend.lists_files
        return await anyio.to_thread.run_sync(launcher.files_allowed) if lists_files else set()

    async def run_process(self, task_status: TaskStatus[None]) -> None:
        try:
            with ungrouped(), self._process_scope:
                async with process.running(self.spec, self.launch.launcher) as running:
                    self.acp = AcpConnection(running)
                    self._files_allowed = await self._files_now()
                    self.acp.handlers["session/update"] = self._on_update
                    self.acp.handlers[QUOTA_UPDATE] = self.quota.take_notification
                    for method in (questions.PERMISSION, questions.ELICITATION):
                        self.acp.handlers[method] = partial(self._on_question, method)
                    task_status.started()
                    await self.acp.listen()
                    self._process_scope.cancel()
        finally:
            self._process_scope.cancel()
            self.ended.set()

    async def shut_down(self) -> None:
        """Returns once the process tree is gone."""
        self._process_scope.cancel()
        with anyio.CancelScope(shield=True):
            await self.ended.wait()

    async def open(self, resume_id: str | None, mcp_servers: McpServers | None = None) -> None:
        try:
            self.initialize_result = await self.acp.initialize()
            if (version := self.initialize_result.get("protocolVersion")) != ACP_VERSION:
                raise LaunchError(f"{self.spec.id} speaks ACP {version}, not {ACP_VERSION}")
            takes_urls = bool(
                dig(self.initialize_result, "agentCapabilities", "mcpCapabilities", "http")
            )
            params: JsonObject = {
                "cwd": str(self.launch.launcher.folder),
                "mcpServers": mcp_servers.for_agent(self.spec.id, takes_urls=takes_urls)
                if mcp_servers
                else [],
            }
            if self.launch.meta:
                params["_meta"] = self.launch.meta
            try:
                opened = await self._open_session(params, resume_id)
            except RpcError as error:
                if not (needs_login(error) and await self.log_in_with_key()):
                    raise
                opened = await self._open_session(params, resume_id)
        except RpcError as error:
            self._raise_if_limit(error)
            kind = NotLoggedIn if needs_login(error) else LaunchError
            raise kind(self._explain(error)) from error
        except Disconnected as ending:
            raise LaunchError(f"{self.spec.id} {ending}") from ending
        self.session_id = resume_id or str(opened.get("sessionId") or "")
        if not self.session_id:
            raise LaunchError(f"{self.spec.id} answered `session/new` without a session id")
        self.options.note(opened)

    async def log_in_with_key(self) -> bool:
        """Some agents use a key in their environment only when told to."""
        method, variables = self.spec.key_login or ("", ())
        env = self.launch.launcher.environment | self.spec.env
        if has_key := any(env.get(each) for each in variables):
            await self.acp.call("authenticate", {"methodId": method})
        return has_key

    async def configure(self, settings: AgentSettings) -> None:
        try:
            await self.options.apply(self.acp, self.session_id, settings)
        except SettingRejected as rejection:
            # An agent may try a model out as it is chosen, and a limit says nothing against it.
            self._raise_if_limit(rejection.__cause__)
            raise

    async def run_turn(self, turn: Turn, files: Sequence[Attachment], config: HarnessConfig) -> str:
        text = self.spec.compact if turn.start.kind == "compact" else turn.prompt
        self._refuse_unasked(text)
        self._acp_turn = acp_turn = AcpTurn(
            self.acp, self.launch, self.session_id, turn, config, self._tokens
        )
        try:
            reason = await acp_turn.run(self._blocks(text, files))
        except CancelIgnored:
            await self.shut_down()
            reason = "cancelled"
        except (RpcError, Disconnected) as error:
            # An agent reads its credentials as it starts, so a retry after a login needs a new one.
            if isinstance(error, Disconnected) or (needs_login(error) and self.resume_method):
                await self.shut_down()
            if self.spec.cap and self.launch.conditions.capped and self.spec.cap[1] in str(error):
                return CAP_REACHED
            if not turn.cancelled.is_set():
                self._raise_if_limit(error)
                raise TurnFailed(self._explain(error)) from error
            reason = "cancelled"
        finally:
            self._acp_turn = None
        if turn.cancelled.is_set() and acp_turn.used_tools and self.spec.cancel_leaves_commands:
            await self.shut_down()
        if acp_turn.fell_silent:
            raise FellSilent(self.spec.id, config.silence_seconds)
        return reason

    async def inject(self, text: str, files: Sequence[Attachment]) -> bool:
        return self._acp_turn is not None and await self._acp_turn.inject(self._blocks(text, files))

    def _refuse_unasked(self, text: str) -> None:
        if self.spec.unasked_prompt and self.spec.unasked_prompt.match(text):
            raise TurnFailed(
                f"{self.spec.id} would run the !`command` in this prompt without asking, so it "
                "was not sent. Ask for the command in words."
            )

    def _blocks(self, text: str, files: Sequence[Attachment]) -> list[JsonObject]:
        if self.spec.drops_outside_links:
            text += "".join(
                f"\n\nAttached: {each.uri}" for each in files if each.uri.startswith("file:")
            )
        links = ({"type": "resource_link"} | msgspec.to_builtins(each) for each in files)
        return [{"type": "text", "text": text}, *links]

    async def _open_session(self, params: JsonObject, resume_id: str | None) -> JsonObject:
        if not resume_id:
            return await self.acp.call("session/new", params)
        if not (method := self.resume_method):
            raise ContextLost(self.spec, "it can't resume a session")
        self.resuming = True
        try:
            with self.acp.process.pacer.without_rests():
                resumed = await self.acp.call(method, params | {"sessionId": resume_id})
        except RpcError as error:
            self._raise_if_limit(error)
            if needs_login(error):
                self.resuming = False
                raise
            if await is_session_gone(self.acp, self.launch, resume_id, error):
                raise ContextLost(self.spec, explain(error)) from error
            raise ResumeRefused(f"{self.spec.id} didn't resume: {explain(error)}") from error
        self.resuming = False
        return resumed

    async def _on_update(self, _: Raw, params: JsonObject) -> None:
        if not isinstance(update := params.get("update"), dict):
            update = omitted("unknown", "it is not an object")
        # Even while resuming, since a session's total so far is what the next turn counts from.
        self._tokens.note_update(update)
        # A load plays the history back, and the log has that already.
        if self.resuming:
            return
        if update.get("sessionUpdate") in ("config_option_update", "current_mode_update"):
            self.options.note(update)
        self.quota.note_update(update)
        logged = marker if isinstance(marker := params.get(OMITTED), dict) else update
        if self._acp_turn and not self._acp_turn.over:
            await self._acp_turn.take_update(update, logged)
        elif self._on_idle_update:
            await self._on_idle_update(logged)

    async def _on_question(self, method: str, request_id: Raw, params: JsonObject) -> None:
        if request_id and self._acp_turn and not self._acp_turn.over:
            await self._acp_turn.take_question(method, request_id, params)
        elif request_id:
            await self.acp.peer.respond(request_id, questions.reply_to(method, Cancelled()))

    def _raise_if_limit(self, error: BaseException | None) -> None:
        if isinstance(error, RpcError) and (limit := limit_in(error, self.spec, self.quota)):
            raise limit from error

    def _explain(self, error: RpcError | Disconnected) -> str:
        if isinstance(error, Disconnected):
            return f"{self.spec.id} {error}"
        if not needs_login(error):
            return f"{self.spec.id}: {explain(error)}"
        return f"{self.spec.id} is not logged in ({explain(error)}). {self.spec.login_advice}"
