import { KeyRound, Webhook } from "lucide-react";
import type { Delivery, SecretChoice } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { onInterval } from "../data/triggers";
import { usePages, useQuery } from "../data/use-query";
import { useFilter } from "../shell/address";
import { counted, firstLine, sentence } from "../text/wording";
import { Badge, type Status } from "../ui/Badge";
import { Secret } from "../ui/Copy";
import { ConfirmButton, DialogButton } from "../ui/Dialog";
import { Select } from "../ui/Field";
import { Section } from "../ui/Page";
import { Await, Empty, More } from "../ui/states";
import { RelativeTime } from "../ui/Time";

const STATES: Record<Delivery["state"], Status> = {
  delivered: { label: "Delivered", tone: "good" },
  pending: { label: "Pending", tone: "warn" },
  failed: { label: "Failed", tone: "bad" },
};
const FILTERS = [
  ["", "Any state"],
  ["pending", "Pending"],
  ["failed", "Failed"],
  ["delivered", "Delivered"],
] as const;

export function Webhooks() {
  const { me } = useAccount();
  const [state, setState] = useFilter("state", FILTERS);
  const query = usePages("webhook.deliveries", { state: state || undefined }, onInterval);
  const secrets = (
    <DialogButton icon={KeyRound} text="Secrets" title="Signing secrets">
      {() => (
        <>
          <SigningSecret scope="own" title="For your tasks’ webhooks" />
          {me.role === "admin" && <SigningSecret scope="global" title="For the global webhook" />}
        </>
      )}
    </DialogButton>
  );
  return (
    <Section
      title="Deliveries"
      actions={
        <>
          <Select aria-label="State" value={state} choices={FILTERS} onChange={setState} />
          {!me.actsFor && secrets}
        </>
      }
    >
      <Await query={query}>
        {(pages) => {
          const deliveries = pages.flatMap((page) => page.deliveries);
          if (deliveries.length > 0)
            return (
              <ul className="list">
                {deliveries.map((each) => (
                  <DeliveryRow key={each.id} {...each} />
                ))}
              </ul>
            );
          return (
            <Empty title="No deliveries" icon={Webhook}>
              <p>A task with a webhook posts each ending to it.</p>
            </Empty>
          );
        }}
      </Await>
      <More loadMore={query.loadMore} />
    </Section>
  );
}

function DeliveryRow({
  type,
  text,
  url,
  state,
  attempts,
  createdAt,
  nextAttemptAt,
  error,
}: Delivery) {
  return (
    <li>
      <div className="grow">
        <p title={text}>{firstLine(text, 160)}</p>
        <div className="facts">
          <code>{type}</code>
          {/* The rest of a chat service's address is a secret, and screens get shared. */}
          <span>to {url.split("/")[2]?.split("@").at(-1)}</span>
          <RelativeTime at={createdAt} />
          <span>{counted(attempts, "attempt")}</span>
          {state === "pending" && nextAttemptAt && (
            <span>
              next <RelativeTime at={nextAttemptAt} />
            </span>
          )}
        </div>
        {error && state !== "delivered" && <p className="bad">{sentence(error)}</p>}
      </div>
      <Badge {...STATES[state]} />
    </li>
  );
}

function SigningSecret({ scope, title }: SecretChoice & { title: string }) {
  const { client } = useAccount();
  const query = useQuery("webhook.secret", { scope });
  return (
    <div className="stack">
      <div className="row">
        <h3 className="grow">{title}</h3>
        <ConfirmButton
          text="Replace"
          title="Replace this secret?"
          confirmLabel="Replace"
          run={() => client.call("webhook.rotate", { scope }).then(query.reload)}
        >
          Receivers that check signatures refuse every delivery until they have the new one.
        </ConfirmButton>
      </div>
      <Await query={query}>{({ secret }) => <Secret value={secret} />}</Await>
    </div>
  );
}
