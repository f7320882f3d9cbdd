# `$wide:N` is N bytes in about half as many characters, so it tells the two units apart.

- id: hello-reports-the-limits
  rules: [M1]
  steps:
    - call: hello
      result:
        limits:
          promptBytes: 1048576
          attachments: 32
          fileBytes: 10485760
          sessionFileBytes: 268435456
          queueEntries: 50
          queueBytes: 4194304
          frameBytes: 16777216
          nesting: 64
          valuesPerFrame: 1000000
          batchLength: 256
          pageLength: 1000
          updateBytes: 2097152
          updatesPerCall: 10000
          questionBytes: 131072
          openQuestions: 8
          grants: 256
          settings: 64

- id: a-prompt-is-measured-in-bytes
  rules: [M1]
  steps:
    - do: busy
    - {do: prompt, params: {prompt: "$wide:1048577"}, error: too_large}
    - {do: prompt, params: {prompt: "$wide:1048576"}}
    - {call: queue.edit, params: {actionId: $second, prompt: "$wide:1048577"}, error: too_large}
    - {call: queue.edit, params: {actionId: $second, prompt: "$wide:1048576"}}

- id: a-prompt-has-32-attachments
  rules: [M1]
  steps:
    - do: busy
    - {do: prompt, params: {attachments: &over {$repeat: 33, of: &file {uri: "file:///a", name: a}}}, error: too_large}
    - {do: prompt, params: {attachments: {$repeat: 32, of: *file}}}
    - {call: queue.edit, params: {actionId: $second, prompt: two, attachments: *over}, error: too_large}

- id: a-queue-has-50-entries
  rules: [M1]
  steps:
    - do: running
    - do: fail the first
    - {do: prompt, result: {state: running}}
    - {call: session.control, params: {type: compact}, times: 50}
    - {do: prompt, id: $refused, error: queue_full}
    - {call: session.control, params: {type: compact}, error: queue_full}
    - {call: queue.retry, params: {actionId: $first}, error: queue_full}
    - {call: session.control, params: {type: setModel, model: large}}
    - do: stop
    - {call: queue.clear}
    - {do: prompt, id: $refused}

- id: a-queue-has-4-mib
  rules: [M1]
  steps:
    - do: busy
    - {do: prompt, params: {prompt: "$wide:1000000"}, times: 4}
    - {do: prompt, params: {prompt: "$wide:200000"}, error: queue_full}
    - {call: queue.edit, params: {actionId: $second, prompt: "$wide:200000"}, error: queue_full}
    # As JSON, each of these takes six bytes.
    - {do: prompt, params: {prompt: "x${controls:70000}"}, error: queue_full}
    - {do: prompt, params: {prompt: "$wide:190000"}}

- id: an-injected-prompt-counts-towards-the-queue
  rules: [M1]
  steps:
    - do: injecting
    - {by: harness, expect: turn.inject, reply: {result: {injected: true}}}
    - {collect: injection}
    - {call: session.control, params: {type: compact}, times: 48}
    - {call: session.control, params: {type: compact}, error: queue_full}

- id: a-stored-file-has-10-mib
  rules: [M1]
  steps:
    - do: session
    - {call: attachment.upload, params: {name: big, data: "$base64:10485761"}, error: too_large}
    - {call: attachment.upload, params: {name: big, data: "$base64:10485760"}, result: {size: 10485760}}

- id: a-session-stores-256-mib-and-a-small-file-counts-as-64-kib
  rules: [M1]
  slow: true
  steps:
    - do: session
    - {call: attachment.upload, params: {name: $new, data: aGk=}, times: 4096}
    - {call: attachment.upload, params: {name: last, data: aGk=}, error: too_large}

- id: a-frame-over-16-mib-closes-the-socket
  rules: [M1, C4]
  steps:
    - {send: "$text:16777216", answer: {error: {code: -32700}}}
    - {send: "$wide:16777217"}
    # The close frame can be lost, because the server closes while the frame is still arriving.
    - {closed: {$either: [1009, 1006]}}

- id: json-in-a-frame-is-bounded
  rules: [M1]
  steps:
    - {send: {$repeat: 256, of: &hello {jsonrpc: "2.0", id: $new, method: foobar}}, answer: {$length: 256}}
    - {send: {$repeat: 257, of: *hello}, answer: &too_large {error: {data: {reason: too_large}}}}
    - {send: {jsonrpc: "2.0", id: 1, method: foobar, params: {a: "$nested:62"}}, answer: {error: {code: -32601}}}
    - {send: {jsonrpc: "2.0", id: 1, method: foobar, params: {a: "$nested:63"}}, answer: *too_large}
    - {send: {jsonrpc: "2.0", id: 1, method: foobar, params: {a: {$repeat: 1000001, of: 0}}}, answer: *too_large}
    - {call: hello}

- id: a-page-has-1000-items
  rules: [M1]
  steps:
    - do: session
    - each: &lists [{call: session.list}, {call: action.list}, {call: session.log}, {call: session.messages}]
      params: {limit: 1000}
    - {each: *lists, params: {limit: 1001}, error: invalid_params}
    - {each: *lists, params: {limit: 0}, error: invalid_params}

- id: updates-are-bounded-and-so-are-pages-of-them
  rules: [M1, L3]
  steps:
    - do: running
    - by: harness
      call: turn.update
      params: {actionId: $first, seq: 1}
      error: too_large
      each:
        - {params: {updates: [{sessionUpdate: novel, text: "$wide:2097152"}]}}
        - {params: {updates: {$repeat: 10001, of: {sessionUpdate: novel}}}}
    - {by: harness, call: agent.update, params: {updates: [{sessionUpdate: novel, text: "$wide:2097152"}]}, error: too_large}
    - by: harness
      call: turn.update
      params: {actionId: $first, seq: 1, updates: {$repeat: 4, of: {sessionUpdate: agent_message_chunk, content: {type: text, text: "$wide:1500000"}}}}
    - {call: session.log, params: {afterSeq: 0}, result: {entries: {$not: {$has: {seq: 6}}}}}
    - {call: session.messages, params: {limit: 1}, result: {messages: [{role: agent, truncated: true}]}}

- id: a-turn-has-8-open-questions-of-128-kib
  rules: [M1]
  steps:
    - do: running
    - {by: harness, call: turn.ask, params: {actionId: $first, question: {kind: elicitation, requestId: $new, message: "$wide:131072"}}, error: too_large}
    - {do: request, with: {id: $new, command: ls}, later: asking, times: 8}
    - {call: queue.get, until: true, result: {running: {questions: {$length: 8}}}}
    - {do: request, with: {id: $new, command: ls}, error: too_large}

- id: options-and-workspaces-are-bounded
  rules: [M1]
  steps:
    - do: session
    - {call: session.control, params: &option {type: setConfigOption, configId: $new, value: a}, times: 64}
    - {call: session.control, params: *option, error: too_large}
    - {by: harness, call: agent.report, params: {configOptions: [{id: a, name: "$wide:1048576"}]}, error: too_large}
    - {do: register, params: {workspaces: {$repeat: 1001, of: {id: $new}}}, error: invalid_params}

- id: a-task-and-a-reply-are-measured-in-bytes
  rules: [M1, T1]
  steps:
    - do: done
    - {call: task.reply, params: {prompt: "$wide:262145"}, error: too_large}
    - {call: task.update, params: {content: "$wide:2097153"}, error: too_large}
    - {do: future task, params: {key: "${task}-big", content: "$wide:2097153"}, error: too_large}
    - {do: future task, params: {key: "${task}-big", content: "$wide:2097152"}}
    - {call: task.reply, params: {prompt: "$wide:262144"}}

- id: a-connection-has-4096-waiting-calls
  rules: [M1]
  steps:
    - do: running
    - {call: action.wait, later: last, params: {actionId: $first}, times: 4096}
    - {call: action.wait, params: {actionId: $first}, error: too_large}
    - do: finish the first
    - {collect: last, result: {state: completed}}

- id: a-turn-that-fills-its-log-is-stopped
  rules: [M2]
  slow: true
  steps:
    - do: busy
    - {call: hello, result: {limits: {turnLogBytes: 268435456}}}
    # Updates from between turns have no `seq`, and count towards the same log.
    - by: harness
      call: agent.update
      params: {updates: [{sessionUpdate: filler, text: "$text:2000000"}]}
      times: 134
    - {by: harness, quiet: turn.cancel}
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 1, updates: [{sessionUpdate: last, text: "$text:500000"}]}}
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 2, updates: [{sessionUpdate: dropped}]}}
    - {by: harness, expect: turn.cancel, params: {actionId: $first}}
    - {by: harness, call: turn.update, params: {actionId: $first, seq: 3, updates: [{sessionUpdate: dropped}]}}
    - {call: session.log, params: {limit: 1}, result: {entries: [{update: {sessionUpdate: _turnkeeper_omitted}}]}}
    - {by: harness, call: turn.finish, params: {actionId: $first, stopReason: cancelled}}
    - {call: action.get, params: {actionId: $first}, result: {state: failed, error: "$like:268435456"}}
    - {call: queue.get, result: {waiting: {reason: turnFailed}}}

- id: hello-reports-each-persons-shares
  rules: [M3]
  steps:
    - call: hello
      result:
        limits: {personConnections: $any, personEventStreams: $any, personSessions: $any, personTasks: $any, personStoredBytes: $any}

- id: a-slot-goes-to-who-holds-the-fewest
  rules: [M4]
  steps:
    - do: running
    - {do: register with the first turn, params: {capacity: 2, users: [$owner, $editor]}}
    - do: create another
    - {do: prompt, id: $second, params: {agentSessionId: $other}}
    - {do: take a turn, id: $second}
    - {do: create, result: {agentSessionId: $early}}
    - {do: prompt, params: {agentSessionId: $early}, result: {state: queued}}
    - {do: create, by: editor, result: {agentSessionId: $late}}
    - {do: prompt, by: editor, id: $third, params: {agentSessionId: $late}, result: {state: queued}}
    - do: finish the first
    - {do: take a turn, id: $third}
