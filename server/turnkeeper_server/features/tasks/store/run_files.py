"""The table `unfiled_runs`: the runs whose folders have yet to catch up with the database."""

from turnkeeper_server.db.sql import Sql, Writes
from turnkeeper_server.engine.transaction import Store, Transaction


class RunFileStore(Store):
    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        self.outdated: set[str] = set()
        self.written: set[str] = set()

    async def write(self, db: Writes) -> None:
        if self.written:
            await db.run("DELETE FROM unfiled_runs WHERE run_id IN ?", [*self.written])
        if self.outdated:
            # The same commit may have deleted a run.
            await db.run(
                "INSERT INTO unfiled_runs (run_id) SELECT id FROM runs WHERE id IN ?"
                " ON CONFLICT DO NOTHING",
                [*self.outdated],
            )


async def outdated_runs(db: Sql) -> list[str]:
    return [run_id for [run_id] in await db.rows("SELECT run_id FROM unfiled_runs")]
