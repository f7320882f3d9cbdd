import type { Execution } from "turnkeeper-client";
import { revealed, revealedLines } from "../text/untrusted";
import { sentence } from "../text/wording";
import { Notice } from "../ui/states";

/** What a reader should know of a run besides its result, in sentences. */
export function cautionsOf(run: Execution): string[] {
  const { warning, sandboxNotice, unprotected, landing, rechecking } = run;
  return [
    warning && sentence(warning),
    sandboxNotice,
    unprotected && `The check wasn’t protected. ${sentence(unprotected)}`,
    landing?.reason && `It hasn’t landed. ${sentence(landing.reason)}`,
    rechecking && "Its files have changed since it ended, so the check runs again.",
  ].flatMap((words) => (words ? revealed(words) : []));
}

export function RunNotices({ run }: { run: Execution }) {
  const tone = run.result === "stopped" ? "plain" : run.result === "review" ? "warn" : "bad";
  return (
    <>
      {run.error && (
        <Notice tone={tone}>
          <p className="verbatim">{revealedLines(sentence(run.error))}</p>
        </Notice>
      )}
      {cautionsOf(run).map((words) => (
        <Notice key={words} tone="warn">
          <p>{words}</p>
        </Notice>
      ))}
    </>
  );
}
