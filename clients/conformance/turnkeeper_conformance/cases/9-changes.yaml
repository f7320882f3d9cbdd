- id: a-turn-reports-what-it-changed
  rules: [D1]
  steps:
    - do: changed
    - {call: action.get, params: {actionId: $first}, result: {changes: &changes {files: [{path: a.txt}], totalFiles: 1}}}
    - {call: session.messages, result: {messages: [{changes: *changes}]}}
    - {call: session.log, params: {afterSeq: 2}, result: {entries: [{kind: finished, changes: *changes}]}}

- id: a-diff-comes-from-the-harness
  rules: [D2]
  steps:
    - do: changed
    - do: share
    - {by: stranger, call: changes.get, error: forbidden}
    - {by: viewer, call: changes.get, later: diff, params: {actionId: $first}}
    - {by: viewer, call: queue.get, result: {entries: []}}
    - {by: harness, expect: diff.read, params: {actionId: $first}, reply: {result: {files: [], patch: "+x"}}}
    - {by: viewer, collect: diff, result: {patch: "+x"}}

- id: an-undo-is-an-action-that-the-agent-is-told-of
  rules: [D3, D4]
  steps:
    - do: changed
    - {call: changes.undo, id: $undo, later: undoing, params: {actionId: $first}}
    - {call: session.control, id: $second, params: {type: prompt, prompt: two}, result: {status: queued}}
    - {by: harness, quiet: turn.start}
    - do: undo the first
    - {collect: undoing, result: {actionId: $undo}}
    - {call: changes.undo, id: $undo, params: {actionId: $first}, result: {actionId: $undo}}
    - {by: harness, quiet: job.start}
    - {call: action.get, params: {actionId: $undo}, result: {kind: undo, state: completed, changes: {totalFiles: 1}}}
    - {call: action.get, params: {actionId: $first}, result: {undoneBy: $undo}}
    - {by: harness, expect: turn.start, id: $second, params: {prompt: '$like:(?s)a\.txt.*two$'}, reply: {result: {}}}
    - {call: changes.undo, params: {actionId: $undo}, error: invalid_state}

- id: an-undo-that-conflicts-changes-nothing
  rules: [D3]
  steps:
    - do: changed
    - {call: changes.undo, later: undoing, params: {actionId: $first}}
    - by: harness
      expect: job.start
      reply: {result: {exitCode: 1, refused: {reason: conflict, message: edited since, paths: [a.txt]}}}
    - {collect: undoing, error: {data: {reason: conflict, paths: [a.txt]}}}
    - {call: action.get, params: {actionId: $first}, result: {undoneBy: $absent}}

- id: only-the-owner-lands-and-a-new-worktree-follows
  rules: [D5, D6]
  steps:
    - do: changed in a worktree
    - do: share
    - {call: session.get, result: {landing: {state: open}}}
    - {by: editor, call: changes.land, error: forbidden}
    - {by: bot, call: changes.land, error: forbidden}
    - {call: changes.land, later: landing}
    - {by: harness, expect: job.start, params: {kind: land}, reply: {result: {exitCode: 0, landed: {commit: c1, into: main}}}}
    - {collect: landing, result: {commit: c1, into: main}}
    - {call: session.get, result: {landing: {state: landed, commit: c1}}}
    - {call: changes.discard, error: invalid_state}
    - {call: session.control, params: {type: prompt, prompt: two}}
    - {by: harness, expect: job.start, params: {kind: worktree, base: main}, reply: {error: {code: 1, message: enough}}}

# It needs one of the server's `maxConcurrent` slots.
- id: work-that-needs-changed-tests-waits-for-review
  rules: [D7, D8]
  steps:
    - do: register with every ability
    - {call: task.create, params: {key: $task, content: Go., agentPreset: $agent, harness: $harness, scratch: true, check: verify, autoArchive: false, maxGoalRounds: 1}}
    - {by: harness, expect: turn.start, id: $round, params: {agentSessionId: $session}, reply: {result: {}}}
    - {by: harness, call: turn.update, params: {actionId: $round, seq: 1, updates: [{sessionUpdate: agent_message_chunk, content: {type: text, text: "GOAL: complete"}}]}}
    - {by: harness, call: turn.finish, params: {actionId: $round, stopReason: end_turn}}
    - {by: harness, expect: job.start, params: {kind: check}, reply: {result: {exitCode: 0, secondCheck: {paths: [test_a], exitCode: 1}}}}
    - {call: task.get, until: true, params: {key: $task}, result: {task: {status: review, executions: [{id: $run, review: {paths: [test_a]}}]}}}
    - {by: bot, call: task.accept, params: {key: $task}, error: forbidden}
    - {call: task.accept, params: {key: $task}}
    - {call: task.get, params: {key: $task}, result: {task: {status: done}}}
    - {call: task.reply, params: {key: $task, prompt: Once more.}}
    - {by: harness, expect: turn.start, params: {agentSessionId: $session, prompt: "$like:^Once more"}, reply: {result: {}}}
    - {call: task.get, params: {key: $task}, result: {task: {status: running, executions: [{id: $run}]}}}

- id: a-harness-is-asked-only-for-what-it-can-do
  rules: [H15]
  steps:
    - do: running
    - do: finish the first
    - {call: changes.get, error: invalid_state}
    - {call: changes.undo, params: {actionId: $first}, error: invalid_state}
    - {call: task.create, params: {key: $task, content: Go., agentPreset: $agent, harness: $harness, scratch: true, check: verify, protect: [a]}, error: invalid_params}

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

- id: changes-may-come-after-an-interruption
  rules: [H17]
  steps:
    - do: running
    - do: register as a new process with every ability
    - {by: harness, call: turn.changes, params: {actionId: $first, changes: {files: [], totalFiles: 3, additions: 0, deletions: 0}}}
    - {call: action.get, params: {actionId: $first}, result: {state: interrupted, changes: {totalFiles: 3}}}
