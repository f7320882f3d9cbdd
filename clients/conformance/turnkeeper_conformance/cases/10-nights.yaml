- id: a-usage-limit-is-waited-out
  rules: [U1, U2, W10]
  steps:
    - do: busy
    - {by: harness, call: turn.finish, params: {actionId: $first, stopReason: usage_limit, error: spent}}
    - call: queue.get
      result:
        entries: [{actionId: $again, prompt: one, continues: $first}, {actionId: $second}, {actionId: $third}]
        waiting: {reason: usageLimit, until: $until}
    - {call: action.get, params: {actionId: $first}, result: {state: failed, stopReason: usage_limit, continuedBy: $again}}
    - {call: queue.retry, params: {actionId: $first}, error: invalid_state}
    - {call: session.create, params: {agentPreset: $agent, harness: $harness}, result: {agentSessionId: $other}}
    - {call: session.control, params: {agentSessionId: $other, type: prompt, prompt: four}, result: {status: queued}}
    - {call: queue.get, params: {agentSessionId: $other}, result: {waiting: {reason: usageLimit, until: $until}}}
    - {by: harness, quiet: turn.start}
    - {call: queue.resume}
    - {by: harness, expect: turn.start, id: $again, params: {prompt: '$like:(?s).one$'}, reply: {result: {}}}
    - {by: harness, call: turn.finish, params: {actionId: $again, stopReason: end_turn}}
    - {call: queue.get, until: true, params: {agentSessionId: $other}, result: {running: {prompt: four}}}

- id: a-quota-is-shown
  rules: [U3]
  steps:
    - do: session
    - {by: harness, call: agent.report, params: {quota: &quota [{name: week, usedPercent: 41.5}]}}
    - {call: session.get, result: {quota: {quota: *quota}}}
    - {call: quota.list, result: {agents: $any}}

- id: a-silent-turn-is-noticed
  rules: [U4]
  slow: true
  steps:
    - do: running
    - {call: queue.get, result: {running: {silentSince: $absent}}}
    - {call: queue.get, until: true, within: 125, result: {running: {silentSince: $any}}}
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 1, updates: [{sessionUpdate: plan}]}}
    - {call: queue.get, result: {running: {silentSince: $absent}}}

- id: an-entry-that-is-being-edited-waits
  rules: [Q9, W11]
  steps:
    - do: busy
    - {by: "owner#2", call: queue.hold, params: {actionId: $second}}
    - do: finish the first
    - {call: queue.get, result: {waiting: {reason: editing}}}
    - {by: harness, quiet: turn.start}
    - {by: "owner#2", drop: true}
    - {by: harness, expect: turn.start, id: $second}
