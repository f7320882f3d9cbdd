import { useCallback } from "react";
import type { Client } from "turnkeeper-client";
import { useLoaded } from "../data/use-query";
import { dateAndTimeIn } from "../text/wording";
import { Field, Input, Select } from "../ui/Field";
import { inPlainWords } from "../ui/problems";
import { cronInWords } from "./status";
import { labelOf, LABELS } from "./task-values";
import { nextTimes, type When } from "./when";

const TIMES_PREVIEWED = 3;
const LAST_TIME = "2999-12-31T23:59";
export const MODES = [
  ["now", "Once, without a set time"],
  ["at", "Once, at a time"],
  ["cron", "Again and again"],
] as const;

export function WhenFields({
  value,
  onChange: change,
}: {
  value: When;
  onChange: (fields: Partial<When>) => void;
}) {
  const { mode, at, cron, start, timezone } = value;
  return (
    <>
      <div className="columns">
        <Field label={LABELS.mode}>
          <Select value={mode} choices={MODES} onChange={(mode) => change({ mode })} />
        </Field>
        {mode === "at" && (
          <Field label={LABELS.at} name="schedule">
            <Input
              type="datetime-local"
              required
              max={LAST_TIME}
              value={at}
              onChange={(at) => change({ at })}
            />
          </Field>
        )}
        {mode === "cron" && (
          <Field label={LABELS.cron} name="cron" hint="minute, hour, day, month, weekday">
            <Input
              className="mono"
              required
              autoCapitalize="none"
              value={cron}
              onChange={(cron) => change({ cron })}
            />
          </Field>
        )}
        {mode === "cron" && (
          <Field label={LABELS.start} name="schedule" hint="Optional">
            <Input
              type="datetime-local"
              max={LAST_TIME}
              value={start}
              onChange={(start) => change({ start })}
            />
          </Field>
        )}
        {mode !== "now" && (
          <Field label={LABELS.timezone} name="timezone">
            <Input
              required
              list="zones"
              value={timezone}
              onChange={(timezone) => change({ timezone })}
            />
          </Field>
        )}
      </div>
      <datalist id="zones">
        {Intl.supportedValuesOf("timeZone").map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
      {mode === "cron" && cron.trim() && timezone.trim() && <Preview {...value} />}
    </>
  );
}

function Preview({ cron, start, timezone }: When) {
  const load = useCallback(
    (client: Client) => nextTimes(client, { cron, start, timezone }, TIMES_PREVIEWED),
    [cron, start, timezone],
  );
  const { data, error } = useLoaded(load);
  return (
    <div className={`notice ${error ? "warn" : "plain"}`} role="status">
      {error ? (
        inPlainWords(error.message, labelOf)
      ) : (
        <div>
          <p className="strong">{cronInWords(cron)}</p>
          <ul className="facts" aria-label="Next runs">
            {data?.map((at) => (
              <li key={at}>{inZone(at, timezone.trim())}</li>
            ))}
          </ul>
        </div>
      )}
    </div>
  );
}

/** Until the server's next answer, the zone may be half typed. */
function inZone(at: string, timeZone: string): string {
  try {
    return dateAndTimeIn(timeZone, at);
  } catch {
    return "…";
  }
}
