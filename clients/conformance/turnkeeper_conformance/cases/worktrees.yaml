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

- id: only-an-owner-in-person-decides-on-work-and-not-during-a-turn
  rules: [D6]
  steps:
    - do: changed in a worktree
    - do: share
    - by: [viewer, editor, bot, harness, stranger]
      error: forbidden
      each: &decisions [{call: changes.land}, {call: changes.publish}, {call: changes.discard}]
    - do: prompt
    - {do: take a turn, params: {workspacePath: /work, worktree: {branch: work}}}
    - {each: *decisions, error: invalid_state}

- id: a-refused-landing-leaves-the-work-open
  rules: [D6]
  steps:
    - do: changed in a worktree
    - {call: changes.land, params: {into: --force}, error: invalid_params}
    - {call: changes.land, later: landing, params: {into: release, message: Ship it}}
    - by: harness
      expect: job.start
      params: {kind: land, into: release, message: Ship it}
      reply: {result: {exitCode: 1, refused: {reason: conflict, message: it conflicts, paths: [a.txt]}}}
    - {collect: landing, error: {data: {reason: conflict, paths: [a.txt]}}}
    - {call: changes.land, later: landing}
    - {by: harness, expect: job.start, reply: {result: {exitCode: 1, output: test_door, refused: {reason: check_failed, message: it fails}}}}
    - {collect: landing, error: {data: {reason: check_failed, output: test_door}}}
    - {call: session.list, params: {harness: $harness, landing: open}, result: {sessions: [$any]}}
    - {call: session.list, params: {harness: $harness, landing: landed}, result: {sessions: []}}

- id: work-is-published-or-discarded-once
  rules: [D5, D6, D9]
  steps:
    - do: changed in a worktree
    - {call: changes.publish, id: $publish, later: publishing}
    - do: publish
    - {collect: publishing, result: &published {output: request 7}}
    - {call: changes.publish, id: $publish, result: *published}
    - {call: session.get, result: {landing: {state: published}}}
    - {call: changes.discard, id: $discard, later: discarding}
    - do: discard
    - {collect: discarding, result: &discarded {commit: c1, restore: git branch work c1}}
    - {call: changes.discard, id: $discard, result: *discarded}
    - {call: session.get, result: {landing: {state: discarded}, branch: $absent}}
    - do: prompt
    - do: make a worktree
    - do: take a turn

- id: a-worktree-needs-a-repository-and-comes-before-the-first-turn
  rules: [D5, W7]
  needs: [changes]
  steps:
    - do: register with every ability
    - {do: create, params: {isolation: worktree}, error: invalid_params}
    - {do: create, later: creating, params: &isolated {workspace: $site, isolation: worktree, base: release}}
    - {by: harness, expect: repository.check, params: {workspace: $site, base: release}, reply: {result: {problem: no such branch}}}
    - {collect: creating, error: invalid_params}
    - {do: create, later: creating, params: *isolated}
    - {by: harness, expect: repository.check, reply: {result: {}}}
    - {collect: creating, result: {agentSessionId: $session}}
    - {by: harness, call: session.subscribe}
    - {do: prompt, id: $first}
    - {by: harness, expect: job.start, params: {kind: worktree, base: release}, reply: {result: {exitCode: 1, output: setup broke}}}
    - {by: harness, expect: agent_session_queue, until: true, params: {waiting: {reason: dispatchFailed}}}
    - {by: harness, quiet: turn.start}
    - {do: make a worktree, within: 1}
    - do: take a turn
    - do: finish the first
    - {call: session.get, result: {landing: {state: empty}, branch: work, worktree: /work}}

- id: a-publish-that-fails-is-an-error
  rules: [D6]
  steps:
    - do: changed in a worktree
    - {call: changes.publish, later: publishing}
    - {by: harness, expect: job.start, reply: {result: {exitCode: 1, output: no remote}}}
    - {collect: publishing, error: invalid_state}
    - {call: session.get, result: {landing: {state: open}}}

- id: a-stop-cancels-the-making-of-a-worktree-and-pauses
  rules: [D5, W2]
  needs: [changes]
  steps:
    - do: session in a worktree
    - do: prompt
    - {by: harness, expect: job.start, id: $job}
    - do: stop
    - {by: harness, expect: job.cancel, params: {jobId: $job}}
    - {by: harness, id: $job, respond: {result: {exitCode: 143}}}
    - {call: session.get, until: true, result: {job: $absent, waiting: {reason: stopped}}}

- id: a-run-fails-if-its-worktree-cant-be-made
  rules: [H9, D5]
  needs: [changes]
  steps:
    - {do: task in a worktree, with: &plain {check: null, land: manual, rounds: 40}}
    - {by: harness, expect: job.start, reply: {result: {exitCode: 1, output: setup broke}}}
    - {call: task.wait, result: {task: {status: failed}}}

- id: a-task-starts-from-the-work-of-those-before-it
  rules: [T7, D1]
  needs: [changes]
  steps:
    - {do: task in a worktree, with: *plain}
    - do: make a worktree
    - do: take a round
    - {do: change a file in the round, with: {words: "GOAL: complete"}}
    - do: commit
    - {call: task.wait}
    - {call: digest.get, result: {runs: {$has: {key: $task, changes: {totalFiles: 1}}}}}
    - {do: task in the workspace, later: creating, params: {key: "${task}-next", isolation: worktree, after: [$task]}}
    - {by: harness, expect: repository.check, reply: {result: {}}}
    - {collect: creating}
    - {by: harness, expect: job.start, params: {$either: [{base: c1}, {base: work}, {merge: [$any]}]}}

- id: landing-a-run-in-review-takes-its-check-and-makes-it-done
  rules: [G3, D6, D7]
  steps:
    - {do: task in a worktree, with: {check: verify, land: manual, rounds: 1}}
    - do: make a worktree
    - do: take a round
    - {do: change a file in the round, with: {words: "GOAL: complete"}}
    - {by: harness, expect: job.start, params: {kind: check}, reply: {result: {exitCode: 0, secondCheck: {paths: [test_a], exitCode: 1}}}}
    - do: commit
    - {call: task.wait, result: {task: {status: review}}}
    - do: share the task
    - {by: editor, call: changes.land, error: forbidden}
    - {call: changes.land, later: landing}
    - {by: harness, expect: job.start, params: {kind: land, check: {command: verify}}, reply: {result: {exitCode: 0, landed: {commit: c2, into: main}}}}
    - {collect: landing}
    - {call: task.get, result: {task: {status: done}}}
