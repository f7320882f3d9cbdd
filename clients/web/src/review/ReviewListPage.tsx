import { GitPullRequestArrow } from "lucide-react";
import { ChangeFacts } from "../changes/ChangeFacts";
import { Branch } from "../changes/LandingFacts";
import { useRunOf } from "../changes/runs";
import { useAccount } from "../data/account";
import { nameOf, statusOf } from "../sessions/status";
import { usePageCount } from "../shell/address";
import { paths } from "../shell/routes";
import { statusOfRun } from "../tasks/status";
import { Badge } from "../ui/Badge";
import { Page } from "../ui/Page";
import { Await, Empty, More } from "../ui/states";
import { RelativeTime } from "../ui/Time";
import { useSharedOpenWork, type Work } from "./open-work";

const PAGE_LENGTH = 50;

export function ReviewListPage() {
  const [pages, setPages] = usePageCount();
  const shown = pages * PAGE_LENGTH;
  return (
    <Page title="Review" about={<span>Work that waits for your decision</span>}>
      <Await query={useSharedOpenWork()}>
        {(all) =>
          all.length === 0 ? (
            <Empty title="Nothing waits for review" icon={GitPullRequestArrow}>
              <p>
                Work in a worktree shows here until you land, publish or discard it. So does a run
                that passed only by changing its tests.
              </p>
            </Empty>
          ) : (
            <>
              <ul className="list" aria-label="Open work">
                {all.slice(0, shown).map((work) => (
                  <Row key={work.agentSessionId} work={work} />
                ))}
              </ul>
              <More loadMore={shown < all.length ? () => setPages(pages + 1) : undefined} />
            </>
          )
        }
      </Await>
    </Page>
  );
}

function Row({ work }: { work: Work }) {
  const { agentSessionId, taskKey, session } = work;
  const { me } = useAccount();
  const run = useRunOf(work).data?.run;
  const status = run
    ? statusOfRun(run, !!session?.questions?.length)
    : session && statusOf(session);
  const at = run?.endedAt ?? session?.updatedAt;
  return (
    <li className="ending">
      <div className="row">
        <a className="row-link clipped grow" href={paths.review(agentSessionId)}>
          {taskKey ?? (session && nameOf(session))}
        </a>
        {status && <Badge {...status} />}
      </div>
      <div className="facts">
        {at && <RelativeTime at={at} />}
        {session && <span>{session.workspace}</span>}
        {session && session.owner !== me.name && <span>{session.owner}’s</span>}
        <ChangeFacts changes={run?.changes} />
        <Branch {...(session ?? run)} />
      </div>
    </li>
  );
}
