- id: a-task-is-made-and-read-over-http
  rules: [R1, R3]
  steps:
    - do: register with every ability
    - {http: GET /api/queue/options, result: {workspaces: {$has: {workspaceId: $site}}, presets: {$has: {id: $agent}}}}
    - http: POST /api/queue/task
      body: &task {requestId: $new, key: $task, content: Go., agentPreset: $agent, harness: $harness, scratch: true, autoArchive: false}
      result: {ok: true, key: $task}
    - do: take a round
    - {http: "GET /api/queue/wait?key=${task}&timeoutMs=1", result: {ended: false, task: {status: running}}}
    - {http: "GET /api/queue/wait?key=${task}", later: waiting}
    - http: GET /api/queue/state
      result: {revision: $any, config: {maxConcurrent: $any}, tasks: [{key: $task, body: Go., cron: null, archivedAt: null, executions: [{endedAt: null, review: $absent}]}]}
    - do: say done
    - {collect: waiting, result: {ended: true, task: {status: done}}}
    - {http: "GET /api/queue/detail?key=${task}", result: {ok: true, task: {body: Go., reports: {report: "$like:All is well"}}}}
    - {http: "GET /api/queue/state?compact=1", result: {tasks: [{body: $absent}]}}
    - {call: task.archive, params: {key: $task}}
    - {http: GET /api/queue/state, result: {tasks: []}}
    - {http: "GET /api/queue/state?archived=1", result: {tasks: [{key: $task}]}}
    - {by: stranger, http: "GET /api/queue/state?archived=1", result: {tasks: []}}

- id: each-action-does-what-its-method-does
  rules: [R2]
  steps:
    - do: in review
    - {do: act, with: {action: {kind: accept, key: $task}}}
    - {do: act, with: {action: {kind: update, key: $task, priority: 2, check: null}}}
    - {do: act, with: {action: {kind: grant, key: $task, name: $viewer, level: view}}}
    - {do: act, with: {action: {kind: pause, key: $task}}}
    - {by: viewer, call: task.get, result: {task: {status: done, priority: 2, paused: true}}}
    - {do: act, with: {action: {kind: resume, key: $task}}}
    - {do: act, with: {action: {kind: reply, key: $task, prompt: More.}}}
    - {do: take a round, params: {prompt: "$like:^More"}}
    - do: say done
    - {call: task.wait}
    - {do: act, with: {action: {kind: rerun, key: $task}}, result: {ok: false, error: $any}}
    - {do: act, with: {action: {kind: rerun, key: $task, force: true}}}
    - do: take a round
    - {do: act, with: {action: {kind: stop, key: $task}}}
    - do: end the cancelled round
    - {do: act, with: {action: {kind: archive, keys: [$task, "${task}-unknown"]}}, result: {results: [{ok: true}, {ok: false}]}}
    - {do: act, with: {action: {kind: restore, key: $task}}}
    - {call: task.get, result: {task: {status: stopped, archivedAt: $absent}}}
    - {do: act, with: {action: {kind: delete, key: $task}}}
    - {call: task.get, error: not_found}
    - {do: act, by: admin, with: {action: {kind: force-scan}}, result: {ok: true, accepted: $any, rejected: $any}}

- id: a-request-id-belongs-to-its-caller
  rules: [R4]
  steps:
    - {do: register, params: {users: [$owner, $editor]}}
    - http: POST /api/queue/task
      each:
        - {body: {<<: *task, requestId: "${task} 1", content: " "}, status: 400}
        - {body: &later {<<: *task, requestId: "${task} 1", schedule: "2999-01-01T00:00:00Z"}, times: 2, result: {ok: true}}
        - {body: {<<: *later, key: "${task}-other"}, status: 409}
        - {body: {<<: *later, key: "${task}-other"}, by: editor, result: {ok: true}}
    - &pause {do: act, body: {requestId: "${task} 2", action: {kind: pause, key: $task}}}
    - {call: task.resume}
    - *pause
    - {call: task.get, result: {task: {paused: false}}}

- id: each-refusal-has-its-status
  rules: [R5]
  steps:
    - {do: register, params: {users: [$owner, $editor]}}
    - do: future task
    - {call: task.grant, params: {name: $viewer, level: view}}
    - http: POST /api/queue/task
      result: {ok: false, error: $any}
      each:
        - {body: "{", status: 400}
        - {body: {key: "${task}-other", content: Go., agentPreset: $agent}, status: 400}
        - {body: {<<: *task, key: "${task}-other", agentPreset: $no such agent}, status: 400}
        - {body: *task, by: nobody, status: 401}
        - {body: {<<: *task, key: "${task}-other"}, by: stranger, status: 403}
        - {body: *task, status: 409, result: {existing: {body: Go.}}}
        - {body: *task, by: editor, status: 409, result: {existing: $absent}}
        - {body: {<<: *task, key: "${task}-other", content: "$wide:2097153"}, status: 413}
    - by: stranger
      result: {ok: false, error: $any}
      each: [{http: "GET /api/queue/detail?key=${task}"}, {http: "GET /api/queue/wait?key=${task}"}, {do: act, with: {action: {kind: stop, key: $task}}}]
    - do: act
      by: viewer
      status: 403
      result: {ok: false}
      each: [{with: {action: {kind: stop, key: $task}}}, {with: {action: {kind: force-scan}}}]
    - {do: act, with: {action: {kind: dance, key: $task}}, status: 400, result: {ok: false}}
    - by: nobody
      status: 401
      each:
        - {http: GET /api/queue/state}
        - {http: GET /api/queue/options}
        - {http: GET /api/queue/config}
        - {http: "GET /api/queue/detail?key=${task}"}
        - {http: POST /api/queue/events/ticket}
        - {stream: GET /api/queue/events}

- id: anyone-reads-the-config-and-an-admin-changes-it
  rules: [R1, R2]
  steps:
    - {http: GET /api/queue/config, result: {priority: $priority, webhook: null}}
    - http: POST /api/queue/config
      each:
        - {body: {}, status: 403}
        - {body: {priority: 11}, by: admin, status: 400}
        - {body: {}, by: admin, result: {ok: true, priority: $priority}}
    - {do: act, by: admin, with: {action: {kind: set-concurrency, maxConcurrent: 0}}, status: 400, result: {ok: false}}

- id: the-concurrency-is-set-over-http
  rules: [R2]
  disposable: true
  steps:
    - {do: act, by: admin, with: {action: {kind: set-concurrency, maxConcurrent: 3}}}
    - {call: config.get, result: {maxConcurrent: 3}}
    - {by: admin, http: POST /api/queue/config, body: {maxConcurrent: null}}
    - {call: config.get, result: {maxConcurrent: 2}}

- id: the-event-stream-follows-the-state-until-access-ends
  rules: [R6, A4]
  fresh: true
  steps:
    - do: register
    - {by: [owner, stranger], stream: "GET /api/queue/events?compact=1"}
    - {event: {tasks: [], revision: $revision}}
    - do: future task
    - {event: {tasks: [{key: $task, body: $absent}], revision: "$above:revision"}, until: true}
    - {by: stranger, event: {tasks: []}}
    - {by: admin, call: token.revoke, params: {name: $owner}}
    - {event: null, until: true}

- id: a-ticket-opens-the-stream-and-nothing-else
  rules: [R7]
  fresh: true
  steps:
    - do: register
    - do: future task
    - {http: POST /api/queue/events/ticket, result: {ticket: $token.ticket}}
    - {call: events.ticket, result: {ticket: $ticket}}
    - {by: harness, call: events.ticket, error: forbidden}
    - {by: nobody, stream: "GET /api/queue/events?ticket=${ticket}"}
    - {by: nobody, event: {tasks: [{key: $task}]}}
    - {by: nobody, stream: "GET /api/queue/events?ticket=${token.owner}", status: 401}
    - {by: nobody, http: "GET /api/queue/state?ticket=${ticket}", status: 401}
    - {by: ticket, http: GET /api/queue/state, status: 401}
    - {upgrade: {token: $ticket}, status: 401}
    - {by: admin, call: token.revoke, params: {name: $owner}}
    - {by: nobody, stream: "GET /api/queue/events?ticket=${ticket}", status: 401}

- id: a-ticket-lasts-a-minute
  rules: [R7]
  slow: true
  steps:
    - {call: events.ticket, result: {ticket: $ticket}}
    - {sleep: 61}
    - {by: nobody, stream: "GET /api/queue/events?ticket=${ticket}", status: 401}

- id: a-quiet-stream-repeats-the-state
  rules: [R6]
  slow: true
  steps:
    - {stream: GET /api/queue/events}
    - {event: {tasks: $any}, times: 2, within: 10}
