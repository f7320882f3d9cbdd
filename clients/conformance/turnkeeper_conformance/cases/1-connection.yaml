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

- id: limits
  rules: [M1]
  steps:
    - do: running
    - {call: session.control, params: {type: prompt, prompt: "$text:1048577"}, error: too_large}
    - {call: session.control, params: {type: prompt, prompt: "$text:1000000"}, times: 4}
    - {call: session.control, params: {type: prompt, prompt: "$text:1000000"}, error: queue_full}
    - {call: queue.clear}
    - {call: session.control, params: {type: compact}, times: 50}
    - {call: session.control, params: {type: compact}, error: queue_full}
