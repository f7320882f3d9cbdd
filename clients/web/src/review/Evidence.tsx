import { useCallback } from "react";
import type { Client, SessionInfo } from "turnkeeper-client";
import type { RunOfSession } from "../changes/runs";
import { useLoaded } from "../data/use-query";
import { Markdown } from "../text/Markdown";
import { Output } from "../text/Output";
import { Section } from "../ui/Page";
import { Await } from "../ui/states";

const MESSAGES_SEARCHED = 10;

/** What the agent says of its work, and what the check printed. */
export function Evidence({
  session,
  run,
  reports,
  command,
}: RunOfSession & { session: SessionInfo }) {
  return (
    <div className="stack wide evidence">
      <Section title={run ? "Report" : "Last reply"}>
        <div className="card report" tabIndex={0}>
          {!run ? (
            <LastReply key={session.lastOutcome?.actionId} id={session.agentSessionId} />
          ) : reports ? (
            <Markdown text={reports.report} />
          ) : (
            <p className="hint">The report is written when the run ends.</p>
          )}
        </div>
      </Section>
      {run && (
        <Section title="Check">
          <p className="hint">
            {command ? (
              <code className="verbatim">{command}</code>
            ) : (
              "The task has none, so the agent’s word counts."
            )}
            {command && run.result === "review" && run.review?.paths.length
              ? ", with the protected files as they were"
              : ""}
          </p>
          {reports?.check?.trim() ? (
            <Output text={reports.check} />
          ) : (
            command && <p className="hint">There is no output.</p>
          )}
        </Section>
      )}
    </div>
  );
}

function LastReply({ id }: { id: string }) {
  const load = useCallback(
    async (client: Client) => {
      const { messages } = await client
        .session(id)
        .call("session.messages", { limit: MESSAGES_SEARCHED });
      return messages.findLast(({ role, text }) => role === "agent" && text)?.text ?? "";
    },
    [id],
  );
  return (
    <Await query={useLoaded(load)}>
      {(text) =>
        text ? <Markdown text={text} /> : <p className="hint">The agent has said nothing lately.</p>
      }
    </Await>
  );
}
