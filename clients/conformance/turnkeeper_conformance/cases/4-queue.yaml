- id: one-turn-at-a-time-in-order
  rules: [Q1]
  steps:
    - do: busy
    - {by: harness, quiet: turn.start}
    - do: finish the first
    - {by: harness, expect: turn.start, id: $second, params: {prompt: two, kind: prompt, actorUserId: $owner}}
    - {call: action.get, params: {actionId: $first}, result: {state: completed, stopReason: end_turn}}
    - {call: action.wait, params: {actionId: $third, timeoutMs: 0}, result: {state: queued}}

- id: settings-take-no-turn
  rules: [Q2]
  steps:
    - do: busy
    - {call: session.control, params: {type: setModel, model: large}, result: {status: sent, state: completed}}
    - {by: harness, expect: session.configure, params: {settings: {model: large}}}
    - do: finish the first
    - {by: harness, expect: turn.start, params: {settings: {model: large}}}

- id: every-change-sends-the-snapshot
  rules: [S1]
  steps:
    - do: running
    - do: share
    - {by: viewer, call: session.subscribe}
    - {by: viewer, expect: agent_session_queue, params: {entries: [], running: {actionId: $first}}}
    - {call: session.control, params: {type: prompt, prompt: a}}
    - {by: viewer, expect: agent_session_queue, params: {entries: [$any]}}
    # Changes in quick succession, seen from their own connection: another node may skip one.
    - {by: editor, call: session.subscribe}
    - {by: editor, expect: agent_session_queue}
    - {by: editor, call: session.control, later: b, params: {type: prompt, prompt: b}}
    - {by: editor, call: session.control, params: {type: prompt, prompt: c}}
    - {by: editor, expect: agent_session_queue, params: {entries: [$any, $any]}}
    - {by: editor, expect: agent_session_queue, params: $last}
    - {by: viewer, call: queue.get, result: $last}

- id: revisions-only-rise
  rules: [S2]
  steps:
    - do: session
    - {call: session.subscribe}
    - {expect: agent_session_queue, params: {revision: $before}}
    - {call: queue.pause, result: {revision: $paused}}
    - {expect: agent_session_queue, params: {revision: $paused}}
    - {call: queue.get, result: {revision: "$above:before"}}
    - {call: queue.resume}
    - {expect: agent_session_queue, params: {revision: "$above:paused"}}

- id: entries-are-in-dispatch-order
  rules: [S2, Q4]
  steps:
    - do: busy
    - {call: queue.get, result: {entries: [{actionId: $second}, {actionId: $third}]}}
    - {call: queue.move, params: {actionId: $third, beforeActionId: $second}}
    - {call: queue.get, result: {entries: [{actionId: $third}, {actionId: $second}]}}
    - {call: queue.move, params: {actionId: $third}}
    - {call: queue.get, result: {entries: [{actionId: $second}, {actionId: $third}]}}

- id: an-edit-replaces-only-the-text
  rules: [Q3]
  steps:
    - do: running
    - do: share
    - {call: session.control, id: $entry, params: {type: prompt, prompt: old, attachments: &files [{uri: "file:///a", name: a}]}}
    - {call: queue.get, result: {entries: [{createdAt: $time}]}}
    - {by: editor, call: queue.edit, params: {actionId: $entry, prompt: new, expectedVersion: 0}}
    - {call: queue.get, result: {entries: [{actionId: $entry, prompt: new, attachments: *files, createdAt: $time, actorUserId: $editor, version: 1}]}}
    - {call: queue.edit, params: {actionId: $entry, prompt: stale, expectedVersion: 0}, error: version_conflict}
    - {call: queue.edit, params: {actionId: $entry, prompt: " "}, error: empty_prompt}
    - {call: session.control, id: $compact, params: {type: compact}}
    - {call: queue.edit, params: {actionId: $compact, prompt: text}, error: not_editable}

- id: an-edit-can-drop-attachments
  rules: [Q3]
  steps:
    - do: running
    - {call: session.control, id: $entry, params: {type: prompt, prompt: look, attachments: *files}}
    - {call: queue.edit, params: {actionId: $entry, prompt: look, attachments: []}}
    - {call: queue.get, result: {entries: [{attachments: $absent, version: 1}]}}

- id: a-removed-entry-never-runs
  rules: [Q4]
  steps:
    - do: busy
    - {call: queue.remove, params: {actionId: $second}}
    - {call: queue.remove, params: {actionId: $first}, error: {data: {reason: not_queued, state: running}}}
    - do: finish the first
    - {by: harness, expect: turn.start, id: $third}
    - {call: action.get, params: {actionId: $second}, result: {state: removed}}

- id: steer
  rules: [Q5]
  steps:
    - do: busy
    - {call: queue.pause}
    - {call: queue.steer, params: {actionId: $third}}
    - {by: harness, quiet: turn.start}
    - do: cancel the first
    - {by: harness, expect: turn.start, id: $third}

- id: retry
  rules: [Q6]
  steps:
    - do: busy
    - {call: queue.retry, params: {actionId: $second}, error: invalid_state}
    - {by: harness, call: turn.finish, params: {actionId: $first, error: broken}}
    - {call: queue.retry, params: {actionId: $first}, result: {actionId: $copy}}
    - {by: harness, expect: turn.start, id: $copy, params: {prompt: one}}

- id: a-requested-pause-outlasts-the-queue
  rules: [W1]
  steps:
    - do: session
    - {call: queue.pause}
    - {call: session.control, params: {type: compact}, result: {status: queued}}
    - {call: queue.clear}
    - {call: queue.get, result: {entries: [], waiting: {reason: paused}}}
    - {call: queue.resume}
    - {call: session.control, params: {type: compact}, result: {status: sent}}

- id: a-stop-pauses-if-entries-wait
  rules: [W2]
  steps:
    - do: busy
    - {call: session.control, params: {type: stop, expectedActionId: $second}}
    - {by: harness, quiet: turn.cancel}
    - {call: session.control, params: {type: stop}}
    - do: cancel the first
    - {call: queue.get, result: {running: $absent, waiting: {reason: stopped}}}
    - {call: queue.clear}
    - {call: queue.get, result: {waiting: $absent}}

- id: a-correction-after-a-stop-just-runs
  rules: [W2]
  steps:
    - do: running
    - {call: session.control, params: {type: stop}}
    - {call: session.control, id: $correction, params: {type: prompt, prompt: right}}
    - do: cancel the first
    - {by: harness, expect: turn.start, id: $correction}

- id: a-failure-pauses
  rules: [W3, H4]
  steps:
    - do: busy
    - {by: harness, call: turn.finish, params: {actionId: $first, stopReason: max_tokens}}
    - {call: action.get, params: {actionId: $first}, result: {state: failed}}
    - {call: queue.get, result: {running: $absent, waiting: {reason: turnFailed}}}
    - {call: session.update, params: {onFailure: continue}}
    - {call: queue.resume}
    - {by: harness, expect: turn.start, id: $second, reply: {result: {}}}
    - {by: harness, call: turn.finish, params: {actionId: $second, error: broken}}
    - {by: harness, expect: turn.start, id: $third}

- id: a-full-harness-is-a-reason
  rules: [W6]
  steps:
    - do: session
    - do: register with one slot
    - {call: session.create, params: {agentPreset: $agent, harness: $harness}, result: {agentSessionId: $other}}
    - {call: session.control, id: $first, params: {type: compact, agentSessionId: $other}}
    - {call: session.control, id: $second, params: {type: compact}, result: {status: queued}}
    - {call: queue.get, result: {waiting: {reason: harnessBusy}}}
    - {by: harness, expect: turn.start, id: $first, reply: {result: {}}}
    - do: finish the first
    - {by: harness, expect: turn.start, id: $second}

- id: the-last-of-stop-and-resume-wins
  rules: [W8]
  steps:
    - do: busy
    - {call: session.control, params: {type: stop}}
    - {call: queue.resume}
    - do: cancel the first
    - {by: harness, expect: turn.start, id: $second}

- id: an-unseen-failure-holds-a-prompt-that-asks-for-it
  rules: [W9]
  steps:
    - do: running
    - {by: harness, call: turn.finish, params: {actionId: $first, error: broken}}
    - {call: session.control, id: $second, params: {type: prompt, prompt: two, holdAfterFailure: true}, result: {state: queued}}
    - {call: queue.get, result: {waiting: {reason: turnFailed, error: broken}}}
    - {call: queue.resume}
    - {by: harness, expect: turn.start, id: $second, reply: {result: {}}}
    - {by: harness, call: turn.finish, params: {actionId: $second, error: broken}}
    - {call: action.seen, params: {actionId: $second}}
    - {call: session.control, params: {type: prompt, prompt: three, holdAfterFailure: true}, result: {state: running}}
