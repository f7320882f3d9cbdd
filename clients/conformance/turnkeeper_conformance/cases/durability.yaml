# Each `restart` comes straight after a reply, so a server that answers before it stores is likely to be caught.

- id: a-queue-its-log-and-its-receipts-survive
  rules: [B1, I2, H5]
  steps:
    - do: busy
    - do: share
    - {call: session.update, params: {title: Kept, permissions: deny}}
    - {call: session.control, params: {type: setModel, model: large}}
    - {call: attachment.upload, params: {name: a, data: aGk=}, result: {uri: $file}}
    - &update {by: harness, call: turn.update, params: {actionId: $first, seq: 1, updates: [{sessionUpdate: novel}]}}
    - {call: queue.move, params: {actionId: $second}}
    - {call: queue.pause}
    - &edit {call: queue.edit, id: $edit, params: {actionId: $second, prompt: edited}}
    - {call: session.log, result: {entries: $log}}
    - &last {call: attachment.upload, id: $upload, params: {name: b, data: aGk=}, result: {uri: $last}}
    - {call: queue.get, result: {revision: $revision}}
    - {restart: true}
    - do: register with the first turn
    - each: [*update, *edit, *last, {do: prompt, id: $third, params: {prompt: three}}]
    - {do: prompt, id: $third, error: id_conflict}
    - by: viewer
      each:
        - {call: session.log, result: {entries: $log}}
        - {call: session.get, result: {title: Kept, permissions: deny, settings: {model: large}}}
        - {call: attachment.get, params: {uri: $file}, result: {data: aGk=}}
        - call: queue.get
          result:
            running: {actionId: $first}
            entries: [{actionId: $third}, {prompt: edited, version: 1}]
            waiting: {reason: paused}
    - {call: queue.resume, result: {revision: "$above:revision"}}
    - {by: harness, quiet: turn.start}
    - do: finish the first
    - {do: take a turn, id: $third}

- id: an-open-question-a-failure-and-a-loss-of-access-survive
  rules: [B1]
  fresh: true
  steps:
    - do: question
    - do: share
    - do: create another
    - {do: prompt, id: $second, params: {agentSessionId: $other}}
    - {do: prompt, params: {agentSessionId: $other}}
    - do: take a turn
    - {do: fail the first, params: {actionId: $second}}
    - {do: create, result: {agentSessionId: $deleted}}
    - {call: session.delete, params: {agentSessionId: $deleted}}
    - {call: session.grant, params: {name: $viewer, level: none}}
    - {by: admin, call: token.revoke, params: {name: $editor}}
    - {do: prompt, id: $third}
    - {restart: true}
    - {upgrade: {token: $token.editor}, status: 401}
    - {by: viewer, call: queue.get, error: forbidden}
    - {call: queue.get, params: {agentSessionId: $deleted}, error: forbidden}
    - {call: queue.get, result: {entries: [{actionId: $third}], waiting: {reason: harnessOffline}}, until: true}
    - do: register with the first turn
    - {call: queue.get, params: {agentSessionId: $other}, result: {waiting: {reason: turnFailed}}}
    - do: approve
    - do: ask
    - {collect: asking, result: {answer: {optionId: fine}}}

- id: a-task-and-its-run-survive
  rules: [B1, H16]
  steps:
    - do: checking
    - do: share the task
    - {do: future task, params: &later {key: "${task}-later"}}
    - {call: task.pause, params: *later}
    - {restart: true}
    - {do: register, params: {jobs: [$job]}}
    - {by: harness, expect: job.start, id: $job, reply: {result: {exitCode: 0}}}
    - {by: viewer, call: task.wait, result: {task: {status: done, executions: [{rounds: 1}]}}}
    - {call: task.get, params: *later, result: {task: {paused: true, body: Go.}}}

- id: a-webhook-that-failed-is-sent-after-a-restart
  rules: [B1, K4]
  steps:
    - {call: webhook.secret, result: {secret: $secret}}
    - do: register
    - {do: task, params: {webhook: "http://${host}:${port}/${task}", timeoutMs: 1}}
    - {posted: $event, id: $delivery, signed: [$secret], status: 500}
    - {restart: true}
    - {posted: $event, id: $delivery, signed: [$secret], within: 30}
