"""Tells an edit of the project from one that would amount to running a command."""

from collections.abc import Iterator
from pathlib import Path

from turnkeeper_protocol.wire import JsonObject, dig

_KINDS = ("edit", "delete", "move")
_PATH_FIELDS = ("path", "file_path", "filePath", "filepath", "notebook_path")
# Git and the agents run what these name, such as hooks, plugins and MCP servers, without asking.
_SETTINGS = {
    *(".git", ".agents", ".claude", ".codex", ".cursor", ".gemini", ".opencode", ".qwen", ".vibe"),
    *(".mcp.json", "opencode.json", "opencode.jsonc"),
}


def caution_for(tool_call: JsonObject, folder: Path) -> str | None:
    """Why allowing edits shouldn't allow this one. It resolves links, so it may block."""
    folder = folder.resolve()
    for named in _paths_in(tool_call) if tool_call.get("kind") in _KINDS else ():
        try:
            path = (folder / Path(named).expanduser()).resolve()
        except (OSError, RuntimeError, ValueError):
            return "its path can't be followed"
        if not path.is_relative_to(folder):
            return "it is outside the session's folder"
        if found := _SETTINGS & {each.lower() for each in path.relative_to(folder).parts}:
            return f"what {min(found)} says is run without asking"
    return None


def _paths_in(tool_call: JsonObject) -> Iterator[str]:
    lists = (tool_call.get(each) for each in ("locations", "content"))
    places = [each for members in lists if isinstance(members, list) for each in members]
    for place in (*places, tool_call.get("rawInput")):
        yield from (path for field in _PATH_FIELDS if isinstance(path := dig(place, field), str))
