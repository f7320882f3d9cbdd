"""Lists the simple commands in a text, with tree-sitter.

Its grammar isn't quite bash's. For one, it takes a line that starts with a backslash for more
arguments. So only forms that are listed here are believed, and only if the text bears them out.
"""

import re
from itertools import pairwise

from tree_sitter import Node

from turnkeeper_protocol import bash
from turnkeeper_server.features.sessions.rules.shell.programs import UNKNOWN, Words

_DEPTH = 100
# The parser takes quadratic time over long chains of these, and has little room for delimiters.
_MOST_OF_EACH = {"|": 200, "`": 500, ">": 500, "(": 800, "=(": 50, "<<": 8}
_LONG_DELIMITER = re.compile(
    r"""<<-?\s*+(?:(?:\\.|[^\s\\]){65}|'[^'\n]{65}|"(?:\\.|[^"\\\n]){65})""", re.S
)

_GROUPS = {
    *("program", "list", "pipeline", "subshell", "negated_command", "redirected_statement"),
    *("if_statement", "elif_clause", "else_clause", "while_statement", "do_group"),
    *("compound_statement", "command_substitution", "process_substitution"),
}
# These set variables or define commands, which changes what an allowed word would run.
_SETTERS = {
    *("variable_assignment", "variable_assignments", "declaration_command", "unset_command"),
    *("for_statement", "function_definition", "case_statement", "case_item", "array"),
    *("test_command", "unary_expression", "binary_expression", "herestring_redirect"),
}
_HEREDOC_PARTS = {"heredoc_start", "heredoc_body", "heredoc_content", "heredoc_end"}
_INERT = {"variable_name", "special_variable_name", "file_descriptor", "test_operator"}
_INERT |= {"string_content", *_HEREDOC_PARTS}
_RESERVED = re.compile(
    r"[!{}]|\[\[|\]\]|case|coproc|do|done|elif|else|esac|fi|for|function|if|in|select|then|until"
    r"|while|\w+(\[.*\])?\+?=.*",
    re.DOTALL,
)
_BETWEEN_WORDS = re.compile(r"[ \t]+(\\\n[ \t]*)*")
_BETWEEN_STATEMENTS = re.compile(r"([ \t\n]|(?<=[ \t])\\\n)*")
_BARE = re.compile(r"""([^\s\\'"`$|&;<>()]|\\[^\n])+""")
_EXPANDS = re.compile(r"\\(.)|[*?\[\]{}]|^~")
_IN_QUOTES = re.compile(r"""([^\\`$]|\\.|\$(?=[ "]))*""", re.DOTALL)
_VARIABLE = re.compile(r" *\$(\w+|[?$!#@*]|\{\w+(:?-[\w./-]*)?\})", re.ASCII)
_SUBSTITUTION = re.compile(r" *(\$\((?!\().*\)|`[^`\\]*`)|[<>]\(.*\)", re.DOTALL)
_WRITES_NO_FILE = re.compile(r"\d?>&[\d-]|(\d?>>?|&>|<) ?/dev/null")
_HEREDOC = re.compile(r"""<<(-?) ?(['"]?)(\w+)\2(?=\s)[^\n]*(?<!\\)\n(.*)""", re.DOTALL)


class Syntax:
    """The commands of one text, and how far that list can be trusted."""

    def __init__(self, text: str) -> None:
        self.commands: list[Words] = []
        # Whether bash is sure to split the text as the parser did.
        self.is_certain = _is_within_bounds(text)
        # Whether it does nothing but run those commands.
        self.only_runs = True
        self._source = text.encode(errors="replace")
        if self.is_certain:
            root = bash.parse(self._source)
            parts = root.children or [root]
            outside = self._slice(0, parts[0].start_byte) + self._slice(parts[-1].end_byte, None)
            self._expect(not root.has_error and not outside.strip(" \t\n"))
            self._visit(root, 0)

    def _visit(self, node: Node, depth: int) -> str:
        """Returns the node's value, if it is a word or part of one."""
        if depth > _DEPTH:
            self._expect(False)
            return UNKNOWN
        text, children = self._text(node), node.named_children
        values = [self._visit(child, depth + 1) for child in children]
        match node.type:
            case "word" | "number":
                self._expect(_BARE.fullmatch(text))
                return _EXPANDS.sub(lambda found: found[1] or UNKNOWN, text)
            case "raw_string":
                return text[1:-1]
            case "string":
                return self._string(node)
            case "concatenation" | "command_name":
                self._expect("".join(map(self._text, children)) == text)
                return "".join(values)
            case "simple_expansion" | "expansion":
                self._expect(_VARIABLE.fullmatch(text))
            case "command":
                self._command(node, values)
            case "file_redirect":
                # The parser takes any words that follow for more files.
                self._expect(len(node.children_by_field_name("destination")) <= ("&-" not in text))
                self.only_runs &= bool(_WRITES_NO_FILE.fullmatch(text)) and self._stands_apart(node)
            case "heredoc_redirect":
                self._heredoc(node, text)
            case "comment":
                self._expect(self._stands_apart(node))
            case kind if kind in _GROUPS:
                self._group(node, text)
            case kind if kind in _SETTERS:
                self.only_runs = False
            case kind:
                self._expect(kind in _INERT)
        return UNKNOWN

    def _command(self, node: Node, values: list[str]) -> None:
        parts = node.named_children
        self._expect(len(parts) == node.child_count)
        for left, right in pairwise(parts):
            self._expect(_BETWEEN_WORDS.fullmatch(self._slice(left.end_byte, right.start_byte)))
        words = [
            (part, value)
            for part, value in zip(parts, values, strict=True)
            if not part.type.endswith(("_redirect", "_assignment"))
        ]
        self._expect(words and not _RESERVED.fullmatch(self._text(words[0][0])))
        self._expect(
            not any(part.type == "subshell" or self._text(part)[:1] in "# " for part, _ in words)
        )
        if words:
            self.commands.append(tuple(value for _, value in words))

    def _group(self, node: Node, text: str) -> None:
        if node.type.endswith("_substitution"):
            self._expect(_SUBSTITUTION.fullmatch(text))
        self._expect(node.type != "compound_statement" or text[:2] in ("{ ", "{\n"))
        self._expect(node.type != "negated_command" or text[:2] == "! ")
        for left, right in pairwise(node.children):
            gap = self._slice(left.end_byte, right.start_byte)
            self._expect(_BETWEEN_STATEMENTS.fullmatch(gap))
            ends_a_line = "\n" in gap.replace("\\\n", "")
            if right.type.endswith("_redirect"):
                self._expect(not ends_a_line)
            elif left.is_named and right.is_named and left.type != "variable_assignment":
                self._expect(ends_a_line or right.type == "comment")

    def _string(self, node: Node) -> str:
        pieces, start = [], node.start_byte
        for child in node.named_children:
            if child.type != "string_content":
                pieces.append(self._slice(start, child.start_byte))
                start = child.end_byte
        pieces.append(self._slice(start, node.end_byte))
        self._expect(all(map(_IN_QUOTES.fullmatch, pieces)))
        inside = UNKNOWN.join(pieces)[1:-1]
        self._expect('"' not in re.sub(r"\\.", "", inside))
        return re.sub(r'\\(?:([$`"\\])|\n)', r"\1", inside)

    def _heredoc(self, node: Node, text: str) -> None:
        """Only one whose body is plain text, and ends where bash would end it."""
        self._expect(not node.children_by_field_name("argument") and self._stands_apart(node))
        if not (found := _HEREDOC.fullmatch(text)):
            self._expect(False)
            return
        strips_tabs, quote, delimiter, rest = found.groups()
        *lines, last = rest.split("\n")
        self._expect((last.lstrip("\t") if strips_tabs else last) == delimiter)
        self._expect(self._slice(node.end_byte, node.end_byte + 1) in ("", "\n"))
        self._expect(not any(line.lstrip().startswith(delimiter) for line in lines))
        self._expect(quote or not re.search(r"[$`\\]", rest))
        code = (each for each in node.children if each.type not in _HEREDOC_PARTS)
        self._expect(not any("\n" in self._slice(node.start_byte, each.end_byte) for each in code))

    def _stands_apart(self, node: Node) -> bool:
        return not node.start_byte or self._source[node.start_byte - 1] in b" \t\n"

    def _expect(self, condition: object) -> None:
        self.is_certain &= bool(condition)

    def _text(self, node: Node) -> str:
        return self._slice(node.start_byte, node.end_byte)

    def _slice(self, start: int, end: int | None) -> str:
        return self._source[start:end].decode(errors="replace")


def _is_within_bounds(text: str) -> bool:
    if any(text.count(sign) > most for sign, most in _MOST_OF_EACH.items()):
        return False
    return UNKNOWN not in text and not _LONG_DELIMITER.search(text)
