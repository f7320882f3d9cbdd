- id: cron-reads-lists-ranges-steps-and-names
  rules: [T10]
  steps:
    - call: schedule.preview
      params: {timezone: UTC, after: "2030-01-01T00:00:00Z", count: 2}
      each:
        - {params: {cron: "*/20 9-10 * * *"}, result: {times: ["2030-01-01T09:00:00.000Z", "2030-01-01T09:20:00.000Z"]}}
        - {params: {cron: "5,35 0 1 feb *"}, result: {times: ["2030-02-01T00:05:00.000Z", "2030-02-01T00:35:00.000Z"]}}
        - {params: {cron: "0 0 * * 7"}, result: &sundays {times: ["2030-01-06T00:00:00.000Z", "2030-01-13T00:00:00.000Z"]}}
        - {params: {cron: "0 0 * * 0"}, result: *sundays}
        - {params: {cron: "@weekly"}, result: *sundays}
        - {params: {cron: "@daily"}, result: {times: ["2030-01-02T00:00:00.000Z", "2030-01-03T00:00:00.000Z"]}}
        - {params: {cron: "0 0 29 2 *"}, result: {times: ["2032-02-29T00:00:00.000Z", "2036-02-29T00:00:00.000Z"]}}
        - {params: {cron: "0 2 */2 * mon"}, result: {times: ["2030-01-07T02:00:00.000Z", "2030-01-21T02:00:00.000Z"]}}
        - {params: {cron: "0 2 4 * mon"}, result: {times: ["2030-01-04T02:00:00.000Z", "2030-01-07T02:00:00.000Z"]}}
    - {call: schedule.preview, params: {cron: "@hourly"}, result: {times: {$length: 5}}}
    - call: schedule.preview
      error: invalid_params
      each: [{params: {cron: "0 0 30 2 *"}}, {params: {cron: "*/90 * * * *"}}, {params: {cron: "* * * * * *"}}, {params: {cron: "* * * *"}}]

- id: cron-follows-the-clocks-of-its-time-zone
  rules: [T10]
  steps:
    - call: schedule.preview
      params: {timezone: America/New_York, count: 2}
      each:
        - params: {cron: "30 2 * * *", after: "2024-03-10T00:00:00Z"}
          result: {times: ["2024-03-10T07:00:00.000Z", "2024-03-11T06:30:00.000Z"]}
        - params: {cron: "30 1 * * *", after: "2024-11-03T00:00:00Z"}
          result: {times: ["2024-11-03T05:30:00.000Z", "2024-11-04T06:30:00.000Z"]}
        - params: {cron: "30 * * * *", after: "2024-11-03T05:00:00Z"}
          result: {times: ["2024-11-03T05:30:00.000Z", "2024-11-03T06:30:00.000Z"]}

- id: a-schedule-is-read-in-the-tasks-time-zone
  rules: [T2]
  steps:
    - do: register
    - {do: task, params: {schedule: "2999-01-01T09:00:00", timezone: Asia/Tokyo}}
    - {call: task.get, result: {task: {nextRunAt: "2999-01-01T00:00:00.000Z"}}}
    - {call: task.update, params: {cron: "0 12 2 * *"}}
    - {call: task.get, result: {task: {nextRunAt: "2999-01-02T03:00:00.000Z"}}}

- id: a-task-starts-at-its-time
  rules: [T2, T5]
  steps:
    - do: register
    - {do: task, params: {schedule: "$in:0.7"}}
    - do: take a round
    - {call: task.get, result: {task: {executions: [{dueAt: $due, startedAt: "$above:after:due:-0.001"}]}}}

- id: the-next-minute-skips-an-overlapping-run-and-stops-one-at-its-deadline
  rules: [T9, G6]
  slow: true
  steps:
    - do: register
    - {do: task, params: {cron: "* * * * *"}}
    - {do: take a round, within: 60}
    - {do: task, params: {key: "${task}-late", deadline: "* * * * *"}}
    - {call: task.wait, params: {key: "${task}-late"}, within: 60, result: {task: {status: stopped}}}
    - {call: task.get, until: true, result: {task: {status: running, executions: [$any], skipped: {$has: {reason: overlap}}}}}
    - do: say done
    - {call: task.get, result: {task: {executions: {$has: {result: done}}, nextRunAt: $any}}}
