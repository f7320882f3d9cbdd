- id: the-routes-of-a-queue-call-their-methods
  rules: [R8]
  steps:
    - do: busy
    - {call: queue.get, result: $snapshot}
    - {http: "GET /agent-sessions/${session}/queue", result: $snapshot}
    - http: POST /agent-sessions/${session}/control
      body: {type: prompt, prompt: four, actionId: $fourth}
      times: 2
      result: {actionId: $fourth, status: queued, state: queued, revision: $any}
    - status: 204
      each:
        - {http: "PUT /agent-sessions/${session}/queue/${upper:second}", body: {prompt: edited}}
        - {http: "DELETE /agent-sessions/${session}/queue/${third}"}
        - {http: "POST /agent-sessions/${session}/queue/${fourth}/steer"}
        - {http: "POST /agent-sessions/${session}/queue/${second}/hold"}
    - {call: queue.get, result: {entries: [{actionId: $fourth}, {prompt: edited}]}}
    - do: cancel the first
    - do: take a turn
    - {do: finish the first, params: {actionId: $fourth}}
    - {call: queue.get, result: {waiting: {reason: editing}}}
    - {call: queue.pause}
    - {http: "POST /agent-sessions/${session}/queue/${second}/release", status: 204}
    - {http: "POST /agent-sessions/${session}/queue/resume", status: 204}
    - {do: take a turn, id: $second}

- id: the-routes-of-a-queue-refuse-as-their-methods-do
  rules: [R8]
  steps:
    - do: question
    - do: share
    - {do: prompt, id: $second}
    - {by: stranger, http: "GET /agent-sessions/${session}/queue", status: 403, error: forbidden}
    - {by: nobody, http: "GET /agent-sessions/${session}/queue", status: 401, error: unauthenticated}
    - by: viewer
      status: 403
      error: forbidden
      each:
        - {http: "POST /agent-sessions/${session}/control", body: {type: stop}}
        - {http: "PUT /agent-sessions/${session}/queue/${second}", body: {prompt: mine}}
        - {http: "DELETE /agent-sessions/${session}/queue/${second}"}
        - {http: "POST /agent-sessions/${session}/queue/${second}/steer"}
        - {http: "POST /agent-sessions/${session}/queue/${second}/hold"}
        - {http: "POST /agent-sessions/${session}/queue/${second}/release"}
        - {http: "POST /agent-sessions/${session}/queue/resume"}
    - {http: "DELETE /agent-sessions/${session}/queue/${first}", status: 404, error: not_queued}
    - http: POST /agent-sessions/${session}/control
      each:
        - {body: "{", status: 400}
        - {body: {type: prompt, prompt: " "}, status: 422, error: empty_prompt}
        - {body: {type: prompt, prompt: other, actionId: $first}, status: 409, error: id_conflict}
        - {body: {type: prompt, prompt: "$wide:1048577"}, status: 413, error: too_large}
        - {body: {type: respondToPermission, requestId: $question, answer: {kind: cancelled}}, by: bot, status: 403}

- id: the-routes-of-changes-call-their-methods
  rules: [R8]
  steps:
    - do: changed in a worktree
    - do: share
    - {by: viewer, http: "GET /agent-sessions/${session}/changes?actionId=${first}&path=a.txt", later: diff}
    - {by: harness, expect: diff.read, params: {actionId: $first, path: a.txt}, reply: {result: {files: [], patch: "+x"}}}
    - {collect: diff, result: {patch: "+x"}}
    - {by: editor, http: "POST /agent-sessions/${session}/changes/land", status: 403}
    - {http: "POST /agent-sessions/${session}/changes/undo", body: {actionId: $first}, later: undoing}
    - {by: harness, expect: job.start, params: {kind: undo}, reply: {result: {exitCode: 1, refused: &conflict {reason: conflict, message: it conflicts}}}}
    - {collect: undoing, status: 409, error: conflict}
    - {http: "POST /agent-sessions/${session}/changes/land", body: {into: release}, later: landing}
    - {by: harness, expect: job.start, params: {kind: land, into: release}, reply: {result: {exitCode: 1, refused: *conflict}}}
    - {collect: landing, status: 409, error: conflict}
    - {http: "POST /agent-sessions/${session}/changes/publish", later: publishing}
    - do: publish
    - {collect: publishing, result: {output: request 7}}
    - {http: "POST /agent-sessions/${session}/changes/discard", later: discarding}
    - do: discard
    - {collect: discarding, result: {commit: c1, restore: $any, keptUntil: $any}}

- id: the-routes-of-notifications-call-their-methods
  rules: [R9]
  fresh: true
  steps:
    - {do: make the passer, params: {role: admin}}
    - {by: passer, http: POST /notify-targets, body: {url: "ntfy://${host}:${port}/${topic}", events: [question]}, result: {id: $target}}
    - {by: passer, http: GET /notify-targets, result: {targets: [{id: $target}]}}
    - {by: bot, http: GET /notify-targets, status: 403, error: forbidden}
    - {http: "POST /notify-targets/${target}/test", status: 404, error: not_found}
    - {by: passer, http: "DELETE /notify-targets/${target}", status: 204}
    - {by: passer, http: GET /notify-targets, result: {targets: []}}

- id: metrics-take-an-admin-or-a-bot
  rules: [R10]
  fresh: true
  steps:
    - {by: nobody, http: GET /livez}
    - http: GET /metrics
      each: [{by: nobody, status: 401}, {by: owner, status: 403}, {by: bot}, {by: admin}]
    - {by: admin, call: token.revoke, params: {name: $bot}}
    - {by: bot, http: GET /metrics, status: 401}

- id: export-over-http
  rules: [R11]
  steps:
    - do: running
    - by: harness
      call: turn.update
      params:
        actionId: $first
        seq: 1
        updates:
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: "Loo"}}
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: "king."}}
    - do: finish the first
    - http: GET /agent-sessions/${session}/export?format=json
      result:
        session: {agentSessionId: $session}
        items:
          - {kind: prompt, requestId: $first, text: one}
          - {kind: reply, requestId: $first, parts: [{type: text, text: Looking.}]}
          - {kind: finished, requestId: $first, state: completed}
    - {http: "GET /agent-sessions/${session}/export?format=markdown"}
    - {http: "GET /agent-sessions/${session}/export?format=pdf", status: 400, error: invalid_params}
    - {by: stranger, http: "GET /agent-sessions/${session}/export", status: 403, error: forbidden}
