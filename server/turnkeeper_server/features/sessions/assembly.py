"""Builds this feature's parts, and adds its methods to the router."""

from functools import partial

from anyio.abc import TaskGroup

from turnkeeper_protocol.methods import Needs
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import NoticesMissed
from turnkeeper_server.features.access.assembly import Access
from turnkeeper_server.features.harnesses.assembly import Harnesses
from turnkeeper_server.features.sessions.calls.access_check import SessionAccess
from turnkeeper_server.features.sessions.calls.actions import ActionCalls
from turnkeeper_server.features.sessions.calls.attachments import AttachmentCalls
from turnkeeper_server.features.sessions.calls.control import ControlCalls
from turnkeeper_server.features.sessions.calls.hints import HintCalls
from turnkeeper_server.features.sessions.calls.history import HistoryCalls
from turnkeeper_server.features.sessions.calls.queue import QueueCalls
from turnkeeper_server.features.sessions.calls.quotas import QuotaCalls
from turnkeeper_server.features.sessions.calls.sessions import SessionCalls
from turnkeeper_server.features.sessions.calls.turns import TurnCalls
from turnkeeper_server.features.sessions.service.fanout import SessionFanout
from turnkeeper_server.features.sessions.service.folds import Folds
from turnkeeper_server.features.sessions.service.harness_listener import SessionsOnHarness
from turnkeeper_server.features.sessions.service.log_limits import LogLimits
from turnkeeper_server.features.sessions.service.offers import TurnOffers
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.service.withdrawal import withdraw_revoked
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.sessions.store.slots import SlotStore

STORES = (SessionStore, SlotStore)


class Sessions:
    def __init__(
        self,
        committer: Committer,
        router: Router,
        background: TaskGroup,
        access: Access,
        harnesses: Harnesses,
    ) -> None:
        database, fanout = committer.database, SessionFanout(committer, background)
        self.service = service = SessionService(committer, fanout)
        self.folds = Folds(committer)
        service.on_turn_ended = self.folds.note
        self._offers = TurnOffers(committer, service, harnesses.connections)
        harnesses.registration.listener = SessionsOnHarness(service)
        access.tokens.on_revoke.append(partial(withdraw_revoked, service))
        committer.notices.on(
            NoticesMissed, lambda _: committer.submit_until_stored(service.set_stored_alarms)
        )
        levels = (Needs.VIEW, Needs.EDIT, Needs.OWNER)
        router.access_checks |= dict.fromkeys(levels, SessionAccess(committer))
        quotas = QuotaCalls(committer)
        for calls in (
            quotas,
            SessionCalls(
                committer, service, fanout, harnesses.repositories, quotas, access.person_limits
            ),
            ControlCalls(service),
            HintCalls(committer.clock, harnesses.requests),
            QueueCalls(committer, service, fanout.waits),
            AttachmentCalls(database),
            ActionCalls(committer, fanout.waits),
            HistoryCalls(database, self.folds),
            TurnCalls(committer, service, fanout.waits, LogLimits(service, access.person_limits)),
        ):
            calls.add_routes(router)
