"""`digest.get`: what ended since the evening, and what needs a person."""

from collections.abc import Iterator
from typing import TypedDict, TypeVar

from msgspec.structs import asdict

from turnkeeper_protocol import methods
from turnkeeper_protocol.digest import (
    CapReached,
    Digest,
    DigestGet,
    PromptDigest,
    RunDigest,
    Totals,
)
from turnkeeper_protocol.wire import timestamp
from turnkeeper_protocol.wording import end_of, start_of
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.api.moments import moment_of
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.notifications.calls.attention import AttentionList
from turnkeeper_server.features.notifications.rules.wording import Message, digest_message
from turnkeeper_server.features.notifications.store import digest_queries
from turnkeeper_server.features.notifications.store.digest_queries import Tally
from turnkeeper_server.features.sessions.model import ActionRecord, Content
from turnkeeper_server.features.sessions.rules.replies import ReplyReader
from turnkeeper_server.features.sessions.service.reply_lookup import read_reply
from turnkeeper_server.features.sessions.store import action_queries
from turnkeeper_server.features.tasks import views
from turnkeeper_server.features.tasks.model import Run
from turnkeeper_server.features.tasks.rules.terms import checked_zone
from turnkeeper_server.features.tasks.store import queries as task_queries
from turnkeeper_server.features.tasks.store.tasks import TaskStore
from turnkeeper_server.features.usage.store import spending

T = TypeVar("T")

_DAY_MS = 24 * 3600 * 1000
_ITEMS = 200
_PROMPT_CHARACTERS = 200
_REPLY_CHARACTERS = 2000
_ITEMS_A_READ = 10
_TEXTS_KEPT = 2000


class _Texts(TypedDict):
    """The fields of an ended prompt's digest that come from the log, and so never change."""

    prompt: str
    last_reply: str


class DigestCalls:
    def __init__(self, committer: Committer, attention: AttentionList, zone: str) -> None:
        self._committer = committer
        self._database = committer.database
        self._attention = attention
        self._zone = zone
        # The console asks again every few seconds. The oldest is first.
        self._kept: dict[tuple[str, int], _Texts] = {}

    def add_routes(self, router: Router) -> None:
        router.reads(methods.DIGEST_GET, self._get)

    async def as_message(self, person: Identity) -> Message:
        """The last day's totals, and what needs the person."""
        since, read = self._committer.clock.now() - _DAY_MS, self._database.read
        _, runs = await read(digest_queries.ended_runs, person.reader, since, 0)
        _, prompts = await read(digest_queries.ended_prompts, person.reader, timestamp(since), 0)
        needs = await self._attention.by_kind(person, since, _ITEMS)
        totals = _totals(runs, prompts, *await read(spending, person.reader, since))
        cap = await self._committer.read(_cap_reached)
        return digest_message(totals, [item for kind in needs for item in kind], cap)

    async def _get(self, call: Call, params: DigestGet) -> Digest:
        since, reader = self._committer.clock.now() - _DAY_MS, call.caller.reader
        if params.since is not None:
            since = moment_of("since", params.since, checked_zone(self._zone))
        read, limit = self._database.read, _ITEMS + 1
        runs, of_runs = await read(digest_queries.ended_runs, reader, since, limit)
        prompts, of_prompts = await read(
            digest_queries.ended_prompts, reader, timestamp(since), limit
        )
        needs = await self._attention.by_kind(call.caller, since, limit)
        return Digest(
            timestamp(since),
            _totals(of_runs, of_prompts, *await read(spending, reader, since)),
            await self._runs(runs[:_ITEMS][::-1]),
            await self._prompts(call, prompts[:_ITEMS][::-1]),
            [item for kind in needs for item in kind[:_ITEMS]],
            truncated=max(len(runs), len(prompts), *map(len, needs)) > _ITEMS,
            waiting=await self._attention.waits(call.caller, _ITEMS),
            daily_cap=await self._committer.read(_cap_reached),
        )

    async def _runs(self, runs: list[Run]) -> list[RunDigest]:
        digests = []
        for piece in _in_pieces(runs):
            reports = await self._database.read(task_queries.reports_of, [run.id for run in piece])
            for run in piece:
                report = reports[run.id].report if run.id in reports else ""
                ending, last_reply = asdict(views.execution(run)), end_of(report, _REPLY_CHARACTERS)
                digests.append(RunDigest(**ending, key=run.key, last_reply=last_reply))
        return digests

    async def _prompts(self, call: Call, records: list[ActionRecord]) -> list[PromptDigest]:
        texts = {each.action_id: self._kept.get(_key_of(each)) for each in records}
        for piece in _in_pieces([each for each in records if not texts[each.action_id]]):
            ids = [each.action_id for each in piece]
            contents = await self._database.read(action_queries.contents, ids)
            for each in piece:
                content = contents.get(each.action_id, Content())
                texts[each.action_id] = await self._read_texts(call, each, content)
        return [
            PromptDigest(**asdict(each.outcome), agent_session_id=each.session_id, **said)
            for each in records
            if each.outcome and (said := texts[each.action_id])
        ]

    async def _read_texts(self, call: Call, record: ActionRecord, content: Content) -> _Texts:
        reader = ReplyReader(record.action_id, _REPLY_CHARACTERS)
        reply = await read_reply(
            self._database, record.session_id, record.finished_seq or 0, reader, call.pace
        )
        prompt = start_of(content.prompt or "", _PROMPT_CHARACTERS)
        self._kept[_key_of(record)] = texts = _Texts(prompt=prompt, last_reply=reply.text)
        if len(self._kept) > _TEXTS_KEPT:
            del self._kept[next(iter(self._kept))]
        return texts


def _key_of(record: ActionRecord) -> tuple[str, int]:
    """With the time, since an id may be used again long after its session was deleted."""
    return record.action_id, record.created_at


def _in_pieces(items: list[T]) -> Iterator[list[T]]:
    """Few at a time, since the text of each may be large."""
    return (items[at : at + _ITEMS_A_READ] for at in range(0, len(items), _ITEMS_A_READ))


async def _cap_reached(tx: Transaction) -> CapReached | None:
    queue = await tx[TaskStore].queue()
    cap, until = queue.config.max_cost_usd_per_day, queue.settings.capped_until
    return CapReached(cap, until) if cap and until else None


def _totals(runs: Tally, prompts: Tally, cost_usd: float | None, unknown_costs: int) -> Totals:
    return Totals(
        runs=runs.ended,
        runs_done=runs.succeeded,
        prompts=prompts.ended - prompts.waits,
        waits=runs.waits + prompts.waits,
        runs_landed=runs.landed,
        runs_in_review=runs.in_review,
        prompts_completed=prompts.succeeded,
        cost_usd=cost_usd,
        unknown_costs=unknown_costs,
    )
