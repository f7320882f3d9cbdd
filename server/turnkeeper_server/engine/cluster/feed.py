"""A feed entry: what one commit wrote and announced, as the other nodes read it."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import msgspec

from turnkeeper_server.engine.notices import Notice
from turnkeeper_server.engine.transaction import Key, Transaction

FeedEntry = tuple[set[Key], list[Notice]]


def encode_entry(tx: Transaction) -> bytes:
    """Invalidations go first, so that no listener acts on an outdated cache."""
    write_set = {key for store in tx.sealed for key in store.write_set()}
    invalidations = filter(None, (store.invalidation() for store in tx.sealed))
    return msgspec.msgpack.encode((write_set, [*invalidations, *tx.notices]))


def entry_decoder() -> Callable[[bytes], FeedEntry]:
    """Call it once the features have been imported, since they declare the notices."""
    notice: Any = reduce(operator.or_, Notice.__subclasses__())
    return msgspec.msgpack.Decoder(tuple[set[Key], list[notice]]).decode
