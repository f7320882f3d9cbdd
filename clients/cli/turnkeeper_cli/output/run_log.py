"""Prints a session's log from its start, and can follow a task's run to its end."""

from collections.abc import Callable

import anyio

from turnkeeper_cli import terminal
from turnkeeper_cli.output.quota_wording import quota_of
from turnkeeper_cli.output.task_wording import wait_of_run, when_next
from turnkeeper_cli.output.transcript import PlainPage, Transcript
from turnkeeper_cli.output.wording import limit_in_words
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.log import HistoryRange
from turnkeeper_protocol.tasks import TaskGet, TaskInfo

_POLL_S = 0.5


class RunLog:
    """Prints a session's log, and remembers how far it has got."""

    def __init__(self, client: Client, session_id: str, as_json: bool, after_seq: int = 0) -> None:
        self._client = client
        self._session_id = session_id
        self._as_json = as_json
        self._page = PlainPage()
        self._transcript = Transcript(self._page)
        self._seq = after_seq

    async def print_new_entries(self) -> None:
        while True:
            within = HistoryRange(self._session_id, self._seq, limit=LIMITS.page_length)
            if not (entries := (await self._client.call(methods.SESSION_LOG, within)).entries):
                return
            for entry in entries:
                if self._as_json:
                    terminal.say_json(entry)
                else:
                    await self._transcript.show_any(self._client, self._session_id, entry)
            self._seq = entries[-1].seq

    def end(self) -> None:
        self._page.end_line()


async def until(
    client: Client, key: str, condition: Callable[[TaskInfo], bool], log: RunLog | None = None
) -> TaskInfo:
    """Print the log, if there is one, until the task meets the condition. Note each wait."""
    said = None
    while True:
        task = (await client.call(methods.TASK_GET, TaskGet(key))).task
        if log:
            await log.print_new_entries()
        if condition(task):
            return task
        if (wait := await _wait_of(client, task)) and wait != said:
            if log:
                log.end()
            terminal.note(f"{key} is {wait}.", "yellow")
        said = wait
        await anyio.sleep(_POLL_S)


async def _wait_of(client: Client, task: TaskInfo) -> str | None:
    if task.waiting == "usageLimit":
        quota = quota_of(await client.quotas(), task.harness, task.agent)
        if quota and quota.limited_until:
            return limit_in_words(quota.limited_until)
    return when_next(task) if task.waiting else wait_of_run(task)
