import { useState } from "react";
import type { NotifyTarget } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { Checkbox, Field, FieldGroup, Input, toggled } from "../ui/Field";
import { Form } from "../ui/Form";
import { FieldError } from "../ui/problems";

const SECOND_MS = 1000;
const LONGEST_DELAY_S = 24 * 3600;
const EVENTS = [
  ["question", "An agent’s question stays open"],
  ["attention", "Something needs you, such as a failure or a review"],
  ["finished", "A run is done, or a queue has emptied"],
  ["digest", "Once a day, with the digest"],
] as const;
const EXAMPLES = {
  ntfy: "https://ntfy.sh/…",
  Slack: "https://hooks.slack.com/services/…",
  Discord: "https://discord.com/api/webhooks/…",
};

/** Adds a place to be told. The URL is a secret, so unlike other drafts it isn't kept in the tab. */
export function TargetForm({ onAdded }: { onAdded: () => void }) {
  const { client } = useAccount();
  const [url, setUrl] = useState("");
  const [events, setEvents] = useState<NotifyTarget["events"]>(["question", "attention"]);
  const [delay, setDelay] = useState("30");
  const [digestAt, setDigestAt] = useState("08:00");
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const [hasDelay, hasDigest] = [events.includes("question"), events.includes("digest")];
  const add = async () => {
    if (events.length === 0) throw new FieldError(new Map([["events", "needs a choice"]]));
    await client.call("notify.add", {
      url,
      events,
      timezone,
      delayMs: hasDelay ? Number(delay) * SECOND_MS : undefined,
      digestAt: hasDigest ? digestAt : undefined,
    });
    onAdded();
  };
  return (
    <Form submit={add} submitLabel="Add">
      <Field label="URL" name="url" refusals={["invalid_params", "forbidden"]} hint={<Examples />}>
        {/* With `off`, a browser would still fill in the token that it saved at sign-in. */}
        <Input type="password" required autoComplete="new-password" value={url} onChange={setUrl} />
      </Field>
      <FieldGroup label="When to tell you" name="events">
        {EVENTS.map(([event, label]) => (
          <Checkbox
            key={event}
            value={events.includes(event)}
            onChange={(on) => setEvents(toggled(events, event, on))}
          >
            {label}
          </Checkbox>
        ))}
      </FieldGroup>
      <div className="columns">
        {hasDelay && (
          <Field label="Delay (seconds)" name="delayMs" hint="How long a question must stay open.">
            <Input
              type="number"
              required
              min={0}
              max={LONGEST_DELAY_S}
              value={delay}
              onChange={setDelay}
            />
          </Field>
        )}
        {hasDigest && (
          <Field label="Time of the digest" name="digestAt" hint={`In ${timezone}.`}>
            <Input type="time" required value={digestAt} onChange={setDigestAt} />
          </Field>
        )}
      </div>
    </Form>
  );
}

function Examples() {
  return (
    <>
      <p>It is a secret, and is never shown again. For example:</p>
      <dl className="terms examples">
        {Object.entries(EXAMPLES).map(([service, example]) => (
          <div key={service}>
            <dt>{service}</dt>
            <dd>
              <code>{example}</code>
            </dd>
          </div>
        ))}
      </dl>
      <p>On ntfy.sh, choose a topic that nobody can guess.</p>
    </>
  );
}
