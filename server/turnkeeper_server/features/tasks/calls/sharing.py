"""`task.grant`."""

from turnkeeper_protocol import methods
from turnkeeper_protocol.methods import Needs
from turnkeeper_protocol.tasks import TaskGrant
from turnkeeper_protocol.wire import Empty
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.identity import require_person
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.tasks.calls.access_check import task_for
from turnkeeper_server.features.tasks.service.chores import Chores
from turnkeeper_server.features.tasks.service.sharing import Sharing


class SharingCalls:
    def __init__(self, sharing: Sharing, chores: Chores) -> None:
        self._chores = chores
        self._sharing = sharing

    def add_routes(self, router: Router) -> None:
        router.changes(
            methods.TASK_GRANT,
            self._grant,
            refresh=self._chores.reply_when_done,
            refresh_first=True,
        )

    async def _grant(self, tx: Transaction, call: Call, params: TaskGrant) -> Empty:
        task = await task_for(tx, call.caller, params.key, Needs.OWNER)
        if params.level == "edit":
            # A bot can't reply, so it can't let others do so.
            require_person(call.caller, "give edit access to a task")
        await self._sharing.grant(tx, task, params)
        return Empty()
