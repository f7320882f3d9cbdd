# Every webhook here leads to the kit's own receiver.

- id: each-person-has-a-secret-that-they-can-rotate
  rules: [K3]
  steps:
    - {call: webhook.secret, times: 2, result: {secret: {$all: ["$like:^whsec_", $old]}}}
    - {by: stranger, call: webhook.secret, result: {secret: {$not: $old}}}
    - {call: webhook.rotate, id: $rotation, times: 2, result: {secret: {$all: [{$not: $old}, $secret]}}}
    - {call: webhook.secret, result: {secret: $secret}}
    - {by: [owner, bot], call: webhook.secret, params: {scope: global}, error: forbidden}
    - {by: harness, error: forbidden, each: [{call: webhook.secret}, {call: webhook.rotate}, {call: webhook.deliveries}]}
    - {by: stranger, call: webhook.deliveries, result: {deliveries: []}}

- id: a-private-address-is-refused-however-it-is-spelled
  rules: [K5]
  needs: [webhooks]
  steps:
    - do: register
    - {do: future task, params: &private {webhook: "http://[::ffff:127.0.0.1]:${port}/${task}"}, error: invalid_params}
    - {do: future task, params: {webhook: "http://127.1:${port}/${task}"}, error: invalid_params}
    - {do: future task, params: {webhook: "file:///${task}"}, error: invalid_params}
    - do: future task
    - {call: task.update, params: *private, error: invalid_params}

- id: the-end-of-a-run-is-posted-and-signed
  rules: [K1, K3, K4, A8]
  fresh: true
  steps:
    - {call: webhook.secret, result: {secret: $old}}
    - {call: webhook.rotate, result: {secret: $secret}}
    - do: register
    - {do: task, params: {webhook: &receiver "http://${host}:${port}/${task}", maxBlockedResumes: 0}}
    - do: share the task
    - {by: editor, call: task.get, result: {task: {webhook: $absent, executions: [{id: $run}]}}, until: true}
    - {call: task.get, result: {task: {webhook: *receiver}}}
    - do: take a round
    - {do: say, with: {words: "GOAL: blocked ask @everyone"}}
    - posted: {type: task.failed, key: $task, result: failed, executionId: $run, agentSessionId: $session, text: $line, content: $line}
      id: $delivery
      signed: [$secret, $old]
    - call: webhook.deliveries
      until: true
      result: {deliveries: [{id: $delivery, state: delivered, attempts: 1, text: {$hides: "@everyone"}}]}
    - {call: webhook.deliveries, params: {state: pending}, result: {deliveries: []}}
    - {by: editor, call: webhook.deliveries, result: {deliveries: []}}

- id: a-webhook-is-tried-again-under-its-id
  rules: [K4]
  steps:
    - {call: webhook.secret, result: {secret: $secret}}
    - do: register
    - {do: task, params: {webhook: *receiver, timeoutMs: 1}}
    - {posted: $event, id: $delivery, signed: [$secret], status: 302}
    - {posted: $event, id: $delivery, signed: [$secret], within: 5}
    - {call: webhook.deliveries, until: true, params: {limit: 1}, result: {deliveries: [{state: delivered, attempts: 2}]}}

- id: a-webhook-that-is-gone-is-given-up
  rules: [K4]
  fresh: true
  steps:
    - {call: webhook.secret, result: {secret: $secret}}
    - do: register
    - {do: task, params: {webhook: *receiver, timeoutMs: 1}}
    - {posted: $any, signed: [$secret], status: 410}
    - {call: webhook.deliveries, until: true, result: {deliveries: [{state: failed, nextAttemptAt: $absent}]}}

- id: the-global-webhook-hears-of-sessions
  rules: [K2]
  disposable: true
  steps:
    - {by: admin, call: webhook.secret, params: {scope: global}, result: {secret: $secret}}
    - {by: admin, call: config.set, params: {webhook: *receiver}}
    - {call: config.get, result: {webhook: $absent}}
    - do: busy
    - do: ask
    - {posted: {type: session.question, agentSessionId: $session}, signed: [$secret]}
    - do: fail the first
    - {posted: {type: session.paused, actionId: $first}, signed: [$secret]}
    - {call: queue.remove, params: {actionId: $third}}
    - {call: queue.resume}
    - do: take a turn
    - {do: finish the first, params: {actionId: $second}}
    - {posted: {type: session.drained}, signed: [$secret]}
    - {by: admin, call: config.set, params: {webhook: null}}
