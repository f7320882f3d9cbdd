import { ChartColumn } from "lucide-react";
import { useCallback } from "react";
import type { Client, UsageReport } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { onInterval } from "../data/triggers";
import { useLoaded } from "../data/use-query";
import { useFilter } from "../shell/address";
import { revealed } from "../text/untrusted";
import { counted } from "../text/wording";
import { Select } from "../ui/Field";
import { Page } from "../ui/Page";
import { Await, Empty } from "../ui/states";
import { inWords, type Measure, MEASURES } from "./amounts";
import { DayChart, share } from "./DayChart";

const DAY_MS = 24 * 3600 * 1000;
const USUAL_DAYS = 30;
const PERIODS = [
  ["7", "Last 7 days"],
  ["", `Last ${USUAL_DAYS} days`],
  ["90", "Last 90 days"],
  ["365", "Last 365 days"],
] as const;
const GROUPINGS = [
  ["", "By day"],
  ["task", "By task"],
  ["workspace", "By workspace"],
  ["agent", "By agent"],
  ["person", "By person"],
] as const;
const DRAWN = [
  ["", "Draw the cost"],
  ["tokens", "Draw the tokens"],
  ["turns", "Draw the turns"],
  ["time", "Draw the time"],
] as const;

export function UsagePage() {
  const { me } = useAccount();
  const [period, choosePeriod] = useFilter("days", PERIODS);
  const [grouping, chooseGrouping] = useFilter("by", GROUPINGS);
  const [drawn, chooseDrawn] = useFilter("draw", DRAWN);
  const load = useCallback(
    async (client: Client) => {
      const [days, by] = [lastDays(Number(period || USUAL_DAYS)), grouping || "day"] as const;
      return { days, by, report: await client.call("usage.get", { since: days[0], by }) };
    },
    [period, grouping],
  );
  const query = useLoaded(load, onInterval);
  const measure = MEASURES[drawn || "cost"];
  return (
    <Page
      title="Usage"
      about={`${me.role === "admin" ? "Everyone’s" : "Your"} turns, deleted sessions included`}
    >
      <div className="row">
        <Select aria-label="Period" value={period} choices={PERIODS} onChange={choosePeriod} />
        <Select aria-label="Rows" value={grouping} choices={GROUPINGS} onChange={chooseGrouping} />
        <Select aria-label="Chart" value={drawn} choices={DRAWN} onChange={chooseDrawn} />
      </div>
      <Await query={query}>
        {({ days, by, report }) =>
          report.rows.length === 0 ? (
            <Empty title="No turn has ended in this period" icon={ChartColumn} />
          ) : (
            <>
              <Totals report={report} />
              {by === "day" && (
                <DayChart days={withLaterDays(days, report)} rows={report.rows} measure={measure} />
              )}
              <Rows report={report} by={by} measure={measure} />
            </>
          )
        }
      </Await>
    </Page>
  );
}

/** As YYYY-MM-DD, up to the reader's today. */
function lastDays(count: number): string[] {
  const now = new Date();
  const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
  return Array.from({ length: count }, (_, index) =>
    new Date(today - (count - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
}

/** The server's zone may already be in the reader's tomorrow. */
function withLaterDays(days: string[], { rows }: UsageReport): string[] {
  return [...new Set([...days, ...rows.flatMap((row) => row.key ?? [])])];
}

function Totals({ report: { total } }: { report: UsageReport }) {
  return (
    <dl className="usage-totals">
      {Object.values<Measure>(MEASURES).map((measure) => (
        <div className="card" key={measure.label}>
          <dt className="hint">{measure.label}</dt>
          <dd className="headline">{inWords(measure, total)}</dd>
          {measure.unknown(total) > 0 && (
            <dd className="hint">Not reported for {counted(measure.unknown(total), "turn")}</dd>
          )}
        </div>
      ))}
    </dl>
  );
}

function Rows({ report, by, measure }: { report: UsageReport; by: string; measure: Measure }) {
  const measures = Object.values<Measure>(MEASURES);
  const most = Math.max(...report.rows.map((row) => measure.amount(row) ?? 0));
  const rows = by === "day" ? [...report.rows].reverse() : report.rows;
  return (
    <div className="card">
      <table className="usage-rows" aria-label={`Usage by ${by}`}>
        <thead>
          <tr>
            <th scope="col">{by}</th>
            {measures.map(({ label }) => (
              <th scope="col" key={label}>
                {label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.key ?? ""}>
              <th scope="row">
                {row.key === undefined ? <i>No {by}</i> : revealed(row.key)}
                {by !== "day" && (
                  <span className="bar" style={{ width: share(measure.amount(row), most) }} />
                )}
              </th>
              {measures.map((each) => (
                <td key={each.label}>{inWords(each, row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {by === "day" && <p className="hint">Days are those of {report.timezone}.</p>}
      {report.truncated && (
        <p className="hint">Only the costliest are listed. The totals count them all.</p>
      )}
    </div>
  );
}
