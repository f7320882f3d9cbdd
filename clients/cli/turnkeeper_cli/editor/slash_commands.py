"""The command that Turnkeeper adds to those that the agent offers an editor."""

from turnkeeper_protocol.wire import JsonObject

RESUME = "/resume-queue"
LISTING = "available_commands_update"
_RESUME_ENTRY = {"name": RESUME[1:], "description": "Resume this session's paused queue"}


def listing(of_agent: object) -> JsonObject:
    """Each listing replaces the last, so every one must have both ours and the agent's."""
    commands = [*of_agent, _RESUME_ENTRY] if isinstance(of_agent, list) else [_RESUME_ENTRY]
    return {"sessionUpdate": LISTING, "availableCommands": commands}


def asks_to_resume(prompt: list[JsonObject]) -> bool:
    """An editor may attach the open file to any prompt, so only the text counts."""
    texts = (str(block.get("text")) for block in prompt if block.get("type") == "text")
    return "".join(texts).strip() == RESUME
