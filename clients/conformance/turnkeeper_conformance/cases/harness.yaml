- id: a-session-is-bound-to-one-harness
  rules: [H0]
  fresh: true
  steps:
    - do: register
    - do: register the rival
    - {call: session.create, params: {agentPreset: $agent}, error: ambiguous}
    - {call: session.create, params: {agentPreset: $agent, harness: $rival}, result: {harness: $rival}}
    - {call: session.create, params: {agentPreset: $no such agent}, error: not_found}
    - {by: stranger, call: session.create, params: {agentPreset: $agent, harness: $harness}, error: forbidden}

- id: the-newest-connection-wins
  rules: [H0]
  steps:
    - do: session
    - do: register on a second socket
    - {by: harness, closed: 4409}

- id: a-failed-dispatch-is-tried-again
  rules: [H1, W7]
  steps:
    - do: offered
    # A subscriber on another node might skip the snapshot.
    - {by: harness, call: session.subscribe}
    - {by: harness, expect: agent_session_queue}
    - {by: harness, expect: turn.start, params: {attempt: 1}, reply: {error: {code: 1, message: no agent}}}
    - {by: harness, expect: agent_session_queue, params: {entries: [{actionId: $first}], waiting: {reason: dispatchFailed, error: no agent}}}
    - {by: harness, expect: turn.start, id: $first, params: {attempt: 2}, within: 1}

- id: no-answer-interrupts-the-turn
  rules: [H1]
  slow: true
  steps:
    - do: offered
    - {by: harness, expect: turn.cancel, params: {actionId: $first}, within: 120}
    - {call: action.get, params: {actionId: $first}, result: {state: interrupted, createdAt: $began, finishedAt: "$above:after:began:119"}}

- id: a-listed-turn-goes-on
  rules: [H3, H5, W5]
  steps:
    - do: busy
    - do: lose the harness
    - {call: queue.steer, params: {actionId: $third}}
    - {call: action.get, params: {actionId: $first}, result: {state: running}}
    - do: register with the first turn
    - do: cancel the first
    - {by: harness, expect: turn.start, id: $third}

- id: a-turn-never-heard-of-is-sent-again
  rules: [H6]
  steps:
    - do: offered
    - do: lose the harness
    - do: register
    - {by: harness, expect: turn.start, id: $first}

- id: a-turn-that-may-have-run-is-not-sent-again
  rules: [H7, W4]
  steps:
    - do: busy
    - do: lose the harness
    - do: register as a new process
    - {call: action.get, params: {actionId: $first}, result: {state: interrupted}}
    - {call: queue.get, result: {waiting: {reason: interrupted}}}
    - {by: harness, quiet: turn.start}

- id: a-turn-that-ended-meanwhile-holds-its-session
  rules: [H8]
  steps:
    - do: busy
    - do: lose the harness
    - {call: session.control, params: {type: stop, then: continue}}
    - {call: action.get, params: {actionId: $first}, result: {state: interrupted}}
    - do: register with the first turn
    - {by: harness, quiet: turn.start}
    - do: cancel the first
    - {by: harness, expect: turn.start, id: $second}

- id: a-harness-takes-no-more-work-from-someone-it-has-dropped
  rules: [H14]
  steps:
    - do: session
    - {call: queue.pause}
    - {call: session.control, id: $first, params: {type: prompt, prompt: one}}
    - by: harness
      call: harness.register
      params: {instanceId: $instance, capacity: 8, agents: [{id: $agent, onlyWhenNamed: true}], users: []}
    - {call: action.get, params: {actionId: $first}, result: {state: removed}}
    - {call: session.control, params: {type: prompt, prompt: two}, error: forbidden}

- id: a-harness-admits-the-users-that-it-lists
  rules: [H0]
  fresh: true
  steps:
    - do: register
    - {do: register the rival, params: {users: [$editor]}}
    - {call: session.create, params: {agentPreset: $agent}, result: {harness: $harness}}
    - {do: create, params: {harness: $rival}, error: forbidden}
    - {do: create, params: {workspace: $no such workspace}, error: not_found}
    - {by: admin, call: session.create, params: {agentPreset: $agent}, error: {data: {reason: ambiguous, harnesses: {$length: 2}}}}
    - {do: create, by: admin, params: {harness: $rival}}

# Meanwhile, everyone on the server may use the kit's harness.
- id: a-star-admits-everyone
  rules: [H0]
  disposable: true
  fresh: true
  steps:
    - {do: register, params: {users: ["*"]}}
    - {do: create, by: stranger}

- id: a-second-connection-takes-over-the-turns
  rules: [H0, H5]
  steps:
    - do: busy
    - {do: register with the first turn, result: {epoch: $epoch}}
    - {do: register with the first turn, by: "harness#2", result: {epoch: "$above:epoch"}}
    - {by: harness, closed: 4409}
    - {by: "harness#2", quiet: turn.start}
    - {call: queue.get, result: {running: {actionId: $first}, waiting: $absent}}
    - {do: finish the first, by: "harness#2"}
    - {do: take a turn, by: "harness#2", id: $second}

- id: the-same-dispatch-error-is-logged-once
  rules: [W7, L2]
  steps:
    - do: offered
    - &refuse {by: harness, expect: turn.start, id: $first, reply: {error: {code: 1, message: no agent}}}
    - &resume {call: queue.resume}
    - *refuse
    - *resume
    - {by: harness, expect: turn.start, reply: {error: {code: 1, message: no memory}}}
    - *resume
    - do: take a turn
    - call: session.log
      until: true
      result: {entries: {$all: [{$has: {kind: started}}, {$has: {kind: dispatchFailed, error: no memory}}]}}
    - {call: session.log, result: {entries: {$only: {kind: dispatchFailed, error: no agent}}}}

- id: the-delay-after-a-failed-dispatch-doubles
  rules: [W7]
  steps:
    - do: offered
    - {call: queue.get, result: {running: {startedAt: $began}}}
    - {<<: *refuse, times: 2}
    - {by: harness, expect: turn.start, params: {attempt: 3}, within: 3}
    - {call: queue.get, result: {running: {startedAt: "$above:after:began:2.9"}}}

- id: a-gap-in-the-updates-stores-nothing
  rules: [H2]
  steps:
    - do: busy
    - by: harness
      call: turn.update
      params: {actionId: $first, updates: [{sessionUpdate: novel}, {sessionUpdate: novel}]}
      each:
        - {params: {seq: 2}, error: {data: {reason: invalid_params, expectedSeq: 1}}}
        - {params: {seq: 1}, times: 2}
        - {params: {seq: 4}, error: {data: {reason: invalid_params, expectedSeq: 3}}}
        - {params: {seq: 2}}
        - {params: {seq: 1, actionId: $no such turn}, error: not_found}
    - {call: session.get, result: {lastSeq: 7}}
    - do: finish the first
    - do: take a turn
    - {by: harness, call: turn.update, params: {actionId: $second, seq: 1, updates: [{sessionUpdate: again}]}}
    - {call: session.log, params: {limit: 1}, result: {entries: [{requestId: $second, update: {sessionUpdate: again}}]}}

- id: a-stopped-turn-runs-until-its-harness-finishes-it
  rules: [H3]
  steps:
    - do: running
    - do: stop
    - {by: harness, expect: turn.cancel}
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 1, updates: [{sessionUpdate: last}]}}
    - {call: queue.get, result: {running: {actionId: $first, cancelling: true}}}
    - do: finish the first
    - {call: session.log, params: {limit: 2}, result: {entries: [{update: {sessionUpdate: last}}, {state: completed}]}}

- id: an-error-fails-a-turn-and-the-first-finish-counts
  rules: [H4]
  steps:
    - do: running
    - {by: harness, call: turn.finish, params: {actionId: $first}, error: invalid_params}
    - {do: finish the first, params: {error: broken}}
    - {do: prompt, id: $second}
    - do: take a turn
    - do: finish the first
    - {call: action.get, params: {actionId: $first}, result: {state: failed, error: broken}}
    - {call: queue.get, result: {running: {actionId: $second}}}
    - {call: session.log, result: {entries: {$only: {kind: finished}}}}

- id: a-turn-that-a-new-process-lists-is-interrupted
  rules: [H7]
  steps:
    - do: running
    - {do: register as a new process, params: {turns: [$first]}}
    - {call: action.get, params: {actionId: $first}, result: {state: interrupted}}

- id: an-unanswered-turn-isnt-sent-to-a-new-process
  rules: [H7]
  steps:
    - do: offered
    - do: lose the harness
    - do: register as a new process
    - {call: action.get, params: {actionId: $first}, result: {state: interrupted}}
    - {by: harness, quiet: turn.start}

- id: a-taken-turn-that-isnt-listed-is-interrupted
  rules: [H7]
  steps:
    - do: running
    - do: lose the harness
    - do: register
    - {call: action.get, params: {actionId: $first}, result: {state: interrupted}}

- id: an-update-shows-that-a-turn-was-taken
  rules: [H6, H7]
  steps:
    - do: offered
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 1, updates: [{sessionUpdate: novel}]}}
    - do: lose the harness
    - do: register
    - {call: action.get, params: {actionId: $first}, result: {state: interrupted}}

- id: a-turn-that-ended-meanwhile-holds-its-slot-and-changes-nothing
  rules: [H8]
  steps:
    - do: running
    - do: create another
    - do: lose the harness
    - do: stop
    - {do: register with the first turn, params: {capacity: 1}}
    - {do: prompt, id: $second, params: {agentSessionId: $other}, result: {state: queued}}
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 1, updates: [{sessionUpdate: dropped}]}}
    - do: finish the first
    - {do: take a turn, id: $second}
    - {call: session.log, result: {$hides: dropped}}
    - {call: action.get, params: {actionId: $first}, result: {state: interrupted}}

- id: dropping-a-user-stops-their-turn-and-spares-an-admins-prompts
  rules: [H14]
  steps:
    - do: busy
    - do: share
    - {do: prompt, by: editor}
    - {do: prompt, by: admin, id: $kept}
    - {do: register with the first turn, params: {users: [$editor]}}
    - {by: harness, expect: turn.cancel, params: {actionId: $first}}
    - {call: queue.get, result: {entries: [{actionId: $kept}]}}
    - {do: prompt, by: [editor, bot], error: forbidden}
    - {call: queue.edit, params: {actionId: $kept, prompt: mine}, error: forbidden}
    - {do: prompt, by: admin}

- id: a-turn-costs-the-rise-in-the-agents-total
  rules: [H19]
  steps:
    - do: busy
    - {do: prompt, id: $fourth}
    - {do: spend, with: {round: $first, amount: 0.5}}
    - do: finish the first
    - do: take a turn
    - {do: spend, with: {round: $second, amount: 0.75}}
    - {do: spend, with: {round: $second, amount: 0.125}, params: {seq: 2}}
    - {do: finish the first, params: {actionId: $second}}
    - do: take a turn
    - {by: harness, call: turn.update, params: {actionId: $third, seq: 1, updates: [{sessionUpdate: usage_update, cost: {amount: 9, currency: EUR}}]}}
    - {do: finish the first, params: {actionId: $third}}
    - {call: action.list, result: {actions: [$any, {costUsd: $absent}, {costUsd: 0.375}, {costUsd: 0.5}]}}

- id: a-report-says-how-to-resume-and-what-was-rejected
  rules: [H20]
  steps:
    - do: busy
    - {call: session.control, params: {type: setModel, model: large}}
    - {by: harness, call: agent.report, params: {resumeId: context}}
    - {by: harness, call: agent.report, params: {rejected: {model: large}}}
    - {call: session.get, result: {settings: {model: $absent}}}
    - do: finish the first
    - {do: take a turn, params: {resumeId: context}}
    - {by: harness, call: agent.report, params: {resumeId: ""}}
    - {do: finish the first, params: {actionId: $second}}
    - {do: take a turn, params: {resumeId: $absent}}

- id: a-stopped-turn-that-never-started-isnt-sent-again
  rules: [H1, H3]
  steps:
    - do: offered
    - {by: harness, expect: turn.start}
    - do: stop
    - {by: harness, id: $first, respond: {error: {code: 1, message: no agent}}}
    - {call: action.wait, params: {actionId: $first}, result: {state: cancelled}}
    - {call: session.messages, result: {messages: []}}

# Meanwhile, an admin's new session could land on the kit's harness.
- id: the-default-agent-is-the-first-that-neednt-be-named
  rules: [H0]
  disposable: true
  fresh: true
  steps:
    - {do: register, params: {agents: [{id: "${agent}-named", onlyWhenNamed: true}, {id: $agent}, {id: "${agent}-last"}]}}
    - {call: session.create, result: {agentPreset: $agent, harness: $harness}}
