"""`session.prepare`: tells a harness that someone is writing a prompt."""

from collections import defaultdict, deque

from turnkeeper_protocol import methods
from turnkeeper_protocol.wire import Empty, SessionParams
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.clock import Clock
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.service.requests import HarnessRequests
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.calls.access_check import record_of
from turnkeeper_server.features.sessions.rules.hints import would_start_at_once
from turnkeeper_server.features.sessions.service.binding import require_served
from turnkeeper_server.features.sessions.store.slots import SlotStore

HINTS_A_MINUTE = 30

_MINUTE_MS = 60_000


class HintCalls:
    """A hint is decided in a transaction, so that it can't follow a later turn, job or deletion."""

    def __init__(self, clock: Clock, requests: HarnessRequests) -> None:
        self._clock = clock
        self._requests = requests
        # By person, the times of their latest hints.
        self._times = defaultdict[str, deque[int]](lambda: deque(maxlen=HINTS_A_MINUTE))

    def add_routes(self, router: Router) -> None:
        router.changes(methods.SESSION_PREPARE, self._pass_on, prepare=self._is_within_share)

    async def _is_within_share(self, call: Call, _: SessionParams) -> bool:
        """Counted before the job, since that may run more than once."""
        times, now = self._times[call.caller.grantee], self._clock.now()
        if len(times) == HINTS_A_MINUTE and 0 <= now - times[0] < _MINUTE_MS:
            return False
        times.append(now)
        return True

    async def _pass_on(self, tx: Transaction, call: Call, _: SessionParams) -> Empty:
        session = record_of(call).session
        await require_served(tx, call.caller, session)
        harness = (await tx[HarnessStore].all())[session.harness]
        if call.prepared and "prepare" in harness.can:
            slots = await tx[SlotStore].of(harness.name)
            if would_start_at_once(session, slots, tx.now):
                hint = views.agent_prepare(session, call.caller.grantee)
                self._requests.tell(tx, harness.name, methods.AGENT_PREPARE, hint)
        return Empty()
