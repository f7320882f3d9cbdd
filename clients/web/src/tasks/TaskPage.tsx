import { FileDiff, MessagesSquare } from "lucide-react";
import { useEffect, useRef } from "react";
import type { Execution, TaskInfo } from "turnkeeper-client";
import { ChangeFacts } from "../changes/ChangeFacts";
import { isSettled } from "../changes/landing";
import { LandingFacts } from "../changes/LandingFacts";
import { useAccount } from "../data/account";
import { onTaskChange } from "../data/triggers";
import { useQuery } from "../data/use-query";
import { LimitNotice } from "../sessions/LimitNotice";
import { permissionsInWords } from "../sessions/PermissionsField";
import { ASKING, placeOf } from "../sessions/status";
import { paths } from "../shell/routes";
import { CodeBlock, Markdown } from "../text/Markdown";
import { revealed, revealedName } from "../text/untrusted";
import { counted, duration, firstLine, listed } from "../text/wording";
import { Badge } from "../ui/Badge";
import { Disclosure } from "../ui/Disclosure";
import { Page, Section } from "../ui/Page";
import { Await, Loading, Notice } from "../ui/states";
import { Time } from "../ui/Time";
import { CapNotice } from "../usage/CapNotice";
import { NextRun } from "./NextRun";
import { RunNotices } from "./RunNotices";
import { cronInWords, factsOf, needsDecision, statusOfRun, statusOfTask } from "./status";
import { INTERRUPTIONS, LABELS } from "./task-values";
import { TaskActions } from "./TaskActions";
import { Timeline } from "./Timeline";
import { useQuestions } from "./use-questions";
import { useRun, useRuns } from "./use-runs";
import { WaitsFor } from "./WaitsFor";

export function TaskPage({ taskKey: key, runId }: { taskKey: string; runId?: string }) {
  const query = useQuery("task.get", { key, executionId: runId }, onTaskChange);
  const { client } = useAccount();
  const { runs, loadMore } = useRuns(key);
  const task = query.data?.task;
  const { run, isLoading } = useRun(task, runId, runs);
  const [question] = useQuestions(task);
  const isAsking = question !== undefined;
  const latest = task?.executions.at(-1);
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
            <WaitsFor task={task} />
            {latest?.cappedUntil && <CapNotice until={latest.cappedUntil} />}
            {latest?.limitedUntil && (
              <LimitNotice until={latest.limitedUntil} store={client.session(latest.sessionId)} />
            )}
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
  const links = run && (
    <div className="row">
      {(needsDecision(run) || !!run.changes?.totalFiles) && (
        <a
          className={needsDecision(run) ? "button primary" : "button"}
          href={paths.review(run.sessionId)}
        >
          <FileDiff /> {needsDecision(run) ? "Review it" : "See its changes"}
        </a>
      )}
      <a className="button" href={paths.session(run.sessionId)}>
        <MessagesSquare /> Open its session
      </a>
    </div>
  );
  return (
    <Section title="Report" actions={links}>
      <div className="card stack">
        {run && (
          <div className="facts">
            <Badge {...statusOfRun(run, isAsking)} />
            <Time at={run.startedAt} />
            <span>{factsOf(run)}</span>
          </div>
        )}
        {run && <RunNotices run={run} />}
        {reports ? (
          <Markdown text={reports.report} />
        ) : (
          <p className="hint">The report is written when the run ends.</p>
        )}
        {run && (
          <div className="facts">
            <ChangeFacts changes={run.changes} />
            <LandingFacts {...run} />
          </div>
        )}
        {run?.worktree && !isSettled(run.landing) && (
          <p className="hint">
            Its worktree is <code>{revealedName(run.worktree)}</code>.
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

function protectionInWords(globs: string[] | undefined): string {
  if (!globs) return "Tests, their configuration and the check’s scripts";
  return listed(globs) || "Nothing";
}

function TaskSettings({ task }: { task: TaskInfo }) {
  const limits = [
    counted(task.maxGoalRounds, "round"),
    duration(task.timeoutMs),
    task.maxCostUsd && `$${task.maxCostUsd}`,
    task.maxTokens && `${task.maxTokens.toLocaleString()} tokens`,
    task.deadline && `a deadline: ${cronInWords(task.deadline)} (${task.timezone})`,
  ];
  const terms = {
    Where:
      placeOf({ ...task, agentPreset: task.agent }) +
      (task.isolation === "worktree" ? ", in a new worktree for each run" : "") +
      (task.base ? `, from ${task.base}` : ""),
    ...(!!task.after?.length && {
      [LABELS.after]: (
        <span className="facts">
          {task.after.map((key) => (
            <a key={key} href={paths.task(key)}>
              {key}
            </a>
          ))}
        </span>
      ),
    }),
    ...(task.precheck && { Precheck: <code className="verbatim">{task.precheck}</code> }),
    Permissions: permissionsInWords(task.permissions),
    Check: task.check ? (
      <code className="verbatim">{task.check}</code>
    ) : (
      "None: the agent’s word counts"
    ),
    ...(task.check && { Protected: protectionInWords(task.protect) }),
    ...(task.isolation === "worktree" && {
      Landing: task.land === "auto" ? "By itself, once the merged work passes" : "When you say so",
    }),
    [LABELS.onInterrupt]: new Map(INTERRUPTIONS).get(task.onInterrupt ?? "continue"),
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
