import {
  CalendarClock,
  ChartColumn,
  GitPullRequestArrow,
  MessagesSquare,
  Search,
  Settings,
  Sunrise,
  WifiOff,
} from "lucide-react";
import { useEffect, useLayoutEffect, useRef } from "react";
import { useAccount } from "../data/account";
import { useStore } from "../data/use-store";
import { OpenWorkContext, useOpenWork } from "../review/open-work";
import { ReviewListPage } from "../review/ReviewListPage";
import { ReviewPage } from "../review/ReviewPage";
import { SearchPage } from "../search/SearchPage";
import { listenForSearchKey } from "../search/shortcut";
import { SessionByName } from "../sessions/SessionByName";
import { SessionsPage } from "../sessions/SessionsPage";
import { nameOf, statusOf } from "../sessions/status";
import { SettingsPage } from "../settings/SettingsPage";
import { BoardPage } from "../tasks/BoardPage";
import { DigestPage } from "../tasks/DigestPage";
import { TaskFormPage } from "../tasks/TaskFormPage";
import { TaskPage } from "../tasks/TaskPage";
import { Dot } from "../ui/Badge";
import { Boundary } from "../ui/Boundary";
import { Page } from "../ui/Page";
import { Empty, Failure } from "../ui/states";
import { UsagePage } from "../usage/UsagePage";
import { useNavigationCount } from "./address";
import type { Credentials } from "./credentials";
import { preserveFocus } from "./focus";
import { syncScrollPosition } from "./scroll-position";
import { paths, useRoute } from "./routes";
import { SecondSignIn } from "./SecondSignIn";

const RECENT_SESSIONS = 12;
const SECTIONS = [
  { label: "Digest", Icon: Sunrise, path: paths.digest, pages: [""] },
  { label: "Search", Icon: Search, path: paths.search, pages: ["search"] },
  { label: "Sessions", Icon: MessagesSquare, path: paths.sessions, pages: ["sessions"] },
  { label: "Tasks", Icon: CalendarClock, path: paths.tasks, pages: ["tasks", "new-task"] },
  { label: "Review", Icon: GitPullRequestArrow, path: paths.reviews, pages: ["review"] },
  { label: "Usage", Icon: ChartColumn, path: paths.usage, pages: ["usage"] },
  { label: "Settings", Icon: Settings, path: paths.settings(), pages: ["settings"] },
];

export function Shell({ onSwitch }: { onSwitch: (credentials: Credentials) => void }) {
  const { online } = useAccount();
  const route = useRoute();
  const [page = "", subject = ""] = route;
  const main = useRef<HTMLElement>(null);
  const shell = useRef<HTMLDivElement>(null);
  const openWork = useOpenWork();
  const navigationCount = useNavigationCount();
  useEffect(() => preserveFocus(shell.current!), []);
  useEffect(() => listenForSearchKey(), []);
  useLayoutEffect(() => syncScrollPosition(main.current!), [navigationCount]);
  return (
    <div className="shell" ref={shell}>
      <button className="skip button" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <Navigation page={page} subject={subject} toReview={openWork.data?.length ?? 0} />
      <main ref={main} tabIndex={-1}>
        <div role="status">
          {!online && (
            <p className="offline">
              <WifiOff /> Offline, and reconnecting. Prompts that you send go out once the server is
              back.
            </p>
          )}
        </div>
        <Boundary key={`${page}/${subject}`} fallback={(error) => <Failure error={error} />}>
          {page === "sign-in" ? (
            <SecondSignIn code={subject} onSwitch={onSwitch} />
          ) : (
            <OpenWorkContext value={openWork}>{pageFor(route)}</OpenWorkContext>
          )}
        </Boundary>
      </main>
    </div>
  );
}

function pageFor([page = "", subject, view, runId]: string[]) {
  if (page === "") return <DigestPage />;
  if (page === "sessions" && subject && view === "changes")
    return (
      <ReviewPage
        id={subject}
        back={{ path: paths.session(subject), label: "Back to the session" }}
      />
    );
  if (page === "review" && subject)
    return <ReviewPage id={subject} back={{ path: paths.reviews, label: "All open work" }} />;
  if (page === "review") return <ReviewListPage />;
  if (page === "sessions") return subject ? <SessionByName name={subject} /> : <SessionsPage />;
  if (page === "search") return <SearchPage />;
  if (page === "new-task") return <TaskFormPage />;
  if (page === "tasks" && !subject) return <BoardPage />;
  if (page === "tasks" && view === "edit") return <TaskFormPage taskKey={subject} />;
  if (page === "tasks" && subject) return <TaskPage taskKey={subject} runId={runId} />;
  if (page === "usage") return <UsagePage />;
  if (page === "settings") return <SettingsPage tab={subject} />;
  return (
    <Page title="Not found">
      <Empty title="There is no page at this address">
        <a href={paths.digest}>Go to the digest</a>
      </Empty>
    </Page>
  );
}

function Navigation({
  page,
  subject,
  toReview,
}: {
  page: string;
  subject: string;
  toReview: number;
}) {
  const account = useAccount();
  const { sessions } = useStore(account.sessions);
  const asking = sessions.filter((each) => each.questions?.length).length;
  return (
    <nav className="navigation" aria-label="Main">
      <p className="brand">
        <img src="assets/icon.svg" alt="" /> Turnkeeper
      </p>
      <ul className="sections">
        {SECTIONS.map(({ label, Icon, path, pages }) => (
          <li key={label}>
            <a href={path} aria-current={pages.includes(page) ? "page" : undefined}>
              <Icon /> {label}
              {label === "Sessions" && <Count count={asking} of="waiting for an answer" />}
              {label === "Review" && <Count count={toReview} of="waiting for a decision" />}
            </a>
          </li>
        ))}
      </ul>
      <ul className="recent" aria-label="Recent sessions">
        {sessions.slice(0, RECENT_SESSIONS).map((session) => (
          <li key={session.agentSessionId}>
            <a
              href={paths.session(session.agentSessionId)}
              aria-current={session.agentSessionId === subject || undefined}
            >
              <Dot {...statusOf(session)} /> <span className="clipped">{nameOf(session)}</span>
            </a>
          </li>
        ))}
      </ul>
      <p className="whoami clipped">Signed in as {account.me.name}</p>
    </nav>
  );
}

function Count({ count, of }: { count: number; of: string }) {
  if (count === 0) return null;
  return (
    <span className="count">
      {count}
      <span className="unseen"> {of}</span>
    </span>
  );
}
