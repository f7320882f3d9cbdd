- id: only-an-admin-manages-names-and-workspaces
  rules: [X1]
  steps:
    - by: [owner, bot, harness]
      error: forbidden
      each:
        - {call: token.list}
        - {call: token.reinstate, params: {name: $owner}}
        - {call: audit.list}
        - {call: workspace.add, params: {path: "/${site}"}}
    - {by: admin, call: workspace.add, params: {path: relative}, error: {data: {reason: {$either: [invalid_params, not_found]}}}}

- id: names-are-listed-without-their-tokens
  rules: [X2]
  fresh: true
  steps:
    - {by: bot, call: hello}
    - {by: admin, call: token.list, params: {limit: 1}, result: {tokens: [{name: $one}], nextCursor: $next}}
    - {by: admin, call: token.list, params: {limit: 1, cursor: $next}, result: {tokens: [{name: {$not: $one}}]}}
    - {by: admin, call: token.list, params: {limit: 1000}, result: {$hides: $token.bot}}
    - {by: admin, call: token.revoke, params: {name: $bot}}
    - {by: admin, call: token.reinstate, params: {name: $bot}, result: {names: []}}
    - {by: admin, call: token.reinstate, error: invalid_params}
    - {upgrade: {token: $token.bot}, status: 401}

- id: a-discarded-token-ends-alone
  rules: [X3]
  fresh: true
  steps:
    - do: make the passer
    - {do: make the passer, result: {token: $token.spare}}
    - {by: spare, call: hello}
    - {call: token.discard, params: {token: $token.spare}}
    - {by: spare, call: hello}
    - {by: passer, call: token.discard, params: {token: $token.spare}}
    - {by: spare, closed: 4401}
    - {upgrade: {token: $token.spare}, status: 401}
    - {by: [passer, "passer#2"], call: hello}

- id: a-sign-in-code-works-once
  rules: [X4, I2]
  fresh: true
  steps:
    - {by: [bot, harness], call: signin.create, error: forbidden}
    - {call: signin.create, id: $asking, result: {code: $code}}
    - {call: signin.create, id: $asking, result: {code: {$all: [$unused, {$not: $code}]}}}
    - {by: nobody, call: signin.redeem, params: {code: $code}, result: {token: $token.browser}}
    - {by: browser, call: hello, result: {principal: {name: $owner, role: user}}}
    - {by: nobody, call: signin.redeem, params: {code: $code}, error: unauthenticated}
    - {by: nobody, call: signin.redeem, params: {code: made up}, error: unauthenticated}
    - {by: admin, call: token.revoke, params: {name: $owner}}
    - {by: browser, closed: 4401}
    - {by: "nobody#2", call: signin.redeem, params: {code: $unused}, error: unauthenticated}

- id: the-audit-trail-has-changes-but-no-refusals-or-prompts
  rules: [X5]
  fresh: true
  steps:
    - do: question
    - do: approve
    - {call: session.grant, params: {name: $viewer, level: view}}
    - {by: viewer, call: session.delete, error: forbidden}
    - by: admin
      call: audit.list
      each:
        - params: {subject: $session}
          result: {entries: [{name: $owner, method: session.grant, params: {level: view}}, {method: session.control}, {method: session.create}]}
        - {params: {name: $owner, method: session.grant}, result: {entries: [{subject: $session}]}}
        - {params: {name: $viewer}, result: {entries: []}}
        - {params: {subject: $owner}, result: {$all: [{entries: [{method: token.create}]}, {$hides: $token.owner}]}}
