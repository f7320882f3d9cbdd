- id: a-viewer-can-only-read
  rules: [A1]
  steps:
    - do: busy
    - do: share
    - {by: viewer, call: queue.get}
    - {by: viewer, call: queue.edit, params: {actionId: $second, prompt: mine}, error: forbidden}
    - {by: viewer, call: session.control, params: {type: stop}, error: forbidden}
    - {by: editor, call: queue.remove, params: {actionId: $second}}
    - {by: editor, call: session.grant, params: {name: $stranger, level: view}, error: forbidden}
    - {by: editor, call: session.delete, error: forbidden}
    - {call: token.list, error: forbidden}

- id: an-unseen-session-is-forbidden
  rules: [A2]
  steps:
    - do: session
    - {by: stranger, call: queue.get, error: forbidden}
    - {by: stranger, call: queue.get, params: {agentSessionId: $no such session}, error: forbidden}
    - {by: stranger, call: session.list, result: {sessions: []}}
    - {by: rival, call: queue.get, error: forbidden}

- id: no-program-approves-its-own-work
  rules: [A3]
  steps:
    - do: question
    - {by: bot, call: session.control, params: &approve {type: respondToPermission, requestId: $question, answer: {kind: selected, optionId: fine}}, error: forbidden}
    - {by: harness, call: session.control, params: *approve, error: forbidden}
    - {by: bot, call: session.update, params: {permissions: allow}, error: forbidden}
    - {by: bot, call: session.control, params: {type: setConfigOption, configId: mode, value: free}, error: forbidden}
    - {by: bot, call: session.control, params: {type: compact}}
    - {call: queue.get, result: {entries: [{actorUserId: $owner}]}}

- id: a-withdrawn-grant-ends-at-once
  rules: [A4]
  steps:
    - do: session
    - do: share
    - {by: viewer, call: session.subscribe}
    - {by: viewer, expect: agent_session_queue}
    - {call: session.grant, params: {name: $viewer, level: none}}
    - {call: queue.pause}
    - {by: viewer, expect: subscription_ended, params: {agentSessionId: $session}}
    - {by: viewer, quiet: agent_session_queue}

- id: a-revoked-token-ends-at-once
  rules: [A4]
  steps:
    - {by: admin, call: token.create, params: {name: $passer, role: user}, result: {token: $token.passer}}
    - {by: passer, call: hello}
    - {by: admin, call: token.revoke, params: {name: $passer}}
    - {by: passer, closed: 4401}
    - {upgrade: {token: $token.passer}, status: 401}

- id: a-revoked-names-work-ends
  rules: [A6]
  steps:
    - do: session
    - {by: admin, call: token.create, params: {name: $passer, role: user}, result: {token: $token.passer}}
    - {call: session.grant, params: {name: $passer, level: edit}}
    - {by: passer, call: session.control, id: $first, params: {type: prompt, prompt: one}}
    - {by: harness, expect: turn.start, id: $first, reply: {result: {}}}
    - {by: passer, call: session.control, id: $second, params: {type: prompt, prompt: two}}
    - {by: admin, call: token.revoke, params: {name: $passer}, result: {runs: 0, turns: 1, prompts: 1}}
    - do: cancel the first
    - {call: action.get, params: {actionId: $second}, result: {state: removed, prompt: two}}
    - {by: harness, quiet: turn.start}

- id: a-withdrawn-grants-prompts-are-removed
  rules: [A7]
  steps:
    - do: running
    - do: share
    - {by: editor, call: session.control, id: $second, params: {type: prompt, prompt: two}}
    - {call: session.control, id: $third, params: {type: prompt, prompt: three}}
    - {call: session.grant, params: {name: $editor, level: view}, result: {prompts: 1}}
    - {call: queue.get, result: {entries: [{actionId: $third}]}}

- id: watchers-follow-what-they-can-see
  rules: [A5]
  steps:
    - do: session
    - {by: viewer, call: session.watch}
    - {by: stranger, call: session.watch}
    - {call: session.grant, params: {name: $viewer, level: view}}
    - {by: viewer, expect: session_state, params: {session: {level: view, queued: 0}}}
    - {call: session.delete}
    - {by: viewer, expect: session_state, params: {agentSessionId: $session, session: $absent}}
    - {by: stranger, quiet: session_state}
