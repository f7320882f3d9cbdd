import { Bell, Plus } from "lucide-react";
import { useState } from "react";
import type { NotifyTarget, NotifyTested } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { onInterval } from "../data/triggers";
import { useQuery } from "../data/use-query";
import { revealed } from "../text/untrusted";
import { duration, sentence } from "../text/wording";
import { Badge } from "../ui/Badge";
import { ActionButton } from "../ui/Button";
import { ConfirmButton, DialogButton } from "../ui/Dialog";
import { Section } from "../ui/Page";
import { Await, Empty, Notice } from "../ui/states";
import { RelativeTime } from "../ui/Time";
import { TargetForm } from "./TargetForm";

export function Notifications() {
  const query = useQuery("notify.list", {}, onInterval);
  const add = query.data && !query.data.unavailable && (
    <DialogButton icon={Plus} text="Add a target" title="Add a target">
      {(close) => (
        <TargetForm
          onAdded={() => {
            query.reload();
            close();
          }}
        />
      )}
    </DialogButton>
  );
  return (
    <Section title="Where you are told" actions={add}>
      <Await query={query}>
        {({ targets, unavailable }) => (
          <>
            {unavailable && <Unavailable why={unavailable} />}
            {!unavailable && targets.length === 0 && (
              <Empty title="No targets yet" icon={Bell}>
                <p>Hear on your phone, in a chat or by e-mail when something needs you.</p>
              </Empty>
            )}
            <ul className="list">
              {targets.map((each) => (
                <TargetRow key={each.id} target={each} onChanged={query.reload} />
              ))}
            </ul>
          </>
        )}
      </Await>
    </Section>
  );
}

/** The server says what to install, with each command in backticks. */
function Unavailable({ why }: { why: string }) {
  const parts = sentence(why).split("`");
  return (
    <Notice tone="warn">
      <p>{parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</p>
    </Notice>
  );
}

function eventsInWords({ events, delayMs, digestAt, timezone }: NotifyTarget): string {
  const words = {
    question: `questions after ${duration(delayMs)}`,
    attention: "what needs you",
    finished: "finished work",
    digest: `the digest at ${digestAt} (${timezone})`,
  };
  return sentence(events.map((event) => words[event]).join(", "));
}

function TargetRow({ target, onChanged }: { target: NotifyTarget; onChanged: () => void }) {
  const { id, service, host, createdAt, lastSentAt, error, failingSince, paused } = target;
  const { client } = useAccount();
  const [tested, setTested] = useState<NotifyTested>();
  const name = host ? `${service} at ${host}` : service;
  const test = async () => {
    setTested(undefined);
    setTested(await client.call("notify.test", { id }));
    onChanged();
  };
  return (
    <li className="target">
      <div className="grow">
        <div className="row">
          <p className="strong verbatim">{name}</p>
          {paused && <Badge label="Paused" tone="warn" />}
          {error && <Badge label="Failing" tone="bad" />}
        </div>
        <p className="hint">{eventsInWords(target)}</p>
        <div className="facts">
          <span>
            added <RelativeTime at={createdAt} />
          </span>
          {lastSentAt && (
            <span>
              last reached <RelativeTime at={lastSentAt} />
            </span>
          )}
          {failingSince && (
            <span>
              began to fail <RelativeTime at={failingSince} />
            </span>
          )}
        </div>
        {paused && (
          <p className="warn">
            A backup was restored, so it is sent nothing until a test succeeds.
          </p>
        )}
        {error && <p className="bad verbatim">{revealed(sentence(error))}</p>}
        <p className={`verbatim ${tested?.delivered ? "good" : "bad"}`} role="status">
          {tested && !tested.delivered && "The test failed. "}
          {tested && revealed(sentence(tested.answer))}
        </p>
      </div>
      <div className="row">
        <ActionButton run={test}>Send a test</ActionButton>
        <ConfirmButton
          text="Remove"
          title={`Remove ${name}?`}
          confirmLabel="Remove"
          run={() => client.call("notify.remove", { id }).then(onChanged)}
        >
          Whatever waits to be sent there is dropped. To add it again, you need its URL.
        </ConfirmButton>
      </div>
    </li>
  );
}
