import {
  Archive,
  ArchiveRestore,
  MessagesSquare,
  Pause,
  Pencil,
  Play,
  Square,
  Trash2,
} from "lucide-react";
import type { Execution, TaskInfo } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { onTaskChange } from "../data/triggers";
import { useQuery } from "../data/use-query";
import { permissionsInWords } from "../sessions/PermissionsField";
import { placeOf } from "../sessions/standing";
import { go, paths } from "../shell/routes";
import { CodeBlock, Markdown } from "../text/Markdown";
import { counted, duration, sentence } from "../text/wording";
import { Badge } from "../ui/Badge";
import { ActionButton } from "../ui/Button";
import { ConfirmButton } from "../ui/Dialog";
import { Disclosure } from "../ui/Disclosure";
import { Page, Section } from "../ui/Page";
import { Await, Loading, Notice } from "../ui/states";
import { Time } from "../ui/Time";
import { Outlook } from "./Outlook";
import { factsOf, standingOfRun, STATUSES } from "./standing";
import { Timeline, useRuns } from "./Timeline";

export function TaskPage({ taskKey: key, runId }: { taskKey: string; runId?: string }) {
  const query = useQuery("task.get", { key, executionId: runId }, onTaskChange);
  const { runs, loadMore } = useRuns(key);
  const task = query.data?.task;
  const run = runId ? runs.find(({ id }) => id === runId) : task?.executions.at(-1);
  return (
    <Page
      title={key}
      back={{ path: paths.tasks, label: "All tasks" }}
      about={
        task && (
          <>
            <Badge {...STATUSES[task.status]} />
            <Outlook task={task} />
          </>
        )
      }
    >
      <Await query={query}>
        {({ task }) => (
          <>
            <Actions task={task} />
            <div className="split">
              <div className="stack wide">
                {query.isOutdated ? (
                  <Loading />
                ) : (
                  (run ?? task.reports) && <Report task={task} run={run} />
                )}
                <Section title="Task">
                  <div className="card">
                    <Markdown text={task.body ?? ""} />
                  </div>
                  <Terms task={task} />
                </Section>
              </div>
              <Timeline task={task} runs={runs} shownId={run?.id} loadMore={loadMore} />
            </div>
          </>
        )}
      </Await>
    </Page>
  );
}

function Actions({ task: { key, status, paused, archivedAt, cron } }: { task: TaskInfo }) {
  const { client } = useAccount();
  const call = (verb: "stop" | "pause" | "resume" | "archive" | "restore" | "delete") => () =>
    client.call(`task.${verb}`, { key });
  const isIdle = status !== "running";
  const isActive = !archivedAt && !paused;
  return (
    <div className="row">
      {!isIdle && (
        <ActionButton icon={Square} run={call("stop")}>
          Stop the run
        </ActionButton>
      )}
      {isIdle && isActive && (
        <ActionButton icon={Play} run={() => client.call("task.rerun", { key, force: true })}>
          Run now
        </ActionButton>
      )}
      {isActive && (!!cron || status === "pending") && (
        <ActionButton icon={Pause} run={call("pause")}>
          Pause
        </ActionButton>
      )}
      {paused && !archivedAt && (
        <ActionButton icon={Play} run={call("resume")}>
          Resume
        </ActionButton>
      )}
      {isIdle && (
        <a className="button" href={paths.editTask(key)}>
          <Pencil /> Edit
        </a>
      )}
      {isIdle && !archivedAt && (
        <ActionButton icon={Archive} run={call("archive")}>
          Archive
        </ActionButton>
      )}
      {archivedAt && (
        <ActionButton icon={ArchiveRestore} run={call("restore")}>
          Restore
        </ActionButton>
      )}
      {isIdle && (
        <ConfirmButton
          icon={Trash2}
          text="Delete"
          title="Delete this task?"
          confirmLabel="Delete"
          run={() => call("delete")().then(() => go(paths.tasks))}
        >
          The task and the record of its runs are gone for good. Their sessions, folders and
          worktrees stay.
        </ConfirmButton>
      )}
    </div>
  );
}

function Report({ task: { reports }, run }: { task: TaskInfo; run?: Execution }) {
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
            <Badge {...standingOfRun(run)} />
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

function Terms({ task }: { task: TaskInfo }) {
  const limits = [
    counted(task.maxGoalRounds, "round"),
    duration(task.timeoutMs),
    task.maxCostUsd && `$${task.maxCostUsd}`,
    task.deadline && `the deadline ${task.deadline}`,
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
