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

- id: an-entry-that-is-being-edited-waits
  rules: [Q9, W11]
  steps:
    - do: busy
    - {by: "owner#2", call: queue.hold, params: {actionId: $second}}
    - do: finish the first
    - {call: queue.get, result: {waiting: {reason: editing}}}
    - {by: harness, quiet: turn.start}
    - {by: "owner#2", drop: true}
    - {by: harness, expect: turn.start, id: $second}

- id: a-pause-lets-the-running-turn-go-on
  rules: [W1]
  steps:
    - do: busy
    - {call: queue.pause, params: {until: "2999-01-01T01:00:00+01:00"}}
    - {call: queue.get, result: {running: {cancelling: $absent}, waiting: &paused {reason: paused, until: "2999-01-01T00:00:00.000Z"}}}
    - do: finish the first
    - {call: session.get, result: {runningActionId: $absent, waiting: *paused}}
    - {by: harness, quiet: turn.start}

- id: a-timed-pause-replaces-an-automatic-one-and-ends-by-itself
  rules: [W1, W8]
  steps:
    - do: busy
    - do: fail the first
    - {call: queue.pause, params: {until: "$in:0.5"}}
    - {do: take a turn, id: $second}

- id: a-failure-doesnt-replace-a-requested-pause
  rules: [W1]
  steps:
    - do: busy
    - {call: queue.pause}
    - do: fail the first
    - {call: queue.clear}
    - {call: queue.get, result: {waiting: {reason: paused}}}

- id: a-stop-can-let-the-queue-go-on
  rules: [W2]
  steps:
    - do: busy
    - {do: stop, params: {then: continue, expectedActionId: $first}}
    - do: cancel the first
    - {do: take a turn, id: $second}

- id: a-new-prompt-doesnt-lift-a-pause-but-an-empty-queue-does
  rules: [W2, W3]
  steps:
    - do: busy
    - do: fail the first
    - {do: prompt, id: $fourth, result: {state: queued}}
    - call: queue.remove
      each: [{params: {actionId: $second}}, {params: {actionId: $third}}]
    - {call: queue.get, result: {waiting: {reason: turnFailed}}}
    - {call: queue.remove, params: {actionId: $fourth}}
    - {do: prompt, result: {state: running}}

- id: a-stop-pauses-even-if-failures-dont-and-the-turn-completes
  rules: [W2]
  steps:
    - do: busy
    - {call: session.update, params: {onFailure: continue}}
    - do: stop
    - do: finish the first
    - {call: queue.get, result: {running: $absent, waiting: {reason: stopped}}}

- id: a-turn-that-the-agent-cancels-pauses
  rules: [W3, H4]
  steps:
    - do: busy
    - {do: finish the first, params: {stopReason: cancelled}}
    - {call: action.get, params: {actionId: $first}, result: {state: cancelled}}
    - {call: queue.get, result: {waiting: {reason: turnFailed}}}

- id: an-interruption-doesnt-pause-a-session-that-continues
  rules: [W4]
  steps:
    - do: busy
    - {call: session.update, params: {onFailure: continue}}
    - do: register as a new process
    - {do: take a turn, id: $second}

- id: a-prompt-waits-for-its-harness
  rules: [W5]
  steps:
    - do: session
    - {by: harness, drop: true}
    - {call: options.get, until: true, result: {harnesses: {$has: {name: $harness, online: false}}}}
    - {do: prompt, id: $first, result: {status: queued}}
    - {call: queue.get, result: {waiting: {reason: harnessOffline}}}
    - do: register as a new process
    - {do: take a turn, id: $first}

- id: the-longest-wait-gets-the-slot-unless-a-steer-keeps-it
  rules: [W6]
  steps:
    - do: register with one slot
    - do: create
    - {do: create, result: {agentSessionId: $last}}
    - do: create another
    - {do: prompt, id: $first}
    - do: take a turn
    - {do: prompt, id: $early, params: {agentSessionId: $other}}
    - {sleep: 0.01}
    - {do: prompt, id: $late, params: {agentSessionId: $last}}
    - {do: prompt, id: $second}
    - {do: prompt, id: $third}
    - {call: queue.steer, params: {actionId: $second}}
    - do: cancel the first
    - {do: take a turn, id: $second}
    - {do: finish the first, params: {actionId: $second}}
    - {do: take a turn, id: $early}
    - {by: harness, quiet: turn.start}
    - {do: finish the first, params: {actionId: $early}}
    - {do: take a turn, id: $late}

- id: a-stop-after-a-steer-wins
  rules: [W8]
  steps:
    - do: busy
    - {call: queue.steer, params: {actionId: $third}}
    - do: stop
    - do: cancel the first
    - {call: queue.get, result: {running: $absent, waiting: {reason: stopped}}}

- id: a-steer-after-a-stop-wins
  rules: [W8]
  steps:
    - do: busy
    - do: stop
    - {call: queue.steer, params: {actionId: $third}}
    - do: cancel the first
    - {do: take a turn, id: $third}

- id: a-failure-with-nothing-waiting-doesnt-pause
  rules: [W9]
  steps:
    - do: running
    - do: fail the first
    - {call: queue.get, result: {waiting: $absent}}
    - {do: prompt, result: {state: running}}

- id: each-sender-must-see-a-failure-for-themselves
  rules: [W9]
  steps:
    - do: running
    - do: share
    - do: register as a new process
    - {call: action.seen, params: {actionId: $first}}
    - {do: prompt, by: editor, id: $second, params: {holdAfterFailure: true}, result: {state: queued}}
    - {call: queue.get, result: {waiting: {reason: interrupted}}}
    - {by: editor, call: queue.remove, params: {actionId: $second}}
    - {do: prompt, by: editor, params: {holdAfterFailure: true}, result: {state: running}}

- id: a-senders-own-failure-counts-after-anothers-turn
  rules: [W9]
  steps:
    - do: running
    - do: share
    - do: fail the first
    - {do: prompt, by: editor, id: $second}
    - do: take a turn
    - {do: finish the first, params: {actionId: $second}}
    - {do: prompt, params: {holdAfterFailure: true}, result: {state: queued}}

- id: a-resume-ends-a-failures-hold-on-everyone
  rules: [W9]
  steps:
    - do: running
    - do: share
    - do: fail the first
    - {by: editor, call: queue.resume}
    - {do: prompt, params: {holdAfterFailure: true}, result: {state: running}}

- id: a-hold-ends-when-anyone-releases-edits-or-steers
  rules: [Q9, W11]
  steps:
    - do: busy
    - do: share
    - {do: prompt, id: $fourth}
    - call: queue.hold
      each: [{params: {actionId: $second}}, {params: {actionId: $third}}, {params: {actionId: $fourth}}]
    - do: finish the first
    - {call: queue.get, result: &held {running: $absent, waiting: {reason: editing}}}
    - {by: editor, call: queue.release, params: {actionId: $second}, times: 2}
    - {do: take a turn, id: $second}
    - {do: finish the first, params: {actionId: $second}}
    - {call: queue.get, result: *held}
    - {by: editor, call: queue.edit, params: {actionId: $third, prompt: edited}}
    - {do: take a turn, id: $third}
    - {do: finish the first, params: {actionId: $third}}
    - {by: editor, call: queue.steer, params: {actionId: $fourth}}
    - {do: take a turn, id: $fourth}

- id: a-hold-further-back-holds-nothing-up
  rules: [Q9, W11]
  steps:
    - do: busy
    - {call: queue.hold, params: {actionId: $third}}
    - do: finish the first
    - {do: take a turn, id: $second}

- id: a-hold-lasts-two-minutes-from-its-renewal
  rules: [Q9]
  slow: true
  steps:
    - do: busy
    - {call: queue.hold, params: {actionId: $second}}
    - do: finish the first
    - {call: action.get, params: {actionId: $first}, result: {finishedAt: $began}}
    - {sleep: 3}
    - {call: queue.hold, params: {actionId: $second}}
    - {do: take a turn, id: $second, within: 120}
    - {call: queue.get, result: {running: {startedAt: "$above:after:began:122"}}}
