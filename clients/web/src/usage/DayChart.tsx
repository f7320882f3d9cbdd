import type { UsageRow } from "turnkeeper-client";
import { inWords, type Measure } from "./amounts";

interface Props {
  /** Every day of the period, oldest first. */
  days: string[];
  rows: UsageRow[];
  measure: Measure;
}

/** A column for each day. The table beside it has the same numbers, for those who can't see it. */
export function DayChart({ days, rows, measure }: Props) {
  const byDay = new Map(rows.map((row) => [row.key, row]));
  const most = Math.max(0, ...rows.map((row) => measure.amount(row) ?? 0));
  return (
    <figure className="card day-chart" role="img" aria-label={`${measure.label} by day`}>
      <p className="hint">{most > 0 ? measure.spell(most) : "None is known"}</p>
      <div className="bars">
        {days.map((day) => {
          const row = byDay.get(day);
          if (!row) return <div key={day} />;
          return (
            <div key={day} title={`${day}: ${inWords(measure, row)}`}>
              <span style={{ height: share(measure.amount(row), most) }} />
              {measure.unknown(row) > 0 && <span className="unknown" />}
            </div>
          );
        })}
      </div>
      <p className="hint ends">
        <span>{days[0]}</span>
        <span>{days.at(-1)}</span>
      </p>
      {rows.some(measure.unknown) && (
        <p className="hint">A striped top marks a day with turns for which this is unknown.</p>
      )}
    </figure>
  );
}

export function share(amount: number | undefined, most: number): string {
  return `${amount ? (100 * amount) / most : 0}%`;
}
