import { Archive } from "lucide-react";
import { useState } from "react";
import type { ArchiveResult, TaskInfo, TaskList } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { loadPages, LONGEST_PAGE } from "../data/use-query";
import { paths } from "../shell/routes";
import { counted, dateAndTime } from "../text/wording";
import { Badge, Dot } from "../ui/Badge";
import { ActionButton } from "../ui/Button";
import { Checkbox, toggled } from "../ui/Field";
import { reporting, toast } from "../ui/Toasts";
import { NextRun } from "./NextRun";
import { statusOfRun, statusOfTask } from "./status";
import { useQuestions } from "./use-questions";
import { WaitsFor } from "./WaitsFor";

const RUNS_SHOWN = 10;
const AWAITED_SHOWN = 3;

const isArchivable = ({ status, archivedAt }: TaskInfo) => status !== "running" && !archivedAt;

interface Props {
  /** Those that are loaded, of the `total` that match the filters. */
  tasks: TaskInfo[];
  total: number;
  filters: TaskList;
}

export function Board({ tasks, total, filters }: Props) {
  const { client, online } = useAccount();
  const [ticked, setTicked] = useState<string[]>([]);
  const [isAll, setAll] = useState(false);
  const [isGathering, setGathering] = useState(false);
  const barred = new Set(tasks.filter((task) => !isArchivable(task)).map(({ key }) => key));
  const keys = isGathering ? [] : ticked.filter((key) => !barred.has(key));

  const tick = (next: string[]) => {
    setTicked(next);
    setAll(false);
  };
  const tickAll = async () => {
    setGathering(true);
    try {
      const pages = await loadPages(client, "task.list", { ...filters, limit: LONGEST_PAGE });
      setTicked(pages.flatMap((page) => page.tasks.filter(isArchivable).map(({ key }) => key)));
      setAll(true);
    } finally {
      setGathering(false);
    }
  };
  const archive = async () => {
    const results: ArchiveResult[] = [];
    for (let start = 0; start < keys.length; start += LONGEST_PAGE) {
      const some = { keys: keys.slice(start, start + LONGEST_PAGE) };
      results.push(...((await client.call("task.archive", some)).results ?? []));
    }
    const refused = results.filter(({ ok }) => !ok);
    tick([]);
    toast(`Archived ${counted(results.length - refused.length, "task")}.`);
    if (refused[0]) toast(`${counted(refused.length, "task")} stayed: ${refused[0].error}.`, "bad");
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
        {keys.length > 0 && (
          <ActionButton icon={Archive} run={archive}>
            Archive {counted(keys.length, "task")}
          </ActionButton>
        )}
        <p className="hint total" role="status">
          {tasks.length < total && `${tasks.length} of `}
          {counted(total, "task")}
        </p>
      </div>
      <ul className="list" aria-label="Tasks">
        {tasks.map((task) => (
          <Row
            key={task.key}
            task={task}
            isTicked={keys.includes(task.key)}
            onTick={(on) => tick(toggled(ticked, task.key, on))}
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
        disabled={!isArchivable(task)}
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
