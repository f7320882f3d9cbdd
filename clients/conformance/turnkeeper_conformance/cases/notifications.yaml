# Every target here leads to the kit's own receiver. That names a host, so `passer` is an admin.

- id: a-target-is-its-owners-and-its-url-a-secret
  rules: [N1, N2]
  fresh: true
  steps:
    - {do: make the passer, params: {role: admin}}
    - {do: add a target, by: passer, id: $adding, times: 2}
    - by: passer
      call: notify.list
      result: {$all: [{targets: [{id: $target, service: ntfy, events: [question], delayMs: 86400000, host: $any}]}, {$hides: $topic}]}
    - {call: notify.list, result: {targets: []}}
    - by: [owner, admin]
      error: not_found
      each: [{call: notify.remove, params: {id: $target}}, {call: notify.test, params: {id: $target}}]
    - by: [bot, harness]
      error: forbidden
      each: [{call: notify.list}, {call: notify.remove, params: {id: $target}}, {call: notify.test, params: {id: $target}}, {do: add a target}]
    - {by: passer, call: notify.remove, params: {id: $target}}
    - {by: passer, call: notify.test, params: {id: $target}, error: not_found}
    - {by: passer, call: notify.list, result: {targets: []}}

- id: a-url-that-could-do-more-than-send-is-refused
  rules: [N3]
  fresh: true
  steps:
    - {do: make the passer, params: {role: admin}}
    - do: add a target
      by: passer
      error: invalid_params
      each:
        - params: {url: "file:///${topic}"}
        - params: {url: "json://${host}:${port}/${topic}"}
        - params: {url: "ntfy://${host}:${port}/${topic}?attach=/${topic}"}
    - {do: add a target, params: {url: "ntfy://conformance.invalid/topic"}, error: forbidden}

- id: a-person-has-10-targets-until-they-are-revoked
  rules: [M1, N4]
  fresh: true
  steps:
    - {do: make the passer, params: {role: admin}}
    - {do: add a target, by: passer, params: {url: "ntfy://${host}:${port}/${new}"}, result: $any, times: 10}
    - {do: add a target, by: passer, error: too_large}
    - {by: admin, call: token.revoke, params: {name: $passer}}
    - {do: make the passer, params: {role: admin}, result: {token: $token.again}}
    - {by: again, call: notify.list, result: {targets: []}}

- id: a-target-is-told-of-a-test-and-of-a-question
  rules: [N1, N5]
  fresh: true
  steps:
    - {do: add a target, params: {delayMs: 0}}
    - do: question
    - {posted: {topic: $topic}}
    - {call: notify.test, later: testing, params: {id: $target}}
    - {posted: {topic: $topic}}
    - {collect: testing, result: {delivered: true}}
    - {call: notify.test, later: testing, params: {id: $target}}
    - {posted: $any, status: 500}
    - {collect: testing, result: {delivered: false, answer: {$hides: $topic}}}
