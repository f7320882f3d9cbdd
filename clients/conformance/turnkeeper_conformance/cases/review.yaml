- id: work-that-needs-changed-tests-waits-for-review
  rules: [D7, D8]
  steps:
    - do: register with every ability
    - {call: task.create, params: {content: Go., agentPreset: $agent, harness: $harness, scratch: true, check: verify, autoArchive: false, maxGoalRounds: 1}}
    - {by: harness, expect: turn.start, id: $round, params: {agentSessionId: $session}, reply: {result: {}}}
    - {by: harness, call: turn.update, params: {actionId: $round, seq: 1, updates: [{sessionUpdate: agent_message_chunk, content: {type: text, text: "GOAL: complete"}}]}}
    - {by: harness, call: turn.finish, params: {actionId: $round, stopReason: end_turn}}
    - {by: harness, expect: job.start, params: {kind: check}, reply: {result: {exitCode: 0, secondCheck: {paths: [test_a], exitCode: 1}}}}
    - {call: task.get, until: true, result: {task: {status: review, executions: [{id: $run, review: {paths: [test_a]}}]}}}
    - {by: bot, call: task.accept, error: forbidden}
    - {call: task.accept}
    - {call: task.get, result: {task: {status: done}}}
    - {call: task.reply, params: {prompt: Once more.}}
    - {by: harness, expect: turn.start, params: {agentSessionId: $session, prompt: "$like:^Once more"}, reply: {result: {}}}
    - {call: task.get, result: {task: {status: running, executions: [{id: $run}]}}}

- id: the-agent-gets-one-chance-to-restore-protected-paths
  rules: [G3, D7]
  needs: [changes]
  steps:
    - do: register with every ability
    - {do: task, params: {check: verify, protect: [spec]}}
    - do: take a round
    - do: say done
    - &rigged {by: harness, expect: job.start, params: {protect: [spec]}, reply: {result: {exitCode: 0, secondCheck: {paths: [spec/door], exitCode: 1}}}}
    - {do: take a round, params: {prompt: "$like:spec/door"}}
    - {do: say, with: {words: "It must change.\nGOAL: complete"}}
    - *rigged
    - {call: task.wait, result: {task: {status: review}}}
    - {call: task.rerun}
    - do: take a round
    - do: say done
    - {by: harness, expect: job.start, reply: {result: {exitCode: 0, secondCheck: {paths: [spec/new], exitCode: 0}}}}
    - {call: task.wait, result: {task: {status: done}}}

- id: a-reply-takes-edit-access-to-the-task-or-its-session
  rules: [D8, G5]
  steps:
    - do: done
    - {call: task.accept, error: invalid_state}
    - {call: task.reply, params: {prompt: " "}, error: empty_prompt}
    - {call: task.update, params: {check: mended}}
    - {call: session.grant, params: {name: $editor, level: edit}}
    - {by: editor, call: task.reply, id: $reply, params: {prompt: More.}, times: 2}
    - {do: take a round, params: {agentSessionId: $session, prompt: "$like:^More"}}
    - {call: task.reply, params: {prompt: Again.}, error: invalid_state}
    - do: say done
    - {do: pass the check, params: {command: mended}}
    - {call: task.wait, result: {task: {status: done, executions: [$any]}}}

- id: a-later-change-in-a-runs-session-is-checked-again
  rules: [G5, A9]
  needs: [changes]
  steps:
    - do: register with every ability
    - {do: task, params: {check: verify}}
    - do: take a round
    - do: say done
    - do: pass the check
    - {call: task.wait, result: {task: {status: done}}}
    - {do: prompt, id: $first}
    - do: change a file
    - {by: harness, expect: job.start, id: $job, params: {kind: check}}
    - {call: task.get, result: {task: {executions: [{rechecking: true}]}}}
    - {call: task.wait, later: waiting}
    - {call: hello}
    - {by: harness, id: $job, respond: {result: {exitCode: 1}}}
    - {collect: waiting, result: {task: {status: failed}}}
    - {by: harness, quiet: turn.start}

- id: a-run-that-lands-by-itself-is-done-only-then
  rules: [G4, D3, D6]
  steps:
    - {do: task in a worktree, with: {check: verify, land: auto, rounds: 40}}
    - do: make a worktree
    - do: take a round
    - {do: change a file in the round, with: {words: "One.\nGOAL: complete"}}
    - {by: harness, expect: job.start, id: $job, params: {kind: check}}
    - {error: invalid_state, each: [{call: changes.land}, {call: changes.discard}, {call: changes.undo, params: {actionId: $round}}]}
    - {by: harness, id: $job, respond: {result: {exitCode: 0}}}
    - by: harness
      expect: job.start
      params: {kind: land, mergeBack: true, check: {command: verify}}
      reply: {result: {exitCode: 1, refused: {reason: conflict, message: it conflicts, paths: [door.txt]}}}
    - {do: take a round, params: {prompt: "$like:door.txt"}}
    - do: say done
    - do: pass the check
    - {by: harness, expect: job.start, params: {kind: land}, reply: {result: {exitCode: 0, landed: {commit: c1, into: main}}}}
    - {call: task.wait, result: {task: {status: done, executions: [{landing: {state: landed, commit: c1}}]}}}

- id: work-in-a-worktree-is-committed-as-its-run-ends
  rules: [G6]
  needs: [changes]
  steps:
    - {do: task in a worktree, with: {check: null, land: manual, rounds: 40}}
    - do: make a worktree
    - do: take a round
    - {do: change a file in the round, with: {words: "GOAL: complete"}}
    - do: commit
    - {call: task.wait, result: {task: {status: done, executions: [{branch: work, changes: {totalFiles: 1}, landing: {state: open}}]}}}

- id: a-check-that-couldnt-be-protected-says-so
  rules: [G3]
  needs: [changes]
  steps:
    - do: register with every ability
    - {do: task, params: {check: verify}}
    - each: &unprotected
        - do: take a round
        - do: say done
        - {by: harness, expect: job.start, reply: {result: {exitCode: 0, unprotected: no checkpoint}}}
    - {call: task.wait, result: {task: {status: done, executions: [{unprotected: $any}]}}}
    - {call: task.update, params: {protect: [spec]}}
    - {call: task.rerun, params: {force: true}}
    - each: *unprotected
    - {call: task.wait, result: {task: {status: review}}}

- id: a-task-after-one-in-review-waits-until-that-is-accepted
  rules: [T7, D7]
  needs: [changes]
  steps:
    - do: in review
    - {do: task, params: {key: "${task}-next", after: [$task]}}
    - {call: task.get, params: {key: "${task}-next"}, result: {task: {waiting: after}}}
    - {by: admin, call: task.accept}
    - do: take a round

- id: a-merge-that-fails-its-check-gets-a-round-and-files-in-the-way-dont
  rules: [G4]
  needs: [changes]
  steps:
    - {do: task in a worktree, with: {check: verify, land: auto, rounds: 40}}
    - do: make a worktree
    - do: take a round
    - {do: change a file in the round, with: {words: "One.\nGOAL: complete"}}
    - do: pass the check
    - {by: harness, expect: job.start, reply: {result: {exitCode: 1, output: test_door, refused: {reason: check_failed, message: it fails}}}}
    - {do: take a round, params: {prompt: "$like:test_door"}}
    - {do: change a file in the round, with: {words: "Two.\nGOAL: complete"}}
    - do: pass the check
    - {by: harness, expect: job.start, params: {kind: land}, reply: {result: {exitCode: 1, refused: {reason: invalid_state, message: a file is in the way}}}}
    - do: commit
    - {call: task.wait, result: {task: {status: done, executions: [{landing: {state: open, reason: $any}}]}}}

- id: rounds-that-change-nothing-and-fail-alike-end-a-run
  rules: [G2]
  needs: [changes]
  steps:
    - do: register with every ability
    - {do: task, params: {check: verify}}
    - each: &in_vain
        - do: take a round
        - {by: harness, call: turn.update, params: {actionId: $round, seq: 1, updates: [{sessionUpdate: agent_message_chunk, content: {type: text, text: "${new}\nGOAL: complete"}}]}}
        - {do: finish the first, params: {actionId: $round, changes: {files: [], totalFiles: 0, additions: 0, deletions: 0}}}
        - {by: harness, expect: job.start, reply: {result: {exitCode: 1, output: test_door}}}
    - each: *in_vain
    - each: *in_vain
    - each: *in_vain
    - each: *in_vain
    - {call: task.wait, result: {task: {status: failed}}}

- id: a-reply-that-waits-can-be-called-off
  rules: [T13, G5, A8]
  steps:
    - do: done
    - do: share the task
    - {by: harness, drop: true}
    - {call: options.get, until: true, result: {harnesses: {$has: {name: $harness, online: false}}}}
    - &reply {by: editor, call: task.reply, params: {prompt: More.}}
    - {call: task.get, result: {task: {status: pending}}}
    - {call: task.stop}
    - &ended {call: task.get, result: {task: {status: done}}}
    - *reply
    - {call: task.grant, params: {name: $editor, level: none}}
    - *ended
    - do: register
    - {by: harness, quiet: turn.start}
