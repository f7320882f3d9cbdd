import { Archive, ArchiveRestore, Trash2 } from "lucide-react";
import { useState } from "react";
import type { TaskInfo, TaskList } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { inBatches } from "../data/batches";
import { loadPages, LONGEST_PAGE } from "../data/use-query";
import { paths } from "../shell/routes";
import { counted, dateAndTime } from "../text/wording";
import { Badge, Dot } from "../ui/Badge";
import { useBatchReport } from "../ui/BatchReport";
import { ActionButton } from "../ui/Button";
import { ConfirmButton } from "../ui/Dialog";
import { Checkbox, toggled } from "../ui/Field";
import { reporting } from "../ui/Toasts";
import { NextRun } from "./NextRun";
import { statusOfRun, statusOfTask } from "./status";
import { useQuestions } from "./use-questions";
import { WaitsFor } from "./WaitsFor";

const RUNS_SHOWN = 10;
const AWAITED_SHOWN = 3;

const isSelectable = ({ status, level }: TaskInfo) => status !== "running" && level === "owner";

interface Props {
  /** Those that are loaded, of the `total` that match the filters. */
  tasks: TaskInfo[];
  total: number;
  filters: TaskList;
}

export function Board({ tasks, total, filters }: Props) {
  const { client, online } = useAccount();
  const [ticked, setTicked] = useState<TaskInfo[]>([]);
  const [isAll, setAll] = useState(false);
  const [isGathering, setGathering] = useState(false);
  const { report, notice } = useBatchReport("task");
  const loaded = new Map(tasks.map((task) => [task.key, task]));
  const latest = isGathering ? [] : ticked.map((task) => loaded.get(task.key) ?? task);
  const chosen = latest.filter(isSelectable);
  const archived = chosen.filter(({ archivedAt }) => archivedAt);
  const active = chosen.filter(({ archivedAt }) => !archivedAt);

  const tick = (next: TaskInfo[]) => {
    setTicked(next);
    setAll(false);
  };
  const tickAll = async () => {
    setGathering(true);
    try {
      const pages = await loadPages(client, "task.list", { ...filters, limit: LONGEST_PAGE });
      setTicked(pages.flatMap((page) => page.tasks.filter(isSelectable)));
      setAll(true);
    } finally {
      setGathering(false);
    }
  };
  const act =
    (verb: "archive" | "restore" | "delete", done: string, on: TaskInfo[]) => async () => {
      const results = await inBatches(on, LONGEST_PAGE, (some) =>
        client.call(`task.${verb}`, { keys: some.map(({ key }) => key) }),
      );
      tick([]);
      report(
        done,
        results.map(({ key, error }) => ({ name: key, error })),
      );
    };
  return (
    <>
      <div className="row batch">
        <Checkbox
          disabled={!online}
          value={isAll || isGathering}
          onChange={(all) => (all ? void reporting(tickAll()) : tick([]))}
        >
          Select all
        </Checkbox>
        {active.length > 0 && (
          <ActionButton icon={Archive} run={act("archive", "Archived", active)}>
            Archive {counted(active.length, "task")}
          </ActionButton>
        )}
        {archived.length > 0 && (
          <ConfirmButton
            icon={ArchiveRestore}
            text={`Restore ${counted(archived.length, "task")}`}
            title={`Restore ${counted(archived.length, "task")}?`}
            confirmLabel="Restore"
            confirmTone="primary"
            run={act("restore", "Restored", archived)}
          >
            If one still has a run ahead and the time for that has passed, the run starts at once.
          </ConfirmButton>
        )}
        {chosen.length > 0 && (
          <ConfirmButton
            icon={Trash2}
            text={`Delete ${counted(chosen.length, "task")}`}
            title={`Delete ${counted(chosen.length, "task")}?`}
            confirmLabel="Delete"
            run={act("delete", "Deleted", chosen)}
          >
            The tasks and the record of their runs are gone for good. Their sessions, folders and
            worktrees stay.
          </ConfirmButton>
        )}
        <p className="hint total" role="status">
          {tasks.length < total && `${tasks.length} of `}
          {counted(total, "task")}
        </p>
      </div>
      {notice}
      <ul className="list" aria-label="Tasks">
        {tasks.map((task) => (
          <Row
            key={task.key}
            task={task}
            isTicked={chosen.includes(task)}
            onTick={(on) => tick(toggled(latest, task, on))}
          />
        ))}
      </ul>
    </>
  );
}

interface RowProps {
  task: TaskInfo;
  isTicked: boolean;
  onTick: (on: boolean) => void;
}

function Row({ task, isTicked, onTick }: RowProps) {
  const isAsking = useQuestions(task).length > 0;
  return (
    <li>
      <Checkbox
        aria-label={`Select ${task.key}`}
        disabled={!isSelectable(task)}
        value={isTicked}
        onChange={onTick}
      />
      <div className="grow">
        <a className="row-link clipped" href={paths.task(task.key)}>
          {task.key}
        </a>
        <p className="clamped">{task.heading}</p>
        <div className="facts">
          <NextRun task={task} />
        </div>
        <WaitsFor task={task} most={AWAITED_SHOWN} />
      </div>
      <div className="task-status">
        <Badge {...statusOfTask(task, isAsking)} />
        <span className="dots">
          {task.executions.slice(-RUNS_SHOWN).map((run) => {
            const { label, tone } = statusOfRun(run, isAsking);
            return (
              <Dot key={run.id} tone={tone} label={`${label}, ${dateAndTime(run.startedAt)}`} />
            );
          })}
        </span>
      </div>
    </li>
  );
}
