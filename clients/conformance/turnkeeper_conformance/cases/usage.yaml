- id: usage-outlasts-its-session-and-is-private
  rules: [V1, H21]
  fresh: true
  steps:
    - do: running
    - {do: spend, with: {round: $first, amount: 0.25}, params: {tokens: 70}}
    - {do: finish the first, params: {tokens: 100}}
    - {call: session.delete}
    - call: usage.get
      params: {by: agent}
      result:
        total: {costUsd: 0.25, tokens: 100}
        rows: [{key: $agent, costUsd: 0.25, tokens: 100}]
    - {call: usage.get, params: {since: "2999-01-01"}, result: &nothing {rows: [], total: {turns: 0, costUsd: $absent}}}
    - {call: usage.get, params: {until: "2000-01-01"}, result: *nothing}
    - {by: viewer, call: usage.get, result: *nothing}
    - {call: usage.get, params: {since: soon}, error: invalid_params}

- id: an-unknown-cost-is-not-zero
  rules: [V1]
  fresh: true
  steps:
    - do: running
    - do: finish the first
    - call: usage.get
      params: {by: task}
      result: {rows: [{key: $absent, turns: 1, costUsd: $absent, unknownCosts: 1, tokens: $absent, unknownTokens: 1}]}

- id: usage-over-http
  rules: [V1]
  fresh: true
  steps:
    - do: running
    - do: finish the first
    - {http: "GET /usage?by=agent&since=2000-01-01", result: {total: {turns: 1}, rows: [{key: $agent}]}}

- id: a-run-gets-no-round-past-its-tokens
  rules: [G9, H21]
  steps:
    - do: register
    - {do: task, params: {maxTokens: 100}}
    - do: take a round
    - {do: finish the first, params: {actionId: $round, tokens: 60}}
    - do: take a round
    - {do: finish the first, params: {actionId: $round, tokens: 60}}
    - {call: task.wait, result: {task: {status: failed, executions: [{tokens: 120, rounds: 2}]}}}

- id: the-daily-cap-holds-back-runs-and-rounds
  rules: [V2]
  disposable: true
  steps:
    - do: register
    - do: task
    - do: take a round
    - {do: spend, with: {amount: 2}}
    - {by: admin, call: config.set, params: {maxCostUsdPerDay: 1}}
    - {do: finish the first, params: {actionId: $round}}
    - {call: task.get, result: {task: {status: running, executions: [{cappedUntil: $until}]}}}
    - {call: digest.get, result: {dailyCap: {maxCostUsdPerDay: 1, until: $until}}}
    - {do: task, params: {key: "${task}-next"}}
    - {call: task.get, params: {key: "${task}-next"}, result: {task: {waiting: dailyCap}}}
    - {by: admin, call: config.set, params: {maxCostUsdPerDay: null}}
    - do: take a round
    - {call: task.get, result: {task: {executions: [{cappedUntil: $absent}]}}}
