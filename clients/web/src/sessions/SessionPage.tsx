import { FileDiff } from "lucide-react";
import { useCallback, useEffect, useMemo, useRef } from "react";
import type { Attachment, Item, SessionDetail } from "turnkeeper-client";
import { useAbilities } from "../changes/abilities";
import { Decisions } from "../changes/Decisions";
import { isSettled } from "../changes/landing";
import { LandingFacts } from "../changes/LandingFacts";
import { JobNotice, WorkNotices } from "../changes/WorkNotices";
import { useAccount } from "../data/account";
import { onSessionChange } from "../data/triggers";
import { useQuery } from "../data/use-query";
import { useStore } from "../data/use-store";
import { setOptions, useFilter } from "../shell/address";
import { paths } from "../shell/routes";
import { sentence } from "../text/wording";
import { Badge } from "../ui/Badge";
import { Page, PageHeader } from "../ui/Page";
import { Failure, Loading } from "../ui/states";
import { Composer } from "./Composer";
import { SessionContext } from "./context";
import { ExportDialogButton } from "./Export";
import { ModelPicker } from "./ModelPicker";
import { Queue } from "./queue/Queue";
import { SilenceNotice } from "./queue/SilenceNotice";
import { WaitNotice } from "./queue/WaitNotice";
import { LateAnswers } from "./questions/LateAnswers";
import { Questions } from "./questions/Questions";
import { QuotaWindows } from "./Quota";
import { SessionSettings } from "./SessionSettings";
import { Sharing } from "./Sharing";
import { nameOf, placeOf, shortId, statusOf } from "./status";
import { Conversation } from "./transcript/Conversation";
import { usePlace } from "./transcript/use-place";
import { showMatch } from "./transcript/show-match";
import { Unsent } from "./Unsent";
import { useMarkSeen } from "./use-mark-seen";

export const BACK_TO_SESSIONS = { path: paths.sessions, label: "All sessions" };
const BACK_TO_SEARCH = { path: paths.search, label: "Back to the search" };

const hasStarted = ({ phase }: Item) => phase === "running" || phase === "message";

export function SessionPage({ id }: { id: string }) {
  const store = useAccount().client.session(id);
  const { status, error, items, queue, hasOlder } = useStore(store);
  const trigger = useMemo(() => onSessionChange(store.agentSessionId), [store]);
  const {
    data: detail,
    error: refusal,
    reload,
  } = useQuery("session.get", { agentSessionId: id }, trigger);
  const canEdit = detail !== undefined && detail.level !== "view";
  const hasFolder = !isSettled(detail?.landing);
  const isOwner = detail?.level === "owner";
  const place = usePlace(store, status === "live" ? items : undefined);
  const { seq, match } = place;
  const session = useMemo(
    () => ({ store, canEdit, isOwner, hasFolder, match }),
    [store, canEdit, isOwner, hasFolder, match],
  );
  const [query] = useFilter("q");
  const followMatch = useCallback(
    (page: HTMLDivElement) => (seq > 0 ? showMatch(page, query) : undefined),
    [seq, query],
  );
  const transcript = useRef<HTMLDivElement>(null);
  // Each new detail shows that the session can be seen, perhaps by a share that has just come.
  useEffect(() => detail && store.reopen(), [store, detail]);
  useMarkSeen(store, canEdit && status === "live" ? detail.lastOutcome : undefined);

  const failure = error ?? refusal;
  if (failure || !detail || !queue || status !== "live") {
    return (
      <Page title="Session" back={BACK_TO_SESSIONS}>
        {failure ? <Failure error={failure} /> : <Loading />}
        <Unsent store={store} items={items} />
      </Page>
    );
  }
  const send = (prompt: string, attachments: Attachment[]) => {
    store.send(prompt, attachments);
    setOptions({ at: "" });
    transcript.current?.scrollTo({ top: 0 }); // It is laid out from the bottom.
  };
  return (
    <SessionContext value={session}>
      <div className="session" ref={followMatch}>
        <Header
          detail={detail}
          canEdit={canEdit}
          hasChanges={items.some((each) => each.changes)}
          reload={reload}
        />
        {detail.isolation === "worktree" && (
          <section className="worktree" aria-label="Worktree">
            <div className="row">
              <div className="facts grow">
                <LandingFacts {...detail} />
                {!detail.landing && !detail.branch && (
                  <span>Its worktree is made for the first prompt.</span>
                )}
              </div>
              <Decisions session={detail} />
            </div>
            <WorkNotices session={detail} />
          </section>
        )}
        <Conversation
          place={place}
          ref={transcript}
          turns={items.filter((each) => hasStarted(each) && !each.injectedInto)}
          hasOlder={hasOlder}
        />
        <div className="dock">
          <div className="docked">
            <Questions questions={queue.running?.questions ?? []} />
            <LateAnswers open={queue.running?.questions ?? []} />
            <JobNotice session={detail} />
            {queue.running?.silentSince && <SilenceNotice since={queue.running.silentSince} />}
            {queue.waiting && !(detail.job && queue.waiting.reason === "harnessBusy") && (
              <WaitNotice waiting={queue.waiting} />
            )}
            <Queue items={items.filter((each) => !hasStarted(each))} snapshot={queue} />
          </div>
          {canEdit ? (
            <Composer snapshot={queue} onSend={send}>
              <ModelPicker detail={detail} reload={reload} />
            </Composer>
          ) : (
            <p className="hint watching">
              You can watch this session. {detail.owner} can give you edit access.
            </p>
          )}
          <div className="facts quota">
            <QuotaWindows quota={detail.quota?.quota} />
          </div>
        </div>
      </div>
    </SessionContext>
  );
}

function Header({
  detail,
  canEdit,
  hasChanges,
  reload,
}: {
  detail: SessionDetail;
  canEdit: boolean;
  hasChanges: boolean;
  reload: () => void;
}) {
  const status = statusOf(detail);
  const [query] = useFilter("q");
  const { keepsChanges } = useAbilities(detail);
  return (
    <PageHeader
      title={nameOf(detail)}
      back={query ? BACK_TO_SEARCH : BACK_TO_SESSIONS}
      alert={detail.questions?.length ? status.label : undefined}
      about={
        <>
          <Badge {...status} />
          <span>
            <code title="Its name on the command line">{shortId(detail.agentSessionId)}</code>{" "}
            {placeOf(detail)}
          </span>
          {detail.mayActUnasked && detail.permissions !== "allow" && (
            <span className="warn" title={sentence(detail.mayActUnasked)}>
              May act without asking
            </span>
          )}
          {detail.taskKey !== undefined && detail.level === "owner" && (
            <a href={paths.task(detail.taskKey)}>Its task</a>
          )}
        </>
      }
      actions={
        <>
          {(keepsChanges ?? hasChanges) && (
            <a
              className="button icon quiet"
              href={paths.changes(detail.agentSessionId)}
              aria-label="All changes"
              title="All changes"
            >
              <FileDiff />
            </a>
          )}
          {detail.level === "owner" && <Sharing detail={detail} reload={reload} />}
          {canEdit ? <SessionSettings detail={detail} reload={reload} /> : <ExportDialogButton />}
        </>
      }
    />
  );
}
