"""Finds each field's description, for the schemas.

A field is described by the docstring that stands under it. Python doesn't keep those, so they are
read from the source when a schema is made, and cost nothing when a message is decoded.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise

import msgspec

from turnkeeper_protocol import tasks

_SAME_EVERYWHERE = {
    "agent_session_id": "The session's id.",
    "actor_user_id": "The person who did this, or for whom a bot did it. Absent if there is none.",
    "cursor": "The `nextCursor` of the page before. Leave it out to get the first page.",
    "limit": "The largest number of items that the page may hold.",
    "next_cursor": "Pass this as `cursor` to get the next page. Absent if there is none.",
}
"""Fields that need a docstring only where they mean something else."""

_REPORTS_ON: dict[type, type] = {
    tasks.TaskTerms: tasks.TaskFields,
    tasks.Config: tasks.ConfigFields,
}
"""Results that show the fields of some params, and so share their descriptions."""

_TAG = "Says which kind of object this is."


def field_descriptions(struct: type[msgspec.Struct]) -> dict[str, str]:
    """By each field's name on the wire. A field that has no description is left out."""
    known = _SAME_EVERYWHERE | _inherited_docstrings(struct)
    names = zip(struct.__struct_fields__, struct.__struct_encode_fields__, strict=True)
    described = {on_wire: known[name] for name, on_wire in names if name in known}
    if tag_field := struct.__struct_config__.tag_field:
        described[tag_field] = _TAG
    return described


def _inherited_docstrings(struct: type) -> dict[str, str]:
    found: dict[str, str] = {}
    for base in reversed(struct.__mro__):
        if base in _REPORTS_ON:
            found |= _inherited_docstrings(_REPORTS_ON[base])
        if inspect.get_annotations(base):
            found |= _docstrings_in(base.__module__).get(base.__name__, {})
    return found


@cache
def _docstrings_in(module: str) -> dict[str, dict[str, str]]:
    """The docstrings of fields, by class and field."""
    try:
        tree = ast.parse(inspect.getsource(sys.modules[module]))
    except OSError:
        # Installed without its source, the schemas are still right, but have fewer descriptions.
        return {}
    return {each.name: _docstrings_of(each) for each in tree.body if isinstance(each, ast.ClassDef)}


def _docstrings_of(struct: ast.ClassDef) -> dict[str, str]:
    found = {}
    for pair in pairwise(struct.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found
