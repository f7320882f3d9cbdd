"""`quota.list`: what is known of each agent's quota."""

from turnkeeper_protocol import methods
from turnkeeper_protocol.quotas import AgentQuota, QuotaList
from turnkeeper_protocol.wire import NoParams
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.features.harnesses.service.offers import harnesses_open_to
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.store.slots import agent_states


class QuotaCalls:
    def __init__(self, committer: Committer) -> None:
        self._committer = committer

    def add_routes(self, router: Router) -> None:
        router.reads(methods.QUOTA_LIST, self._list)

    async def of(self, session: Session) -> AgentQuota | None:
        known = await self._on([session.harness])
        return next((each for each in known if each.agent_preset == session.agent_preset), None)

    async def _list(self, call: Call, _: NoParams) -> QuotaList:
        harnesses = await self._committer.read(lambda tx: harnesses_open_to(tx, call.caller))
        return QuotaList(await self._on([each.name for each in harnesses]))

    async def _on(self, harnesses: list[str]) -> list[AgentQuota]:
        stored = await self._committer.database.read(agent_states, harnesses)
        now = self._committer.clock.now()
        return [quota for each in stored if (quota := views.agent_quota(*each, now))]
