"""The `session.*` calls that make, find, change, share and follow sessions."""

from msgspec.structs import asdict

from turnkeeper_protocol import methods
from turnkeeper_protocol.access import WorkEnded
from turnkeeper_protocol.errors import RpcError, check_limit
from turnkeeper_protocol.limits import KIB
from turnkeeper_protocol.methods import Needs
from turnkeeper_protocol.questions import is_looser
from turnkeeper_protocol.sessions import (
    Person,
    SessionCreate,
    SessionDetail,
    SessionGrant,
    SessionInfo,
    SessionList,
    SessionPage,
    SessionSubscribe,
    SessionUpdate,
)
from turnkeeper_protocol.tidying import Removal, Removals, SessionDeleteMany
from turnkeeper_protocol.wire import Empty, NoParams, SessionParams, encode
from turnkeeper_server.api import paging
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.identity import Identity, require_person
from turnkeeper_server.api.parts import Errors, in_parts
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.sql import NEWEST
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.service.person_limits import PersonLimits
from turnkeeper_server.features.access.service.tokens import known_identity
from turnkeeper_server.features.access.store.queries import identities_named
from turnkeeper_server.features.harnesses.service.offers import (
    Binding,
    bind,
    require_ability,
    require_sandbox,
)
from turnkeeper_server.features.harnesses.service.repositories import Repositories
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.calls.access_check import admitted, record_of
from turnkeeper_server.features.sessions.calls.history import check_cursor
from turnkeeper_server.features.sessions.calls.quotas import QuotaCalls
from turnkeeper_server.features.sessions.model import Session, Worktree
from turnkeeper_server.features.sessions.rules import access, commands, policy
from turnkeeper_server.features.sessions.service.binding import (
    BRANCH_PREFIX,
    branch_words,
    new_session,
    require_served,
    require_worktree_terms,
)
from turnkeeper_server.features.sessions.service.fanout import SessionFanout
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.service.withdrawal import withdraw
from turnkeeper_server.features.sessions.store import queries
from turnkeeper_server.features.sessions.store.sessions import SessionStore

_LOOSEN = "loosen `permissions`"
_MCP_BYTES = 64 * KIB


class SessionCalls:
    def __init__(
        self,
        committer: Committer,
        service: SessionService,
        fanout: SessionFanout,
        repositories: Repositories,
        quotas: QuotaCalls,
        person_limits: PersonLimits,
    ) -> None:
        self._person_limits = person_limits
        self._quotas = quotas
        self._repositories = repositories
        self._committer = committer
        self._database = committer.database
        self._service = service
        self._fanout = fanout

    def add_routes(self, router: Router) -> None:
        router.changes(methods.SESSION_CREATE, self._create, prepare=self._check_repository)
        router.changes(methods.SESSION_UPDATE, self._update)
        router.changes(methods.SESSION_GRANT, self._grant)
        router.changes(methods.SESSION_DELETE, self._delete)
        delete_many = methods.SESSION_DELETE_MANY
        parts = in_parts(router, self._committer, delete_many, "agent_session_ids", str.lower)
        router.changes(delete_many, self._delete_many, prepare=parts)
        router.reads(methods.SESSION_GET, self._get)
        router.reads(methods.SESSION_LIST, self._list)
        router.reads(methods.SESSION_WATCH, self._watch)
        router.reads(methods.SESSION_SUBSCRIBE, self._subscribe)
        router.reads(methods.SESSION_UNSUBSCRIBE, self._unsubscribe)

    async def _check_repository(self, call: Call, params: SessionCreate) -> RpcError | None:
        async def find(tx: Transaction) -> tuple[Binding, str | None]:
            return await bind(tx, call.caller, params), params.base

        return (
            await self._repositories.refusal_for(find) if params.isolation == "worktree" else None
        )

    async def _create(self, tx: Transaction, call: Call, params: SessionCreate) -> SessionInfo:
        binding = await bind(tx, call.caller, params)
        session = new_session(binding, call.caller.grantee, params, tx.now)
        if policy.loosens(binding.default_permissions, session.permissions):
            require_person(call.caller, _LOOSEN)
        if call.prepared:
            raise call.prepared
        session.worktree = _worktree_for(session, binding, params)
        twin = await _newest_twin(tx, session) if params.reuse and params.workspace else None
        if (
            twin
            and params.permissions in (None, twin.permissions)
            and params.sandbox in (None, twin.sandbox)
            and params.base in (None, twin.worktree and twin.worktree.base)
        ):
            return _info(call.caller, twin)
        await self._person_limits.require_session(tx, session.owner)
        self._service.create(tx, session)
        return _info(call.caller, session)

    async def _update(self, tx: Transaction, call: Call, params: SessionUpdate) -> SessionInfo:
        session = record_of(call).session
        if params.permissions and policy.loosens(session.permissions, params.permissions):
            access.require_owner_in_person(call.caller, session, _LOOSEN)
        if params.sandbox:
            if is_looser(params.sandbox, session.sandbox):
                access.require_owner_in_person(call.caller, session, "loosen `sandbox`")
            harness = (await tx[HarnessStore].all())[session.harness]
            require_sandbox(harness, session.agent_preset, params.sandbox)
        if params.mcp_servers is not None:
            access.require_owner_in_person(call.caller, session, "set `mcpServers`")
        if params.mcp_servers:
            await require_served(tx, call.caller, session)
            require_ability((await tx[HarnessStore].all())[session.harness], "mcp", "mcpServers")
            check_limit("`mcpServers`", len(encode(params.mcp_servers)), _MCP_BYTES)
        update = commands.Update(
            params.title, params.permissions, params.on_failure, params.sandbox, params.mcp_servers
        )
        return _info(call.caller, await self._service.apply(tx, session, update, call.caller.actor))

    async def _grant(self, tx: Transaction, call: Call, params: SessionGrant) -> WorkEnded:
        session = record_of(call).session
        grantee = await known_identity(tx, params.name)
        access.require_grantable(grantee, session.owner, "session")
        session = await self._service.apply(tx, session, commands.Grant(params), call.caller.actor)
        if access.level_of(grantee, session) in ("edit", "owner"):
            return WorkEnded()
        command = commands.Withdraw(frozenset([grantee.name]), stops=False)
        return await withdraw(self._service, tx, [session], command, call.caller.actor, WorkEnded())

    async def _delete(self, tx: Transaction, call: Call, _: SessionParams) -> Empty:
        await self._service.delete(tx, record_of(call).session)
        return Empty()

    async def _delete_many(
        self, tx: Transaction, call: Call, params: SessionDeleteMany
    ) -> Removals:
        errors = call.prepared or await self._delete_each(tx, call, params.agent_session_ids)
        whys = ((each, errors.get(each.lower())) for each in params.agent_session_ids)
        return Removals([Removal(each, why is None, why) for each, why in whys])

    async def _delete_each(self, tx: Transaction, call: Call, ids: tuple[str, ...]) -> Errors:
        errors: Errors = {}
        for session_id in dict.fromkeys(map(str.lower, ids)):
            found = await tx[SessionStore].get(session_id)
            try:
                record = admitted(call.caller, session_id, found, Needs.OWNER)
            except RpcError as error:
                errors[session_id] = error.message
            else:
                await self._service.delete(tx, record.session)
        return errors

    async def _get(self, call: Call, _: SessionParams) -> SessionDetail:
        session = record_of(call).session
        names = [session.owner, *session.grants]
        known = {each.name: each for each in await self._database.read(identities_named, names)}
        people = [
            Person(
                each.name,
                access.level_of(each, session) or "view",
                each.role,
                each.revoked_at is not None,
            )
            for each in map(known.__getitem__, names)
        ]
        return SessionDetail(
            **asdict(_info(call.caller, session)),
            grants={session.owner: "owner", **session.grants},
            people=people,
            settings=session.settings,
            config_options=await self._database.read(queries.config_options, session.id),
            last_seq=record_of(call).last_seq,
            quota=await self._quotas.of(session),
        )

    async def _list(self, call: Call, params: SessionList) -> SessionPage:
        only = queries.SessionFilter(
            reader=call.caller.reader,
            harness=params.harness,
            workspace=params.workspace,
            of_tasks=params.of_tasks,
            landing=params.landing,
            id_prefix=params.id_prefix.lower(),
        )
        after = paging.position_of(params.cursor)
        page = await self._database.read(queries.session_page, only, after, params.limit)
        cursor = paging.next_cursor([(each.created_at, each.id) for each in page], params.limit)
        return SessionPage([_info(call.caller, each) for each in page], cursor)

    async def _watch(self, call: Call, _: NoParams) -> Empty:
        self._fanout.watchers.add(call.remote, call.caller)
        return Empty()

    async def _subscribe(self, call: Call, params: SessionSubscribe) -> Empty:
        check_cursor(record_of(call), params.after_seq)
        self._fanout.subscriptions.add(call.remote, record_of(call), params.after_seq)
        return Empty()

    async def _unsubscribe(self, call: Call, params: SessionParams) -> Empty:
        self._fanout.subscriptions.remove(call.remote, params.agent_session_id)
        return Empty()


def _info(caller: Identity, session: Session) -> SessionInfo:
    if level := access.level_of(caller, session):
        return views.session_info(session, level)
    raise access.unseen(session.id)


def _worktree_for(session: Session, binding: Binding, wanted: SessionCreate) -> Worktree | None:
    require_worktree_terms(wanted.isolation, wanted.workspace, wanted.base)
    if wanted.isolation != "worktree":
        return None
    require_ability(binding.harness, "land", "isolation")
    name = f"{branch_words(session.title or '') or 'session'}-{session.id[:8]}"
    return Worktree(branch=f"{BRANCH_PREFIX}{name}", base=wanted.base)


async def _newest_twin(tx: Transaction, session: Session) -> Session | None:
    def likeness(each: Session) -> queries.SessionFilter:
        return queries.SessionFilter(
            owner=each.owner,
            harness=each.harness,
            agent_preset=each.agent_preset,
            workspace=each.workspace,
            of_tasks=each.run is not None,
            isolated=each.worktree is not None,
        )

    wanted, deleted = likeness(session), tx[SessionStore].changes.deleted
    tx[SessionStore].claim(f"twin of {session.owner}")
    stored = await tx.database.read(queries.session_page, wanted, NEWEST, len(deleted) + 1)
    changed = [record.session for record in tx[SessionStore].changes.sessions.values()]
    twins = [each for each in changed + stored if likeness(each) == wanted]
    live = [each for each in twins if each.id not in deleted]
    return max(live, key=lambda each: (each.created_at, each.id), default=None)
