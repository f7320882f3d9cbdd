#!/bin/sh
# A CI job that has an agent do a task, prints its report and its diff, and exits by its result.
#
#     ci-job.sh WORKSPACE KEY < task.md
#
# It needs TURNKEEPER_URL, and in TURNKEEPER_TOKEN the token of a bot that the workspace lists.
# It exits with 0 if the task is done, and with 5 if it isn't. docs/ci.md has the rest.
set -eu
workspace=$1
key=$2

turnkeeper task add --workspace "$workspace" --key "$key"

# Without this, a job that is cancelled or gives up would leave the agent working.
stop() { turnkeeper task stop -- "$key" >/dev/null 2>&1 || true; }
trap 'stop; exit 130' INT TERM

# In the background, because a shell runs no trap while it waits for a command in the foreground.
turnkeeper task wait --timeout "${TASK_TIMEOUT:-2h}" -- "$key" &
result=0
wait $! || result=$?
[ "$result" -eq 0 ] || stop

turnkeeper task show -- "$key"
# A run that couldn't start has no diff, and that mustn't hide its result.
turnkeeper task diff -- "$key" || [ "$result" -ne 0 ] || result=1
exit "$result"
