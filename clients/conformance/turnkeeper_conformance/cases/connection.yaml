- id: hello-signs-in
  rules: [C1]
  steps:
    - {by: nobody, call: session.list, error: unauthenticated}
    - {by: nobody, call: hello, params: {token: wrong}, error: unauthenticated}
    - {by: nobody, call: hello, params: {token: $token.owner}, result: {protocolVersion: 1, principal: {name: $owner, role: user}, limits: {queueEntries: 50}}}
    - {by: nobody, call: session.list}

- id: a-stranger-has-ten-seconds
  rules: [C1]
  slow: true
  steps:
    - {by: nobody, closed: 4401, within: 10}

- id: bad-upgrades-are-refused
  rules: [C2]
  steps:
    - {upgrade: {token: wrong}, status: 401}
    - {upgrade: {token: $token.owner, Origin: "https://foreign.invalid"}, status: 403}
    - {upgrade: {token: $token.owner}, status: 101}

- id: calls-take-effect-in-order
  rules: [C3]
  steps:
    - do: running
    - {call: action.wait, later: waiting, params: {actionId: $first}}
    - {call: session.control, later: a, params: {type: prompt, prompt: a}}
    - {call: session.control, later: b, params: {type: prompt, prompt: b}}
    - {call: queue.get, result: {entries: [{prompt: a}, {prompt: b}]}}
    - do: finish the first
    - {collect: waiting, result: {state: completed}}

# The situations of section 7 of the JSON-RPC 2.0 specification, with this protocol's methods.
- id: jsonrpc-single-calls
  rules: [J1]
  steps:
    - {send: {jsonrpc: "2.0", id: 3, method: hello, params: {}}, answer: {id: 3, result: $any}}
    - {send: {jsonrpc: "2.0", id: "1", method: foobar}, answer: {id: "1", error: {code: -32601}}}
    - {send: '{"jsonrpc": "2.0", "method": "hello, "params": "bar", "baz]', answer: {id: null, error: {code: -32700}}}
    - {send: {jsonrpc: "2.0", method: 1, params: bar}, answer: {id: null, error: {code: -32600}}}
    - {send: {jsonrpc: "2.0", method: hello, params: {}}}
    - {send: {jsonrpc: "2.0", method: foobar}}
    - {quiet: answers}

- id: jsonrpc-batches
  rules: [J1]
  steps:
    - {send: '[{"jsonrpc": "2.0", "method": "hello", "id": "1"}, {"jsonrpc": "2.0", "method"]', answer: {id: null, error: {code: -32700}}}
    - {send: [], answer: &invalid {id: null, error: {code: -32600}}}
    - {send: [1], answer: [*invalid]}
    - {send: [1, 2, 3], answer: [*invalid, *invalid, *invalid]}
    - send:
        - {jsonrpc: "2.0", id: "1", method: hello}
        - {jsonrpc: "2.0", method: hello}
        - {foo: boo}
        - {jsonrpc: "2.0", id: "5", method: foo.get, params: {name: myself}}
        - {jsonrpc: "2.0", id: "9", method: session.list}
      answer: [{id: "1", result: $any}, {id: "5", error: {code: -32601}}, {id: "9", result: $any}, *invalid]
    - {send: [{jsonrpc: "2.0", method: hello}, {jsonrpc: "2.0", method: session.list}]}
    - {quiet: answers}

- id: params-go-by-name
  rules: [J2]
  steps:
    - {send: {jsonrpc: "2.0", id: 1, method: hello, params: [42, 23]}, answer: {id: 1, error: {code: -32602}}}
    - {call: session.list, params: {surprise: 1}, error: {code: -32602, message: "$like:surprise", data: {field: surprise}}}

- id: absent-fields-and-times
  rules: [J3]
  steps:
    - do: running
    - {call: session.control, params: {type: compact}}
    - call: queue.get
      result:
        waiting: $absent
        entries:
          - {kind: compact, prompt: $absent, attachments: $absent, version: $absent, createdAt: '$like:^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$'}

- id: discover
  rules: [J4]
  steps:
    - {call: rpc.discover, result: {openrpc: $any, methods: $any}}

- id: a-bad-value-is-named
  rules: [J2]
  steps:
    - do: session
    - each:
        - {call: session.list, params: {limit: many}, error: {message: "$like:limit", data: {reason: invalid_params, field: limit}}}
        - {call: session.update, params: {onFailure: explode}, error: {message: "$like:onFailure", data: {field: onFailure}}}
        - {call: session.control, params: {type: prompt, prompt: 7}, error: {message: "$like:prompt", data: {field: prompt}}}
        - {call: session.control, params: {type: compact, prompt: a}, error: {data: {field: prompt}}}
        - {call: session.control, params: {type: compact, actionId: short}, error: {data: {field: actionId}}}
        - {call: queue.pause, params: {until: "2999-01-01T00:00:00"}, error: {data: {field: until}}}
    - error: invalid_params
      each:
        - {call: session.control, params: {type: dance}}
        - {call: session.control, params: {type: prompt}}
        - {call: queue.get, params: {surprise: 1}}
        - {call: queue.pause, params: {surprise: 1}}
        - {call: session.create, params: {agentPreset: $agent, harness: $harness, surprise: 1}}
        - {by: harness, call: agent.report, params: {surprise: 1}}
    - {call: session.log, result: {entries: []}}

- id: a-notification-takes-effect
  rules: [J1]
  steps:
    - do: session
    - {send: {jsonrpc: "2.0", method: queue.pause, params: {agentSessionId: $session}}}
    - {call: queue.get, result: {waiting: {reason: paused}}}
    - {send: {jsonrpc: "1.0", id: 1, method: hello}, answer: {error: {code: -32600}}}
    - {send: {jsonrpc: "2.0", id: 0, method: hello}, answer: {id: 0, result: $any}}
    - {quiet: answers}

- id: discover-lists-the-methods
  rules: [J4]
  steps:
    - {by: harness, call: rpc.discover, result: {methods: {$all: [{$has: {name: session.control}}, {$has: {name: turn.finish}}]}}}

- id: nothing-works-before-signing-in
  rules: [C1]
  steps:
    - do: busy
    - {do: every read, by: nobody, error: unauthenticated}
    - {do: every change, by: "nobody#2", error: unauthenticated}
    - by: "nobody#3"
      error: unauthenticated
      each: [{call: hello}, {call: rpc.discover}, {call: session.watch}, {call: options.get}, {do: register}, {do: create}]

- id: hello-says-who-you-are
  rules: [C1]
  steps:
    - {by: bot, call: hello, result: {principal: {name: $bot, role: bot, actsFor: $owner}}}
    - {by: harness, call: hello, result: {principal: {name: $harness, role: harness, actsFor: $absent}}}

- id: health-needs-no-token
  rules: [C2]
  steps:
    - {by: nobody, http: GET /healthz, until: true}
    - {upgrade: {token: $token.owner, Origin: $origin}, status: 101}
    - {upgrade: {token: $token.owner, Origin: "${origin}.foreign.invalid"}, status: 403}
    - {upgrade: {Origin: "https://foreign.invalid"}, status: 403}

- id: a-batch-takes-effect-in-order-and-waits-for-its-slowest-call
  rules: [C3, J1]
  steps:
    - do: running
    - send:
        - {jsonrpc: "2.0", id: 1, method: action.wait, params: {agentSessionId: $session, actionId: $first}}
        - {jsonrpc: "2.0", id: 2, method: session.control, params: {agentSessionId: $session, type: prompt, prompt: a, actionId: $a}}
        - {jsonrpc: "2.0", id: 3, method: queue.edit, params: {agentSessionId: $session, actionId: $a, prompt: b}}
    - {call: queue.get, result: {entries: [{prompt: b}]}}
    - {quiet: answers}
    - do: finish the first
    - {send: {jsonrpc: "2.0", method: hello}, answer: [{result: {state: completed}}, {result: $any}, {result: $any}]}

- id: a-question-or-an-injection-holds-up-no-later-call
  rules: [C3]
  steps:
    - do: injecting
    - do: ask
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 1, updates: [{sessionUpdate: novel}]}}
    - {call: queue.get, result: {running: {injecting: $second, questions: [$any]}}}
