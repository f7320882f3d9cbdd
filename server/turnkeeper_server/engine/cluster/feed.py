"""What a commit changed, as the other nodes read it in the feed."""

from msgspec import Struct, field

from turnkeeper_server.engine.notices import Notice
from turnkeeper_server.engine.transaction import Transaction, Vision


class Footprint(Struct, omit_defaults=True):
    # Each session whose own row changed, with all who could see it before or after.
    sessions: dict[str, set[str]] = field(default_factory=dict)
    # Sessions that changed in some other way, as by a longer log.
    streams: set[str] = field(default_factory=set)
    pools: set[str] = field(default_factory=set)
    # Whether any identity, token or harness changed.
    names: bool = False
    # Whether anything about tasks changed, and which tasks and runs did.
    tasks: bool = False
    task_keys: set[str] = field(default_factory=set)
    runs: set[str] = field(default_factory=set)
    claims: set[str] = field(default_factory=set)
    notices: list[Notice] = field(default_factory=list)

    @classmethod
    def of(cls, tx: Transaction) -> "Footprint":
        changes, tasks = tx.changes, tx.changes.tasks
        return cls(
            sessions={
                session_id: record.session.readers.union(tx.former_readers.get(session_id, ()))
                for session_id, record in changes.sessions.items()
            },
            streams={row.session_id for row in changes.log}.union(changes.config_options),
            pools=tx.changed_pools,
            names=bool(changes.identities or changes.discarded_tokens or changes.harnesses),
            tasks=bool(tasks.book or tasks.secrets),
            task_keys={task.key for task in tasks.tasks.values()}.union(tasks.deleted.values()),
            runs=set(tasks.runs),
            claims=tx.seen.claims,
            notices=tx.notices,
        )

    def spoils(self, seen: Vision) -> bool:
        """Whether a transaction that saw this much, and not this commit, must be decided again."""
        return (
            self.names
            or (self.tasks and seen.tasks)
            or (seen.all_sessions and bool(self.sessions))
            or not seen.sessions.isdisjoint(self.sessions)
            or not seen.sessions.isdisjoint(self.streams)
            or not seen.pools.isdisjoint(self.pools)
            or not seen.claims.isdisjoint(self.claims)
        )
