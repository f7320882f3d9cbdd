import type { TaskInfo } from "turnkeeper-client";
import { paths } from "../shell/routes";
import { revealed } from "../text/untrusted";
import { counted, sentence } from "../text/wording";

/** The tasks that hold one up. Those that won't be done by themselves come first. */
export function WaitsFor({ task, most = Infinity }: { task: TaskInfo; most?: number }) {
  const all = (task.waitsFor ?? []).toSorted((a, b) => Number(!a.problem) - Number(!b.problem));
  if (all.length === 0) return null;
  return (
    <ul className="awaited">
      {all.slice(0, most).map(({ key, problem }) => (
        <li key={key} className="hint">
          Waits for <a href={paths.task(key)}>{key}</a>
          {problem && <p className="warn">{revealed(sentence(`that task ${problem}`))}</p>}
        </li>
      ))}
      {all.length > most && <li className="hint">and {counted(all.length - most, "other")}</li>}
    </ul>
  );
}
