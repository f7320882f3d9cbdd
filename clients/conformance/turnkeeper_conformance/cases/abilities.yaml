- id: a-session-can-only-tighten-the-sandbox
  rules: [H11]
  steps:
    - do: session
    - {call: session.update, params: {sandbox: basic}, error: invalid_params}
    - by: harness
      call: harness.register
      params: {instanceId: $instance, capacity: 8, agents: [{id: $agent, onlyWhenNamed: true, sandbox: "off"}], users: [$owner]}
    - {call: session.update, params: {sandbox: basic}, result: {sandbox: basic}}
    - {call: session.update, params: {sandbox: "off"}, error: invalid_params}
    - {call: session.control, id: $first, params: {type: compact}}
    - {by: harness, expect: turn.start, id: $first, params: {sandbox: basic}, reply: {result: {}}}

- id: the-workspace-sandbox-needs-a-harness-that-can-give-it
  rules: [H11]
  steps:
    - do: session
    - by: harness
      call: harness.register
      params: {instanceId: $instance, capacity: 8, agents: [{id: $agent, onlyWhenNamed: true, sandbox: basic}], users: [$owner]}
    - {call: session.update, params: {sandbox: workspace}, error: invalid_params}
    - by: harness
      call: harness.register
      params: {instanceId: $instance, capacity: 8, agents: [{id: $agent, onlyWhenNamed: true, sandbox: basic, maxSandbox: workspace}], users: [$owner]}
    - {call: session.update, params: {sandbox: workspace}, result: {sandbox: workspace}}
    - {call: session.control, id: $first, params: {type: compact}}
    - {by: harness, expect: turn.start, id: $first, params: {sandbox: workspace}, reply: {result: {}}}

- id: a-harness-is-asked-to-check-its-agents
  rules: [H13]
  steps:
    - do: register
    - {by: stranger, call: harness.check, params: {harness: $harness}, error: not_found}
    - {call: harness.check, later: checking, params: {harness: $harness}}
    - {by: harness, expect: agent.check, reply: {result: {agents: [{id: $agent, program: null, status: loggedOut}]}}}
    - {collect: checking, result: {agents: [{id: $agent, status: loggedOut}]}}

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

- id: only-an-owner-in-person-loosens-the-sandbox
  rules: [H11]
  steps:
    - {do: register, params: {agents: [{id: $agent, onlyWhenNamed: true, sandbox: basic, maxSandbox: workspace}]}}
    - do: create
    - do: share
    - {by: bot, call: session.update, params: {sandbox: workspace}}
    - {by: [bot, editor, harness], call: session.update, params: {sandbox: basic}, error: forbidden}
    - {call: session.update, params: {sandbox: basic}}
    - do: register
    - {do: create, params: {sandbox: basic}, error: invalid_params}

- id: a-job-carries-the-sandbox-and-a-run-shows-what-it-blocked
  rules: [H11]
  steps:
    - {do: register, params: {agents: [{id: $agent, onlyWhenNamed: true, sandbox: basic}]}}
    - {do: task, params: {sandbox: basic, check: verify}}
    - {do: take a round, params: {sandbox: basic}}
    - by: harness
      call: turn.update
      params:
        actionId: $round
        seq: 1
        updates:
          - {sessionUpdate: tool_call, toolCallId: t, title: It wrote outside, _meta: {turnkeeper: {blocked: true}}}
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: "GOAL: complete"}}
    - {do: finish the first, params: {actionId: $round}}
    - {do: pass the check, params: {sandbox: basic}}
    - {call: task.wait, result: {task: {executions: [{sandboxNotice: It wrote outside}]}}}

- id: an-offline-harness-cant-be-checked
  rules: [H13]
  steps:
    - do: busy
    - do: lose the harness
    - {call: harness.check, params: {harness: $harness}, error: invalid_state}

- id: mcp-servers-are-bounded-and-shown-to-nobody-else
  rules: [H18]
  steps:
    - {do: register, params: {can: [mcp]}}
    - do: create
    - {call: session.update, params: &secret {mcpServers: [{name: docs, command: [docs], env: {KEY: $key}}]}}
    - {by: [bot, harness], call: session.update, params: *secret, error: forbidden}
    - {call: session.update, params: {mcpServers: [{name: docs, command: ["$wide:65536"]}]}, error: too_large}
    - {result: {$hides: $key}, each: [{call: session.get}, {call: session.list}, {call: session.log}, {call: queue.get}]}

- id: an-admin-adds-a-workspace-once
  rules: [X7]
  disposable: true
  steps:
    - {by: admin, call: workspace.add, params: {path: /usr/share}, result: {id: $folder}}
    - {by: admin, call: workspace.add, params: {path: /usr/share}, result: {id: $folder}}
    - {by: admin, call: workspace.add, params: {path: "/${site}"}, error: not_found}
    - {by: admin, call: options.get, until: true, result: {workspaces: {$has: {workspaceId: $folder}}}}

- id: a-hint-reaches-a-harness-that-can-prepare-and-stores-nothing
  rules: [H22]
  steps:
    - do: session
    - do: share
    - {call: session.prepare, result: {}}
    - {by: harness, quiet: agent.prepare}
    - {do: register, params: {can: [prepare]}}
    - {call: session.control, params: {type: setModel, model: large}}
    - {by: harness, call: agent.report, params: {resumeId: earlier}}
    - {call: session.get, result: {lastSeq: $seq, revision: $revision, updatedAt: $time}}
    - {by: [viewer, stranger], call: session.prepare, error: forbidden}
    - {by: editor, call: session.prepare, result: {}}
    - by: harness
      expect: agent.prepare
      params: {agentSessionId: $session, agentPreset: $agent, actorUserId: $editor, settings: {model: large}, resumeId: earlier}
    - {call: session.get, result: {lastSeq: $seq, revision: $revision, updatedAt: $time}}

- id: a-hint-is-dropped-if-the-prompt-would-wait
  rules: [H22]
  steps:
    - {do: register, params: {can: [prepare], capacity: 1}}
    - do: create
    - do: create another
    - {call: queue.pause}
    - {call: session.prepare}
    - {call: queue.resume}
    - do: prompt
    - do: take a turn
    - {call: session.prepare}
    - {call: session.prepare, params: {agentSessionId: $other}}
    - {by: harness, quiet: agent.prepare}
