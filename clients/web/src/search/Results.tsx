import { SearchX } from "lucide-react";
import { useEffect, useId } from "react";
import type { SearchPage, SearchResult, TaskInfo } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { onInterval } from "../data/triggers";
import { usePages, useQuery } from "../data/use-query";
import { nameOf } from "../sessions/status";
import { paths } from "../shell/routes";
import { statusOfTask } from "../tasks/status";
import { useQuestions } from "../tasks/use-questions";
import { counted } from "../text/wording";
import { Badge } from "../ui/Badge";
import { Section } from "../ui/Page";
import { Empty, Failure, Loading, More, Notice } from "../ui/states";
import { Marked } from "./Marked";

const TASKS_SHOWN = 5;

/** The tasks and the places in sessions that match. The last ones stay until the next have come. */
export function Results({ query }: { query: string }) {
  const tasks = useQuery("task.list", { search: query, archived: true, limit: TASKS_SHOWN });
  const sessions = usePages("session.search", { query });
  const isBusy = tasks.isOutdated || sessions.isOutdated;
  const matches = matchesIn(sessions.data ?? []);
  const taskCount = tasks.data?.total ?? 0;
  const failed = [sessions, tasks].find(({ error, isOutdated }) => error && !isOutdated);
  const isEmpty = matches.length + taskCount === 0;
  const summary =
    `Found ${counted(taskCount, "task")}, and ${sessions.loadMore ? "at least " : ""}` +
    `${counted(matches.length, "result")} in sessions.`;
  return (
    <>
      <p className="unseen" role="status">
        {!isBusy && !failed && summary}
      </p>
      {sessions.data?.some((page) => page.incomplete) && <Indexing reload={sessions.reload} />}
      {failed?.error && <Failure error={failed.error} retry={failed.reload} />}
      {isEmpty && isBusy && <Loading label="Searching…" />}
      {isEmpty && !isBusy && !failed && <Empty title="Nothing matches" icon={SearchX} />}
      <div className="stack wide results" aria-busy={isBusy}>
        {taskCount > 0 && (
          <Section
            title="Tasks"
            actions={
              taskCount > TASKS_SHOWN && (
                <a className="button quiet" href={paths.tasksWith(query)}>
                  Show all {counted(taskCount, "task")}
                </a>
              )
            }
          >
            <ul className="list">
              {tasks.data?.tasks.map((task) => (
                <TaskRow key={task.key} task={task} query={query} />
              ))}
            </ul>
          </Section>
        )}
        {matches.length > 0 && (
          <Section title="Sessions">
            <ul className="list">
              {matches.map((match) => (
                <MatchRow key={keyOf(match)} match={match} query={query} />
              ))}
            </ul>
            <More loadMore={sessions.loadMore} />
          </Section>
        )}
      </div>
    </>
  );
}

const keyOf = ({ agentSessionId, seq }: SearchResult) => `${agentSessionId} ${seq}`;

/** Each row shows its title, which needs no row of its own then. A long text may be on two pages. */
function matchesIn(pages: SearchPage[]): SearchResult[] {
  const wanted = pages.flatMap(({ results }) => {
    const withText = new Set(results.filter(({ seq }) => seq).map((each) => each.agentSessionId));
    return results.filter(({ seq, agentSessionId }) => seq || !withText.has(agentSessionId));
  });
  return [...new Map(wanted.map((each) => [keyOf(each), each])).values()];
}

function Indexing({ reload }: { reload: () => void }) {
  const { client } = useAccount();
  useEffect(() => onInterval(client, reload), [client, reload]);
  return (
    <Notice tone="warn">
      The server is still indexing older sessions, so more may turn up here.
    </Notice>
  );
}

function TaskRow({ task, query }: { task: TaskInfo; query: string }) {
  const isAsking = useQuestions(task).length > 0;
  return (
    <li>
      <Found href={paths.task(task.key)} name={task.key} text={task.heading} query={query} />
      <Badge {...statusOfTask(task, isAsking)} />
    </li>
  );
}

function MatchRow({ match, query }: { match: SearchResult; query: string }) {
  const { agentSessionId, seq, snippet } = match;
  const href = paths.message(agentSessionId, seq, query);
  return (
    <li>
      <Found href={href} name={nameOf(match)} text={seq ? snippet : ""} query={query} />
    </li>
  );
}

function Found({ href, name, text, query }: Record<"href" | "name" | "text" | "query", string>) {
  const textId = useId();
  return (
    <div className="grow">
      <a className="row-link clipped" href={href} aria-describedby={textId}>
        <Marked text={name} query={query} />
      </a>
      <p id={textId} className="snippet">
        <Marked text={text} query={query} />
      </p>
    </div>
  );
}
