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

- id: a-prompt-reaches-the-harness-unchanged
  rules: [Q1, H1]
  steps:
    - do: session
    - {do: prompt, params: {prompt: ""}, error: empty_prompt}
    - {do: prompt, params: {prompt: " \n\t"}, error: empty_prompt}
    - {do: prompt, id: $first, params: &odd {prompt: "  Tür 🚪 <b>\"\\\r\n\n", attachments: [{uri: "file:///a", name: a, mimeType: text/plain, size: 3}]}}
    - {call: session.control, id: $second, params: {type: compact}}
    - {do: take a turn, id: $first, params: {<<: *odd, actionId: $first, attempt: 1}}
    - do: finish the first
    - {by: harness, expect: turn.start, params: {kind: compact, prompt: $absent, follows: $first}}
    - {call: action.get, params: {actionId: $first}, result: *odd}

- id: sessions-take-their-turns-side-by-side
  rules: [Q1]
  steps:
    - do: busy
    - do: create another
    - {do: prompt, id: $fourth, params: {agentSessionId: $other}, result: {state: running}}
    - {do: take a turn, id: $fourth}
    - {do: stop, params: {agentSessionId: $other}}
    - {call: queue.get, result: {running: {cancelling: $absent}, waiting: $absent}}

- id: a-stop-with-nothing-running-does-nothing
  rules: [Q2, W2]
  steps:
    - do: session
    - {do: stop, id: $stop, result: {state: completed}}
    - {call: action.get, params: {actionId: $stop}, result: {kind: stop, state: completed}}
    - {do: prompt, result: {state: running}}

- id: a-setting-must-be-among-the-reported-choices
  rules: [Q2]
  steps:
    - do: session
    - {call: session.control, params: {type: setConfigOption, configId: unreported, value: any}, result: {state: completed}}
    - by: harness
      call: agent.report
      params:
        configOptions: &options
          - {id: model, category: mode, type: select, options: [{value: plan}]}
          - {id: brain, category: model, type: select, options: [{value: small}, {group: big, options: [{value: large}]}]}
          - {id: fast, type: boolean}
    - call: session.control
      each:
        - {params: {type: setModel, model: plan}, error: not_found}
        - {params: {type: setConfigOption, configId: model, value: small}, error: not_found}
        - {params: {type: setConfigOption, configId: fast, value: very}, error: not_found}
        - {params: {type: setModel, model: small}}
        - {params: {type: setConfigOption, configId: brain, value: large}}
        - {params: {type: setConfigOption, configId: fast, value: true}}
    - {by: harness, expect: session.configure, until: true, params: {configId: fast, settings: &chosen {model: large, options: {fast: true, brain: $absent}}}}
    - {call: session.get, result: {settings: *chosen, configOptions: *options}}
    - do: prompt
    - {by: harness, expect: turn.start, params: {settings: *chosen}}

- id: each-kind-of-change-sends-a-snapshot
  rules: [S1, S2]
  steps:
    - do: busy
    - {call: session.subscribe}
    - {expect: agent_session_queue, params: {revision: $revision}}
    - {call: queue.edit, params: {actionId: $second, prompt: edited}, result: &rises {revision: {$all: ["$above:revision", "$take:revision"]}}}
    - {expect: agent_session_queue, params: {revision: $revision, entries: [{prompt: edited}, $any]}}
    - {call: queue.move, params: {actionId: $second}, result: *rises}
    - {expect: agent_session_queue, params: {revision: $revision, entries: [{actionId: $third}, $any]}}
    - {call: queue.remove, params: {actionId: $third}, result: *rises}
    - {expect: agent_session_queue, params: {revision: $revision, entries: [$any]}}
    - {call: queue.steer, params: {actionId: $second}, result: *rises}
    - {expect: agent_session_queue, params: {revision: $revision, running: {cancelling: true}}}
    - {call: queue.clear, result: *rises}
    - {expect: agent_session_queue, params: {revision: $revision, entries: []}}
    - do: cancel the first
    - {expect: agent_session_queue, params: {$all: [$last, *rises, {running: $absent}]}}
    - {call: queue.get, result: $last}

- id: an-edit-keeps-its-place-and-is-what-runs
  rules: [Q3]
  steps:
    - do: busy
    - do: share
    - {call: queue.edit, params: {actionId: $second, prompt: once}}
    - {by: editor, call: queue.edit, params: {actionId: $second, prompt: twice, expectedVersion: 1, attachments: &others [{uri: "file:///b", name: b}]}}
    - call: queue.edit
      error: {data: {reason: version_conflict, version: 2}}
      each: [{params: {actionId: $second, prompt: a, expectedVersion: 1}}, {params: {actionId: $second, prompt: a, expectedVersion: 3}}]
    - {call: queue.get, result: {entries: [{actionId: $second, version: 2}, {actionId: $third}]}}
    - do: finish the first
    - {do: take a turn, id: $second, params: {prompt: twice, attachments: *others, actorUserId: $editor}}
    - {call: session.messages, until: true, result: {messages: [$any, {text: twice, attachments: *others}]}}

- id: only-a-waiting-entry-can-be-changed
  rules: [Q4]
  steps:
    - do: busy
    - {call: queue.remove, params: {actionId: $third}}
    - each: &changes
        - {call: queue.edit, params: {prompt: late}}
        - {call: queue.move}
        - {call: queue.remove}
        - {call: queue.steer}
        - {call: queue.hold}
        - {call: queue.inject}
      params: {actionId: $first}
      error: {data: {reason: not_queued, state: running}}
    - {each: *changes, params: {actionId: $third}, error: {data: {reason: not_queued, state: removed}}}
    - {each: *changes, params: {actionId: $no such action}, error: not_queued}
    - {call: queue.move, params: {actionId: $second, beforeActionId: $third}, error: not_queued}
    - {call: queue.clear}
    - {call: action.get, params: {actionId: $second}, result: {state: removed}}
    - {call: queue.get, result: {running: {actionId: $first, cancelling: $absent}}}

- id: a-steered-entry-starts-however-the-turn-ends
  rules: [Q5]
  steps:
    - do: busy
    - {call: queue.steer, params: {actionId: $third}}
    - {call: queue.get, result: {running: {cancelling: true}, entries: [{actionId: $third}, {actionId: $second}]}}
    - do: fail the first
    - {do: take a turn, id: $third}
    - {call: queue.get, result: {entries: [{actionId: $second}], waiting: $absent}}

- id: a-steer-starts-an-entry-of-an-idle-paused-queue
  rules: [Q5, W1]
  steps:
    - do: session
    - {call: queue.pause}
    - {do: prompt, id: $first}
    - {do: prompt, id: $second}
    - {call: queue.steer, params: {actionId: $second}}
    - {do: take a turn, id: $second}

- id: a-retry-is-a-new-action-of-its-caller
  rules: [Q6]
  steps:
    - do: session
    - do: share
    - {do: prompt, id: $first, params: {attachments: *files}}
    - do: take a turn
    - {do: prompt, id: $second}
    - {call: queue.retry, params: {actionId: $first}, error: invalid_state}
    - {call: queue.retry, params: {actionId: $no such action}, error: not_found}
    - do: stop
    - do: cancel the first
    - {call: queue.pause}
    - {by: editor, call: queue.retry, params: {actionId: $first}, result: {actionId: {$all: [$copy, {$not: $first}]}}}
    - {do: take a turn, id: $copy, params: {prompt: more, attachments: *files, actorUserId: $editor}}
    - {call: session.log, result: {entries: {$has: {kind: action, requestId: $copy, retryOf: $first}}}}
    - {call: action.get, params: {actionId: $first}, result: {state: cancelled}}
    - {do: finish the first, params: {actionId: $copy}}
    - {call: queue.retry, params: {actionId: $copy}, error: invalid_state}

- id: keeping-a-pause-doesnt-keep-an-automatic-one
  rules: [Q6]
  steps:
    - do: busy
    - do: register as a new process
    - {call: queue.retry, params: {actionId: $first, keepPause: true}, result: {actionId: $copy}}
    - {do: take a turn, id: $copy}
