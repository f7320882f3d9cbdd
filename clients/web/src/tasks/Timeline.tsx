import type { Execution, Skipped, TaskInfo } from "turnkeeper-client";
import { LANDINGS } from "../changes/landing";
import { usePageCount } from "../shell/address";
import { paths } from "../shell/routes";
import { counted } from "../text/wording";
import { Dot } from "../ui/Badge";
import { Section } from "../ui/Page";
import { More } from "../ui/states";
import { Time } from "../ui/Time";
import { factsOf, SKIPS, statusOfRun } from "./status";

interface Props {
  task: TaskInfo;
  runs: Execution[];
  shownId?: string;
  isAsking: boolean;
  loadMore?: () => void;
}

export function Timeline({
  task: { key, nextRunAt, skipped = [] },
  runs,
  shownId,
  isAsking,
  loadMore,
}: Props) {
  const [pages] = usePageCount();
  const staysAsLong = pages > 1 ? `?pages=${pages}` : "";
  const oldest = (loadMore && runs.at(-1)?.startedAt) ?? "";
  const timeOf = (event: Execution | Skipped) => ("id" in event ? event.startedAt : event.last);
  const events = [...runs, ...skipped.filter(({ last }) => last >= oldest)].sort((a, b) =>
    timeOf(b).localeCompare(timeOf(a)),
  );
  return (
    <Section title="Runs">
      <ol className="timeline">
        {nextRunAt && (
          <li>
            <Dot label="Next" tone="plain" />
            <div>
              <Time at={nextRunAt} />
              <p className="hint">Next run</p>
            </div>
          </li>
        )}
        {events.map((event) =>
          "id" in event ? (
            <li key={event.id} aria-current={event.id === shownId || undefined}>
              <Dot {...statusOfRun(event, isAsking)} />
              <div>
                <a className="row-link" href={paths.run(key, event.id) + staysAsLong}>
                  <Time at={event.startedAt} />
                </a>
                <p className="hint">
                  {statusOfRun(event, isAsking).label} · {factsOf(event)}
                  {event.landing && ` · ${LANDINGS[event.landing.state].label}`}
                </p>
              </div>
            </li>
          ) : (
            <li key={event.first}>
              <Dot label="Skipped" tone={event.reason === "precheck" ? "plain" : "warn"} />
              <div>
                <Time at={event.last} />
                <p className="hint">
                  {counted(event.count, "run")} skipped. {SKIPS[event.reason]}
                </p>
              </div>
            </li>
          ),
        )}
      </ol>
      {events.length === 0 && <p className="hint">It hasn’t run yet.</p>}
      <More loadMore={loadMore} />
    </Section>
  );
}
