# A target here waits a day before it tells of a question, so nothing is ever sent.

- id: a-target-is-its-owners-and-its-url-a-secret
  rules: [N1, N2]
  steps:
    - by: stranger
      call: notify.add
      params: {url: "ntfy://conformance", events: [question], delayMs: 86400000}
      result: {id: $target}
    - by: stranger
      call: notify.list
      result: {targets: [{id: $target, service: ntfy, events: [question], url: $absent, host: $absent}]}
    - {call: notify.list, result: {targets: []}}
    - {by: admin, call: notify.remove, params: {id: $target}, error: not_found}
    - {by: bot, call: notify.list, error: forbidden}
    - {by: stranger, call: notify.remove, params: {id: $target}}
    - {by: stranger, call: notify.test, params: {id: $target}, error: not_found}
    - {by: stranger, call: notify.list, result: {targets: []}}

- id: a-url-that-could-do-more-than-send-is-refused
  rules: [N3]
  steps:
    - {by: stranger, call: notify.add, params: {url: "file:///conformance", <<: &never {events: [question], delayMs: 86400000}}, error: invalid_params}
    - {by: stranger, call: notify.add, params: {url: "discord://1/a?template=/conformance", <<: *never}, error: invalid_params}
    - {by: stranger, call: notify.add, params: {url: "ntfy://conformance.invalid/topic", <<: *never}, error: forbidden}
