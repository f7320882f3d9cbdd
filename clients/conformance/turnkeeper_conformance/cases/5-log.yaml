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

- id: the-first-valid-answer-wins
  rules: [P1]
  steps:
    - do: question
    - {call: session.control, params: {type: respondToPermission, requestId: $question, answer: {kind: selected, optionId: unknown}}, error: {code: -32602}}
    - {call: session.control, params: &reject {type: respondToPermission, requestId: $question, answer: {kind: selected, optionId: never}}}
    - {call: session.control, params: *reject, error: not_pending}
    - {collect: asking, result: {answer: {optionId: never}}}

- id: a-question-closes-with-its-turn
  rules: [P1]
  steps:
    - do: question
    - {call: session.control, params: {type: stop}}
    - {collect: asking, result: {answer: {kind: cancelled}}}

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

- id: no-list-allows-a-request-with-a-caution
  rules: [P4]
  steps:
    - do: running
    - {call: session.update, params: {permissions: {allow: [edit]}}}
    - by: harness
      call: turn.ask
      later: asking
      params:
        actionId: $first
        question:
          kind: permission
          requestId: $question
          caution: it is outside the folder
          toolCall: {toolCallId: t, kind: edit}
          options: [{optionId: fine, name: Allow, kind: allow_once}]
    - {call: queue.get, until: true, result: {running: {questions: [{caution: it is outside the folder}]}}}

- id: the-policy-answers
  rules: [P2]
  steps:
    - do: running
    - {call: session.update, params: {permissions: {allow: [edit]}}}
    - do: ask
    - {collect: asking, result: {answer: {optionId: fine}}}

- id: rules-answer-for-commands
  rules: [P5, P6]
  steps:
    - do: running
    - {call: session.update, params: {permissions: {allow: [execute], commands: {allow: [pytest], deny: [git push]}}}}
    - by: harness
      call: turn.ask
      params:
        actionId: $first
        question: &command
          kind: permission
          requestId: $denied
          command: pytest && env A=1 /usr/bin/git -C . push
          toolCall: {toolCallId: t, kind: execute}
          options:
            - {optionId: ever, name: Always, kind: allow_always}
            - {optionId: fine, name: Allow, kind: allow_once}
            - {optionId: never, name: Reject, kind: reject_once}
      result: {answer: {optionId: never}}
    - by: harness
      call: turn.ask
      params: {actionId: $first, question: {<<: *command, requestId: $allowed, command: bash -c 'pytest -q'}}
      result: {answer: {optionId: fine}}
    - call: session.messages
      result: {messages: [{questions: [{rule: "commands.deny: git push"}, {rule: "commands.allow: pytest"}]}]}
    - by: harness
      call: turn.ask
      later: asking
      params: {actionId: $first, question: {<<: *command, requestId: $question, command: "git `cat verb`"}}
    - {call: queue.get, until: true, result: {running: {questions: [{options: [{optionId: fine}, {optionId: never}]}]}}}
    - {by: bot, call: session.update, params: {permissions: ask}, error: forbidden}

- id: an-answer-can-add-a-rule
  rules: [P7]
  steps:
    - do: running
    - by: harness
      call: turn.ask
      later: asking
      params: {actionId: $first, question: {<<: *command, requestId: $question, command: git status -s}}
    - {call: queue.get, until: true, result: {running: {questions: [{suggestedRules: [git status]}]}}}
    - {call: session.control, params: {type: respondToPermission, requestId: $question, answer: {kind: selected, optionId: never}, addRules: true}, error: invalid_params}
    - {call: session.control, params: {type: respondToPermission, requestId: $question, answer: {kind: selected, optionId: fine}, addRules: true}}
    - {collect: asking, result: {answer: {optionId: fine}}}
    - {call: session.get, result: {permissions: {allow: [], commands: {allow: [git status]}}}}
