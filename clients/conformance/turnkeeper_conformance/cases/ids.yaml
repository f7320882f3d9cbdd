- id: where-an-id-comes-from
  rules: [I1]
  steps:
    - do: session
    - {call: session.control, id: $ignored, params: {type: prompt, prompt: a, actionId: "$upper:chosen"}, result: {actionId: $chosen}}
    - {call: session.control, id: not-a-uuid, params: {type: compact}, result: {actionId: "$like:^[0-9a-f]{8}-[0-9a-f]{4}-7"}}
    - {by: harness, expect: turn.start, id: $chosen, reply: {result: {}}}
    - {call: session.messages, until: true, result: {messages: [{requestId: $chosen}]}}

- id: a-repeat-happens-once
  rules: [I2]
  steps:
    - do: busy
    - {call: session.control, id: "$upper:second", params: {type: prompt, prompt: two}, result: {actionId: $second, state: queued}}
    - {call: queue.remove, id: $removal, params: {actionId: $third}, times: 2}
    - {call: session.control, id: $third, params: {type: prompt, prompt: three}, result: {state: removed}}
    - {call: queue.get, result: {entries: [{actionId: $second}]}}
    - do: finish the first
    - {by: "owner#2", call: session.control, params: {type: prompt, prompt: one, actionId: $first}, result: {status: sent, state: completed}}
    - {by: harness, expect: turn.start, id: $second}
    - {by: harness, quiet: turn.start}

- id: an-id-means-one-thing
  rules: [I3]
  steps:
    - do: running
    - do: share
    - {call: session.control, id: $first, params: {type: prompt, prompt: other}, error: id_conflict}
    - {by: editor, call: session.control, id: $first, params: {type: prompt, prompt: one}, error: id_conflict}
    - {call: session.control, id: $unused, params: {type: prompt, prompt: " "}, error: empty_prompt}
    - {call: session.control, id: $unused, params: {type: prompt, prompt: fine}}

- id: letter-case-never-matters
  rules: [I1]
  steps:
    - do: busy
    - params: {agentSessionId: "$upper:session", actionId: "$upper:second"}
      each:
        - {call: action.get, result: {actionId: $second}}
        - {call: action.wait, params: {timeoutMs: 0}, result: {actionId: $second}}
        - {call: queue.edit, params: {prompt: edited}}
        - {call: queue.move, params: {actionId: "$upper:third", beforeActionId: "$upper:second"}}
        - {call: queue.hold}
    - {call: queue.remove, id: $removal, params: {actionId: "$upper:second"}}
    - {call: queue.remove, id: "$upper:removal", params: {actionId: "$upper:second"}}
    - {do: prompt, id: "$upper:fourth", result: {actionId: $fourth}}
    - {do: stop, params: {expectedActionId: "$upper:first"}}
    - {by: harness, expect: turn.cancel}
    - {by: harness, call: turn.update, params: {actionId: "$upper:first", seq: 1, updates: [{sessionUpdate: novel}]}}
    - {do: finish the first, params: {actionId: "$upper:first"}}
    - {call: queue.get, result: {running: $absent, entries: [{actionId: $third}, {actionId: $fourth}]}}

- id: only-a-uuid-makes-a-repeat
  rules: [I1, I2]
  steps:
    - do: running
    - {do: prompt, id: same, times: 2}
    - {call: queue.get, result: {entries: [$any, $any]}}

- id: a-repeated-call-changes-nothing-more
  rules: [I2]
  steps:
    - do: register
    - {do: create, id: $creation, times: 2}
    - {call: session.list, params: {harness: $harness}, result: {sessions: [$any]}}
    - &pause {call: queue.pause, id: $pause}
    - {do: prompt, id: $first}
    - {do: prompt, id: $second}
    - {call: queue.edit, id: $edit, params: {actionId: $second, prompt: edited}, times: 2}
    - &move {call: queue.move, id: $move, params: {actionId: $first}}
    - {call: queue.move, params: {actionId: $second}}
    - &title {call: session.update, id: $title, params: {title: old}}
    - {call: session.update, params: {title: new}}
    - &grant {call: session.grant, id: $grant, params: {name: $viewer, level: view}}
    - {call: session.grant, params: {name: $viewer, level: none}}
    - {call: attachment.upload, id: $upload, params: {name: a, data: aGk=}, result: {uri: $file}, times: 2}
    - &resume {call: queue.resume, id: $resume}
    - {by: "owner#2", each: [*pause, *move, *title, *grant]}
    - {call: session.get, result: {title: new, grants: {$viewer: $absent}, waiting: $absent}}
    - {call: queue.get, result: {running: {actionId: $first}, entries: [{prompt: edited, version: 1}]}}
    - &clear {call: queue.clear, id: $clear}
    - do: prompt
    - {call: queue.pause}
    - each: [*clear, *resume]
    - {call: queue.get, result: {entries: [$any], waiting: {reason: paused}}}
    - {call: session.delete, id: $deletion, times: 2}

- id: a-repeated-stop-steer-or-retry-spares-the-next-turn
  rules: [I2]
  steps:
    - do: busy
    - &stop {do: stop, id: $stop}
    - &steer {call: queue.steer, id: $steer, params: {actionId: $third}}
    - do: cancel the first
    - {do: take a turn, id: $third}
    - each: [*stop, *steer]
    - {call: queue.retry, id: $retry, params: {actionId: $first}, result: {actionId: $copy}, times: 2}
    - {call: queue.get, result: {running: {cancelling: $absent}, entries: [{actionId: $copy}, {actionId: $second}]}}

- id: a-repeat-of-an-edited-prompt-is-no-conflict
  rules: [I2]
  steps:
    - do: busy
    - {call: queue.edit, params: {actionId: $second, prompt: edited}}
    - {do: prompt, id: $second, params: {prompt: two}, result: {state: queued}}
    - {call: action.get, params: {actionId: $second}, result: {prompt: edited}}

- id: repeats-that-race-happen-once
  rules: [I2]
  steps:
    - do: running
    - {by: "owner#2", call: hello}
    - {do: prompt, id: $second, later: one}
    - {do: prompt, id: $second, by: "owner#2"}
    - {collect: one}
    - {call: queue.get, result: {entries: [{actionId: $second}]}}

- id: some-calls-are-carried-out-every-time
  rules: [I2]
  fresh: true
  steps:
    - do: session
    - {by: harness, call: agent.update, id: $same, params: {updates: [{sessionUpdate: novel}]}, times: 2}
    - {call: session.get, result: {lastSeq: 2}}
    - {do: make the passer, id: $making}
    - {do: make the passer, id: $making, result: {token: {$not: $token.passer}}}

- id: an-id-conflicts-across-sessions-methods-and-names
  rules: [I3]
  steps:
    - do: busy
    - do: share
    - do: create another
    - {call: queue.edit, id: $edit, params: {actionId: $second, prompt: a}}
    - error: id_conflict
      each:
        - {do: prompt, id: $third, params: {prompt: three, agentSessionId: $other}}
        - {do: prompt, id: $third, params: {prompt: three, attachments: [{uri: "file:///a", name: a}]}}
        - {do: prompt, id: $third, params: {prompt: three}, by: bot}
        - {call: session.control, id: $third, params: {type: compact}}
        - {call: queue.edit, id: $edit, params: {actionId: $second, prompt: b}}
        - {call: queue.edit, id: $edit, params: {actionId: $second, prompt: a}, by: editor}
        - {call: queue.remove, id: $edit, params: {actionId: $second}}
    - {call: queue.remove, id: $refused, params: {actionId: $first}, error: not_queued}
    - {call: queue.remove, id: $refused, params: {actionId: $third}}

- id: a-receipt-outlives-its-session
  rules: [I3]
  steps:
    - do: running
    - do: create another
    - {call: session.delete}
    - {do: prompt, id: $first, params: {agentSessionId: $other, prompt: one}, error: id_conflict}
