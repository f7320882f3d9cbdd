"""Claude: an `ask` rule beats an `allow` rule, and a `deny` rule beats both."""

from turnkeeper_harness.agents.asking.overrides import AgentStart, Overrides

_TOOLS_THAT_CHANGE = (
    *("Bash", "Edit", "Write", "NotebookEdit", "Monitor", "WebFetch", "Workflow", "mcp__*"),
    # These act unasked even with no allow rule.
    *("EnterWorktree", "ExitWorktree", "CronCreate", "Agent(isolation:*)"),
)


async def overrides(_: AgentStart) -> Overrides:
    settings = {"permissions": {"ask": _TOOLS_THAT_CHANGE}}
    return Overrides(meta={"claudeCode": {"options": {"settings": settings}}})
