"""`harness.check`: has a harness try its agents out."""

from turnkeeper_protocol import methods
from turnkeeper_protocol.checkup import Checkup, HarnessCheck
from turnkeeper_protocol.wire import NoParams
from turnkeeper_server.api.call import Call, Later, result_after_commit
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.service.offers import (
    harnesses_open_to,
    require_online,
    unknown,
)
from turnkeeper_server.features.harnesses.service.requests import HarnessRequests


class CheckCalls:
    def __init__(self, requests: HarnessRequests) -> None:
        self._requests = requests

    def add_routes(self, router: Router) -> None:
        router.changes(methods.HARNESS_CHECK, self._check)

    async def _check(self, tx: Transaction, call: Call, params: HarnessCheck) -> Later[Checkup]:
        harnesses = {each.name: each for each in await harnesses_open_to(tx, call.caller)}
        if (name := params.harness) not in harnesses:
            raise unknown("harness", name, set(harnesses))
        require_online(harnesses[name])

        async def ask() -> Checkup:
            return await self._requests.ask(
                name, methods.AGENT_CHECK, NoParams(), "check its agents"
            )

        return result_after_commit(tx, ask)
