- id: several-sessions-are-deleted-with-a-result-for-each
  rules: [Y1]
  steps:
    - do: session
    - do: share
    - do: create another
    - by: editor
      call: session.deleteMany
      params: {agentSessionIds: [$session]}
      result: {results: [{id: $session, ok: false, error: $any}]}
    - call: session.deleteMany
      params: {agentSessionIds: [$session, absent, $other]}
      result: {results: [{id: $session, ok: true}, {id: absent, ok: false}, {id: $other, ok: true}]}
    - {by: harness, expect: session.close, until: true, params: {agentSessionId: $session}}
    - {call: session.get, error: forbidden}

- id: several-tasks-are-restored-and-deleted-with-a-result-for-each
  rules: [Y1]
  needs: [tidying]
  steps:
    - do: register
    - do: future task
    - {call: task.archive, params: {key: $task}}
    - params: {keys: ["${task}-absent", $task]}
      result: {results: [{ok: false, error: $any}, {key: $task, ok: true}]}
      each: [{call: task.restore}, {call: task.delete}]
    - {call: task.get, error: not_found}

- id: only-a-workspace-that-was-added-can-be-removed
  rules: [Y2]
  steps:
    - do: register with every ability
    - {call: workspace.remove, params: {id: $site}, error: forbidden}
    - {by: admin, call: workspace.remove, params: {id: $site}, error: invalid_state}
    - {by: admin, call: workspace.remove, params: {id: "${site}-absent"}, error: not_found}

- id: a-session-is-pruned-only-while-its-folder-holds-no-work
  rules: [Y3, Y4, Y5]
  steps:
    - {do: register, params: {can: [prune]}}
    - do: create
    - {call: prune.plan, error: forbidden}
    - {by: admin, call: prune.plan, later: planning, params: {harness: $harness, kinds: []}}
    - {by: harness, expect: disk.measure, reply: {result: {worktrees: 1, checkpoints: 2, scratch: 3}}}
    - {collect: planning, result: {items: [], disk: {$has: {kind: checkpoints, harness: $harness, bytes: 2}}}}
    - {by: admin, call: prune.apply, params: {before: "2000-01-01T00:00:00Z", items: &it [{kind: session, id: $session}]}, result: {results: [{ok: false}]}}
    - {by: admin, call: prune.apply, later: pruning, params: &any_age {before: "2999-01-01T00:00:00Z", items: *it}}
    - {by: harness, expect: folder.inspect, params: {agentSessionId: $session}, reply: {result: {bytes: 5, work: a file}}}
    - {collect: pruning, result: {results: [{id: $session, ok: false, error: a file}]}}
    - {by: admin, call: prune.apply, later: pruning, params: *any_age}
    - {by: harness, expect: folder.inspect, reply: {result: {bytes: 0}}}
    - {collect: pruning, result: {results: [{ok: true}]}}
    - {call: session.get, error: forbidden}
    - {by: admin, call: prune.apply, later: pruning, params: {<<: *any_age, items: [{kind: worktree, id: $session, harness: $harness}]}}
    - {by: harness, expect: worktree.remove, params: {agentSessionId: $session}, reply: {result: {exitCode: 1, output: a commit}}}
    - {collect: pruning, result: {results: [{ok: false, error: a commit}]}}

- id: a-worktree-that-its-harness-cant-look-at-is-never-pruned
  rules: [Y4]
  needs: [changes]
  steps:
    - do: changed in a worktree
    - by: admin
      call: prune.apply
      params: {before: "2999-01-01T00:00:00Z", items: [{kind: worktree, id: $session}, {kind: scratch, id: $session}]}
      result: {results: [{ok: false}, {ok: false}]}
    - {call: session.get, result: {landing: {state: open}, branch: work}}

- id: tidying-over-http
  rules: [Y1, Y2, Y3]
  steps:
    - do: session
    - {by: admin, http: POST /prune/plan, body: {harness: $harness}, result: {items: [], before: $any}}
    - {by: admin, http: POST /prune/apply, body: {before: "2000-01-01T00:00:00Z", items: []}, result: {results: []}}
    - {http: POST /agent-sessions/delete, body: {agentSessionIds: [$session]}, result: {results: [{ok: true}]}}
    - {http: GET /workspaces, result: {harnesses: {$has: {name: $harness}}}}
    - {http: POST /workspaces, body: {path: /}, status: 403}
    - {by: admin, http: "DELETE /workspaces?id=${site}", status: 404}
