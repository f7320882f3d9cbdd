- id: a-turn-reports-what-it-changed
  rules: [D1]
  needs: [changes]
  steps:
    - do: changed
    - {call: action.get, params: {actionId: $first}, result: {changes: &changes {files: [{path: a.txt}], totalFiles: 1}}}
    - {call: session.messages, result: {messages: [{changes: *changes}]}}
    - {call: session.log, params: {afterSeq: 2}, result: {entries: [{kind: finished, changes: *changes}]}}

- id: a-diff-comes-from-the-harness
  rules: [D2]
  steps:
    - do: changed
    - do: share
    - {by: stranger, call: changes.get, error: forbidden}
    - {by: viewer, call: changes.get, later: diff, params: {actionId: $first}}
    - {by: viewer, call: queue.get, result: {entries: []}}
    - {by: harness, expect: diff.read, params: {actionId: $first}, reply: {result: {files: [], patch: "+x"}}}
    - {by: viewer, collect: diff, result: {patch: "+x"}}

- id: an-undo-is-an-action-that-the-agent-is-told-of
  rules: [D3, D4]
  steps:
    - do: changed
    - {call: changes.undo, id: $undo, later: undoing, params: {actionId: $first}}
    - {call: session.control, id: $second, params: {type: prompt, prompt: two}, result: {status: queued}}
    - {by: harness, quiet: turn.start}
    - do: undo the first
    - {collect: undoing, result: {actionId: $undo}}
    - {call: changes.undo, id: $undo, params: {actionId: $first}, result: {actionId: $undo}}
    - {by: harness, quiet: job.start}
    - {call: action.get, params: {actionId: $undo}, result: {kind: undo, state: completed, changes: {totalFiles: 1}}}
    - {call: action.get, params: {actionId: $first}, result: {undoneBy: $undo}}
    - {by: harness, expect: turn.start, id: $second, params: {prompt: '$like:(?s)a\.txt.*two$'}, reply: {result: {}}}
    - {call: changes.undo, params: {actionId: $undo}, error: invalid_state}

- id: an-undo-that-conflicts-changes-nothing
  rules: [D3]
  steps:
    - do: changed
    - {call: changes.undo, later: undoing, params: {actionId: $first}}
    - by: harness
      expect: job.start
      reply: {result: {exitCode: 1, refused: {reason: conflict, message: edited since, paths: [a.txt]}}}
    - {collect: undoing, error: {data: {reason: conflict, paths: [a.txt]}}}
    - {call: action.get, params: {actionId: $first}, result: {undoneBy: $absent}}

- id: changes-may-come-after-an-interruption
  rules: [H17]
  steps:
    - do: running
    - do: register as a new process with every ability
    - {by: harness, call: turn.changes, params: {actionId: $first, changes: {files: [], totalFiles: 3, additions: 0, deletions: 0}}}
    - {call: action.get, params: {actionId: $first}, result: {state: interrupted, changes: {totalFiles: 3}}}

- id: changes-list-100-files-and-count-them-all
  rules: [D1]
  needs: [changes]
  steps:
    - do: register with every ability
    - do: create
    - {do: prompt, id: $first}
    - {do: prompt, id: $second}
    - do: take a turn
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 1, updates: [{sessionUpdate: agent_message_chunk, content: {type: text, text: Done.}}]}}
    - {do: finish the first, params: {changes: {files: {$repeat: 101, of: {path: $new, status: added}}, totalFiles: 101, additions: 0, deletions: 0}}}
    - {call: action.wait, params: {actionId: $first}, result: &cut {changes: {files: {$length: 100}, totalFiles: 101}}}
    - {call: session.messages, result: {messages: [*cut, *cut]}}
    - do: take a turn
    - {do: finish the first, params: {actionId: $second, changes: {files: [], totalFiles: 0, additions: 0, deletions: 0, error: no room}}}
    - {call: action.get, params: {actionId: $second}, result: {changes: {error: no room}}}

- id: a-diff-needs-a-checkpoint-and-a-harness
  rules: [D2]
  steps:
    - do: changed
    - {call: changes.get, params: {actionId: $no such action}, error: not_found}
    - {call: changes.get, later: diff, params: {path: a.txt}}
    - {by: harness, expect: diff.read, params: {agentSessionId: $session, path: a.txt, actionId: $absent}, reply: {error: {code: 1, message: no checkpoint}}}
    - {collect: diff, error: invalid_state}
    - {do: prompt, times: 2}
    - do: lose the harness
    - {call: changes.get, error: invalid_state}

- id: an-undo-takes-edit-access-and-undoing-it-redoes
  rules: [D3, D4]
  steps:
    - do: changed
    - do: share
    - {by: [viewer, stranger], call: changes.undo, params: {actionId: $first}, error: forbidden}
    - {by: editor, call: changes.undo, id: $undo, later: undoing, params: {actionId: $first}}
    - do: undo the first
    - {collect: undoing}
    - {call: changes.undo, params: {actionId: $first}, error: invalid_state}
    - {do: prompt, id: $second, params: {prompt: /compact}}
    - {do: take a turn, params: {prompt: /compact}}
    - {do: finish the first, params: {actionId: $second}}
    - {do: prompt, id: $third}
    - {do: take a turn, params: {prompt: '$like:a\.txt'}}
    - {do: finish the first, params: {actionId: $third}}
    - {call: session.messages, result: {messages: [{undoneBy: $undo}, $any, {text: more}]}}
    - {do: prompt, id: $fourth}
    - {do: take a turn, params: {prompt: more}}
    - {do: finish the first, params: {actionId: $fourth}}
    - {call: changes.undo, id: $redo, later: redoing, params: {actionId: $undo}}
    - {do: undo the first, id: $redo, params: {actionId: $undo}}
    - {collect: redoing}
    - {call: action.get, params: {actionId: $first}, result: {undoneBy: $absent}}

- id: a-harness-can-refuse-an-undo-because-its-folder-is-in-use
  rules: [D3, H9]
  steps:
    - do: changed
    - {call: changes.undo, later: undoing, params: {actionId: $first}}
    - {by: harness, expect: job.start, reply: {result: {exitCode: 1, refused: {reason: invalid_state, message: a turn is running}}}}
    - {collect: undoing, error: invalid_state}

- id: a-repeated-undo-gets-the-first-ones-error
  rules: [D9, D3]
  steps:
    - do: changed
    - {call: changes.undo, id: $undo, later: undoing, params: {actionId: $first}}
    - {by: harness, expect: job.start, reply: {result: {exitCode: 1, refused: {reason: conflict, message: edited since, paths: [a.txt]}}}}
    - {collect: undoing, error: conflict}
    - {call: changes.undo, id: $undo, params: {actionId: $first}, error: conflict}
    - {call: action.get, params: {actionId: $undo}, error: not_found}

- id: late-changes-are-logged-once
  rules: [H17, L2]
  steps:
    - do: running
    - do: register as a new process with every ability
    - {call: turn.changes, params: &late {actionId: $first, changes: {files: [], totalFiles: 3, additions: 0, deletions: 0}}, error: forbidden}
    - {by: harness, call: turn.changes, params: *late, times: 2}
    - {call: session.log, result: {entries: {$only: {kind: changes, requestId: $first}}}}

- id: a-turn-without-a-checkpoint-has-no-diff-and-no-undo
  rules: [D2, D3]
  steps:
    - do: register with every ability
    - do: create
    - {do: prompt, id: $first}
    - do: take a turn
    - {do: finish the first, params: {changes: {files: [], totalFiles: 0, additions: 0, deletions: 0, error: no room}}}
    - {params: {actionId: $first}, error: invalid_state, each: [{call: changes.get}, {call: changes.undo}]}
    - {call: changes.undo, params: {actionId: $no such action}, error: not_found}

- id: a-diff-is-refused-when-its-harness-goes-away
  rules: [D2]
  steps:
    - do: changed
    - {call: changes.get, later: diff}
    - {by: harness, expect: diff.read}
    - {by: harness, drop: true}
    - {collect: diff, error: invalid_state}
