"""`config.get` and `config.set`."""

from msgspec import UNSET
from msgspec.structs import replace

from turnkeeper_protocol import methods
from turnkeeper_protocol.tasks import Config, ConfigSet
from turnkeeper_protocol.wire import NoParams
from turnkeeper_server.api.call import Call, Later, result_after_commit
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.service.offers import harnesses_open_to, unknown
from turnkeeper_server.features.tasks.inbox import Inbox
from turnkeeper_server.features.tasks.rules.terms import checked_cron, patched
from turnkeeper_server.features.tasks.service.daily_cap import DailyCap
from turnkeeper_server.features.tasks.service.fanout import ConfigChanged
from turnkeeper_server.features.tasks.service.starter import RunStarter
from turnkeeper_server.features.tasks.service.submission import VetWebhook
from turnkeeper_server.features.tasks.store.tasks import TaskStore


class ConfigCalls:
    def __init__(
        self,
        committer: Committer,
        starter: RunStarter,
        daily_cap: DailyCap,
        vet_webhook: VetWebhook,
        inbox: Inbox,
    ) -> None:
        self._inbox = inbox
        self._committer = committer
        self._starter = starter
        self._daily_cap = daily_cap
        self._vet_webhook = vet_webhook

    def add_routes(self, router: Router) -> None:
        router.reads(methods.CONFIG_GET, self._get)
        router.changes(
            methods.CONFIG_SET,
            self._set,
            prepare=self._vet,
            refresh=self._finish,
            refresh_first=True,
        )

    async def _get(self, call: Call, _: NoParams) -> Config:
        config = (await self._committer.read(lambda tx: tx[TaskStore].queue())).config
        # A chat service's webhook address is itself a secret.
        return config if call.caller.role == "admin" else replace(config, webhook=None)

    async def _vet(self, _: Call, params: ConfigSet) -> None:
        await self._vet_webhook(params)
        if isinstance(params.default_deadline, str):
            checked_cron("defaultDeadline", params.default_deadline)
        if params.queue_dir is not UNSET:
            await self._inbox.vet_folder(params.queue_dir, params.take_existing_files)

    async def _set(self, tx: Transaction, call: Call, params: ConfigSet) -> Config:
        harnesses = await harnesses_open_to(tx, call.caller)
        agents = {agent.id for each in harnesses for agent in each.agents}
        workspaces = {name for each in harnesses for name in each.all_workspaces}
        if params.agent_preset and params.agent_preset not in agents:
            raise unknown("agent", params.agent_preset, agents)
        if params.workspace and params.workspace not in workspaces:
            raise unknown("workspace", params.workspace, workspaces)

        queue = await tx[TaskStore].queue()
        await tx[TaskStore].save_config(patched(queue.settings.config, params))
        await self._daily_cap.review(tx)
        self._starter.look_again(tx)
        tx.announce(ConfigChanged())
        return queue.config

    async def _finish(
        self, tx: Transaction, _: Call, params: ConfigSet, config: Config
    ) -> Config | Later[Config]:
        """The folder is made only once the change is stored, and before the caller hears of it."""

        async def open_the_folder() -> Config:
            await self._inbox.open_folder(config.queue_dir)
            return config

        return config if params.queue_dir is UNSET else result_after_commit(tx, open_the_folder)
