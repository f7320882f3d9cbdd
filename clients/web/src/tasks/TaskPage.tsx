import { MessagesSquare } from "lucide-react";
import { useEffect, useRef } from "react";
import type { Execution, TaskInfo } from "turnkeeper-client";
import { onTaskChange } from "../data/triggers";
import { useQuery } from "../data/use-query";
import { permissionsInWords } from "../sessions/PermissionsField";
import { ASKING, placeOf } from "../sessions/status";
import { paths } from "../shell/routes";
import { CodeBlock, Markdown } from "../text/Markdown";
import { revealed } from "../text/untrusted";
import { counted, duration, firstLine, sentence } from "../text/wording";
import { Badge } from "../ui/Badge";
import { Disclosure } from "../ui/Disclosure";
import { Page, Section } from "../ui/Page";
import { Await, Loading, Notice } from "../ui/states";
import { Time } from "../ui/Time";
import { NextRun } from "./NextRun";
import { cronInWords, factsOf, statusOfRun, statusOfTask } from "./status";
import { TaskActions } from "./TaskActions";
import { Timeline } from "./Timeline";
import { useQuestions } from "./use-questions";
import { useRun, useRuns } from "./use-runs";

export function TaskPage({ taskKey: key, runId }: { taskKey: string; runId?: string }) {
  const query = useQuery("task.get", { key, executionId: runId }, onTaskChange);
  const { runs, loadMore } = useRuns(key);
  const task = query.data?.task;
  const { run, isLoading } = useRun(task, runId, runs);
  const [question] = useQuestions(task);
  const isAsking = question !== undefined;
  const shown = useRef<HTMLDivElement>(null);
  // For a screen reader, and for the keyboard. The new address itself scrolls to the top.
  useEffect(() => {
    if (runId) shown.current?.focus({ preventScroll: true });
  }, [runId]);
  return (
    <Page
      title={key}
      alert={isAsking ? ASKING.label : undefined}
      back={{ path: paths.tasks, label: "All tasks" }}
      about={
        task && (
          <>
            <Badge {...statusOfTask(task, isAsking)} />
            <NextRun task={task} />
          </>
        )
      }
    >
      <Await query={query}>
        {({ task }) => (
          <>
            <TaskActions task={task} />
            {question && task.sessionId && (
              <Notice tone="warn">
                <p className="grow">The agent asks: {revealed(firstLine(question.title, 160))}</p>
                <a className="button primary" href={paths.session(task.sessionId)}>
                  Answer it
                </a>
              </Notice>
            )}
            <div className="split">
              <div ref={shown} className="stack wide" tabIndex={-1}>
                {query.isOutdated || isLoading ? (
                  <Loading />
                ) : (
                  (run ?? task.reports) && <Report task={task} run={run} isAsking={isAsking} />
                )}
                <Section title="Task">
                  <div className="card">
                    <Markdown text={task.body ?? ""} />
                  </div>
                  <TaskSettings task={task} />
                </Section>
              </div>
              <Timeline
                task={task}
                runs={runs}
                shownId={run?.id}
                isAsking={isAsking}
                loadMore={loadMore}
              />
            </div>
          </>
        )}
      </Await>
    </Page>
  );
}

interface ReportProps {
  task: TaskInfo;
  run?: Execution;
  isAsking: boolean;
}

function Report({ task: { reports }, run, isAsking }: ReportProps) {
  const session = run && (
    <a className="button" href={paths.session(run.sessionId)}>
      <MessagesSquare /> Open its session
    </a>
  );
  return (
    <Section title="Report" actions={session}>
      <div className="card stack">
        {run && (
          <div className="facts">
            <Badge {...statusOfRun(run, isAsking)} />
            <Time at={run.startedAt} />
            <span>{factsOf(run)}</span>
          </div>
        )}
        {run?.error && (
          <Notice tone={run.result === "stopped" ? "plain" : "bad"}>
            <p className="verbatim">{sentence(run.error)}</p>
          </Notice>
        )}
        {run?.warning && (
          <Notice tone="warn">
            <p>{sentence(run.warning)}</p>
          </Notice>
        )}
        {reports ? (
          <Markdown text={reports.report} />
        ) : (
          <p className="hint">The report is written when the run ends.</p>
        )}
        {run?.branch && (
          <p className="hint">
            Its work is on the branch <code>{run.branch}</code>, in <code>{run.worktree}</code>.
          </p>
        )}
        {reports && (
          <Disclosure summary="goal.txt and result.json">
            <CodeBlock>{reports.goal}</CodeBlock>
            <CodeBlock>{reports.result}</CodeBlock>
          </Disclosure>
        )}
      </div>
    </Section>
  );
}

function TaskSettings({ task }: { task: TaskInfo }) {
  const limits = [
    counted(task.maxGoalRounds, "round"),
    duration(task.timeoutMs),
    task.maxCostUsd && `$${task.maxCostUsd}`,
    task.deadline && `a deadline: ${cronInWords(task.deadline)} (${task.timezone})`,
  ];
  const terms = {
    Where:
      placeOf({ ...task, agentPreset: task.agent }) +
      (task.isolation === "worktree" ? ", in a new worktree for each run" : ""),
    Permissions: permissionsInWords(task.permissions),
    Check: task.check ? (
      <code className="verbatim">{task.check}</code>
    ) : (
      "None: the agent’s word counts"
    ),
    Limits: limits.filter(Boolean).join(", "),
    Priority: task.priority,
    Owner: task.owner,
  };
  return (
    <dl className="terms">
      {Object.entries(terms).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
