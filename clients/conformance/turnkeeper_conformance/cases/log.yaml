- id: the-log-has-no-gap-and-no-repeat
  rules: [L1, L2, H2]
  steps:
    - do: running
    - {call: session.subscribe, params: {afterSeq: 1}}
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 1, updates: [&a {sessionUpdate: novel, step: a}]}}
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 1, updates: [*a, &b {sessionUpdate: novel, step: b}]}}
    - do: finish the first
    - log:
        - {seq: 2, kind: started, requestId: $first}
        - {seq: 3, kind: update, update: *a}
        - {seq: 4, kind: update, update: *b}
        - {seq: 5, kind: finished, state: completed}
    - {quiet: log}
    - {call: session.log, params: {afterSeq: 0, limit: 1}, result: {entries: [{seq: 1, kind: action, prompt: one, actorUserId: $owner}]}}

- id: a-cursor-past-the-end-is-an-error
  rules: [L1]
  steps:
    - do: session
    - {call: session.subscribe, params: {afterSeq: 99}, error: bad_cursor}

- id: messages-fold-the-log
  rules: [L3]
  steps:
    - do: busy
    - by: harness
      call: turn.update
      params:
        actionId: $first
        seq: 1
        updates:
          - {sessionUpdate: agent_thought_chunk, content: {type: text, text: hm}}
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: Hel}}
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: lo}}
    - {call: session.messages, result: {throughSeq: 7, messages: [{role: user, text: one}, {role: agent, text: Hello, requestId: $first}]}}
    - {call: session.messages, params: {limit: 1}, result: {messages: [{role: agent}]}}

- id: messages-keep-apart-what-the-agent-said-and-asked
  rules: [L3]
  steps:
    - do: question
    - {call: session.control, params: {type: respondToPermission, requestId: $question, answer: {kind: selected, optionId: fine}}}
    - by: harness
      call: turn.update
      params:
        actionId: $first
        seq: 1
        updates:
          - {sessionUpdate: agent_message_chunk, messageId: a, content: {type: text, text: Sorted.}}
          - {sessionUpdate: agent_message_chunk, messageId: b, content: {type: text, text: Done.}}
    - call: session.messages
      result:
        messages:
          - {questions: [{question: {requestId: $question}, answer: {optionId: fine}, actorUserId: $owner}]}
          - {text: "Sorted.\n\nDone."}

- id: a-cursor-may-be-at-the-end-and-no-further
  rules: [L1]
  steps:
    - do: running
    - each: &readers [{call: session.log}, {call: session.messages}, {call: session.subscribe}]
      params: {afterSeq: 3}
      error: {data: {reason: bad_cursor, lastSeq: 2}}
    - {each: *readers, params: {afterSeq: 2}}
    - do: finish the first
    - {log: [{seq: 3, kind: finished}]}

- id: a-subscriber-catches-up-from-far-behind-while-the-log-grows
  rules: [L1]
  steps:
    - do: running
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 1, updates: {$repeat: 1100, of: {sessionUpdate: novel}}}}
    - {call: session.subscribe, later: subscribing, params: {afterSeq: 0}}
    - do: finish the first
    - {log: [{seq: $seq}]}
    - {log: [{seq: {$all: ["$above:seq", "$take:seq"]}}], times: 1101}
    - {log: [{seq: 1103, kind: finished}]}
    - {quiet: log}

- id: each-session-counts-its-own-log
  rules: [L1]
  steps:
    - do: running
    - do: create another
    - {call: queue.pause, params: {agentSessionId: $other}}
    - {call: session.log, params: {agentSessionId: $other}, result: {entries: [{seq: 1}]}}

- id: a-page-is-the-newest-unless-it-says-after-what
  rules: [L1, L3]
  steps:
    - do: busy
    - call: session.log
      each:
        - {params: {limit: 2}, result: {entries: [{seq: 3}, {seq: 4}]}}
        - {params: {limit: 2, afterSeq: 1}, result: {entries: [{seq: 2}, {seq: 3}]}}
        - {params: {limit: 2, beforeSeq: 4}, result: {entries: [{seq: 2}, {seq: 3}]}}
        - {params: {afterSeq: 1, beforeSeq: 3}, result: {entries: [{seq: 2}]}}
        - {params: {afterSeq: 4}, result: {entries: []}}
    - do: finish the first
    - do: take a turn
    - {call: session.messages, until: true, result: {messages: [{text: one, state: completed, seq: $one}, {text: two, state: running, seq: $two}]}}
    - {call: session.messages, params: {afterSeq: $one}, result: {messages: [{text: two}]}}
    - {call: session.messages, params: {beforeSeq: $two}, result: {messages: [{text: one}]}}

- id: the-log-records-who-changed-the-queue
  rules: [L2]
  steps:
    - do: busy
    - do: share
    - {call: session.subscribe, params: {afterSeq: 4}}
    - by: editor
      each:
        - {call: queue.edit, params: {actionId: $second, prompt: edited}}
        - {call: queue.move, params: {actionId: $second}}
        - {call: queue.pause}
        - {call: queue.resume}
        - {call: queue.steer, params: {actionId: $second}}
        - {call: queue.remove, params: {actionId: $third}}
        - {call: session.control, params: {type: setModel, model: large}}
    - log:
        - {kind: edit, requestId: $second, prompt: edited, version: 1, actorUserId: $editor, bot: $absent}
        - {kind: queue, change: move, actorUserId: $editor}
        - {kind: queue, change: pause, actorUserId: $editor}
        - {kind: queue, change: resume, actorUserId: $editor}
        - {kind: queue, change: steer, actorUserId: $editor}
        - {kind: finished, requestId: $third, state: removed}
        - {kind: action, type: setModel, model: large}
    - {call: session.log, params: {afterSeq: 2, limit: 1}, result: {entries: [{requestId: $second, prompt: two}]}}

- id: an-update-is-stored-unchanged-also-between-turns
  rules: [L2]
  steps:
    - do: running
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 1, updates: [&odd {sessionUpdate: novel, a: null, b: [false, 0, ""], c: "\0🚪", d: 9007199254740993}]}}
    - do: finish the first
    - {by: harness, call: agent.update, params: {updates: [*odd]}}
    - call: session.log
      params: {afterSeq: 2}
      result: {entries: [{update: *odd, requestId: $first}, {kind: finished, stopReason: end_turn}, {kind: update, update: *odd, requestId: $absent}]}

- id: a-tools-progress-starts-a-new-line-only-between-sentences
  rules: [L3]
  steps:
    - do: running
    - by: harness
      call: turn.update
      params:
        actionId: $first
        seq: 1
        updates:
          - {sessionUpdate: tool_call, toolCallId: t}
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: Sorted.}}
          - {sessionUpdate: tool_call_update, toolCallId: t, status: completed}
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: Done.}}
    - do: ask
    - {call: session.messages, until: true, result: {messages: [{questions: [{partsBefore: $any, answer: $absent}]}, {text: '$like:^Sorted\.\n+Done\.$'}]}}

- id: a-reply-has-its-parts-with-their-updates-applied
  rules: [L3]
  steps:
    - do: running
    - by: harness
      call: turn.update
      params:
        actionId: $first
        seq: 1
        updates:
          - {sessionUpdate: plan, entries: [{content: old}]}
          - {sessionUpdate: agent_thought_chunk, content: {type: text, text: hm}}
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: Before}}
          - {sessionUpdate: tool_call, toolCallId: t, title: Read, status: pending}
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: Af}}
          - {sessionUpdate: tool_call_update, toolCallId: t, status: completed}
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: ter}}
          - {sessionUpdate: plan, entries: [{content: new}]}
    - do: fail the first
    - call: session.messages
      result:
        messages:
          - {role: user, state: failed, actorUserId: $owner}
          - text: '$like:^Before\n+After$'
            error: broken
            parts:
              - {type: plan, plan: {entries: [{content: new}]}}
              - {type: thought, text: hm}
              - {type: text, text: Before}
              - {type: toolCall, toolCall: {title: Read, status: completed}}
              - {type: text, text: After}
