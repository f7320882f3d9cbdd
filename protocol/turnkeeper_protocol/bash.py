"""The bash parser, for the server's rules for commands and the harness's reading of a check."""

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())
_CHUNK = 256
_ASCII_ONLY = bytes(range(128)) + b"." * 128


def parse(source: bytes) -> Node:
    """Take a node's text from `source`, by its offsets.

    The grammar's scanner can crash the process on a high code point, as in `${` and U+10FFFF.
    None of them is syntax, so it is shown dots in their place.
    """
    text = source.translate(_ASCII_ONLY)
    # The parser holds the GIL, so other threads run only when it calls back for more.
    return Parser(_BASH).parse(lambda start, _: text[start : start + _CHUNK]).root_node
