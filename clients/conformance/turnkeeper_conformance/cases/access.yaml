- id: no-program-approves-its-own-work
  rules: [A3]
  steps:
    - do: question
    - {by: bot, call: session.control, params: &approve {type: respondToPermission, requestId: $question, answer: {kind: selected, optionId: fine}}, error: forbidden}
    - {by: harness, call: session.control, params: *approve, error: forbidden}
    - {by: bot, call: session.update, params: {permissions: allow}, error: forbidden}
    - {by: bot, call: session.control, params: {type: setConfigOption, configId: mode, value: free}, error: forbidden}
    - {by: bot, call: session.control, params: {type: compact}}
    - {call: queue.get, result: {entries: [{actorUserId: $owner}]}}

- id: watchers-follow-what-they-can-see
  rules: [A5]
  steps:
    - do: session
    - {by: viewer, call: session.watch}
    - {by: stranger, call: session.watch}
    - {call: session.grant, params: {name: $viewer, level: view}}
    - {by: viewer, expect: session_state, params: {session: {level: view, queued: 0}}}
    - {call: session.delete}
    - {by: viewer, expect: session_state, params: {agentSessionId: $session, session: $absent}}
    - {by: stranger, quiet: session_state}

- id: a-viewer-can-only-read
  rules: [A1]
  steps:
    - do: busy
    - do: share
    - do: ask
    - {do: every read, by: viewer}
    - {do: every change, by: viewer, error: forbidden}
    - {do: every call of an owner, by: viewer, error: forbidden}
    - by: viewer
      error: forbidden
      each:
        - {do: approve}
        - {call: queue.retry, params: {actionId: $first}}
        - {call: session.control, params: {type: setConfigOption, configId: mode, value: free}}
    - {call: queue.get, result: {entries: [{prompt: two}, {prompt: three}], running: {cancelling: $absent}}}

- id: an-editor-can-change-the-queue-and-no-more
  rules: [A1]
  steps:
    - do: busy
    - do: share
    - {do: every read, by: editor}
    - {do: every change, by: editor}
    - {do: every call of an owner, by: editor, error: forbidden}
    - {by: editor, call: session.grant, params: {name: $viewer, level: none}, error: forbidden}
    - {by: editor, call: session.get, result: {level: edit, owner: $owner, grants: {$owner: owner, $editor: edit, $viewer: view}}}

- id: an-admin-owns-every-session
  rules: [A1]
  steps:
    - do: busy
    - {by: admin, call: session.get, result: {level: owner, owner: $owner}}
    - {do: every change, by: admin}
    - {do: every call of an owner, by: admin}

- id: an-unseen-session-is-forbidden
  rules: [A2]
  steps:
    - do: busy
    - by: [stranger, rival]
      error: forbidden
      each: [{do: every read}, {do: every change}, {do: every call of an owner}, {call: queue.retry, params: {actionId: $first}}]
    - by: stranger
      error: forbidden
      params: {agentSessionId: $no such session}
      each: [{do: every read}, {do: every change}, {do: every call of an owner}]
    - {by: stranger, call: action.get, params: {actionId: $no such action}, error: forbidden}
    - {by: [stranger, rival], call: session.list, params: {harness: $harness}, result: {sessions: []}}
    - {by: stranger, call: session.list, params: {idPrefix: $session}, result: {sessions: []}}

- id: an-action-belongs-to-its-own-session
  rules: [A2, Q4]
  steps:
    - do: busy
    - do: create another
    - params: {agentSessionId: $other, actionId: $second}
      each:
        - {call: action.get, error: not_found}
        - {call: action.wait, error: not_found}
        - {call: queue.retry, error: not_found}
        - {call: queue.remove, error: {data: {reason: not_queued, state: {$not: queued}}}}

- id: a-bot-has-its-persons-grants-and-is-named-in-the-log
  rules: [X1, L2]
  fresh: true
  steps:
    - do: busy
    - {by: bot, call: session.subscribe, params: {afterSeq: 4}}
    - {do: prompt, by: bot, id: $fourth}
    - {by: bot, call: queue.edit, params: {actionId: $second, prompt: edited}}
    - {by: bot, log: [{kind: action, actorUserId: $owner, bot: $bot}, {kind: edit, actorUserId: $owner, bot: $bot}]}
    - do: make the passer
    - {do: make the helper, params: {actsFor: $passer}}
    - {by: helper, call: queue.get, error: forbidden}
    - {call: session.grant, params: {name: $passer, level: view}}
    - {by: helper, call: queue.get}
    - {do: prompt, by: helper, error: forbidden}

- id: an-admins-bot-is-no-admin
  rules: [X1]
  fresh: true
  steps:
    - do: session
    - {do: make the passer, params: {role: admin}}
    - {do: make the helper, params: {actsFor: $passer}}
    - {by: passer, call: queue.get}
    - by: helper
      error: forbidden
      each: [{call: queue.get}, {call: token.revoke, params: {name: $owner}}, {do: create}]

- id: each-role-has-its-own-methods
  rules: [X1]
  steps:
    - do: running
    - by: [owner, bot, harness]
      error: forbidden
      each:
        - {call: token.create, params: {name: $stranger, role: user}}
        - {call: token.revoke, params: {name: $passer}}
    - by: [owner, bot, admin]
      error: forbidden
      each:
        - {do: register}
        - {do: finish the first}
        - {call: turn.update, params: {actionId: $first, seq: 1, updates: []}}
        - {do: request, with: {id: $new, command: ls}}
        - {call: agent.report, params: {resumeId: a}}
        - {call: agent.update, params: {updates: []}}
    - by: harness
      error: forbidden
      each:
        - {do: create}
        - {call: options.get}
        - {call: quota.list}
        - {call: harness.check, params: {harness: $harness}}
        - {do: every call of an owner}
    - {do: prompt, by: harness}

- id: a-harness-can-touch-only-its-own-turns
  rules: [X1, A2]
  fresh: true
  steps:
    - do: running
    - do: register the rival
    - by: rival
      error: {data: {reason: {$either: [forbidden, not_found]}}}
      each:
        - {do: finish the first}
        - {call: turn.update, params: {actionId: $first, seq: 1, updates: [{sessionUpdate: novel}]}}
        - {do: request, with: {id: $new, command: ls}}
        - {call: agent.report, params: {resumeId: a}}
        - {call: agent.update, params: {updates: [{sessionUpdate: novel}]}}
    - {call: session.get, result: {runningActionId: $first, lastSeq: 2}}

- id: a-name-keeps-its-role-and-may-have-several-tokens
  rules: [X2]
  fresh: true
  steps:
    - do: make the passer
    - {do: make the passer, params: {role: admin}, error: id_conflict}
    - {do: make the passer, result: {token: $token.again}}
    - {by: [passer, again], call: hello, result: {principal: {name: $passer, role: user}}}
    - {do: make the helper, params: {actsFor: $no such name}, error: not_found}
    - {by: admin, call: token.revoke, params: {name: $no such name}, error: not_found}
    - {by: admin, call: token.revoke, params: {name: $passer}}
    - {by: [passer, again], closed: 4401}
    - {do: make the passer, params: {role: admin}, error: id_conflict}

- id: no-program-answers-an-elicitation
  rules: [A3]
  steps:
    - do: running
    - {by: harness, call: turn.ask, later: asking, params: {actionId: $first, question: {kind: elicitation, requestId: $question, message: Which one}}}
    - {call: queue.get, until: true, result: {running: {questions: [$any]}}}
    - by: [bot, harness]
      call: session.control
      error: forbidden
      each:
        - {params: {type: respondElicitation, requestId: $question, action: accept, content: {}}}
        - {params: {type: setConfigOption, configId: mode, value: free}}

- id: only-an-owner-in-person-loosens-permissions
  rules: [A3]
  steps:
    - do: session
    - do: share
    - {call: session.update, params: {permissions: {allow: [read, edit], commands: {allow: [git status], deny: [git push, rm]}}}}
    - by: [bot, harness, editor]
      call: session.update
      error: forbidden
      each:
        - {params: {permissions: allow}}
        - {params: {permissions: {allow: all, commands: {deny: [git push, rm]}}}}
        - {params: {permissions: {allow: [execute], commands: {deny: [git push, rm]}}}}
        - {params: {permissions: {allow: [], commands: {deny: [git push]}}}}
        - {params: {permissions: {allow: [], commands: {deny: [git push, rm -r]}}}}
        - {params: {permissions: {allow: [], commands: {allow: [git], deny: [git push, rm]}}}}
    - {by: editor, call: session.control, params: {type: setConfigOption, configId: mode, value: free}, error: forbidden}
    - {by: bot, call: session.update, params: {permissions: {allow: [read], commands: {deny: [git push, rm, curl]}}}}
    - {by: bot, call: session.update, params: {permissions: deny}, result: {permissions: deny}}
    - {by: bot, call: session.update, params: {permissions: ask}, error: forbidden}
    - {do: create, by: bot, params: {permissions: {allow: [read]}}, error: forbidden}

- id: watchers-hear-of-each-kind-of-change
  rules: [A5]
  steps:
    - do: register
    - {call: session.watch}
    - do: create
    - {expect: session_state, until: true, params: {agentSessionId: $session, session: {level: owner}}}
    - {call: session.grant, params: {name: $viewer, level: view}}
    - {by: viewer, call: session.watch}
    - {call: session.update, params: {title: New}}
    - {by: viewer, expect: session_state, until: true, params: {session: {title: New, level: view}}}
    - {do: prompt, id: $first}
    - {by: viewer, expect: session_state, until: true, params: {session: {runningActionId: $first}}}
    - {call: session.grant, params: {name: $viewer, level: none}}
    - {by: viewer, expect: session_state, until: true, params: {agentSessionId: $session, session: $absent}}
    - do: prompt
    - {by: viewer, quiet: session_state}
