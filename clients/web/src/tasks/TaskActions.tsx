import {
  Archive,
  ArchiveRestore,
  CircleSlash,
  Pause,
  Pencil,
  Play,
  Square,
  Trash2,
} from "lucide-react";
import type { TaskInfo } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { go, paths } from "../shell/routes";
import { dateAndTime } from "../text/wording";
import { ActionButton, type ButtonProps } from "../ui/Button";
import { CancelButton, ConfirmButton, DialogButton } from "../ui/Dialog";
import { TaskSharing } from "./TaskSharing";

export function TaskActions({ task }: { task: TaskInfo }) {
  const { key, status, paused, archivedAt, cron, rerunWaiting, waiting } = task;
  const { client } = useAccount();
  const call = (verb: "stop" | "pause" | "resume" | "archive" | "restore" | "delete") => () =>
    client.call(`task.${verb}`, { key });
  // Without the run's id, a click just after its end would pause the task or stop the next run.
  const stopRun = () => client.call("task.stop", { key, executionId: task.executions.at(-1)?.id });
  const isIdle = status !== "running";
  const isActive = !archivedAt && !paused;
  const canCallOff = isIdle && !archivedAt && (rerunWaiting || (!!waiting && !cron));
  const isOwner = task.level === "owner";
  if (task.level === "view") return null;
  return (
    <div className="row">
      {!isIdle && (
        <ActionButton icon={Square} run={stopRun}>
          Stop the run
        </ActionButton>
      )}
      {canCallOff && (
        <ActionButton icon={CircleSlash} run={call("stop")}>
          Call off the run
        </ActionButton>
      )}
      {isIdle && isActive && !rerunWaiting && !waiting && <RunNow task={task} />}
      {isActive && (!!cron || status === "pending") && (
        <ActionButton icon={Pause} run={call("pause")}>
          Pause
        </ActionButton>
      )}
      {paused && !archivedAt && (
        <ReactivateButton task={task} icon={Play} text="Resume" run={call("resume")} />
      )}
      {isOwner && <TaskSharing task={task} />}
      {isOwner && isIdle && (
        <a className="button" href={paths.editTask(key)}>
          <Pencil /> Edit
        </a>
      )}
      {isOwner && isIdle && !archivedAt && (
        <ActionButton icon={Archive} run={call("archive")}>
          Archive
        </ActionButton>
      )}
      {isOwner && archivedAt && (
        <ReactivateButton task={task} icon={ArchiveRestore} text="Restore" run={call("restore")} />
      )}
      {isOwner && isIdle && (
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

function RunNow({ task: { key, cron, nextRunAt } }: { task: TaskInfo }) {
  const { client } = useAccount();
  const rerun = (keepSchedule: boolean) =>
    client.call("task.rerun", { key, force: true, keepSchedule });
  if (cron || !nextRunAt)
    return (
      <ActionButton icon={Play} run={() => rerun(false)}>
        Run now
      </ActionButton>
    );
  return (
    <DialogButton icon={Play} text="Run now" title="Run it now?">
      {(close) => (
        <>
          <p>This task is set to run once, on {dateAndTime(nextRunAt)}.</p>
          <div className="row">
            <ActionButton tone="primary" run={() => rerun(true).then(close)}>
              Run now, and then too
            </ActionButton>
            <ActionButton run={() => rerun(false).then(close)}>Run now instead</ActionButton>
            <CancelButton close={close} />
          </div>
        </>
      )}
    </DialogButton>
  );
}

interface ReactivateProps extends Pick<ButtonProps, "icon"> {
  task: TaskInfo;
  text: string;
  run: () => Promise<unknown>;
}

/** Resume or Restore. Either starts a run that fell due meanwhile, so then it asks first. */
function ReactivateButton({ task, text, run, icon }: ReactivateProps) {
  const staysPaused = task.paused && !!task.archivedAt;
  const hasRunAhead = task.rerunWaiting || (!task.cron && task.status === "pending");
  if (staysPaused || !hasRunAhead)
    return (
      <ActionButton icon={icon} run={run}>
        {text}
      </ActionButton>
    );
  return (
    <ConfirmButton
      icon={icon}
      text={text}
      title={`${text} this task?`}
      confirmLabel={text}
      run={run}
    >
      It still has a run ahead. If the time for that has passed, the run starts at once.
    </ConfirmButton>
  );
}
