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
  fresh: true
  steps:
    - {by: admin, call: token.create, params: {name: $passer, role: user}, result: {token: $token.passer}}
    - {by: passer, call: hello}
    - {by: admin, call: token.revoke, params: {name: $passer}}
    - {by: passer, closed: 4401}
    - {upgrade: {token: $token.passer}, status: 401}

- id: a-revoked-names-work-ends
  rules: [A6]
  fresh: true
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

- id: a-lowered-grant-applies-to-an-open-socket
  rules: [A4, A7]
  steps:
    - do: session
    - do: share
    - {do: prompt, by: editor, id: $first}
    - do: take a turn
    - {call: session.messages, until: true, result: {messages: [$any]}}
    - {do: prompt, by: editor, id: $second}
    - {by: editor, call: session.subscribe, params: {afterSeq: 3}}
    - {by: editor, call: action.wait, later: waiting, params: {actionId: $first}}
    - {call: session.grant, params: {name: $editor, level: edit}, result: {runs: 0, turns: 0, prompts: 0}}
    - {call: session.grant, params: {name: $editor, level: view}, result: {runs: 0, turns: 0, prompts: 1}}
    - {by: editor, log: [{kind: finished, requestId: $second, state: removed}]}
    - {do: prompt, by: editor, error: forbidden}
    - {call: session.grant, params: {name: $editor, level: none}}
    - {by: harness, quiet: turn.cancel}
    - do: finish the first
    - {collect: waiting, error: forbidden}
    - {by: editor, call: queue.get, error: forbidden}
    - {by: editor, quiet: log}

- id: a-withdrawn-grant-also-ends-for-the-persons-bots
  rules: [A4, A7]
  fresh: true
  steps:
    - do: running
    - do: make the passer
    - {do: make the helper, params: {actsFor: $passer}}
    - {call: session.grant, params: {name: $passer, level: edit}}
    - {do: prompt, by: [passer, helper]}
    - {by: helper, call: session.subscribe}
    - {call: session.grant, params: {name: $passer, level: none}, result: {prompts: 2}}
    - {by: helper, expect: subscription_ended}
    - {by: helper, call: queue.get, error: forbidden}
    - {call: queue.get, result: {entries: []}}

- id: revoking-a-person-revokes-their-bots
  rules: [A4, A6]
  fresh: true
  steps:
    - do: session
    - do: share
    - do: make the passer
    - {do: make the helper, params: {actsFor: $passer}}
    - {call: session.grant, params: {name: $passer, level: edit}}
    - {do: prompt, by: helper, id: $first}
    - do: take a turn
    - {do: prompt, by: helper, id: $second}
    - {do: prompt, by: editor, id: $third}
    - {by: admin, call: token.revoke, params: {name: $passer}, result: {runs: 0, turns: 1, prompts: 1}}
    - {by: helper, closed: 4401}
    - {upgrade: {token: $token.helper}, status: 401}
    - {by: nobody, call: hello, params: {token: $token.helper}, error: unauthenticated}
    - {call: queue.get, result: {entries: [{actionId: $third}]}}
    - {call: session.log, result: {entries: {$has: {kind: action, requestId: $second, prompt: more}}}}
    - do: cancel the first

- id: revoking-a-bot-spares-its-person
  rules: [A6]
  fresh: true
  steps:
    - do: busy
    - {do: prompt, by: bot}
    - {by: admin, call: token.revoke, params: {name: $bot}, result: {runs: 0, turns: 0, prompts: 1}}
    - {by: bot, closed: 4401}
    - {call: queue.get, result: {entries: [{actionId: $second}, {actionId: $third}], running: {cancelling: $absent}}}

- id: a-revocation-reaches-every-session-and-every-way-of-signing-in
  rules: [A4, A6, X2]
  fresh: true
  steps:
    - do: busy
    - do: create another
    - {call: queue.pause, params: {agentSessionId: $other}}
    - {do: prompt, params: {agentSessionId: $other}}
    - {by: nobody, call: hello, params: {token: $token.owner}}
    - {by: admin, call: token.revoke, params: {name: $owner}, result: {turns: 1, prompts: 3}}
    - {by: [owner, nobody], closed: 4401}
    - {by: admin, call: token.create, params: {name: $owner, role: user}, result: {token: $token.again}}
    - {by: again, call: session.get, result: {level: owner, queued: 0}}
    - {upgrade: {token: $token.owner}, status: 401}

- id: a-revoked-harness-is-cut-off
  rules: [A4]
  fresh: true
  steps:
    - do: session
    - {by: admin, call: token.revoke, params: {name: $harness}}
    - {by: harness, closed: 4401}

- id: a-revocation-stops-runs-and-pauses-tasks
  rules: [A6]
  fresh: true
  steps:
    - do: register
    - {do: task, by: bot}
    - do: take a round
    - {do: future task, params: {key: "${task}-later"}}
    - {by: admin, call: token.revoke, params: {name: $owner}, result: {runs: 1}}
    - do: end the cancelled round
    - {do: end as, by: admin, with: {status: stopped}}
    - {by: admin, call: task.get, params: {key: "${task}-later"}, result: {task: {paused: true}}}

- id: a-prompt-is-removed-with-whoever-last-edited-it
  rules: [A7, Q3]
  steps:
    - do: busy
    - do: share
    - {do: prompt, by: editor, id: $fourth}
    - {call: queue.edit, params: {actionId: $fourth, prompt: adopted}}
    - {by: editor, call: queue.edit, params: {actionId: $second, prompt: theirs}}
    - {call: session.grant, params: {name: $editor, level: none}, result: {prompts: 1}}
    - {call: queue.get, result: {entries: [{actionId: $third}, {actionId: $fourth}]}}

- id: a-revocation-pauses-the-tasks-that-a-name-changed
  rules: [X2]
  fresh: true
  steps:
    - do: register
    - do: future task
    - {do: future task, params: &other {key: "${task}-other"}}
    - {do: make the passer, params: {role: admin}}
    - {by: passer, call: task.update, params: {content: Mine.}}
    - {by: admin, call: token.revoke, params: {name: $passer}}
    - {call: task.get, result: {task: {paused: true}}}
    - {call: task.get, params: *other, result: {task: {paused: false}}}
