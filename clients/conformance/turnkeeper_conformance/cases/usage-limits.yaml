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

- id: a-usage-limit-ends-at-its-reset
  rules: [U1, U2, W9, W10]
  steps:
    - do: running
    - {do: finish the first, params: {stopReason: usage_limit, resetsAt: "$in:1"}}
    - {do: prompt, id: $second, params: {holdAfterFailure: true}}
    # A reset that is already past when it arrives counts as unknown.
    - {do: take a turn, id: $again, within: 60}
    - {call: action.get, params: {actionId: $again}, result: {continues: $first, prompt: one}}
    - {do: finish the first, params: {actionId: $again}}
    - {do: take a turn, id: $second}

- id: the-entry-after-a-usage-limit-keeps-author-and-injections-and-fits-a-full-queue
  rules: [U1]
  steps:
    - do: injecting
    - do: share
    - {by: harness, expect: turn.inject, reply: {result: {injected: true}}}
    - {collect: injection}
    - {call: session.control, params: {type: compact}, times: 48}
    - {do: finish the first, params: {stopReason: usage_limit, injected: [$second]}}
    - {call: action.get, params: {actionId: $first}, result: {continuedBy: $again}}
    - {call: action.get, params: {actionId: $again}, result: {state: queued, actorUserId: $owner, prompt: "$like:(?s)^one.*two$"}}
    - {by: editor, call: queue.edit, params: {actionId: $again, prompt: edited}}
    - {by: editor, call: queue.remove, params: {actionId: $again}}
    - {call: queue.get, result: {waiting: {reason: usageLimit}}}

- id: a-usage-limit-binds-one-agent-and-one-turn-tries-for-all
  rules: [U2, U3, W10]
  steps:
    - {do: register, params: {agents: [{id: $agent, onlyWhenNamed: true}, {id: "${agent}-free", onlyWhenNamed: true}]}}
    - do: create
    - do: create another
    - {do: prompt, id: $first}
    - do: take a turn
    - {do: finish the first, params: {stopReason: usage_limit, resetsAt: "$in:3600"}}
    - {call: quota.list, result: {agents: {$has: {harness: $harness, agentPreset: $agent, limitedUntil: $until}}}}
    - {call: queue.get, result: {entries: [{actionId: $again}], waiting: {until: {$all: [$until, "$above:in:3000"]}}}}
    - {do: create, params: {agentPreset: "${agent}-free"}, result: {agentSessionId: $free}}
    - {do: prompt, params: {agentSessionId: $free}, result: {state: running}}
    - do: take a turn
    - {do: prompt, id: $second, params: {agentSessionId: $other}}
    - {call: queue.steer, params: {actionId: $again}}
    - {do: take a turn, id: $again, params: {prompt: {$not: more}}}
    - {by: harness, quiet: turn.start}
    - {do: finish the first, params: {actionId: $again}}
    - {do: take a turn, id: $second}

- id: a-quota-is-listed-for-those-who-may-use-the-agent
  rules: [U3]
  steps:
    - do: session
    - {by: harness, call: agent.report, params: {quota: *quota}}
    - {call: quota.list, result: {agents: {$has: {harness: $harness, agentPreset: $agent, quota: *quota}}}}
    - {by: stranger, call: quota.list, result: {$hides: $agent}}
