"""What an agent can do through MCP. No tool answers a question or changes permissions."""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any, ParamSpec

import msgspec
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from turnkeeper_cli.output.task_wording import wait_of_run, when_next
from turnkeeper_cli.output.wording import CONTINUATION_REMOVED, wait_in_brief
from turnkeeper_client import Client, RpcError
from turnkeeper_protocol import RELEASE, methods
from turnkeeper_protocol.actions import ENDED_BADLY
from turnkeeper_protocol.queue import FAILURE_REASONS, WAIT_MEANINGS
from turnkeeper_protocol.sessions import SessionList
from turnkeeper_protocol.tasks import TaskCreate, TaskGet, TaskInfo, TaskList
from turnkeeper_protocol.wire import NoParams

A = ParamSpec("A")
Result = dict[str, Any]

_LONGEST_WAIT_S = 50
# A diff goes into an agent's context, where the wire's limits would be far too much.
_PATCH_CHARACTERS = 40_000
_FILES_LISTED = 100
_HOW_TO_GO_ON = (
    "If the prompt should run all the same, call `resume_queue`. If not, call `remove_prompt`."
)
_AFTER_AN_OUTAGE = "Try later. If this call changes something, first see whether it already has."
_INSTRUCTIONS = (
    "Turnkeeper queues prompts for other coding agents' sessions, and runs tasks unattended. "
    "When such an agent asks for permission, only a person can answer."
)


def server_for(client: Client, patience: float) -> MCPServer:
    """A tool fails once the server has been away for `patience` seconds. Later calls try anew."""
    server = MCPServer(
        "turnkeeper", instructions=_INSTRUCTIONS, version=RELEASE, log_level="WARNING"
    )

    def tool(*, reads: bool) -> Callable[[Callable[A, Awaitable[Result]]], object]:
        def add(function: Callable[A, Awaitable[Result]]) -> object:
            @wraps(function)
            async def explained(*args: A.args, **kwargs: A.kwargs) -> Result:
                try:
                    async with client.within_outage(patience):
                        result: Result = msgspec.to_builtins(await function(*args, **kwargs))
                except RpcError as error:
                    raise ToolError(str(error)) from None
                except ConnectionError as error:
                    raise ToolError(f"{error}. {_AFTER_AN_OUTAGE}") from None
                return result

            return server.tool(annotations=ToolAnnotations(read_only_hint=reads))(explained)

        return add

    @tool(reads=True)
    async def list_sessions(cursor: str | None = None) -> Result:
        """List the sessions that you can see, and the agents and workspaces for new work."""
        page = await client.call(
            methods.SESSION_LIST, SessionList(of_tasks=False, cursor=cursor, limit=25)
        )
        options = await client.call(methods.OPTIONS_GET, NoParams())
        return {
            "sessions": page.sessions,
            "nextCursor": page.next_cursor,
            "harnesses": options.harnesses,
        }

    @tool(reads=False)
    async def create_session(
        title: str,
        agent: str | None = None,
        workspace: str | None = None,
        harness: str | None = None,
    ) -> Result:
        """Start a session. Without a workspace, it works in an empty folder."""
        session = await client.create_session(
            agent, workspace=workspace, harness=harness, title=title
        )
        return {"agentSessionId": session.id}

    @tool(reads=False)
    async def queue_prompt(session_id: str, prompt: str) -> Result:
        """Add a prompt to a session's queue. It runs after those before it. Returns at once.

        If an earlier turn failed and `get_reply` hasn't shown you that, the prompt is `held`.
        """
        session = client.session(session_id)
        accepted = await session.prompt(prompt, hold_after_failure=True)
        result: Result = {"actionId": accepted.action_id, "state": accepted.state}
        waiting = (await session.snapshot()).waiting if accepted.state == "queued" else None
        if waiting and waiting.reason in FAILURE_REASONS:
            cause = f": {waiting.error}" if waiting.error else ""
            result["held"] = f"The queue is {WAIT_MEANINGS[waiting.reason]}{cause}. {_HOW_TO_GO_ON}"
        elif waiting:
            result["waiting"] = wait_in_brief(waiting)
        return result

    @tool(reads=False)
    async def resume_queue(session_id: str) -> Result:
        """Go on with the prompts that are held behind a failed turn, without repeating it."""
        session = client.session(session_id)
        waiting = (await session.snapshot()).waiting
        if not waiting or waiting.reason not in FAILURE_REASONS:
            raise ToolError("no failure holds this queue, and any other pause is a person's")
        return {"revision": (await session.resume()).revision}

    @tool(reads=False)
    async def remove_prompt(session_id: str, action_id: str) -> Result:
        """Take a waiting prompt out of a session's queue."""
        return {"revision": (await client.session(session_id).remove(action_id)).revision}

    @tool(reads=True)
    async def get_queue(session_id: str) -> Result:
        """Show what runs and what waits in a session, and why if nothing can start."""
        return {"queue": await client.session(session_id).snapshot()}

    @tool(reads=True)
    async def get_reply(session_id: str, action_id: str, wait_seconds: float = 0) -> Result:
        """Get a prompt's state and its reply so far, after waiting up to 50 s for it to end.

        If a usage limit cuts its turn off, the prompt is queued again by itself, so don't resend
        it. The result is then that of the new entry, and `cutOff` lists the earlier turns.
        """
        session, timeout_ms = (
            client.session(session_id),
            int(1000 * min(max(wait_seconds, 0), _LONGEST_WAIT_S)),
        )
        *cut_off, action = await session.follow(action_id, timeout_ms)
        action_id = action.action_id
        reply = "" if action.state in ("queued", "removed") else await session.reply_to(action_id)
        if action.state in ENDED_BADLY:
            await session.mark_seen(action_id)
        result: Result = {"state": action.state, "error": action.error, "reply": reply}
        if action.state == "queued" and (waiting := (await session.snapshot()).waiting):
            result["waiting"] = wait_in_brief(waiting)
        if action.state == "removed" and action.continues:
            result["error"] = CONTINUATION_REMOVED
        if cut_off:
            earlier = [{"actionId": each.action_id, "changes": each.changes} for each in cut_off]
            result |= {"actionId": action_id, "cutOff": earlier}
        return result | ({"changes": action.changes} if action.changes else {})

    @tool(reads=True)
    async def get_diff(
        session_id: str, action_id: str | None = None, path: str | None = None
    ) -> Result:
        """Get a unified diff of what one prompt changed, or without `action_id` the whole session.

        For a task's run, give the `sessionId` from `read_report`. If the diff is `truncated`, ask
        for one file or folder with `path`.
        """
        diff = await client.session(session_id).diff(action_id, path)
        files, patch = diff.files[:_FILES_LISTED], diff.patch[:_PATCH_CHARACTERS]
        is_cut = diff.truncated or (files, patch) != (diff.files, diff.patch)
        return {"files": files, "patch": patch[: patch.rfind("\n") + 1], "truncated": is_cut}

    @tool(reads=False)
    async def schedule_task(
        key: str,
        content: str,
        at: str | None = None,
        cron: str | None = None,
        timezone: str | None = None,
        agent: str | None = None,
        workspace: str | None = None,
        harness: str | None = None,
    ) -> Result:
        """Make a task that runs unattended: now, at an ISO 8601 time, or on a five-field cron.

        `key` is a short name that no other task has, and `content` says what to do.
        """
        when = {"schedule": at, "cron": cron, "timezone": timezone}
        where = {"agent_preset": agent, "workspace": workspace, "harness": harness}
        await client.call(methods.TASK_CREATE, TaskCreate(key, content, **when | where))  # type: ignore[arg-type]
        task = (await client.call(methods.TASK_GET, TaskGet(key))).task
        return {"key": key, "status": task.status, "nextRunAt": task.next_run_at}

    @tool(reads=True)
    async def list_tasks(search: str | None = None, cursor: str | None = None) -> Result:
        """List your tasks, newest first. `search` matches part of a key or a first line."""
        page = await client.call(
            methods.TASK_LIST, TaskList(search=search, cursor=cursor, limit=50)
        )
        tasks = [
            {
                "key": each.key,
                "heading": each.heading,
                "status": each.status,
                "nextRunAt": each.next_run_at,
                "landing": each.executions[-1].landing if each.executions else None,
            }
            | _wait_of(each)
            for each in page.tasks
        ]
        return {"tasks": tasks, "nextCursor": page.next_cursor}

    @tool(reads=True)
    async def read_report(key: str, run_id: str | None = None) -> Result:
        """Get how a task's run ended and its report, by default the latest run's.

        `review` means that its check passes only with its changes to the tests. A person decides.
        """
        run_id = run_id.lower() if run_id else None
        task = (await client.call(methods.TASK_GET, TaskGet(key, run_id))).task
        run = next((each for each in reversed(task.executions) if run_id in (None, each.id)), None)
        report = task.reports and task.reports.report
        return {"status": task.status, "run": run, "report": report} | _wait_of(task)

    return server


def _wait_of(task: TaskInfo) -> Result:
    if wait := wait_of_run(task):
        return {"waiting": wait}
    return {"waiting": when_next(task)} if task.waiting else {}
