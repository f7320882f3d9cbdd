import { Sunrise } from "lucide-react";
import { useCallback } from "react";
import type { Client, Digest, PromptDigest, RunDigest } from "turnkeeper-client";
import { ChangeFacts } from "../changes/ChangeFacts";
import { LandingFacts } from "../changes/LandingFacts";
import { onAnyChange } from "../data/triggers";
import { useLoaded } from "../data/use-query";
import { LIMITED } from "../sessions/status";
import { useFilter } from "../shell/address";
import { paths } from "../shell/routes";
import { Markdown } from "../text/Markdown";
import { revealed } from "../text/untrusted";
import { cost, firstLine, sentence } from "../text/wording";
import { Badge, type Status, type Tone } from "../ui/Badge";
import { Disclosure } from "../ui/Disclosure";
import { Select } from "../ui/Field";
import { Page, Section } from "../ui/Page";
import { Await, Empty } from "../ui/states";
import { RelativeTime, Time } from "../ui/Time";
import { CapNotice } from "../usage/CapNotice";
import { AttentionRow, useSessionName, WaitingRow } from "./DigestItems";
import { headlineOf, spendingOf } from "./headline";
import { cautionsOf } from "./RunNotices";
import { factsOf, needsDecision, statusOfRun, STATUSES } from "./status";

const DAY_MS = 24 * 3600 * 1000;
const PERIODS = [
  ["", "Last 24 hours"],
  ["3", "Last 3 days"],
  ["7", "Last 7 days"],
] as const;
const OUTCOMES: Record<PromptDigest["state"], Status> = {
  completed: STATUSES.done,
  cancelled: STATUSES.stopped,
  failed: STATUSES.failed,
  interrupted: STATUSES.interrupted,
  removed: { label: "Removed", tone: "plain" },
};

export function DigestPage() {
  const [days, choose] = useFilter("days", PERIODS);
  const load = useCallback(
    (client: Client) => {
      const since = days ? new Date(Date.now() - Number(days) * DAY_MS).toISOString() : undefined;
      return client.call("digest.get", { since });
    },
    [days],
  );
  const query = useLoaded(load, onAnyChange);
  return (
    <Page
      title="Digest"
      about={
        query.data && (
          <span>
            Since <Time at={query.data.since} />
            {spendingOf(query.data.totals)}
          </span>
        )
      }
      actions={<Select aria-label="Period" value={days} choices={PERIODS} onChange={choose} />}
    >
      {query.data?.dailyCap && <CapNotice until={query.data.dailyCap.until} />}
      <Await query={query}>{(digest) => <Sections digest={digest} reload={query.reload} />}</Await>
    </Page>
  );
}

function Sections({ digest, reload }: { digest: Digest; reload: () => void }) {
  const { attention, waiting = [], runs, totals, truncated } = digest;
  // A try that a limit cut off is only counted unless it changed files, since there can be dozens.
  const prompts = digest.prompts.filter((each) => !each.continuedBy || each.changes?.totalFiles);
  if (!totals.waits && attention.length + waiting.length + runs.length + prompts.length === 0) {
    return (
      <Empty title="Nothing has ended, and nothing needs you" icon={Sunrise}>
        <p>This is where you read how the night’s work went.</p>
        <div className="row">
          <a className="button primary" href={paths.sessions}>
            Start a session
          </a>
          <a className="button" href={paths.newTask}>
            Schedule a task
          </a>
        </div>
      </Empty>
    );
  }
  return (
    <>
      <p className="headline">{headlineOf(digest)}</p>
      {attention.length > 0 && (
        <Section title="Needs you">
          <ul className="list needs">
            {attention.map((each, index) => (
              <AttentionRow
                key={`${each.kind} ${each.id ?? index}`}
                item={each}
                onDismissed={reload}
              />
            ))}
          </ul>
        </Section>
      )}
      {waiting.length > 0 && (
        <Section title="Waiting for a usage limit">
          <ul className="list">
            {waiting.map((each) => (
              <WaitingRow key={each.agentSessionId} item={each} />
            ))}
          </ul>
        </Section>
      )}
      {runs.length > 0 && (
        <Section title="Task runs">
          <ul className="list">
            {runs.toReversed().map((each) => (
              <Run key={each.id} run={each} />
            ))}
          </ul>
        </Section>
      )}
      {prompts.length > 0 && (
        <Section title="Prompts">
          <ul className="list">
            {prompts.toReversed().map((each) => (
              <Prompt key={each.actionId} prompt={each} />
            ))}
          </ul>
        </Section>
      )}
      {truncated && (
        <p className="hint">
          Only the newest 200 of each kind are listed. The totals count them all.
        </p>
      )}
    </>
  );
}

function Run({ run }: { run: RunDigest }) {
  return (
    <li className="ending">
      <div className="row">
        <a className="grow strong" href={paths.run(run.key, run.id)}>
          {run.key}
        </a>
        <Badge {...statusOfRun(run)} />
      </div>
      <div className="facts">
        <RelativeTime at={run.endedAt ?? run.startedAt} />
        <span>{factsOf(run)}</span>
        <ChangeFacts changes={run.changes} />
        <LandingFacts {...run} />
        {needsDecision(run) && <a href={paths.review(run.sessionId)}>Review it</a>}
      </div>
      {cautionsOf(run).map((words) => (
        <p key={words} className="warn">
          {words}
        </p>
      ))}
      <Outcome
        tone={run.result === "review" ? "warn" : "bad"}
        error={run.error}
        reply={run.lastReply}
      />
    </li>
  );
}

function Prompt({ prompt }: { prompt: PromptDigest }) {
  const sessionName = useSessionName(prompt.agentSessionId);
  return (
    <li className="ending">
      <div className="row">
        <a className="grow strong" href={paths.session(prompt.agentSessionId)}>
          {firstLine(prompt.prompt) || "Compact the context"}
        </a>
        <Badge {...(prompt.continuedBy ? LIMITED : OUTCOMES[prompt.state])} />
      </div>
      <div className="facts">
        <RelativeTime at={prompt.finishedAt} />
        {sessionName && <span>{sessionName}</span>}
        <span>{cost(prompt.costUsd)}</span>
        <ChangeFacts changes={prompt.changes} />
      </div>
      <Outcome error={prompt.continuedBy ? undefined : prompt.error} reply={prompt.lastReply} />
    </li>
  );
}

function Outcome({ error, reply, tone = "bad" }: { error?: string; reply: string; tone?: Tone }) {
  return (
    <>
      {error && <p className={`${tone} verbatim`}>{revealed(sentence(error))}</p>}
      {reply && (
        <Disclosure
          className="last-reply"
          summary={
            <span className="grow">{firstLine(reply.replace(/^#+ |\*\*|`/g, ""), 120)}</span>
          }
        >
          <Markdown text={reply} />
        </Disclosure>
      )}
    </>
  );
}
