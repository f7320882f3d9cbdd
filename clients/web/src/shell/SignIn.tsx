import { type ReactNode, useEffect, useState } from "react";
import { TurnkeeperError } from "turnkeeper-client";
import { sentence } from "../text/wording";
import { Field } from "../ui/Field";
import { Loading, Notice } from "../ui/states";
import { usePath } from "./address";
import { type Credentials, type SignOutReason, redeem } from "./credentials";
import { paths, useRoute } from "./routes";

// The page that a signed-out browser was opened at. A sign-in link may open in another tab.
const WANTED_PAGE = "turnkeeper.wanted";

interface Props {
  signOutReason?: SignOutReason;
  onChange: (next: Credentials | SignOutReason) => void;
}

export function SignIn({ signOutReason, onChange }: Props) {
  const [page, code] = useRoute();
  const path = usePath();
  const [token, setToken] = useState("");
  const hasLink = page === "sign-in" && !!code;

  useEffect(() => {
    if (!hasLink && !signOutReason) localStorage.setItem(WANTED_PAGE, path);
  }, [hasLink, signOutReason, path]);
  useEffect(() => {
    if (!hasLink) return;
    const leave = (next: Credentials | SignOutReason) => {
      location.replace(localStorage.getItem(WANTED_PAGE) ?? paths.digest);
      if ("token" in next) localStorage.removeItem(WANTED_PAGE);
      onChange(next);
    };
    redeem(code).then(leave, async (error: Error) =>
      leave({ text: await explain(error), tone: "bad" }),
    );
  }, [hasLink, code, onChange]);

  if (hasLink) return <Connecting failing={false} />;
  return (
    <SignInLayout>
      {signOutReason && <Notice tone={signOutReason.tone}>{signOutReason.text}</Notice>}
      <p>
        Run <code>turnkeeper open</code> for a link that signs this browser in, or paste a token.
      </p>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          localStorage.removeItem(WANTED_PAGE);
          onChange({ token: token.trim(), fromLink: false });
        }}
      >
        <Field label="Token">
          <input
            type="password"
            required
            autoFocus
            autoComplete="off"
            placeholder="tk_…"
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
        </Field>
        <button className="button primary">Sign in</button>
      </form>
    </SignInLayout>
  );
}

export function Connecting({ failing }: { failing: boolean }) {
  const [why, setWhy] = useState<string>();
  useEffect(() => {
    if (failing) void whyUnreachable().then(setWhy);
  }, [failing]);
  return (
    <SignInLayout>
      {why && <Notice tone="warn">{why}</Notice>}
      <Loading label="Connecting…" />
    </SignInLayout>
  );
}

function SignInLayout({ children }: { children: ReactNode }) {
  return (
    <main className="sign-in">
      <div className="card stack">
        <h1 className="brand">
          <img src="assets/icon.svg" alt="" /> Turnkeeper
        </h1>
        {children}
      </div>
    </main>
  );
}

async function explain(error: Error): Promise<string> {
  const unreachable = error instanceof TurnkeeperError && error.reason === "disconnected";
  return unreachable ? whyUnreachable() : sentence(error.message);
}

/** A browser doesn't say why a socket was refused, so this asks over HTTP. */
async function whyUnreachable(): Promise<string> {
  const isUp = await fetch("healthz").then(
    ({ ok }) => ok,
    () => false,
  );
  return isUp
    ? `The server is up, but its websocket can't be opened from here. Behind a proxy or tunnel, pass websockets through and set public_url = "${location.origin}" in turnkeeper.toml.`
    : "The server can't be reached. Is turnkeeper serve running?";
}
