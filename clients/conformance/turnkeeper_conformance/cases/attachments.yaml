- id: a-stored-file-is-for-its-session-alone
  rules: [F1]
  steps:
    - do: session
    - do: share
    - {by: viewer, call: attachment.upload, params: {name: a.txt, data: aGk=}, error: forbidden}
    - {call: attachment.upload, params: {name: a.txt, data: aGk=}, result: {uri: $file, name: a.txt, size: 2}}
    - {by: viewer, call: attachment.get, params: {uri: $file}, result: {data: aGk=}}
    - {by: harness, call: attachment.get, params: {uri: $file}, result: {data: aGk=}}
    - {by: stranger, call: attachment.get, params: {uri: $file}, error: forbidden}
    - {call: session.create, params: {agentPreset: $agent, harness: $harness}, result: {agentSessionId: $other}}
    - {call: attachment.get, params: {agentSessionId: $other, uri: $file}, error: not_found}
    - {call: session.control, params: {agentSessionId: $other, type: prompt, prompt: see, attachments: [{uri: $file, name: a.txt}]}, error: not_found}

- id: a-stored-file-comes-back-as-it-was
  rules: [F1]
  steps:
    - do: busy
    - do: create another
    - {call: attachment.upload, params: {name: ../ü.png, data: AP/+gA==, mimeType: image/png}, result: &file {uri: $file, name: ../ü.png, mimeType: image/png, size: 4}}
    - {call: attachment.upload, params: {name: ../ü.png, data: aGk=}}
    - {call: attachment.upload, params: {name: a, data: not base64!}, error: invalid_params}
    - {call: attachment.get, params: {uri: $file}, result: {data: AP/+gA==}}
    - {by: rival, call: attachment.get, params: {uri: $file}, error: forbidden}
    - {call: attachment.get, params: {uri: "file:///${task}"}, error: not_found}
    - {call: attachment.upload, params: {agentSessionId: $other, name: b, data: aGk=}, result: {uri: $foreign}}
    - {call: queue.edit, params: {actionId: $second, prompt: see, attachments: [{uri: $foreign, name: b}]}, error: not_found}
    - {call: queue.edit, params: {actionId: $second, prompt: see, attachments: [*file]}}
    - do: finish the first
    - {do: take a turn, params: {attachments: [*file]}}
