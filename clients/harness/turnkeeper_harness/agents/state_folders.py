"""The state of each well-known agent, as the `workspace` sandbox opens it."""

from turnkeeper_harness.sandbox.agent_state import StateFolder

_EXTENSIONS = ("agents/", "commands/", "hooks/", "skills/")
_LIKE_GEMINI = ("settings.json", "trustedFolders.json", ".env", "extensions/", "bin/", *_EXTENSIONS)

CLAUDE = (
    StateFolder(
        ".claude",
        ("CLAUDE_CONFIG_DIR", ""),
        read_only=(
            *("settings.json", "settings.local.json", "CLAUDE.md", "rules/", "plugins/", "local/"),
            *_EXTENSIONS,
        ),
        temporary=("shell-snapshots/", "session-env/", "backups/", "ide/"),
        copied=".claude.json",
    ),
)
CODEX = (
    StateFolder(
        ".codex",
        ("CODEX_HOME", ""),
        read_only=(
            *("config.toml", "hooks.json", ".env", "AGENTS.md", "rules/", "prompts/", "agents/"),
            *("plugins/", "packages/", "skills/"),
        ),
        temporary=("shell_snapshots/", "tmp/", ".tmp/"),
    ),
)
OPENCODE = (
    StateFolder(
        ".local/share/opencode",
        ("XDG_DATA_HOME", "opencode"),
        read_only=("bin/",),
        temporary=("snapshot/",),
    ),
    StateFolder(".local/state/opencode", ("XDG_STATE_HOME", "opencode")),
    # It doesn't start unless the folder and this file are there.
    StateFolder(".config/opencode", ("XDG_CONFIG_HOME", "opencode"), (".gitignore", "./")),
)
QWEN = (StateFolder(".qwen", ("QWEN_HOME", ""), ("QWEN.md", *_LIKE_GEMINI)),)
VIBE = (
    StateFolder(
        ".vibe",
        ("VIBE_HOME", ""),
        read_only=(
            *("config.toml", "hooks.toml", "trusted_folders.toml", ".env", "AGENTS.md"),
            *("tools/", "agents/", "prompts/", "plugins/", "skills/"),
        ),
    ),
)
GEMINI = (StateFolder(".gemini", None, ("GEMINI.md", *_LIKE_GEMINI)),)
GOOSE = (
    StateFolder(".local/share/goose", ("XDG_DATA_HOME", "goose")),
    StateFolder(".local/state/goose", ("XDG_STATE_HOME", "goose")),
)
COPILOT = (StateFolder(".copilot", ("COPILOT_HOME", ""), ("pkg/", *_EXTENSIONS)),)
CURSOR = (StateFolder(".cursor", None, ("extensions/", *_EXTENSIONS)),)
KIMI = (StateFolder(".kimi", None, ("skills/",)),)
