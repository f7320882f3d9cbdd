"""The SQL that reads identities and tokens."""

from turnkeeper_server.api.identity import Identity
from turnkeeper_server.db.sql import Sql, decode, every, one


async def identity(db: Sql, name: str) -> Identity | None:
    return await one(db, Identity, "SELECT document FROM identities WHERE name = ?", name)


async def identity_with_token(db: Sql, digest: bytes) -> Identity | None:
    sql = (
        "SELECT document FROM tokens JOIN identities USING (name, generation)"
        " WHERE digest = ? AND suspended = 0"
    )
    return await one(db, Identity, sql, digest)


async def identities(db: Sql) -> list[Identity]:
    return await every(db, Identity, "SELECT document FROM identities")


async def identities_named(db: Sql, names: list[str]) -> list[Identity]:
    return await every(db, Identity, "SELECT document FROM identities WHERE name IN ?", names)


async def suspended_names(db: Sql) -> set[str]:
    return {name for [name] in await db.rows("SELECT name FROM tokens WHERE suspended = 1")}


async def bots_acting_for(db: Sql, name: str) -> list[str]:
    return [bot for [bot] in await db.rows("SELECT name FROM identities WHERE acts_for = ?", name)]


async def token_holders(db: Sql, after: str, limit: int) -> list[tuple[Identity, int, int]]:
    """Each with how many working and how many suspended tokens it has."""
    count = "SELECT count(*) FROM tokens WHERE tokens.name = identities.name AND suspended ="
    rows = await db.rows(
        f"SELECT document, ({count} 0), ({count} 1) FROM identities"
        " WHERE name > ? ORDER BY name LIMIT ?",
        after,
        limit,
    )
    return [(decode(document, Identity), live, held) for document, live, held in rows]
