- id: the-digest-has-what-ended-for-those-who-can-see-it
  rules: [T12]
  fresh: true
  steps:
    - do: running
    - {do: spend, with: {round: $first, amount: 0.25}}
    - do: finish the first
    - do: task
    - do: take a round
    - do: say done
    - {call: task.wait}
    - call: digest.get
      result:
        totals: {runs: 1, runsDone: 1, prompts: 1, promptsCompleted: 1, costUsd: 0.25, unknownCosts: 1}
        runs: [{key: $task, result: done, lastReply: "$like:All is well"}]
        prompts: [{actionId: $first, prompt: one, costUsd: 0.25}]
        attention: []
    - {call: digest.get, params: {since: "2999-01-01T00:00:00Z"}, result: &nothing {runs: [], prompts: [], totals: {runs: 0, costUsd: $absent}}}
    - {by: viewer, call: digest.get, result: *nothing}
    - do: share the task
    - {by: viewer, call: digest.get, result: {runs: [{key: $task}], prompts: []}}

- id: what-needs-a-person-stays-until-it-is-dealt-with
  rules: [T12]
  fresh: true
  steps:
    - do: question
    - {call: digest.get, result: {attention: [{kind: question, agentSessionId: $session, id: $absent}]}}
    - do: fail the first
    - {call: digest.get, result: {attention: [{kind: queue}]}}
    - {call: action.seen, params: {actionId: $first}}
    - {do: task, params: {timeoutMs: 1}}
    - {call: task.wait}
    - {call: digest.get, params: {since: "2999-01-01T00:00:00Z"}, result: {attention: [{kind: run, key: $task, result: failed, id: $item}]}}
    - {by: stranger, call: digest.get, result: {attention: []}}
    - {by: stranger, call: digest.dismiss, params: {id: $item}, error: not_found}
    - {by: bot, call: digest.dismiss, params: {id: $item}, error: forbidden}
    - {call: digest.dismiss, params: {id: $item}}
    - {by: bot, call: digest.get, result: {attention: []}}
