- id: an-injected-prompt-ends-as-its-turn-does
  rules: [Q7, H10]
  steps:
    - do: injecting
    - {by: harness, expect: turn.inject, params: {into: $first, actionId: $second, prompt: two}, reply: {result: {injected: true}}}
    - {collect: injection, result: {injected: true}}
    - {call: queue.get, result: {running: {actionId: $first, injected: [{actionId: $second}]}, entries: [{actionId: $third}]}}
    - {by: harness, quiet: turn.cancel}
    - {by: harness, call: turn.finish, params: {actionId: $first, error: no credit, injected: [$second]}}
    - {call: action.get, params: {actionId: $second}, result: {state: failed, error: no credit}}
    - {call: session.messages, result: {messages: [{requestId: $first}, {requestId: $second, role: user, injectedInto: $first}]}}

- id: a-retry-brings-injected-prompts-and-can-keep-a-pause
  rules: [Q6]
  steps:
    - do: injecting
    - {by: harness, expect: turn.inject, reply: {result: {injected: true}}}
    - {collect: injection, result: {injected: true}}
    - {call: queue.pause}
    - {by: harness, call: turn.finish, params: {actionId: $first, error: no credit, injected: [$second]}}
    - {call: queue.retry, params: {actionId: $first, keepPause: true}}
    - {call: queue.get, result: {entries: [{prompt: one}, {prompt: two}, {actionId: $third}], waiting: {reason: paused}}}

- id: a-declined-prompt-keeps-its-place
  rules: [Q7, H10]
  steps:
    - do: injecting
    - {by: harness, expect: turn.inject, reply: {result: {injected: false}}}
    - {collect: injection, result: {injected: false}}
    - {call: queue.get, result: {entries: [{actionId: $second}, {actionId: $third}]}}

- id: a-turn-that-takes-no-prompts-is-offered-none
  rules: [Q7]
  steps:
    - do: busy
    - {call: queue.get, result: {running: {canInject: $absent}}}
    - {call: queue.inject, params: {actionId: $second}, result: {injected: false}}
    - {by: harness, quiet: turn.inject}

- id: a-turn-that-ends-without-the-prompt-leaves-it-queued
  rules: [Q8]
  steps:
    - do: injecting
    - {by: harness, expect: turn.inject}
    - do: finish the first
    - {collect: injection, result: {injected: false}}
    - {by: harness, expect: turn.start, id: $second}

- id: a-turn-that-ends-with-the-prompt-says-so
  rules: [Q8]
  steps:
    - do: injecting
    - {by: harness, expect: turn.inject}
    - {by: harness, call: turn.finish, params: {actionId: $first, stopReason: end_turn, injected: [$second]}}
    - {collect: injection, result: {injected: true}}
    - {by: harness, expect: turn.start, id: $third}

- id: a-prompt-that-may-have-joined-is-not-sent-again
  rules: [Q8]
  steps:
    - do: injecting
    - {by: harness, expect: turn.inject}
    - do: lose the harness
    - do: register as a new process
    - {collect: injection, result: {injected: true}}
    - {call: action.get, params: {actionId: $second}, result: {state: interrupted}}

- id: a-prompt-on-its-way-cant-be-changed
  rules: [Q7]
  steps:
    - do: injecting
    - {by: harness, expect: turn.inject, id: $request}
    - {call: queue.get, result: {running: {injecting: $second}}}
    - params: {actionId: $second}
      error: invalid_state
      each: [{call: queue.edit, params: {prompt: late}}, {call: queue.remove}, {call: queue.steer}]
    - {by: harness, id: $request, respond: {result: {injected: true}}}
    - {collect: injection, result: {injected: true}}
    - {call: queue.get, result: {running: {injecting: $absent}}}
    - {do: finish the first, params: {injected: [$second]}}
    - {call: action.get, params: {actionId: $second}, result: {state: completed}}
    - {do: take a turn, id: $third}

- id: injecting-with-no-turn-running-is-no-error
  rules: [Q7]
  steps:
    - do: session
    - {call: queue.pause}
    - {do: prompt, id: $first}
    - {call: queue.inject, params: {actionId: $first}, result: {injected: false, why: $any}}
    - {call: queue.get, result: {entries: [{actionId: $first}]}}

- id: an-injection-is-offered-again-under-its-id
  rules: [H10]
  steps:
    - do: injecting
    - {by: harness, expect: turn.inject, id: $request}
    - do: lose the harness
    - do: register with the first turn
    - {by: harness, expect: turn.inject, id: $request, reply: {result: {injected: true}}}
    - {collect: injection, result: {injected: true}}

- id: an-injected-prompt-has-its-place-in-the-log-and-the-reply
  rules: [L2, L3]
  steps:
    - do: injecting
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 1, updates: [{sessionUpdate: tool_call, toolCallId: t}]}}
    - {by: harness, expect: turn.inject, reply: {result: {injected: true}}}
    - {collect: injection}
    - {call: session.log, params: {limit: 1}, result: {entries: [{kind: injected, requestId: $second, into: $first}]}}
    - {call: session.messages, result: {messages: {$has: {role: user, text: two, injectedInto: $first, partsBefore: 1}}}}

- id: a-turn-that-is-being-cancelled-takes-no-prompt
  rules: [Q7]
  steps:
    - do: injecting
    - {by: harness, expect: turn.inject, reply: {result: {injected: false}}}
    - {collect: injection}
    - {call: session.control, id: $compact, params: {type: compact}}
    - {call: queue.inject, params: {actionId: $compact}, error: invalid_state}
    - do: stop
    - {call: queue.inject, params: {actionId: $second}, result: {injected: false, why: $any}}
