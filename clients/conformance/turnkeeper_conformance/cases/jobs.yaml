- id: a-task-is-done-when-its-check-passes
  rules: [H9]
  steps:
    - do: register
    - {call: task.create, params: {content: Go., agentPreset: $agent, harness: $harness, check: verify, autoArchive: false}}
    - {by: harness, expect: turn.start, id: $round, reply: {result: {}}}
    - {by: harness, call: turn.update, params: {actionId: $round, seq: 1, updates: [{sessionUpdate: agent_message_chunk, content: {type: text, text: "GOAL: complete"}}]}}
    - {by: harness, call: turn.finish, params: {actionId: $round, stopReason: end_turn}}
    - {call: task.get, result: {task: {status: running}}}
    - {by: harness, expect: job.start, params: {kind: check, command: verify}, reply: {result: {exitCode: 0}}}
    - {call: task.get, until: true, result: {task: {status: done}}}
    - {by: stranger, call: task.get, error: not_found}

- id: a-harness-is-asked-only-for-what-it-can-do
  rules: [H15]
  steps:
    - do: running
    - do: finish the first
    - {call: changes.get, error: invalid_state}
    - {call: changes.undo, params: {actionId: $first}, error: invalid_state}
    - {call: task.create, params: {content: Go., agentPreset: $agent, harness: $harness, scratch: true, check: verify, protect: [a]}, error: invalid_params}

- id: a-job-is-sent-again-to-a-new-process
  rules: [H16]
  steps:
    - do: changed
    - {call: changes.undo, id: $undo, later: undoing, params: {actionId: $first}}
    - {by: harness, expect: job.start, id: $undo}
    - {by: harness, drop: true}
    - do: register as a new process with every ability
    - do: undo the first
    - {collect: undoing, result: {actionId: $undo}}

- id: an-error-from-a-job-fails-its-run
  rules: [H9]
  steps:
    - do: checking
    - {by: harness, id: $job, respond: {error: {code: 1, message: no bash}}}
    - {call: task.wait, result: {task: {status: failed}}}

- id: a-stop-cancels-the-check
  rules: [H9, G6]
  steps:
    - do: checking
    - {do: stop, params: {expectedActionId: $round}}
    - {by: harness, quiet: job.cancel}
    - do: stop
    - {by: harness, expect: job.cancel, params: {jobId: $job}}
    - {by: harness, id: $job, respond: {result: {exitCode: 0}}}
    - {call: task.wait, result: {task: {status: stopped}}}

- id: a-listed-job-is-requested-again-or-else-cancelled
  rules: [H16]
  steps:
    - do: checking
    - {by: harness, drop: true}
    - {do: register, params: {jobs: [$job, $unwanted]}}
    - {by: harness, expect: job.cancel, params: {jobId: $unwanted}}
    - {by: harness, expect: job.start, id: $job, reply: {result: {exitCode: 0}}}
    - {call: task.wait, result: {task: {status: done}}}

- id: a-cancelled-undo-is-only-settled
  rules: [H16]
  steps:
    - do: changed
    - {call: changes.undo, id: $undo, later: undoing, params: {actionId: $first}}
    - {by: harness, expect: job.start, params: {settleOnly: $absent}}
    - do: stop
    - {by: harness, expect: job.cancel, params: {jobId: $undo}}
    - {by: harness, drop: true}
    - do: register as a new process with every ability
    - {do: undo the first, params: {settleOnly: true}}
    - {call: action.get, until: true, params: {actionId: $first}, result: {undoneBy: $undo}}

- id: a-harness-that-can-do-nothing-gets-no-check
  rules: [H15]
  steps:
    - {do: register, params: {can: [], workspaces: [{id: $site}]}}
    - error: invalid_params
      each:
        - {do: task, params: {check: verify}}
        - {do: task, params: {precheck: look}}
        - {do: task in the workspace, params: {isolation: worktree}}

- id: deleting-a-session-cancels-its-job
  rules: [E4, H9]
  steps:
    - do: changed
    - {call: changes.undo, id: $undo, later: undoing, params: {actionId: $first}}
    - {by: harness, expect: job.start}
    - {call: session.delete}
    - {by: harness, expect: job.cancel, params: {jobId: $undo}}
    - {collect: undoing, error: forbidden}

- id: a-session-has-one-job-at-a-time-and-16-that-wait
  rules: [M1, H9]
  steps:
    - do: changed in a worktree
    - {call: changes.publish, later: publishing, times: 16}
    - {call: changes.publish, error: too_large}
    - {by: harness, expect: job.start, id: $job}
    - {by: harness, quiet: job.start}
    - {by: harness, id: $job, respond: {result: {exitCode: 0, commit: c1}}}
    - {by: harness, expect: job.start, id: {$not: $job}}
