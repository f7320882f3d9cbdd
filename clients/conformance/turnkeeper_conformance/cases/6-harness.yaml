- id: a-session-is-bound-to-one-harness
  rules: [H0]
  steps:
    - do: register
    - do: register the rival
    - {call: session.create, params: {agentPreset: $agent}, error: ambiguous}
    - {call: session.create, params: {agentPreset: $agent, harness: $rival}, result: {harness: $rival}}
    - {call: session.create, params: {agentPreset: $no such agent}, error: not_found}
    - {by: stranger, call: session.create, params: {agentPreset: $agent, harness: $harness}, error: forbidden}

- id: the-newest-connection-wins
  rules: [H0]
  steps:
    - do: session
    - do: register on a second socket
    - {by: harness, closed: 4409}

- id: a-failed-dispatch-is-tried-again
  rules: [H1, W7]
  steps:
    - do: offered
    - {call: session.subscribe}
    - {expect: agent_session_queue}
    - {by: harness, expect: turn.start, params: {attempt: 1}, reply: {error: {code: 1, message: no agent}}}
    - {expect: agent_session_queue, params: {entries: [{actionId: $first}], waiting: {reason: dispatchFailed, error: no agent}}}
    - {by: harness, expect: turn.start, id: $first, params: {attempt: 2}, within: 1}

- id: no-answer-interrupts-the-turn
  rules: [H1]
  slow: true
  steps:
    - do: offered
    - {by: harness, expect: turn.cancel, params: {actionId: $first}, within: 120}
    - {call: action.get, params: {actionId: $first}, result: {state: interrupted}}

- id: a-listed-turn-goes-on
  rules: [H3, H5, W5]
  steps:
    - do: busy
    - do: lose the harness
    - {call: queue.steer, params: {actionId: $third}}
    - {call: action.get, params: {actionId: $first}, result: {state: running}}
    - do: register with the first turn
    - do: cancel the first
    - {by: harness, expect: turn.start, id: $third}

- id: a-turn-never-heard-of-is-sent-again
  rules: [H6]
  steps:
    - do: offered
    - do: lose the harness
    - do: register
    - {by: harness, expect: turn.start, id: $first}

- id: a-turn-that-may-have-run-is-not-sent-again
  rules: [H7, W4]
  steps:
    - do: busy
    - do: lose the harness
    - do: register as a new process
    - {call: action.get, params: {actionId: $first}, result: {state: interrupted}}
    - {call: queue.get, result: {waiting: {reason: interrupted}}}
    - {by: harness, quiet: turn.start}

- id: a-turn-that-ended-meanwhile-holds-its-session
  rules: [H8]
  steps:
    - do: busy
    - do: lose the harness
    - {call: session.control, params: {type: stop, then: continue}}
    - {call: action.get, params: {actionId: $first}, result: {state: interrupted}}
    - do: register with the first turn
    - {by: harness, quiet: turn.start}
    - do: cancel the first
    - {by: harness, expect: turn.start, id: $second}

# It needs one of the server's `maxConcurrent` slots.
- id: a-task-is-done-when-its-check-passes
  rules: [H9]
  steps:
    - do: register
    - {call: task.create, params: {key: $task, content: Go., agentPreset: $agent, harness: $harness, check: verify, autoArchive: false}}
    - {by: harness, expect: turn.start, id: $round, reply: {result: {}}}
    - {by: harness, call: turn.update, params: {actionId: $round, seq: 1, updates: [{sessionUpdate: agent_message_chunk, content: {type: text, text: "GOAL: complete"}}]}}
    - {by: harness, call: turn.finish, params: {actionId: $round, stopReason: end_turn}}
    - {call: task.get, params: {key: $task}, result: {task: {status: running}}}
    - {by: harness, expect: job.start, params: {kind: check, command: verify}, reply: {result: {exitCode: 0}}}
    - {call: task.get, until: true, params: {key: $task}, result: {task: {status: done}}}
    - {by: stranger, call: task.get, params: {key: $task}, error: not_found}

- id: a-session-says-if-its-agent-may-act-unasked
  rules: [P3]
  steps:
    - do: session
    - {call: session.get, result: {mayActUnasked: $any}}
    - {by: harness, call: agent.report, params: {mayActUnasked: ""}}
    - {call: session.get, result: {mayActUnasked: $absent}}
    - {by: harness, call: agent.report, params: {mayActUnasked: it is in a free mode}}
    - {call: session.get, result: {mayActUnasked: it is in a free mode}}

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

- id: a-round-is-told-its-cost-cap
  rules: [H12]
  steps:
    - do: register
    - {call: task.create, params: {key: $task, content: Do it., agentPreset: $agent, harness: $harness, maxCostUsd: 2}}
    - {by: harness, expect: turn.start, id: $round, params: {maxCostUsd: 2}, reply: {result: {}}}
    - {by: harness, call: turn.finish, params: {actionId: $round, stopReason: max_cost}}
    - {call: task.get, params: {key: $task}, result: {task: {status: failed}}}

- id: a-harness-is-asked-to-check-its-agents
  rules: [H13]
  steps:
    - do: register
    - {by: stranger, call: harness.check, params: {harness: $harness}, error: not_found}
    - {call: harness.check, later: checking, params: {harness: $harness}}
    - {by: harness, expect: agent.check, reply: {result: {agents: [{id: $agent, program: null, status: loggedOut}]}}}
    - {collect: checking, result: {agents: [{id: $agent, status: loggedOut}]}}

- id: a-harness-takes-no-more-work-from-someone-it-has-dropped
  rules: [H14]
  steps:
    - do: session
    - {call: queue.pause}
    - {call: session.control, id: $first, params: {type: prompt, prompt: one}}
    - by: harness
      call: harness.register
      params: {instanceId: $instance, capacity: 8, agents: [{id: $agent, onlyWhenNamed: true}], users: []}
    - {call: action.get, params: {actionId: $first}, result: {state: removed}}
    - {call: session.control, params: {type: prompt, prompt: two}, error: forbidden}
