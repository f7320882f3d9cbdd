import { useCallback, useEffect, useEffectEvent, useMemo, useState } from "react";
import { Client, type Item, SessionListStore } from "turnkeeper-client";
import { AccountContext } from "../data/account";
import { forgetKept } from "../data/use-kept";
import { useStore } from "../data/use-store";
import { Toasts } from "../ui/Toasts";
import {
  type Credentials,
  credentialsIn,
  discard,
  type Farewell,
  onOtherTab,
  socketUrl,
  store,
  type Stored,
  stored,
} from "./credentials";
import { FAREWELLS } from "./farewells";
import { Shell } from "./Shell";
import { Connecting, SignIn } from "./SignIn";
import { Stranded } from "./Stranded";

interface Visit {
  credentials: Credentials;
  client: Client;
  sessions: SessionListStore;
}

interface Standing {
  visit?: Visit;
  farewell?: Farewell;
}

function standingOf(record: Stored): Standing {
  const credentials = credentialsIn(record);
  if (!credentials) return { farewell: record as Farewell | undefined };
  const client = new Client({ url: socketUrl, token: credentials.token });
  const sessions = new SessionListStore(client, { ofTasks: false });
  return { visit: { credentials, client, sessions } };
}

export function App() {
  const [{ visit, farewell }, setStanding] = useState(() => standingOf(credentialsIn(stored())));
  const [stranded, setStranded] = useState<Item[]>([]);
  const change = useCallback((next: Credentials | Farewell) => {
    store(next);
    setStanding(standingOf(next));
  }, []);

  /** For an end that this tab didn't choose, and so couldn't warn of. */
  const beEnded = (next: Stored) => {
    if (visit && visit.credentials.token === credentialsIn(next)?.token) return;
    const unsent = visit?.client.unsent.prompts ?? [];
    if (unsent.length > 0) setStranded(unsent);
    setStanding(standingOf(next));
  };
  const follow = useEffectEvent(() => beEnded(stored()));
  useEffect(() => onOtherTab(() => follow()), []);

  const onRefused = (why: Farewell) => {
    // Another tab may have signed out or switched, which is what ended the token.
    if (credentialsIn(stored())?.token === visit?.credentials.token) store(why);
    beEnded(stored());
  };
  return (
    <>
      {visit ? (
        <SignedIn
          key={visit.credentials.token}
          {...visit}
          onChange={change}
          onRefused={onRefused}
        />
      ) : (
        <SignIn farewell={farewell} onChange={change} />
      )}
      {stranded.length > 0 && <Stranded prompts={stranded} onClosed={() => setStranded([])} />}
      <Toasts key={`toasts ${visit?.credentials.token}`} />
    </>
  );
}

interface Props extends Visit {
  onChange: (next: Credentials | Farewell) => void;
  onRefused: (why: Farewell) => void;
}

function SignedIn({ credentials, client, sessions, onChange, onRefused }: Props) {
  const { status, welcome, error } = useStore(client.connection);
  const me = welcome?.principal;
  const online = status === "online";
  const refuse = useEffectEvent(onRefused);
  useEffect(() => attend(client), [client]);
  useEffect(() => {
    if (me?.role === "harness") refuse(FAREWELLS.harness);
    else if (error) refuse(me ? FAREWELLS.revoked : FAREWELLS.unknown);
  }, [me, error]);

  const account = useMemo(() => {
    const signOut = () => {
      forgetKept();
      onChange(credentials.fromLink ? FAREWELLS.ending : FAREWELLS.forgotten);
      void discard(credentials).then(() => {
        if (credentials.fromLink && !credentialsIn(stored())) onChange(FAREWELLS.ended);
      });
    };
    return me && { client, me, online, sessions, signOut };
  }, [client, me, online, sessions, credentials, onChange]);

  if (!account) return <Connecting failing={status === "offline"} />;
  const replace = (next: Credentials) => {
    account.signOut();
    onChange(next);
  };
  return (
    <AccountContext value={account}>
      <Shell onSwitch={replace} />
    </AccountContext>
  );
}

/** Ties a client to the page's life, and returns the function that ends both. */
function attend(client: Client): () => void {
  const listening = new AbortController();
  const { signal } = listening;
  const warnOfLoss = (event: Event) => {
    const { prompts, files } = client.unsent;
    if (prompts.length + files.length > 0) event.preventDefault();
  };
  addEventListener("online", () => client.wake(), { signal });
  addEventListener("visibilitychange", () => document.hidden || client.wake(), { signal });
  addEventListener("beforeunload", warnOfLoss, { signal });
  return () => {
    listening.abort();
    client.close();
  };
}
