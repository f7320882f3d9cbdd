"""Each database's own way to find the rows of `search_entries` that have some words."""

from collections.abc import Sequence
from typing import NamedTuple

from turnkeeper_server.db.postgres_sql import PostgresSql
from turnkeeper_server.db.sql import Sql


class Term(NamedTuple):
    """`word` has only letters and digits, so it needs no escaping."""

    word: str
    is_prefix: bool


class Matching(NamedTuple):
    """Parts of a query. `condition` takes `param`, and the rows come fastest in order of `id`."""

    source: str
    condition: str
    param: str
    id: str


def matching(db: Sql, terms: Sequence[Term]) -> Matching:
    if isinstance(db, PostgresSql):
        query = " & ".join(f"'{word}'{':*' * is_prefix}" for word, is_prefix in terms)
        return Matching("search_entries AS entry", "vector @@ ?::text::tsquery", query, "entry.id")
    query = " ".join(f'"{word}"{"*" * is_prefix}' for word, is_prefix in terms)
    source = "search_index CROSS JOIN search_entries AS entry ON entry.id = search_index.rowid"
    return Matching(source, "search_index MATCH ?", query, "search_index.rowid")
