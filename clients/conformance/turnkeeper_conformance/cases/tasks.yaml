# `key` is `$task` unless a step gives another.

- id: a-task-needs-a-free-key-and-some-content
  rules: [T1]
  steps:
    - {do: register, params: {users: [$owner, $editor]}}
    - {do: future task, id: $creation, result: {key: $task}, times: 2}
    - {do: future task, error: {data: {reason: task_exists, existing: {body: Go.}}}}
    - {do: future task, by: editor, error: {data: {reason: task_exists, existing: $absent}}}
    - {do: future task, params: {key: "${upper:task}-${task}"}}
    - {do: future task, params: {key: "${task}-${upper:task}"}}
    - do: future task
      params: {key: "${task}-refused"}
      each:
        - {params: {content: " \n"}, error: empty_prompt}
        - {params: {key: "${task}\n"}, error: invalid_params}
        - {params: {key: "${task}${text:200}"}, error: invalid_params}
        - {params: {agentPreset: $no such agent}, error: not_found}
        - {by: stranger, error: forbidden}
        - {by: harness, error: forbidden}
    - {call: task.get, params: {key: "${task}-refused"}, error: not_found}
    - {call: task.get, params: {key: "$upper:task"}, error: not_found}

- id: a-task-shows-its-fields-and-their-defaults
  rules: [T2]
  steps:
    - do: register
    - {do: future task, params: {content: "Tür 🚪\nMore.", priority: 10, maxBlockedResumes: 0, check: verify}}
    - call: task.get
      result:
        task:
          key: $task
          status: pending
          heading: Tür 🚪
          body: "Tür 🚪\nMore."
          owner: $owner
          nextRunAt: "2999-01-01T00:00:00.000Z"
          executions: []
          priority: 10
          maxBlockedResumes: 0
          check: verify
          permissions: ask
          isolation: none
          missed: once
          timeoutMs: 5400000
          questionTimeoutMs: 600000
    - {call: task.update, params: {timeoutMs: 1000, check: null}}
    - {call: task.get, result: {task: {timeoutMs: 1000, check: $absent, priority: 10, heading: Tür 🚪}}}
    - {call: task.update, params: {timeoutMs: null, content: New.}}
    - {call: task.get, result: {task: {timeoutMs: 5400000, body: New.}}}
    - {by: harness, quiet: turn.start}

- id: an-update-can-insist-on-the-version-that-was-read
  rules: [T16]
  steps:
    - do: register
    - do: future task
    - {call: task.update, params: {maxAttempts: 2}}
    - {call: task.get, result: {fields: {maxAttempts: 2, timeoutMs: $absent}, version: $read}}
    - {call: task.pause}
    - {call: task.update, params: {maxAttempts: null, expectedVersion: $read}}
    - {call: task.update, params: {content: Late., expectedVersion: $read}, error: version_conflict}
    - {call: task.get, result: {fields: {maxAttempts: $absent}}}

- id: a-field-out-of-range-is-refused
  rules: [T2]
  steps:
    - do: register with every ability
    - do: future task
    - error: invalid_params
      each:
        - do: future task
          params: {key: "${task}-refused"}
          each: &wrong
            - params: {priority: 0}
            - params: {priority: 11}
            - params: {maxGoalRounds: 101}
            - params: {maxBlockedResumes: 11}
            - params: {maxAttempts: 0}
            - params: {maxCostUsd: 0}
            - params: {schedule: soon}
            - params: {cron: "61 * * * *"}
            - params: {deadline: never}
            - params: {timezone: Mars/Olympus}
            - params: {land: auto}
        - {call: task.update, each: *wrong}
    - {call: task.update, params: {content: " "}, error: empty_prompt}

- id: a-task-takes-its-workspaces-defaults
  rules: [T3]
  steps:
    - do: register
      params:
        agents: [{id: $agent, onlyWhenNamed: true, sandbox: basic, maxSandbox: workspace}]
        workspaces: [{id: $site, check: verify, sandbox: workspace, permissions: allow}]
    - {do: future task, params: {scratch: false, workspace: $site, sandbox: basic}}
    - &defaults {call: task.get, result: {task: {check: verify, sandbox: workspace, permissions: allow}}}
    - {call: task.update, params: {check: other}}
    - {call: task.get, result: {task: {check: other}}}
    - {call: task.update, params: {check: null}}
    - *defaults
    - {do: create, params: {workspace: $site}, result: {sandbox: workspace}}

- id: only-an-admin-changes-the-config-or-sees-the-inbox
  rules: [T4, T14]
  steps:
    - {by: [owner, bot], call: config.get, result: {maxConcurrent: $any, webhook: $absent}}
    - {by: [owner, bot, harness], error: forbidden, each: [{call: config.set}, {call: inbox.get}, {call: inbox.scan}]}
    - by: admin
      each:
        - {call: config.get, result: $config}
        - {call: config.set, params: {maxConcurrent: 0}, error: invalid_params}
        - {call: config.set, params: {maxConcurrent: 1001}, error: invalid_params}
        - {call: config.set, result: $config}
        - {call: inbox.get}
        - {call: inbox.scan}

- id: the-config-applies-to-tasks-that-dont-set-a-field
  rules: [T4]
  disposable: true
  steps:
    - do: register
    - do: future task
    - {by: admin, call: config.set, params: {priority: 7, maxAttempts: 9}, result: {priority: 7}}
    - {call: task.get, result: {task: {priority: 7, maxAttempts: 3}}}
    - {by: admin, call: config.set, params: {priority: null, maxAttempts: null}, result: {priority: 5, maxAttempts: 3}}

- id: no-more-runs-go-on-than-the-config-allows
  rules: [T4, T5]
  disposable: true
  steps:
    - {by: admin, call: config.set, params: {maxConcurrent: 1}}
    - do: run
    - {do: task, params: {key: "${task}-next"}}
    - {call: task.get, params: {key: "${task}-next"}, result: {task: {waiting: maxConcurrent}}}
    - {by: admin, call: config.set, params: {maxConcurrent: null}, result: {maxConcurrent: 2}}
    - do: take a round

- id: priority-and-then-age-order-the-due-tasks
  rules: [T2, T5]
  steps:
    - do: running
    - {do: register with the first turn, params: {capacity: 1}}
    - do: task
      each:
        - params: {key: "${task}-low", content: Low., priority: 1}
        - params: {key: "${task}-z", content: Older., priority: 9}
    - {sleep: 0.01}
    - {do: task, params: {content: Newer., priority: 9}}
    - {call: task.get, result: {task: {status: pending, waiting: harnessBusy}}}
    - do: finish the first
    - {do: take a round, params: {prompt: "$like:^Older"}}
    - do: say done
    - {do: take a round, params: {prompt: "$like:^Newer"}}
    - do: say done
    - {do: take a round, params: {prompt: "$like:^Low"}}

- id: the-next-run-is-of-the-person-who-has-the-fewest
  rules: [T5]
  steps:
    - do: running
    - {do: register with the first turn, params: {capacity: 2, users: [$owner, $editor]}}
    - do: task
    - do: take a round
    - {do: task, params: {key: "${task}-high", priority: 10}}
    - {do: task, by: editor, params: {key: "${task}-low", content: Low., priority: 1}}
    - do: finish the first
    - {do: take a round, params: {prompt: "$like:^Low"}}

- id: a-task-waits-for-its-harness-and-for-its-workspace
  rules: [T5]
  steps:
    - do: register with every ability
    - {do: create, params: {workspace: $site}}
    - {do: prompt, id: $first}
    - do: take a turn
    - {do: task in the workspace, params: {priority: 10}}
    - {call: task.get, result: {task: {waiting: workspaceBusy}}}
    - {do: task, params: {key: "${task}-free", content: Free., priority: 1}}
    - {do: take a round, params: {prompt: "$like:^Free"}}
    - do: say done
    - do: finish the first
    - {do: take a round, params: {workspace: $site}}
    - do: say done
    - {by: harness, drop: true}
    - {call: options.get, until: true, result: {harnesses: {$has: {name: $harness, online: false}}}}
    - {call: task.rerun, params: {force: true}}
    - {call: task.get, result: {task: {status: pending, waiting: harnessOffline}}}
    - do: register with every ability
    - do: take a round

- id: subscribers-hear-of-the-tasks-that-they-can-see
  rules: [T6, A8]
  steps:
    - do: register
    - {by: [owner, viewer, stranger], call: task.subscribe}
    - do: future task
    - {expect: task_state, params: {key: $task, revision: $revision, task: {status: pending}}}
    - {call: task.pause}
    - {expect: task_state, params: {revision: "$above:revision", task: {paused: true}}}
    - {call: task.grant, params: {name: $viewer, level: view}}
    - {by: viewer, expect: task_state, params: {task: {level: view}}}
    - {call: task.grant, params: {name: $viewer, level: none}}
    - {by: viewer, expect: task_state, params: {key: $task, task: $absent}}
    - {call: task.delete, params: {key: $task}}
    - {expect: task_state, until: true, params: {key: $task, task: $absent}}
    - {by: [stranger, viewer], quiet: task_state}

- id: a-task-starts-when-all-before-it-are-done
  rules: [T7]
  steps:
    - do: run
    - {do: future task, params: {key: "${task}-second"}}
    - {do: task, params: {key: "${task}-last", content: Last., after: [$task, "${task}-second"]}}
    - {call: task.update, params: {key: "${task}-second", after: ["${task}-last"]}, error: invalid_params}
    - {do: say, with: {words: "The cave is open.\nGOAL: complete"}}
    - {call: task.rerun, params: {key: "${task}-second"}}
    - do: take a round
    - {call: task.stop, params: {key: "${task}-second"}}
    - do: end the cancelled round
    - {call: task.get, params: {key: "${task}-last"}, result: {task: {status: pending, waiting: after, waitsFor: [{key: "${task}-second", problem: $any}]}}}
    - {call: task.rerun, params: {key: "${task}-second"}}
    - {do: take a round, params: {prompt: "$like:^Go"}}
    - do: say done
    - {do: take a round, params: {prompt: "$like:(?s)^Last.*The cave is open"}}

- id: a-task-comes-only-after-one-that-its-owner-can-see
  rules: [T7]
  steps:
    - {do: register, params: {users: [$owner, $viewer]}}
    - do: future task
    - {do: future task, by: viewer, params: &next {key: "${task}-next", after: [$task]}, error: not_found}
    - do: share the task
    - {do: future task, by: viewer, params: *next}

- id: a-precheck-starts-skips-or-fails-a-run
  rules: [T8, T9]
  steps:
    - do: register
    - {do: task, params: {precheck: look}}
    - {by: harness, expect: job.start, params: {kind: check, command: look}, reply: {result: {exitCode: 1}}}
    - {call: task.get, until: true, result: {task: {status: stopped, executions: [], skipped: [{reason: precheck}]}}}
    - {call: task.rerun}
    - {by: harness, expect: job.start, reply: {result: {exitCode: 2}}}
    - {do: end as, with: {status: failed}}
    - {by: harness, quiet: turn.start}
    - {call: task.rerun}
    - {by: harness, expect: job.start, reply: {result: {exitCode: 0, output: bug 17}}}
    - {do: take a round, params: {prompt: "$like:(?s)^Go.*bug 17"}}

- id: an-ended-run-has-its-reports
  rules: [T11]
  steps:
    - do: run
    - {call: task.get, result: {task: {status: running, sessionId: $session, reports: $absent, executions: [{id: $run, result: $absent}]}}}
    - {call: session.get, result: {taskKey: $task, owner: $owner}}
    - do: say done
    - call: task.wait
      result:
        task:
          status: done
          executions: [{result: done, rounds: 1, endedAt: $any, costUsd: $absent}]
          reports: {goal: "$like:(?s)Go.*done", result: '$like:^\{', report: "$like:All is well"}
    - {call: task.rerun, error: invalid_state}
    - {call: task.rerun, id: $rerun, params: {force: true}}
    - {do: take a round, params: {agentSessionId: {$all: [{$not: $session}, "$take:session"]}}}
    - {do: say, with: {words: "Again.\nGOAL: complete"}}
    - {call: task.rerun, id: $rerun, params: {force: true}}
    - {call: task.wait, result: {task: {executions: [{id: $run}, {id: $again}], reports: {report: "$like:Again"}}}}
    - {call: task.get, params: {executionId: $run}, result: {task: {reports: {report: "$like:All is well"}}}}
    - {call: task.runs, params: {limit: 1}, result: {executions: [{id: $again}], nextCursor: $next}}
    - {call: task.runs, params: {cursor: $next}, result: {executions: [{id: $run}], nextCursor: $absent}}
    - {call: session.list, params: {harness: $harness, ofTasks: false}, result: {sessions: []}}
    - {call: task.delete, params: {key: $task}}
    - {call: task.runs, error: not_found}
    - {call: session.get}

- id: a-running-task-can-be-stopped-but-not-changed
  rules: [T13, G6]
  steps:
    - do: run
    - error: invalid_state
      each: [{call: task.update, params: {priority: 1}}, {call: task.delete, params: {key: $task}}, {call: task.archive, params: {key: $task}}, {call: task.rerun}, {call: task.accept}]
    - {call: task.pause}
    - {call: task.stop, params: {executionId: $no such run}}
    - {by: harness, quiet: turn.cancel}
    - {do: prompt, id: $left}
    - {call: task.stop}
    - do: end the cancelled round
    - {do: end as, with: {status: stopped}}
    - {call: queue.get, result: {running: $absent, entries: [{actionId: $left}], waiting: $any}}

- id: a-stop-calls-off-a-one-off-and-pauses-a-recurring-task
  rules: [T13]
  steps:
    - do: register
    - do: future task
    - {call: task.stop}
    - {call: task.get, result: {task: {status: stopped, nextRunAt: $absent}}}
    - {call: task.update, params: {schedule: "2998-01-01T00:00:00Z", cron: "@yearly", timezone: UTC}}
    - {call: task.get, result: {task: {nextRunAt: $any, paused: false}}}
    - {call: task.stop}
    - {call: task.get, result: {task: {paused: true}}}

- id: a-paused-or-archived-task-starts-no-run
  rules: [T13]
  steps:
    - do: register
    - do: future task
    - {call: task.pause}
    - {call: task.update, params: {schedule: "2020-01-01T00:00:00Z"}}
    - {by: harness, quiet: turn.start}
    - {call: task.resume}
    - do: take a round
    - do: say done
    - {do: future task, params: &second {key: "${task}-second"}}
    - {call: task.archive, params: {keys: ["${task}-second", "${task}-unknown"]}, result: {results: [{ok: true}, {ok: false, error: $any}]}}
    - {call: task.rerun, params: *second, error: invalid_state}
    - {call: task.get, params: *second, result: {task: {archivedAt: $any, nextRunAt: $absent}}}
    - {call: task.restore, params: *second}
    - {call: task.get, params: *second, result: {task: {archivedAt: $absent, nextRunAt: $any}}}
    - {call: task.update, params: {schedule: "2021-01-01T00:00:00Z", autoArchive: true}}
    - do: take a round
    - do: say done
    - {call: task.get, until: true, result: {task: {status: done, archivedAt: $any}}}

- id: a-rerun-replaces-the-set-time-unless-told-to-keep-it
  rules: [T13]
  steps:
    - do: register
    - do: future task
    - {call: task.rerun, params: {keepSchedule: true}}
    - do: take a round
    - do: say done
    - {call: task.get, until: true, result: {task: {executions: [{result: done}], nextRunAt: "2999-01-01T00:00:00.000Z"}}}
    - {call: task.rerun, params: {force: true}}
    - do: take a round
    - do: say done
    - {call: task.wait, result: {task: {nextRunAt: $absent}}}

- id: tasks-are-listed-newest-first-in-pages
  rules: [T15]
  steps:
    - do: register with every ability
    - {do: future task, params: {content: "Find 100% of it.\nHidden."}}
    - {sleep: 0.01}
    - {do: future task, params: {key: "${task}-new", scratch: false, workspace: $site}}
    - {do: future task, params: {key: "${task}-old"}}
    - {call: task.archive, params: {key: "${task}-old"}}
    - {call: task.stop}
    - call: task.list
      params: {search: $task}
      each:
        - {params: {limit: 1}, result: {total: 2, tasks: [{key: "${task}-new", body: $absent}], nextCursor: $next}}
        - {params: {cursor: $next, bodies: true}, result: {tasks: [{key: $task, body: $any}], nextCursor: $absent}}
        - {params: {archived: true}, result: {total: 3}}
        - {params: {status: stopped}, result: {tasks: [{key: $task}]}}
        - {params: {workspace: $site}, result: {tasks: [{key: "${task}-new"}]}}
        - {params: {search: "%"}, result: {tasks: [{key: $task}]}}
        - {params: {inReview: true}, result: {tasks: [], total: 0}}
        - {params: {search: Hidden}, result: {tasks: []}}
        - {by: stranger, result: {tasks: [], total: 0}}

- id: a-repeated-call-about-a-task-changes-nothing-more
  rules: [I2, I3]
  steps:
    - do: register
    - {do: future task, id: $creation}
    - {do: future task, id: $creation, params: {key: "${task}-other"}, error: id_conflict}
    - each: &first
        - {call: task.update, id: $update, params: {priority: 1}}
        - {call: task.grant, id: $grant, params: {name: $viewer, level: view}}
        - {call: task.pause, id: $pause}
        - {call: task.stop, id: $stop}
        - {call: task.archive, id: $archive, params: {key: $task}}
    - {call: task.restore, params: {key: $task}, id: $restore, times: 2}
    - {call: task.resume}
    - {call: task.update, params: {priority: 2, schedule: "2998-01-01T00:00:00Z"}}
    - {call: task.grant, params: {name: $viewer, level: none}}
    - each: *first
    - {call: task.get, result: {task: {priority: 2, paused: false, grants: $absent, archivedAt: $absent, nextRunAt: $any}}}
    - {call: task.delete, params: {key: $task}, id: $deletion, times: 2}

- id: a-run-keeps-the-config-that-it-started-with
  rules: [T4]
  disposable: true
  steps:
    - do: register with every ability
    - {by: admin, call: config.set, params: {maxGoalRounds: 1, agentPreset: $agent, workspace: $site}}
    - {call: task.create, params: {content: Go.}}
    - {do: take a round, params: {agentPreset: $agent, workspace: $site}}
    - {by: admin, call: config.set, params: {maxGoalRounds: null, agentPreset: null, workspace: null}}
    - {do: say, with: {words: One.}}
    - {call: task.wait, result: {task: {status: failed}}}
