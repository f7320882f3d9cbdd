# Steps that cases take with `do`.

register:
  - by: harness
    call: harness.register
    # With `onlyWhenNamed`, nobody else's new session can land on this harness.
    params: &offer {instanceId: $instance, capacity: 8, agents: [{id: $agent, onlyWhenNamed: true}], users: [$owner]}

register with the first turn:
  - {by: harness, call: harness.register, params: {<<: *offer, turns: [$first]}}

register as a new process:
  - {by: harness, call: harness.register, params: {<<: *offer, instanceId: $other instance}}

register with one slot:
  - {by: harness, call: harness.register, params: {<<: *offer, capacity: 1}}

register on a second socket:
  - {by: "harness#2", call: harness.register, params: *offer}

register the rival:
  - {by: rival, call: harness.register, params: *offer}

session:
  - do: register
  - {call: session.create, params: {agentPreset: $agent, harness: $harness}, result: {agentSessionId: $session}}

share:
  - {call: session.grant, params: {name: $editor, level: edit}}
  - {call: session.grant, params: {name: $viewer, level: view}}

# $first has been sent, and the harness hasn't answered.
offered:
  - do: session
  - {call: session.control, id: $first, params: {type: prompt, prompt: one}, result: {actionId: $first, status: sent, state: running}}

running:
  - do: offered
  - {by: harness, expect: turn.start, id: $first, reply: {result: {}}}
  - {call: session.messages, until: true, result: {messages: [{requestId: $first}]}}

# $first runs, and $second and $third wait.
busy:
  - do: running
  - {call: session.control, id: $second, params: {type: prompt, prompt: two}, result: {status: queued, state: queued}}
  - {call: session.control, id: $third, params: {type: prompt, prompt: three}, result: {status: queued}}

finish the first:
  - {by: harness, call: turn.finish, params: {actionId: $first, stopReason: end_turn}}

cancel the first:
  - {by: harness, expect: turn.cancel, params: {actionId: $first}}
  - {by: harness, call: turn.finish, params: {actionId: $first, stopReason: cancelled}}

lose the harness:
  - {by: harness, drop: true}
  - {call: queue.get, until: true, result: {waiting: {reason: harnessOffline}}}

ask:
  - by: harness
    call: turn.ask
    later: asking
    params:
      actionId: $first
      question:
        kind: permission
        requestId: $question
        toolCall: {toolCallId: t, kind: edit}
        options: [{optionId: fine, name: Allow, kind: allow_once}, {optionId: never, name: Reject, kind: reject_once}]

question:
  - do: running
  - do: ask
  - {call: queue.get, until: true, result: {running: {questions: [{requestId: $question, kind: permission}]}}}

# As `busy`, with a turn that takes prompts. $second is on its way to it.
injecting:
  - do: offered
  - {by: harness, expect: turn.start, id: $first, reply: {result: {canInject: true}}}
  - {call: session.control, id: $second, params: {type: prompt, prompt: two}}
  - {call: session.control, id: $third, params: {type: prompt, prompt: three}}
  - {call: queue.get, until: true, result: {running: {canInject: true}}}
  - {call: queue.inject, later: injection, params: {actionId: $second}}

register with every ability:
  - by: harness
    call: harness.register
    params: &able {<<: *offer, can: [check, worktree, changes, protect, land], workspaces: [{id: $agent}]}

register as a new process with every ability:
  - {by: harness, call: harness.register, params: {<<: *able, instanceId: $other instance}}

change a file:
  - {by: harness, expect: turn.start, id: $first, reply: {result: {}}}
  - by: harness
    call: turn.finish
    params:
      actionId: $first
      stopReason: end_turn
      changes: &one_file {files: [{path: a.txt, status: added}], totalFiles: 1, additions: 1, deletions: 0}

# $first has ended, and changed a.txt.
changed:
  - do: register with every ability
  - {call: session.create, params: {agentPreset: $agent, harness: $harness}, result: {agentSessionId: $session}}
  - {call: session.control, id: $first, params: {type: prompt, prompt: one}}
  - do: change a file

changed in a worktree:
  - do: register with every ability
  - {call: session.create, later: creating, params: {agentPreset: $agent, workspace: $agent, isolation: worktree}}
  - {by: harness, expect: repository.check, reply: {result: {}}}
  - {collect: creating, result: {agentSessionId: $session}}
  - {call: session.control, id: $first, params: {type: prompt, prompt: one}}
  - by: harness
    expect: job.start
    params: {kind: worktree}
    reply: {result: {exitCode: 0, folder: /work, worktree: {branch: work, target: main}}}
  - do: change a file

undo the first:
  - {by: harness, expect: job.start, id: $undo, params: {kind: undo, actionId: $first}, reply: {result: {exitCode: 0, changes: *one_file}}}
