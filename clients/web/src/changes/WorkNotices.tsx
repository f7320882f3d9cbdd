import { CornerUpLeft, LoaderCircle, Square, X } from "lucide-react";
import type { Discarded, SessionInfo } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { JOBS } from "../sessions/status";
import { Output } from "../text/Output";
import { revealedLines } from "../text/untrusted";
import { dateAndTime, sentence } from "../text/wording";
import { ActionButton, Button } from "../ui/Button";
import { Notice } from "../ui/states";
import { isSettled } from "./landing";
import { type Outcome, useOutcome } from "./outcomes";
import { RefusalNotice } from "./RefusalNotice";
import { reply } from "./runs";

type Refused = NonNullable<Outcome["refused"]>;

const NOT_DONE = {
  land: "It didn’t land.",
  publish: "It wasn’t published.",
  discard: "It wasn’t discarded.",
};
const OUTPUT_QUOTED = 8000;

export function JobNotice({ session }: { session: SessionInfo }) {
  const { agentSessionId, job, jobId, level, runningActionId } = session;
  const store = useAccount().client.session(agentSessionId);
  // While a turn runs, the job only waits.
  if (!job || runningActionId) return null;
  return (
    <Notice tone="busy">
      <LoaderCircle className="spinning" />
      <p className="grow">{JOBS[job]}…</p>
      {level !== "view" && (
        <ActionButton
          key={jobId}
          icon={Square}
          run={() => store.call("session.control", { type: "stop", expectedActionId: jobId })}
        >
          Stop
        </ActionButton>
      )}
    </Notice>
  );
}

/** What came of landing, publishing or discarding, and what to do next. */
export function WorkNotices({ session }: { session: SessionInfo }) {
  const { client } = useAccount();
  const { landing } = session;
  const { outcome, dismiss } = useOutcome(session);
  const { refused, published, discarded } = outcome;
  const request = refused && requestToMend(refused);
  return (
    <>
      {landing?.reason && !refused && (
        <Notice tone="warn">
          <p className="verbatim">
            <b>It hasn’t landed.</b> {revealedLines(sentence(landing.reason))}
          </p>
        </Notice>
      )}
      {refused && !isSettled(landing) && (
        <RefusalNotice
          title={NOT_DONE[refused.decision]}
          refusal={refused}
          advice={
            request &&
            "The branch and your files are as they were. The agent can merge the branch in and mend this, and then you can land again."
          }
          dismiss={dismiss}
        >
          {request && (
            <ActionButton
              icon={CornerUpLeft}
              run={() => reply(client, session, request).then(dismiss)}
            >
              Hand it back to the agent
            </ActionButton>
          )}
        </RefusalNotice>
      )}
      {published && (
        <Notice tone="good">
          <div className="stack grow outcome">
            <b>It was published.</b>
            {published.output.trim() && <Output text={published.output} />}
          </div>
          <Button icon={X} label="Dismiss" onClick={dismiss} />
        </Notice>
      )}
      {landing?.state === "discarded" && landing.commit && (
        <WayBack
          commit={landing.commit}
          told={discarded?.commit === landing.commit ? discarded : undefined}
        />
      )}
    </>
  );
}

/** Only the tab that discarded the work was told the command. Any other knows its commit. */
function WayBack({ commit, told }: { commit: string; told?: Discarded }) {
  const when = told ? `Until ${dateAndTime(told.keptUntil)}` : "For 30 days after that";
  // The command is for pasting into a shell, so it takes nothing but a commit's id.
  const command = told?.restore ?? `git branch restored ${commit.replace(/[^\da-f]/g, "")}`;
  return (
    <Notice tone="plain">
      <div className="stack grow outcome">
        <p>
          <b>The work was discarded.</b> {when}, this command brings it back. Run it in the
          workspace.
        </p>
        <Output text={command} />
        {told?.setAside && (
          <>
            <p>The files that couldn't be committed are in this folder on the harness.</p>
            <Output text={told.setAside} />
          </>
        )}
      </div>
    </Notice>
  );
}

/** The prompt that hands a refused landing back, if the agent can do anything about it. */
function requestToMend({ reason, into, paths, output }: Refused): string | undefined {
  const branch = JSON.stringify(into);
  const merge = `Merge the branch ${branch} into yours`;
  if (reason === "conflict") {
    const names = paths.map((path) => JSON.stringify(path)).join(", ");
    return `Your work conflicts with ${branch} in: ${names}. ${merge}, resolve the conflicts, and commit.`;
  }
  if (reason !== "check_failed") return undefined;
  const printed = output.slice(-OUTPUT_QUOTED);
  return `The check fails once your work is merged with ${branch}. ${merge}, and make it pass. It printed:\n\n${printed}`;
}
