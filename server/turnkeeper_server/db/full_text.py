"""Each database's own way to find the rows of `search_entries` that have some words."""

from collections.abc import Sequence
from typing import NamedTuple

from turnkeeper_server.db.postgres_sql import PostgresSql
from turnkeeper_server.db.sql import Sql, value

_MOST_COMPLETIONS = 32


class Term(NamedTuple):
    """`word` has no quotes or backslashes, so it needs no escaping."""

    word: str
    is_prefix: bool


class Matching(NamedTuple):
    """Parts of a query. `condition` takes `param`, and the rows come fastest in order of `id`."""

    source: str
    condition: str
    param: str
    id: str


async def matching(db: Sql, wanted: Sequence[Sequence[Term]]) -> Matching:
    """A row must have one term of each group."""
    if isinstance(db, PostgresSql):
        query = " & ".join(_any_of(group, " | ", "'", ":*") for group in wanted)
        return Matching("search_entries AS entry", "vector @@ ?::text::tsquery", query, "entry.id")
    groups = [[each for term in group for each in await _spelled_out(db, term)] for group in wanted]
    query = " AND ".join(_any_of(group, " OR ", '"', "*") for group in groups)
    source = "search_index CROSS JOIN search_entries AS entry ON entry.id = search_index.rowid"
    return Matching(source, "search_index MATCH ?", query, "search_index.rowid")


def _any_of(terms: Sequence[Term], joint: str, quote: str, star: str) -> str:
    spelled = (f"{quote}{word}{quote}{star * is_prefix}" for word, is_prefix in terms)
    return f"({joint.join(spelled)})"


async def _spelled_out(db: Sql, term: Term) -> list[Term]:
    """For a prefix FTS5 gathers every match first. For whole words it stops at a page's end."""
    found, after = list[Term](), term.word
    while term.is_prefix and len(found) < _MOST_COMPLETIONS:
        word = await value(db, "SELECT term FROM search_words WHERE term >= ? LIMIT 1", after)
        if not (word and word.startswith(term.word)):
            return found or [term]
        found.append(Term(word, False))
        after = f"{word} "
    return [term]
