import { useCallback, useEffect, useEffectEvent, useMemo, useState } from "react";
import { Client, type Item, SessionListStore } from "turnkeeper-client";
import { AccountContext } from "../data/account";
import { clearTabState } from "../data/use-tab-state";
import { useStore } from "../data/use-store";
import { Toasts } from "../ui/Toasts";
import {
  type Credentials,
  credentialsIn,
  discard,
  type SignOutReason,
  onOtherTab,
  socketUrl,
  store,
  type Stored,
  stored,
} from "./credentials";
import { SIGN_OUT_REASONS } from "./sign-out-reasons";
import { Shell } from "./Shell";
import { Connecting, SignIn } from "./SignIn";
import { UnsentDialog } from "./UnsentDialog";

interface Login {
  credentials: Credentials;
  client: Client;
  sessions: SessionListStore;
}

interface AuthState {
  login?: Login;
  signOutReason?: SignOutReason;
}

function authStateOf(record: Stored): AuthState {
  const credentials = credentialsIn(record);
  if (!credentials) return { signOutReason: record as SignOutReason | undefined };
  const client = new Client({ url: socketUrl, token: credentials.token });
  const sessions = new SessionListStore(client, { ofTasks: false });
  return { login: { credentials, client, sessions } };
}

export function App() {
  const [{ login, signOutReason }, setAuthState] = useState(() =>
    authStateOf(credentialsIn(stored())),
  );
  const [lostPrompts, setLostPrompts] = useState<Item[]>([]);
  const change = useCallback((next: Credentials | SignOutReason) => {
    store(next);
    setAuthState(authStateOf(next));
  }, []);

  /** For an end that this tab didn't choose, and so couldn't warn of. */
  const applyForcedChange = (next: Stored) => {
    if (login && login.credentials.token === credentialsIn(next)?.token) return;
    const unsent = login?.client.unsent.prompts ?? [];
    if (unsent.length > 0) setLostPrompts(unsent);
    setAuthState(authStateOf(next));
  };
  const follow = useEffectEvent(() => applyForcedChange(stored()));
  useEffect(() => onOtherTab(() => follow()), []);

  const onRefused = (why: SignOutReason) => {
    // Another tab may have signed out or switched, which is what ended the token.
    if (credentialsIn(stored())?.token === login?.credentials.token) store(why);
    applyForcedChange(stored());
  };
  return (
    <>
      {login ? (
        <SignedIn
          key={login.credentials.token}
          {...login}
          onChange={change}
          onRefused={onRefused}
        />
      ) : (
        <SignIn signOutReason={signOutReason} onChange={change} />
      )}
      {lostPrompts.length > 0 && (
        <UnsentDialog prompts={lostPrompts} onClosed={() => setLostPrompts([])} />
      )}
      <Toasts key={`toasts ${login?.credentials.token}`} />
    </>
  );
}

interface Props extends Login {
  onChange: (next: Credentials | SignOutReason) => void;
  onRefused: (why: SignOutReason) => void;
}

function SignedIn({ credentials, client, sessions, onChange, onRefused }: Props) {
  const { status, welcome, error } = useStore(client.connection);
  const me = welcome?.principal;
  const online = status === "online";
  const refuse = useEffectEvent(onRefused);
  useEffect(() => bindToPage(client), [client]);
  useEffect(() => {
    if (me?.role === "harness") refuse(SIGN_OUT_REASONS.harness);
    else if (error) refuse(me ? SIGN_OUT_REASONS.revoked : SIGN_OUT_REASONS.unknown);
  }, [me, error]);

  const account = useMemo(() => {
    const signOut = () => {
      clearTabState();
      onChange(credentials.fromLink ? SIGN_OUT_REASONS.ending : SIGN_OUT_REASONS.forgotten);
      void discard(credentials).then(() => {
        if (credentials.fromLink && !credentialsIn(stored())) onChange(SIGN_OUT_REASONS.ended);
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
function bindToPage(client: Client): () => void {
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
