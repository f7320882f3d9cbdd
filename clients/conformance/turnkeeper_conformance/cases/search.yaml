- id: a-session-gets-a-title-and-shows-its-last-reply
  rules: [L4]
  steps:
    - do: running
    - {call: session.get, result: {title: one, lastReply: $absent}}
    - by: harness
      call: turn.update
      params:
        actionId: $first
        seq: 1
        updates:
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: "Loo"}}
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: "king."}}
          - {sessionUpdate: session_info_update, title: Its own}
    - do: finish the first
    - {call: session.get, result: {title: Its own, lastReply: Looking.}}
    - {call: session.update, params: {title: Given}, result: {title: Given}}
    - {call: session.update, params: {title: ""}, result: {title: Its own}}

- id: search-finds-words-however-they-were-streamed
  rules: [L5]
  steps:
    - do: running
    - by: harness
      call: turn.update
      params:
        actionId: $first
        seq: 1
        updates:
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: "Xylo"}}
          - {sessionUpdate: agent_message_chunk, content: {type: text, text: "phone 数据库"}}
    - do: finish the first
    - call: session.search
      params: {query: XYLOPHONE}
      until: true
      result: &found {results: [{agentSessionId: $session, title: one, seq: 3, snippet: "$like:Xylophone"}]}
    - {call: session.search, params: {query: 据库}, result: *found}
    - {call: session.search, params: {query: '"xylophone* ('}, result: *found}
    - {call: session.search, params: {query: xylophone absent}, result: {results: []}}
    - {by: stranger, call: session.search, params: {query: xylophone}, result: {results: []}}
    - {call: session.delete}
    - {call: session.search, params: {query: xylophone}, result: {results: []}}

- id: search-over-http
  rules: [L5]
  steps:
    - do: session
    - {do: prompt, params: {prompt: zeppelin}, times: 2}
    - http: GET /agent-sessions/search?query=zeppelin&limit=1
      until: true
      result: {results: [{agentSessionId: $session}], nextCursor: $any}
