import { Check } from "lucide-react";
import { type ComponentProps, useMemo } from "react";
import type { SessionInfo } from "turnkeeper-client";
import { ChangeCautions } from "../changes/ChangeFacts";
import { Decisions } from "../changes/Decisions";
import { CommentsContext, useComments } from "../changes/diff/comments";
import { DiffView } from "../changes/diff/DiffView";
import { LandingFacts } from "../changes/LandingFacts";
import { type RunOfSession, useRunOf } from "../changes/runs";
import { JobNotice, WorkNotices } from "../changes/WorkNotices";
import { isPerson, useAccount } from "../data/account";
import { onSessionChange } from "../data/triggers";
import { useQuery } from "../data/use-query";
import { nameOf, statusOf } from "../sessions/status";
import { paths } from "../shell/routes";
import { RunNotices } from "../tasks/RunNotices";
import { needsDecision, statusOfRun } from "../tasks/status";
import { Badge } from "../ui/Badge";
import { ActionButton } from "../ui/Button";
import { Page, PageHeader, Section } from "../ui/Page";
import { Await } from "../ui/states";
import { Evidence } from "./Evidence";
import { ReplyButton } from "./ReplyButton";

type Back = ComponentProps<typeof PageHeader>["back"];

/** All that a session has changed, beside its check and its report, and what to do about it. */
export function ReviewPage({ id, back }: { id: string; back: Back }) {
  const trigger = useMemo(() => onSessionChange(id.toLowerCase()), [id]);
  const query = useQuery("session.get", { agentSessionId: id }, trigger);
  if (query.data) return <WithRun session={query.data} back={back} />;
  return (
    <Page title="Review" back={back}>
      <Await query={query}>{() => null}</Await>
    </Page>
  );
}

interface Props {
  session: SessionInfo;
  back: Back;
}

function WithRun({ session, back }: Props) {
  const query = useRunOf(session);
  const run = query.data?.run;
  const isBusy = !!session.job || !!session.runningActionId;
  return (
    <div className="page review">
      <PageHeader
        title={run && session.taskKey ? session.taskKey : nameOf(session)}
        back={back}
        about={
          <>
            <Badge {...(run && !isBusy ? statusOfRun(run) : statusOf(session))} />
            <LandingFacts {...session} />
            <a href={paths.session(session.agentSessionId)}>Its session</a>
            {run && session.taskKey && <a href={paths.run(session.taskKey, run.id)}>Its task</a>}
          </>
        }
      />
      <Await query={query}>{(found) => <Review session={session} {...found} />}</Await>
    </div>
  );
}

function Review({ session, ...found }: RunOfSession & { session: SessionInfo }) {
  const { client, me } = useAccount();
  const { agentSessionId, taskKey: key, level, updatedAt, jobId, landing } = session;
  const { run, taskLevel } = found;
  const comments = useComments(agentSessionId);
  const canReply = (level !== "view" || taskLevel === "edit") && isPerson(me);
  const isGoing = !!run && !run.result;
  return (
    <>
      {canReply && (
        // These stay in sight, but what comes of them shows at the top of the page.
        <div
          className="row review-actions"
          onSubmitCapture={({ currentTarget }) =>
            currentTarget.closest("main")?.scrollTo({ top: 0 })
          }
        >
          {!isGoing && <Decisions session={session} />}
          {run?.result === "review" &&
            needsDecision(run) &&
            taskLevel === "owner" &&
            key !== undefined && (
              <ActionButton
                tone={landing ? undefined : "primary"}
                icon={Check}
                title="Count this run as done"
                run={() => client.call("task.accept", { key, executionId: run.id })}
              >
                Accept
              </ActionButton>
            )}
          <ReplyButton session={session} disabled={isGoing} />
        </div>
      )}
      <div className="stack notices">
        <JobNotice session={session} />
        <WorkNotices session={session} />
        {/* `WorkNotices` has said why it hasn't landed. */}
        {run && <RunNotices run={{ ...run, landing: undefined }} />}
      </div>
      <div className="side-by-side">
        <Evidence session={session} {...found} />
        <Section
          title="Changes"
          actions={canReply && <p className="hint">Click a line’s number to comment</p>}
        >
          {run?.changes && <ChangeCautions changes={run.changes} />}
          <CommentsContext value={canReply ? comments : undefined}>
            <DiffView
              subject={{ agentSessionId }}
              version={`${updatedAt} ${jobId} ${session.lastOutcome?.actionId}`}
              protectedPaths={run?.review?.paths}
            />
          </CommentsContext>
        </Section>
      </div>
    </>
  );
}
