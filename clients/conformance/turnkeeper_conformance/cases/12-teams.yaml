- id: a-task-is-shared-and-waited-for
  rules: [A8, A9]
  steps:
    - do: register
    - {call: task.create, params: {key: $task, content: Go., agentPreset: $agent, harness: $harness, scratch: true}}
    - {by: harness, expect: turn.start, params: {agentSessionId: $session}, reply: {result: {}}}
    - {call: task.grant, params: {key: $task, name: $viewer, level: view}}
    - {call: task.grant, params: {key: $task, name: $editor, level: edit}}
    - {by: viewer, call: session.get, result: {level: view}}
    - {by: viewer, call: task.wait, params: {key: $task, timeoutMs: 1}, result: {task: {status: running, level: view}}}
    - {by: viewer, call: task.wait, later: waiting, params: {key: $task}}
    - {by: viewer, call: task.stop, params: {key: $task}, error: forbidden}
    - {by: editor, call: task.stop, params: {key: $task}}
    - {collect: waiting, result: {task: {status: stopped}}}
    - {by: editor, call: task.delete, params: {key: $task}, error: forbidden}
    - {call: task.grant, params: {key: $task, name: $viewer, level: none}}
    - {by: viewer, call: task.get, params: {key: $task}, error: not_found}
    - {by: viewer, call: session.get, error: forbidden}

- id: a-listed-bot-runs-tasks-and-nothing-more
  rules: [A10]
  steps:
    - {by: harness, call: harness.register, params: {instanceId: $instance, capacity: 8, agents: &agents [{id: $agent, onlyWhenNamed: true}], workspaces: [{id: site, bots: [$bot], check: verify}]}}
    - {by: bot, call: session.create, params: &place {agentPreset: $agent, harness: $harness, workspace: site}, error: forbidden}
    - {by: bot, call: task.create, params: {<<: *place, key: $task, content: Go., check: "true"}, error: forbidden}
    - {by: bot, call: task.create, params: {<<: *place, key: $task, content: Go.}}
    - {by: harness, expect: turn.start, params: {agentSessionId: $session}, reply: {result: {}}}
    - {by: bot, call: session.control, params: {type: prompt, prompt: one}, error: forbidden}
    - {by: harness, call: harness.register, params: {instanceId: $instance, capacity: 8, agents: *agents, workspaces: [{id: site}]}}
    - {by: bot, call: task.get, params: {key: $task}, result: {task: {status: stopped, check: verify}}}
    - {by: admin, call: session.delete}

- id: an-owners-mcp-servers-reach-the-harness
  rules: [H18]
  steps:
    - do: session
    - do: share
    - {call: session.update, params: &servers {mcpServers: [{name: docs, command: [docs], env: {KEY: k}}]}, error: invalid_params}
    - {by: harness, call: harness.register, params: {instanceId: $instance, capacity: 8, agents: [{id: $agent, onlyWhenNamed: true}], users: [$owner], can: [mcp]}}
    - {by: editor, call: session.update, params: *servers, error: forbidden}
    - {call: session.update, params: *servers, result: {mcpServers: $absent}}
    - {call: session.control, id: $first, params: {type: prompt, prompt: one}}
    - {by: harness, expect: turn.start, id: $first, params: *servers}
