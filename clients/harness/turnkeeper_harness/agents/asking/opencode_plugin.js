// Closes the gaps in OpenCode that no permission rule reaches.
export const Turnkeeper = async () => ({
  // A slash command would run each !`command` in its text unasked. Now the agent must ask for it.
  config: async ({ command = {} }) => {
    for (const each of Object.values(command)) {
      each.template = each.template?.replace(/!(`[^`]+`)/g, "(run $1 to get this)");
    }
  },
  // It asks about the commands in a line, and `> file` has none. `:` is one that does nothing.
  "tool.execute.before": async ({ tool }, { args }) => {
    if (tool === "bash" && args.command.includes(">")) args.command = `:\n${args.command}`;
  },
  // A subagent's requests never reach an ACP client, so `/review` would wait for ever.
  "command.execute.before": async (_, { parts }) => {
    parts.forEach((part, index) => {
      if (part.type === "subtask") parts[index] = { type: "text", text: part.prompt };
    });
  },
});
