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

- id: a-session-says-if-its-agent-may-act-unasked
  rules: [P3]
  steps:
    - do: session
    - {call: session.get, result: {mayActUnasked: $any}}
    - {by: harness, call: agent.report, params: {mayActUnasked: ""}}
    - {call: session.get, result: {mayActUnasked: $absent}}
    - {by: harness, call: agent.report, params: {mayActUnasked: it is in a free mode}}
    - {call: session.get, result: {mayActUnasked: it is in a free mode}}

- id: a-question-and-its-answer-are-logged-and-asking-again-is-harmless
  rules: [P1, L2]
  steps:
    - do: question
    - do: share
    - {do: ask, later: again}
    - {by: harness, call: hello}
    - {call: session.get, result: {questions: [{requestId: $question, kind: permission}]}}
    - {do: approve, params: {requestId: $no such question}, error: not_pending}
    - {do: approve, by: editor, id: $answer, params: {requestId: "$upper:question"}, times: 2}
    - {do: approve, error: not_pending}
    - {each: [{collect: asking}, {collect: again}], result: &fine {answer: {kind: selected, optionId: fine}}}
    - {call: queue.get, result: {running: {questions: $absent}}}
    - call: session.log
      result:
        entries:
          $all:
            - {$has: {kind: question, requestId: $first, question: {requestId: $question}}}
            - {$has: {<<: *fine, kind: answer, questionId: $question, actorUserId: $editor}}

- id: an-elicitation-waits-for-a-person-whatever-the-permissions
  rules: [P1, P2]
  steps:
    - do: running
    - {call: session.update, params: {permissions: allow}}
    - {by: harness, call: turn.ask, later: asking, params: {actionId: $first, question: &form {kind: elicitation, requestId: $question, message: Which one, requestedSchema: {type: object}}}}
    - {call: queue.get, until: true, result: {running: {questions: [*form]}}}
    - {do: approve, error: {code: $any}}
    - {call: session.control, params: {type: respondElicitation, requestId: $question, action: accept, content: {pick: 2}}}
    - {call: session.control, params: {type: respondElicitation, requestId: $question, action: decline}, error: not_pending}
    - {collect: asking, result: {answer: {kind: elicited, action: accept, content: {pick: 2}}}}

- id: a-question-closes-when-its-turn-ends-or-is-steered
  rules: [P1]
  steps:
    - do: question
    - do: finish the first
    - {collect: asking, result: &cancelled {answer: {kind: cancelled}}}
    - {do: approve, error: not_pending}
    - {do: prompt, id: $second}
    - {do: prompt, id: $third}
    - do: take a turn
    - {do: request, with: {id: $new, command: ls, first: $second}, later: asking}
    - {call: queue.get, until: true, result: {running: {questions: [$any]}}}
    - {call: queue.steer, params: {actionId: $third}}
    - {collect: asking, result: *cancelled}

- id: each-value-of-permissions-answers-in-its-own-way
  rules: [P2]
  steps:
    - do: question
    - {call: session.update, params: {permissions: allow}}
    - {do: request, with: {id: $new, command: ls}, result: *fine}
    - by: harness
      call: turn.ask
      params: {actionId: $first, question: {kind: permission, requestId: $new, toolCall: {kind: edit}, options: [{optionId: ever, name: Always, kind: allow_always}]}}
      result: {answer: {optionId: ever}}
    - {call: session.update, params: {permissions: deny}}
    - {do: request, with: {id: $new, command: ls}, result: &never {answer: {optionId: never}}}
    - {call: session.update, params: {permissions: {allow: all, commands: {deny: [rm]}}}}
    - {do: request, with: {id: $new, command: "git `cat verb`"}, result: *fine}
    - {do: request, with: {id: $new, command: rm a}, result: *never}
    - {call: session.update, params: {permissions: {allow: [read, edit]}}}
    - {do: request, with: {id: $left, command: ls}, later: left}
    - {call: queue.get, until: true, result: {running: {questions: [{requestId: $question}, {requestId: $left, options: {$length: 3}}]}}}

- id: a-deny-rule-sees-through-the-shell
  rules: [P5]
  steps:
    - do: running
    - {call: session.update, params: {permissions: {allow: [execute], commands: {allow: [git], deny: [git push]}}}}
    - do: request
      result: *never
      each:
        - with: {id: $new, command: git push origin}
        - with: {id: $new, command: "ls; git push"}
        - with: {id: $new, command: "ls\ngit push"}
        - with: {id: $new, command: ls | git push}
        - with: {id: $new, command: echo $(git push)}
        - with: {id: $new, command: bash -c 'git push'}
        - with: {id: $new, command: sudo timeout 5 git "push"}
        - with: {id: $new, command: eval git push}
    - do: request
      result: *fine
      each:
        - with: {id: $new, command: git pushy}
        - with: {id: $new, command: echo git push}

- id: an-allow-rule-must-match-every-command-exactly
  rules: [P4, P5]
  steps:
    - do: running
    - {call: session.update, params: {permissions: {allow: [], commands: {allow: [pytest, git status]}}}}
    - {do: request, with: {id: $new, command: pytest -q 2>&1 && git status}, result: *fine}
    - do: request
      later: asking
      each:
        - with: {id: $new, command: cd src && pytest}
        - with: {id: $new, command: CI=1 pytest}
        - with: {id: $new, command: pytest > log}
        - with: {id: $new, command: ./pytest}
        - with: {id: $new, command: pytests}
        - with: {id: $new, command: pytest $(id)}
    - by: harness
      call: turn.ask
      later: asking
      each:
        - {params: {actionId: $first, question: {<<: *command, requestId: $new, command: pytest, caution: it wants the network}}}
        - {params: {actionId: $first, question: {<<: *command, requestId: $new, command: pytest, toolCall: {kind: edit}}}}
    - {call: queue.get, until: true, result: {running: {questions: {$length: 8}}}}

- id: a-title-is-never-read-as-the-command
  rules: [P4, P5]
  steps:
    - do: running
    - {call: session.update, params: {permissions: {allow: [execute], commands: {allow: [pytest], deny: [rm]}}}}
    - by: harness
      call: turn.ask
      each:
        - {params: {actionId: $first, question: {<<: *command, requestId: $new, command: rm a, caution: careful}}, result: *never}
        - {params: {actionId: $first, question: {<<: *command, requestId: $question, command: null, toolCall: {kind: execute, title: pytest}}}, later: asking}
    - {call: queue.get, until: true, result: {running: {questions: [{requestId: $question}]}}}
    - {do: approve, params: {answer: {kind: selected, optionId: ever}}, error: invalid_params}
    - {call: session.update, params: {permissions: {allow: [], commands: {deny: ["git *"]}}}, error: invalid_params}

- id: only-an-owner-adds-rules
  rules: [P7]
  steps:
    - do: running
    - do: share
    - {do: request, with: {id: $question, command: git status -s}, later: asking}
    - {call: queue.get, until: true, result: {running: {questions: [$any]}}}
    - {do: approve, by: [editor, bot], params: {addRules: true}, error: forbidden}
    - {do: approve, by: admin, params: {addRules: true}}
    - {do: request, with: {id: $new, command: git status}, result: *fine}

- id: an-agent-that-asks-has-no-warning
  rules: [P3]
  steps:
    - {do: register, params: {agents: [{id: $agent, onlyWhenNamed: true, asks: true}]}}
    - {do: create, result: {mayActUnasked: $absent}}

- id: a-late-question-is-answered-at-once
  rules: [P1]
  steps:
    - do: question
    - do: approve
    - {collect: asking}
    - do: ask
    - {collect: asking, result: *fine}
    - do: stop
    - {do: request, with: {id: $new, command: ls}, result: *cancelled}
