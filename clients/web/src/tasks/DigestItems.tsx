/** The rows of the digest for what isn't over: what needs a person, and what only waits. */
import { CircleAlert, Hourglass } from "lucide-react";
import type { Attention } from "turnkeeper-client";
import { isPerson, useAccount } from "../data/account";
import { useStore } from "../data/use-store";
import { nameOf, shortId } from "../sessions/status";
import { paths } from "../shell/routes";
import { revealed } from "../text/untrusted";
import { sentence } from "../text/wording";
import { ActionButton } from "../ui/Button";
import { Countdown, Time } from "../ui/Time";

export function useSessionName(id: string | undefined): string | undefined {
  const session = useStore(useAccount().sessions).sessions.find(
    (each) => each.agentSessionId === id,
  );
  return session && nameOf(session);
}

function placeOf(item: Attention, sessionName: string | undefined): [path: string, name?: string] {
  const { kind, agentSessionId, key, result } = item;
  // A run that is done needs a person only if it couldn't land.
  if (agentSessionId && (result === "review" || result === "done"))
    return [paths.review(agentSessionId), key];
  if (agentSessionId && kind !== "run")
    return [
      paths.session(agentSessionId),
      key ?? sessionName ?? `Session ${shortId(agentSessionId)}`,
    ];
  if (key !== undefined) return [paths.task(key), key];
  if (kind === "inbox") return [paths.settings("inbox"), "The inbox"];
  if (kind === "notify") return [paths.settings("notifications"), "Notifications"];
  return [paths.settings("webhooks"), "Webhooks"];
}

function ItemLink({ item }: { item: Attention }) {
  const [path, name] = placeOf(item, useSessionName(item.agentSessionId));
  return (
    <a className="row-link clipped" href={path}>
      {name}
    </a>
  );
}

export function AttentionRow({ item, onDismissed }: { item: Attention; onDismissed: () => void }) {
  const { text, id, at } = item;
  const { client, me } = useAccount();
  return (
    <li>
      <CircleAlert className="warn" />
      <div className="grow">
        <ItemLink item={item} />
        <p className="hint">{revealed(sentence(text))}</p>
        {at && (
          <p className="hint">
            <Time at={at} />
          </p>
        )}
      </div>
      {id && isPerson(me) && (
        <ActionButton
          tone="quiet"
          run={() => client.call("digest.dismiss", { id }).then(onDismissed)}
        >
          Dismiss
        </ActionButton>
      )}
    </li>
  );
}

export function WaitingRow({ item }: { item: Attention }) {
  return (
    <li>
      <Hourglass className="plain" />
      <div className="grow">
        <ItemLink item={item} />
        {item.at && (
          <p className="hint">
            It goes on by itself <Countdown to={item.at} />, on <Time at={item.at} />.
          </p>
        )}
      </div>
    </li>
  );
}
