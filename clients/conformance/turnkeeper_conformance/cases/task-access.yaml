- id: a-task-is-shared-and-waited-for
  rules: [A8, A9]
  steps:
    - do: register
    - {call: task.create, params: {content: Go., agentPreset: $agent, harness: $harness, scratch: true}}
    - {by: harness, expect: turn.start, params: {agentSessionId: $session}, reply: {result: {}}}
    - {call: task.grant, params: {name: $viewer, level: view}}
    - {call: task.grant, params: {name: $editor, level: edit}}
    - {by: viewer, call: session.get, result: {level: view}}
    - {by: viewer, call: task.wait, params: {timeoutMs: 1}, result: {task: {status: running, level: view}}}
    - {by: viewer, call: task.wait, later: waiting}
    - {by: viewer, call: task.stop, error: forbidden}
    - {by: editor, call: task.stop}
    - {collect: waiting, result: {task: {status: stopped}}}
    - {by: editor, call: task.delete, params: {key: $task}, error: forbidden}
    - {call: task.grant, params: {name: $viewer, level: none}}
    - {by: viewer, call: task.get, error: not_found}
    - {by: viewer, call: session.get, error: forbidden}

- id: a-listed-bot-runs-tasks-and-nothing-more
  rules: [A10]
  steps:
    - {by: harness, call: harness.register, params: {instanceId: $instance, capacity: 8, agents: &agents [{id: $agent, onlyWhenNamed: true}], workspaces: [{id: site, bots: [$bot], check: verify}]}}
    - {by: bot, call: session.create, params: &place {agentPreset: $agent, harness: $harness, workspace: site}, error: forbidden}
    - {by: bot, call: task.create, params: {<<: *place, content: Go., check: "true"}, error: forbidden}
    - {by: bot, call: task.create, params: {<<: *place, content: Go.}}
    - {by: harness, expect: turn.start, params: {agentSessionId: $session}, reply: {result: {}}}
    - {by: bot, call: session.control, params: {type: prompt, prompt: one}, error: forbidden}
    - {by: harness, call: harness.register, params: {instanceId: $instance, capacity: 8, agents: *agents, workspaces: [{id: site}]}}
    - {by: bot, call: task.get, result: {task: {status: stopped, check: verify}}}

- id: an-unseen-task-is-not-found
  rules: [T1]
  steps:
    - do: in review
    - by: stranger
      error: not_found
      each:
        - each: &reading [{call: task.get}, {call: task.wait}, {call: task.runs}]
        - each: &running [{call: task.pause}, {call: task.resume}, {call: task.rerun}, {call: task.stop}]
        - {call: task.reply, params: {prompt: More.}}
        - each: &owning
            - {call: task.accept}
            - {call: task.update, params: {priority: 1}}
            - {call: task.grant, params: {name: $stranger, level: view}}
            - {call: task.archive, params: {key: $task}}
            - {call: task.restore, params: {key: $task}}
            - {call: task.delete, params: {key: $task}}
    - {by: stranger, call: task.archive, params: {keys: [$task]}, result: {results: [{ok: false}]}}
    - by: harness
      error: forbidden
      each:
        - each: *reading
        - each: *running
        - each: *owning
        - each: [{call: task.list}, {call: task.subscribe}, {call: config.get}, {call: digest.get}]
    - {by: [bot, admin], each: *reading}

- id: each-level-of-access-to-a-task-allows-its-own-calls
  rules: [A8]
  steps:
    - do: in review
    - do: share the task
    - {by: [viewer, editor], each: *reading}
    - {by: viewer, each: *running, error: forbidden}
    - {by: viewer, call: task.reply, params: {prompt: More.}, error: forbidden}
    - {by: [viewer, editor], each: *owning, error: forbidden}
    - {by: editor, call: task.list, params: {search: $task}, result: {tasks: [{level: edit}]}}
    - {by: editor, call: session.get, result: {level: view}}
    - {do: prompt, by: editor, error: forbidden}
    - {by: editor, each: *running}
    - {by: admin, call: task.get, result: {task: {grants: {$editor: edit, $viewer: view}}}}

- id: a-grant-covers-later-runs-until-the-task-is-deleted
  rules: [A8]
  steps:
    - do: register
    - do: future task
    - do: share the task
    - {by: editor, call: task.rerun}
    - do: take a round
    - {by: viewer, call: session.subscribe}
    - do: say done
    - {call: task.wait}
    - {call: task.delete, params: {key: $task}}
    - {by: viewer, expect: subscription_ended}
    - {by: viewer, call: session.get, error: forbidden}

- id: a-wait-ends-when-the-task-is-gone-or-no-longer-shared
  rules: [A9]
  steps:
    - do: register
    - do: future task
    - do: share the task
    - {by: viewer, call: task.wait, later: shared}
    - {call: task.wait, later: own}
    - {by: viewer, call: task.wait, params: {timeoutMs: 0}, result: {task: {status: pending}}}
    - {call: task.grant, params: {name: $viewer, level: none}}
    - {collect: shared, error: not_found}
    - {call: task.delete, params: {key: $task}}
    - {collect: own, error: not_found}

- id: a-bot-cant-set-a-tasks-terms
  rules: [X6]
  steps:
    - do: register with every ability
    - {do: future task, by: bot}
    - by: bot
      error: forbidden
      each:
        - do: future task
          params: {key: "${task}-refused"}
          each: &terms [{params: {check: "true"}}, {params: {precheck: "true"}}, {params: {permissions: allow}}, {params: {permissions: {allow: [read]}}}]
        - {call: task.update, each: *terms}
        - {call: task.grant, params: {name: $editor, level: edit}}
        - {call: task.reply, params: {prompt: More.}}
    - {by: bot, call: task.update, params: {content: Other.}}
    - {call: task.update, params: {check: verify}}
    - by: bot
      error: forbidden
      each: [{call: task.update, params: {content: Mine.}}, {call: task.update, params: {check: null}}, {call: task.rerun}]
    - {by: bot, each: [{call: task.pause}, {call: task.stop}]}

- id: a-bot-is-listed-for-one-workspace
  rules: [A10]
  fresh: true
  steps:
    - do: make the helper
    - {do: register, params: {workspaces: [{id: $site, bots: [$helper], permissions: allow}, {id: "${site}-other"}]}}
    - by: helper
      error: forbidden
      each: [{do: task}, {do: task in the workspace, params: {workspace: "${site}-other"}}]
    - {do: task in the workspace, by: helper}
    - do: take a round
    - {by: helper, call: session.get, result: {level: view, permissions: allow}}

- id: a-listed-bot-may-rerun-a-shared-task-but-not-change-it
  rules: [A10, X6]
  fresh: true
  steps:
    - do: make the helper
    - {do: register, params: {workspaces: [{id: $site, bots: [$helper]}]}}
    - {do: future task, params: {scratch: false, workspace: $site, check: verify}}
    - {call: task.grant, params: {name: $helper, level: edit}}
    - {by: helper, call: task.update, params: {content: Mine.}, error: forbidden}
    - {by: helper, call: task.rerun}
    - do: take a round

- id: a-bots-task-doesnt-start-on-outdated-terms
  rules: [A10]
  fresh: true
  steps:
    - do: make the helper
    - {do: register, params: {workspaces: [{id: $site, bots: [$helper], permissions: allow}]}}
    - {do: future task, by: helper, params: {scratch: false, workspace: $site}}
    - {do: register, params: {workspaces: [{id: $site, bots: [$helper], permissions: ask}]}}
    - {by: helper, call: task.rerun}
    - {by: helper, call: task.wait, result: {task: {status: failed}}}
    - {by: harness, quiet: turn.start}
