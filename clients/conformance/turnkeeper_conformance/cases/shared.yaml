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

create:
  - {call: session.create, params: {agentPreset: $agent, harness: $harness}, result: {agentSessionId: $session}}

create another:
  - {do: create, result: {agentSessionId: $other}}

session:
  - do: register
  - do: create

prompt:
  - {call: session.control, params: {type: prompt, prompt: more}}

stop:
  - {call: session.control, params: {type: stop}}

take a turn:
  - {by: harness, expect: turn.start, reply: {result: {}}}

make the passer:
  - {by: admin, call: token.create, params: {name: $passer, role: user}, result: {token: $token.passer}}

make the helper:
  - {by: admin, call: token.create, params: {name: $helper, role: bot}, result: {token: $token.helper}}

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

fail the first:
  - {by: harness, call: turn.finish, params: {actionId: $first, error: broken}}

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
    params: &able {<<: *offer, can: [check, worktree, changes, protect, land], workspaces: [{id: $site, canPublish: true}]}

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

make a worktree:
  - by: harness
    expect: job.start
    params: {kind: worktree}
    reply: {result: {exitCode: 0, folder: /work, worktree: {branch: work, target: main}}}

session in a worktree:
  - do: register with every ability
  - {call: session.create, later: creating, params: {agentPreset: $agent, workspace: $site, isolation: worktree}}
  - {by: harness, expect: repository.check, reply: {result: {}}}
  - {collect: creating, result: {agentSessionId: $session}}

changed in a worktree:
  - do: session in a worktree
  - {call: session.control, id: $first, params: {type: prompt, prompt: one}}
  - do: make a worktree
  - do: change a file

undo the first:
  - {by: harness, expect: job.start, id: $undo, params: {kind: undo, actionId: $first}, reply: {result: {exitCode: 0, changes: *one_file}}}

# Asks to run $command, and gives the question the id $id.
request:
  - by: harness
    call: turn.ask
    params:
      actionId: $first
      question:
        kind: permission
        requestId: $id
        command: $command
        toolCall: {toolCallId: t, kind: execute, title: pytest}
        options:
          - {optionId: ever, name: Always, kind: allow_always}
          - {optionId: fine, name: Allow, kind: allow_once}
          - {optionId: never, name: Reject, kind: reject_once}

approve:
  - {call: session.control, params: {type: respondToPermission, requestId: $question, answer: {kind: selected, optionId: fine}}}

# What view access allows, in a session that is `busy`.
every read:
  - each:
      - {call: session.get}
      - {call: session.subscribe}
      - {call: session.log}
      - {call: session.messages}
      - {call: queue.get}
      - {call: action.get, params: {actionId: $first}}
      - {call: action.wait, params: {actionId: $first, timeoutMs: 0}}
      - {call: action.list}

# What edit access allows there, in an order in which each succeeds.
every change:
  - each:
      - {call: session.update, params: {title: mine}}
      - {call: session.update, params: {onFailure: continue}}
      - {call: session.control, params: {type: prompt, prompt: mine}}
      - {call: session.control, params: {type: compact}}
      - {call: session.control, params: {type: setModel, model: large}}
      - {call: queue.edit, params: {actionId: $second, prompt: mine}}
      - {call: queue.move, params: {actionId: $second}}
      - {call: queue.inject, params: {actionId: $second}}
      - {call: queue.hold, params: {actionId: $second}}
      - {call: queue.release, params: {actionId: $second}}
      - {call: queue.pause}
      - {call: queue.resume}
      - {call: queue.steer, params: {actionId: $second}}
      - {call: queue.remove, params: {actionId: $third}}
      - {call: queue.clear}
      - {call: session.control, params: {type: stop}}
      - {call: action.seen, params: {actionId: $first}}
      - {call: attachment.upload, params: {name: a.txt, data: aGk=}}

every call of an owner:
  - {call: session.grant, params: {name: $stranger, level: view}}
  - {call: session.delete}

# The fields that the config could change are given, so that its values don't matter.
task:
  - call: task.create
    params:
      content: Go.
      agentPreset: $agent
      harness: $harness
      scratch: true
      autoArchive: false
      maxGoalRounds: 40
      maxAttempts: 3
      stallThreshold: 10
      unknownThreshold: 3

future task:
  - {do: task, params: {schedule: "2999-01-01T00:00:00Z"}}

task in the workspace:
  - {do: task, params: {scratch: false, workspace: $site}}

# It takes $check, $land and $rounds.
task in a worktree:
  - do: register with every ability
  - {do: task in the workspace, later: creating, params: {isolation: worktree, check: $check, land: $land, maxGoalRounds: $rounds}}
  - {by: harness, expect: repository.check, reply: {result: {}}}
  - {collect: creating}

# The turn becomes $round, and its session $session.
take a round:
  - {by: harness, expect: turn.start, id: "$take:round", params: {agentSessionId: "$take:session"}, reply: {result: {}}}

run:
  - do: register
  - do: task
  - do: take a round

# The agent ends its round with $words.
say:
  - {by: harness, call: turn.update, params: {actionId: $round, seq: 1, updates: [{sessionUpdate: agent_message_chunk, content: {type: text, text: $words}}]}}
  - {by: harness, call: turn.finish, params: {actionId: $round, stopReason: end_turn}}

# The agent reports $amount as its total.
spend:
  - {by: harness, call: turn.update, params: {actionId: $round, seq: 1, updates: [{sessionUpdate: usage_update, cost: {amount: $amount, currency: USD}}]}}

say done:
  - {do: say, with: {words: "All is well.\nGOAL: complete"}}

end the cancelled round:
  - {by: harness, expect: turn.cancel, params: {actionId: $round}}
  - {by: harness, call: turn.finish, params: {actionId: $round, stopReason: cancelled}}

pass the check:
  - {by: harness, expect: job.start, params: {kind: check}, reply: {result: {exitCode: 0}}}

# Waits until the task has the status $status.
end as:
  - {call: task.get, until: true, result: {task: {status: $status}}}

done:
  - do: run
  - do: say done
  - {do: end as, with: {status: done}}

in review:
  - do: register with every ability
  - {do: task, params: {check: verify, maxGoalRounds: 1}}
  - do: take a round
  - do: say done
  - {by: harness, expect: job.start, reply: {result: {exitCode: 0, secondCheck: {paths: [test_a], exitCode: 1}}}}
  - {do: end as, with: {status: review}}

share the task:
  - {call: task.grant, params: {name: $editor, level: edit}}
  - {call: task.grant, params: {name: $viewer, level: view}}

# The harness has been sent the run's check as $job, and hasn't answered.
checking:
  - do: register
  - {do: task, params: {check: verify}}
  - do: take a round
  - do: say done
  - {by: harness, expect: job.start, id: $job, params: {kind: check}}

change a file in the round:
  - {by: harness, call: turn.update, params: {actionId: $round, seq: 1, updates: [{sessionUpdate: agent_message_chunk, content: {type: text, text: $words}}]}}
  - {by: harness, call: turn.finish, params: {actionId: $round, stopReason: end_turn, changes: *one_file, totalChanges: *one_file}}

commit:
  - {by: harness, expect: job.start, params: {kind: commit}, reply: {result: {exitCode: 0, commit: c1}}}

publish:
  - {by: harness, expect: job.start, params: {kind: publish}, reply: {result: {exitCode: 0, output: request 7, commit: c1}}}

discard:
  - by: harness
    expect: job.start
    params: {kind: discard}
    reply: {result: {exitCode: 0, discarded: {commit: c1, restore: git branch work c1, keptUntil: "2999-01-01T00:00:00.000Z"}}}

add a target:
  - {call: notify.add, params: {url: "ntfy://${host}:${port}/${topic}", events: [question], delayMs: 86400000}, result: {id: $target}}

act:
  - {http: POST /api/queue/action, body: {requestId: $new, action: $action}, result: {ok: true}}
