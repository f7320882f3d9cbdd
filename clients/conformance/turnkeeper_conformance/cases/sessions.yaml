- id: a-new-session-is-as-described
  rules: [E1]
  steps:
    - {do: register, params: {workspaces: [{id: $site, permissions: deny}]}}
    - do: create
    - call: session.get
      result: {owner: $owner, level: owner, harness: $harness, agentPreset: $agent, permissions: ask, onFailure: pause, queued: 0, lastSeq: 0, workspace: $absent}
    - {do: create, params: {title: Site, workspace: $site, onFailure: continue}, result: {agentSessionId: $other, title: Site, permissions: deny, onFailure: continue}}
    - {do: create, params: {workspace: $site, permissions: allow}, result: {permissions: allow}}
    - {do: create, by: bot, result: {owner: $owner}}
    - {do: prompt, params: {agentSessionId: $other}}
    - {by: harness, expect: turn.start, params: {agentSessionId: $other, workspace: $site, agentPreset: $agent}}

- id: a-session-is-reused-only-on-request
  rules: [E1]
  steps:
    - {do: register, params: {workspaces: [{id: $site}], users: [$owner, $editor]}}
    - {do: create, params: {workspace: $site}}
    - do: share
    - {do: create, params: {workspace: $site, reuse: true}}
    - result: {agentSessionId: {$not: $session}}
      each:
        - {do: create, params: {workspace: $site, reuse: true}, by: editor}
        - {do: create, params: {reuse: true}}
        - {do: create, params: {workspace: $site}}

- id: an-update-changes-only-what-it-names
  rules: [E2]
  steps:
    - do: session
    - {call: session.update, params: {title: "Tür 🚪", onFailure: continue}}
    - {call: session.update, params: {permissions: deny}, result: {title: "Tür 🚪", onFailure: continue, permissions: deny}}
    - {call: session.update, params: {title: ""}}
    - {call: session.get, result: {title: $absent, onFailure: continue, permissions: deny}}
    - {call: session.grant, params: {name: $no such name, level: view}, error: not_found}

- id: sessions-are-listed-newest-first-in-pages
  rules: [E3]
  steps:
    - {do: register, params: {workspaces: [{id: $site}]}}
    - do: create
    - {sleep: 0.01}
    - {do: create another, params: {workspace: $site}}
    - {call: session.grant, params: {name: $viewer, level: view}}
    - call: session.list
      params: {harness: $harness}
      each:
        - {params: {limit: 1}, result: {sessions: [{agentSessionId: $other}], nextCursor: $next}}
        - {params: {limit: 5, cursor: $next}, result: {sessions: [{agentSessionId: $session}], nextCursor: $absent}}
        - {params: {workspace: $site}, result: {sessions: [{agentSessionId: $other}]}}
        - {params: {idPrefix: $session}, result: {sessions: [{agentSessionId: $session}]}}
        - {params: {harness: $rival}, result: {sessions: []}}
        - {params: {ofTasks: true}, result: {sessions: []}}
        - {by: viewer, result: {sessions: [{agentSessionId: $session, level: view}]}}

- id: actions-are-listed-newest-first-in-pages
  rules: [E3]
  steps:
    - do: busy
    - call: action.list
      each:
        - {params: {limit: 2}, result: {actions: [{actionId: $third, state: queued, prompt: $absent}, {actionId: $second}], nextCursor: $next}}
        - {params: {cursor: $next}, result: {actions: [{actionId: $first, state: running}], nextCursor: $absent}}
        - {params: {idPrefix: $second}, result: {actions: [{actionId: $second}]}}
    - {call: session.get, result: {queued: 2, runningActionId: $first, lastSeq: 4}}

- id: deleting-a-session-ends-all-that-belongs-to-it
  rules: [E4]
  steps:
    - do: busy
    - {call: session.subscribe}
    - {call: action.wait, later: waiting, params: {actionId: $second}}
    - {call: session.delete}
    - {collect: waiting, error: forbidden}
    - {expect: subscription_ended, params: {agentSessionId: $session}}
    - {by: harness, expect: turn.cancel, params: {actionId: $first}}
    - {by: harness, expect: session.close, until: true, params: {agentSessionId: $session}}
    - {do: every read, error: forbidden}
    - {call: session.list, params: {idPrefix: $session}, result: {sessions: []}}
    - {by: harness, quiet: turn.start}

- id: a-subscription-is-to-one-session-until-it-is-ended
  rules: [E5, S1]
  steps:
    - do: session
    - do: create another
    - {call: session.subscribe}
    - {expect: agent_session_queue, params: {agentSessionId: $session}}
    - {call: queue.pause, params: {agentSessionId: $other}}
    - {quiet: agent_session_queue}
    - {call: queue.pause}
    - {expect: agent_session_queue}
    - {quiet: log}
    - {call: session.unsubscribe, times: 2}
    - {call: queue.resume}
    - {quiet: agent_session_queue}

- id: a-wait-ends-with-the-action-or-its-timeout
  rules: [E6]
  steps:
    - do: busy
    - {call: action.wait, later: third, params: {actionId: $third}}
    - {call: action.wait, later: second, params: {actionId: $second}}
    - {call: action.wait, params: {actionId: $first, timeoutMs: 50}, result: {state: running, finishedAt: $absent}}
    - {call: queue.remove, params: {actionId: $third}}
    - {collect: third, result: {state: removed}}
    - do: finish the first
    - {do: take a turn, id: $second}
    - {do: fail the first, params: {actionId: $second}}
    - {collect: second, result: {state: failed, error: broken, finishedAt: $any}}
    - {call: action.wait, params: {actionId: $first}, result: {state: completed, kind: prompt, prompt: one, actorUserId: $owner}}
    - {call: session.get, result: {lastOutcome: {actionId: $second, state: failed}}}

- id: options-list-what-the-caller-may-use
  rules: [E7]
  fresh: true
  steps:
    - {do: register, params: {workspaces: [{id: $site}]}}
    - call: options.get
      result:
        harnesses: {$has: {name: $harness, online: true, capacity: 8, agents: [{id: $agent}], can: [check, worktree]}}
        workspaces: {$has: {workspaceId: $site}}
        presets: {$has: {id: $agent, isDefault: false}}
    - {by: stranger, call: options.get, result: {$all: [{$hides: $harness}, {$hides: $site}, {$hides: $agent}]}}
    - {by: harness, drop: true}
    - {call: options.get, until: true, result: {harnesses: {$has: {name: $harness, online: false}}}}
