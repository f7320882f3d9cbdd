- id: a-round-is-told-its-cost-cap
  rules: [H12]
  steps:
    - do: register
    - {call: task.create, params: {content: Do it., agentPreset: $agent, harness: $harness, maxCostUsd: 2}}
    - {by: harness, expect: turn.start, id: $round, params: {maxCostUsd: 2}, reply: {result: {}}}
    - {by: harness, call: turn.finish, params: {actionId: $round, stopReason: max_cost}}
    - {call: task.get, result: {task: {status: failed}}}

- id: only-the-last-line-of-the-reply-says-that-the-work-is-done
  rules: [G1, G2]
  steps:
    - do: register
    - do: task
    - {do: take a round, params: {prompt: '$like:(?s)^Go\..*GOAL: complete'}}
    - {do: say, with: {words: "GOAL: complete\nBut there is more."}}
    - {do: take a round, params: {agentSessionId: $session}}
    - {do: say, with: {words: "Later I will write GOAL: complete"}}
    - do: take a round
    - {do: say, with: {words: "GOAL: complete — 3 tests still fail"}}
    - do: take a round
    - {by: harness, call: turn.update, params: {actionId: $round, seq: 1, updates: [{sessionUpdate: agent_thought_chunk, content: {type: text, text: "GOAL: complete"}}]}}
    - {do: finish the first, params: {actionId: $round}}
    - do: take a round
    - {do: say, with: {words: "## Goal: completed — 12 tests pass\n"}}
    - {call: task.wait, result: {task: {status: done, executions: [{rounds: 5}]}}}

- id: a-run-fails-when-its-rounds-are-used-up
  rules: [G2]
  steps:
    - do: register
    - {do: task, params: {maxGoalRounds: 2}}
    - do: take a round
    - {do: say, with: {words: One.}}
    - do: take a round
    - {do: say, with: {words: Two.}}
    - {call: task.wait, result: {task: {status: failed, executions: [{rounds: 2, error: $any}]}}}

- id: a-blocked-or-stalled-agent-is-asked-again-only-so-often
  rules: [G2]
  steps:
    - do: register
    - {do: task, params: {maxBlockedResumes: 1}}
    - do: take a round
    - {do: say, with: {words: "GOAL: blocked no key"}}
    - do: take a round
    - {do: say, with: {words: "GOAL: blocked no lock"}}
    - {call: task.wait, result: {task: {status: failed, blockedResumes: 1}}}
    - {call: task.update, params: {maxBlockedResumes: 0, stallThreshold: 2}}
    - {call: task.rerun}
    - do: take a round
    - {do: say, with: {words: One.}}
    - do: take a round
    - {do: say, with: {words: Two.}}
    - {call: task.wait, result: {task: {status: failed, executions: [$any, {rounds: 2}]}}}

- id: the-same-reply-three-times-fails-a-run
  rules: [G2]
  steps:
    - do: register
    - do: task
    - each: &same [{do: take a round}, {do: say, with: {words: Working on it.}}]
    - each: *same
    - each: *same
    - {call: task.wait, result: {task: {status: failed}}}

- id: a-failed-check-is-the-next-prompt-and-a-persons-goes-first
  rules: [G2, W6]
  steps:
    - do: register
    - {do: task, params: {check: verify}}
    - do: take a round
    - do: say done
    - {by: harness, expect: job.start, id: $job, params: {agentSessionId: $session, jobId: $job}}
    - {do: prompt, id: $first, result: {state: queued}}
    - {call: session.get, result: {job: check, waiting: {reason: harnessBusy}}}
    - {by: harness, id: $job, respond: {result: {exitCode: 1, output: test_door failed}}}
    - {do: take a turn, id: $first}
    - do: finish the first
    - {do: take a round, params: {prompt: "$like:test_door failed"}}
    - do: say done
    - do: pass the check
    - {call: task.wait, result: {task: {status: done}}}

- id: a-check-that-cant-be-run-fails-the-run-in-three-rounds
  rules: [G2, H15]
  steps:
    - do: register
    - {do: task, params: {check: verify}}
    - do: take a round
    - {do: say, with: {words: "One.\nGOAL: complete"}}
    - &missing {by: harness, expect: job.start, reply: {result: {exitCode: 127, searchPath: /nowhere}}}
    - do: take a round
    - {do: say, with: {words: "Two.\nGOAL: complete"}}
    - *missing
    - do: take a round
    - do: say done
    - *missing
    - {call: task.wait, result: {task: {status: failed, executions: [{error: {$all: ["$like:verify", "$like:/nowhere"]}}]}}}

- id: failed-turns-and-launches-use-up-the-attempts
  rules: [G2, G6, H4]
  steps:
    - do: register
    - {do: task, params: {maxAttempts: 1}}
    - do: take a round
    - {do: finish the first, params: {actionId: $round, stopReason: silence}}
    - do: take a round
    - {do: finish the first, params: {actionId: $round, stopReason: context_lost}}
    - {do: take a round, params: {prompt: '$like:^Go\.'}}
    - {do: fail the first, params: {actionId: $round}}
    - {call: task.wait, result: {task: {status: failed, executions: [{error: "$like:broken"}]}}}
    - {call: task.rerun}
    - {by: harness, expect: turn.start, reply: {error: {code: 1, message: no agent}}}
    - {call: task.wait, result: {task: {status: failed, executions: [$any, {error: "$like:no agent"}]}}}

- id: a-run-goes-on-after-its-harness-restarts
  rules: [G2]
  slow: true
  steps:
    - do: run
    - {call: session.messages, until: true, result: {messages: [$any]}}
    - do: register as a new process
    - {do: take a round, params: {agentSessionId: $session}, within: 5}
    - do: say done
    - {call: task.wait, result: {task: {status: done, attempts: 2}}}

- id: a-run-fails-if-its-harness-stays-away
  rules: [G6]
  slow: true
  steps:
    - do: register
    - {do: task, params: {unknownThreshold: 1}}
    - do: take a round
    - {by: harness, drop: true}
    - {call: task.wait, within: 10, result: {task: {status: failed, executions: [{startedAt: $began, endedAt: "$above:after:began:9.9"}]}}}

- id: a-run-fails-at-its-timeout
  rules: [G6]
  steps:
    - do: register
    - {do: task, params: {timeoutMs: 200}}
    - {call: task.wait, result: {task: {status: failed, executions: [{startedAt: $began, endedAt: "$above:after:began:0.19"}]}}}

- id: a-run-ends-when-its-turn-is-stopped-or-its-session-deleted
  rules: [G6]
  steps:
    - do: run
    - do: stop
    - do: end the cancelled round
    - {call: task.wait, result: {task: {status: stopped}}}
    - {call: task.rerun}
    - do: take a round
    - {call: session.delete}
    - {call: task.wait, result: {task: {executions: [$any, {result: stopped}]}}}

- id: a-task-can-say-that-a-restart-ends-its-run
  rules: [G6]
  steps:
    - do: register
    - {do: task, params: {onInterrupt: stop, check: verify}}
    - do: take a round
    - do: register as a new process
    - {by: harness, quiet: job.start}
    - {call: task.wait, result: {task: {status: interrupted}}}

- id: dropping-a-user-stops-their-runs
  rules: [G6, H14]
  steps:
    - do: run
    - {do: register, params: {users: [], turns: [$round]}}
    - do: end the cancelled round
    - {call: task.wait, result: {task: {status: stopped}}}

- id: three-unanswered-questions-fail-a-run
  rules: [G6]
  steps:
    - do: register
    - {do: task, params: {questionTimeoutMs: 50}}
    - do: take a round
    - {do: request, with: &asked {first: $round, id: $new, command: ls}, times: 2, result: {answer: {$either: [{kind: cancelled}, {optionId: never}]}}}
    - {call: task.get, result: {task: {status: running}}}
    - {do: request, with: *asked}
    - {call: task.wait, result: {task: {status: failed}}}

- id: a-usage-limit-is-no-attempt-and-holds-other-tasks
  rules: [G7, T5]
  steps:
    - do: register
    - {do: task, params: {maxAttempts: 1}}
    - do: take a round
    - {do: finish the first, params: {actionId: $round, stopReason: usage_limit, resetsAt: "$in:3600"}}
    - {call: task.get, result: {task: {status: running, executions: [{waits: 1, limitedUntil: $any}]}}}
    - {do: task, params: &next {key: "${task}-next"}}
    - {call: task.get, params: *next, result: {task: {waiting: usageLimit}}}
    - {call: task.stop, params: *next}
    - {call: queue.resume}
    - {do: take a round, params: {prompt: '$like:Go\.'}}
    - do: say done
    - {call: task.wait, result: {task: {status: done, attempts: 1}}}

- id: a-run-gets-no-round-past-its-cost-cap
  rules: [G8, H12]
  steps:
    - do: register
    - {do: task, params: {maxCostUsd: 2}}
    - do: take a round
    - {do: spend, with: {amount: 0.5}}
    - {do: finish the first, params: {actionId: $round}}
    - {do: take a round, params: {maxCostUsd: 1.5}}
    - {do: spend, with: {amount: 2}}
    - {do: finish the first, params: {actionId: $round}}
    - {call: task.wait, result: {task: {status: failed, executions: [{costUsd: 2, rounds: 2}]}}}

- id: work-that-is-finished-past-the-cap-is-done
  rules: [G8]
  steps:
    - do: register
    - {do: task, params: {maxCostUsd: 2}}
    - do: take a round
    - {by: harness, call: turn.update, params: {actionId: $round, seq: 1, updates: [{sessionUpdate: agent_message_chunk, content: {type: text, text: "GOAL: complete"}}]}}
    - {do: spend, with: {amount: 3}, params: {seq: 2}, later: spending}
    - {do: finish the first, params: {actionId: $round}}
    - {call: task.wait, result: {task: {status: done, executions: [{warning: $any}]}}}

- id: a-cap-needs-an-agent-that-reports-its-cost
  rules: [G8, H12]
  steps:
    - {do: register, params: {agents: [{id: $agent, onlyWhenNamed: true, reportsCost: false}]}}
    - {do: task, params: {maxCostUsd: 2}, error: invalid_params}
    - do: register
    - {do: task, params: {maxCostUsd: 2}}
    - do: take a round
    - {do: say, with: {words: One.}}
    - do: take a round
    - {do: say, with: {words: Two.}}
    - {call: task.wait, result: {task: {status: failed}}}

- id: a-round-that-is-cancelled-or-steered-away-is-followed-by-another
  rules: [G2]
  steps:
    - do: run
    - {do: finish the first, params: {actionId: $round, stopReason: cancelled}}
    - do: take a round
    - {do: prompt, id: $first}
    - {call: queue.steer, params: {actionId: $first}}
    - do: end the cancelled round
    - {do: take a turn, id: $first}
    - {do: say, with: {round: $first, words: "GOAL: complete"}}
    - do: take a round
    - {call: task.get, result: {task: {status: running}}}

- id: removing-a-round-stops-its-run
  rules: [G6]
  steps:
    - do: run
    - {call: queue.pause}
    - {do: say, with: {words: One.}}
    - {call: queue.get, result: {entries: [{actionId: $next}]}}
    - {call: queue.remove, params: {actionId: $next}}
    - {call: task.wait, result: {task: {status: stopped}}}

- id: the-agent-gets-the-end-of-a-long-output
  rules: [G2]
  steps:
    - do: checking
    - {by: harness, id: $job, respond: {result: {exitCode: 1, output: "first-line${text:20000}middle${text:15000}last-line"}}}
    - {do: take a round, params: {prompt: {$all: ["$like:middlex+last-line", {$hides: first-line}]}}}

- id: a-launch-is-tried-as-often-as-the-task-says
  rules: [G6]
  steps:
    - do: register
    - {do: task, params: {maxAttempts: 2}}
    - {by: harness, expect: turn.start, times: 2, within: 1, reply: {error: {code: 1, message: no agent}}}
    - {call: task.wait, result: {task: {status: failed, attempts: 2}}}

- id: a-run-is-told-its-deny-rules-and-warns-of-a-rejection
  rules: [G1, P5]
  steps:
    - do: register
    - {do: task, params: {permissions: {allow: all, commands: {deny: [git push]}}}}
    - {do: take a round, params: {prompt: "$like:git push"}}
    - {do: request, with: {first: $round, id: $new, command: git push origin}, result: {answer: {optionId: never}}}
    - do: say done
    - {call: task.wait, result: {task: {status: done, executions: [{warning: "$like:git push origin"}]}}}

- id: a-turn-that-goes-on-past-the-cap-is-cancelled-and-still-counted
  rules: [G8]
  steps:
    - do: register
    - {do: task, params: {maxCostUsd: 2}}
    - do: take a round
    - do: spend
      each: [{with: {amount: 3}}, {with: {amount: 4}, params: {seq: 2}}, {with: {amount: 5}, params: {seq: 3}}]
    - {by: harness, expect: turn.cancel}
    - {do: spend, with: {amount: 6}, params: {seq: 4}}
    - {do: finish the first, params: {actionId: $round, stopReason: cancelled}}
    - {call: task.wait, result: {task: {status: failed, executions: [{costUsd: 6}]}}}
    - {call: task.reply, params: {prompt: More.}, error: invalid_state}
    - {call: task.update, params: {maxCostUsd: 10}}
    - {call: task.reply, params: {prompt: More.}}
    - {do: take a round, params: {maxCostUsd: 4}}

- id: a-task-waits-until-its-stopped-run-has-let-go
  rules: [T5]
  steps:
    - do: run
    - {call: task.stop}
    - {call: task.rerun}
    - {call: task.get, result: {task: {waiting: previousRun}}}
    - do: end the cancelled round
    - do: take a round
