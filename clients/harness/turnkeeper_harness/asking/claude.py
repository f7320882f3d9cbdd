"""Claude: an `ask` rule beats an `allow` rule, and a `deny` rule beats both."""

from turnkeeper_harness.asking.overrides import Overrides, Start

_TOOLS_THAT_CHANGE = (
    *("Bash", "Edit", "Write", "NotebookEdit", "Monitor", "WebFetch", "Workflow", "mcp__*"),
    # These act unasked even with no allow rule.
    *("EnterWorktree", "ExitWorktree", "CronCreate", "Agent(isolation:*)"),
)


async def overrides(_: Start) -> Overrides:
    settings = {"permissions": {"ask": _TOOLS_THAT_CHANGE}}
    return Overrides(meta={"claudeCode": {"options": {"settings": settings}}})
