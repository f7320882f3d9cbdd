import { useEffect, useState } from "react";
import { useAccount } from "../data/account";
import { Button } from "../ui/Button";
import { Page } from "../ui/Page";
import { Loading } from "../ui/states";
import { toast } from "../ui/Toasts";
import { type Credentials, discard, nameOfToken, redeem } from "./credentials";
import { paths } from "./routes";
import { SignOutButton } from "./SignOutButton";

interface Props {
  code: string;
  onSwitch: (credentials: Credentials) => void;
}

/** Anyone can send a link. Without a question, it would put your prompts in their account. */
export function SecondSignIn({ code, onSwitch }: Props) {
  const { me } = useAccount();
  const [other, setOther] = useState<{ name: string; credentials: Credentials }>();

  useEffect(() => {
    const consider = async () => {
      const credentials = await redeem(code);
      const name = await nameOfToken(credentials);
      if (name === me.name) decline(credentials);
      else setOther({ name, credentials });
    };
    consider().catch(() => {
      toast(`That link no longer works. You are still signed in as ${me.name}.`);
      location.replace(paths.digest);
    });
  }, [code, me.name]);

  if (!other) return <Loading />;
  const accept = () => {
    location.replace(paths.digest);
    onSwitch(other.credentials);
  };
  return (
    <Page title="Switch accounts?">
      <p>
        You are signed in as <b>{me.name}</b>, and this link is for <b>{other.name}</b>.
      </p>
      <div className="row">
        <Button tone="primary" onClick={() => decline(other.credentials)}>
          Stay as {me.name}
        </Button>
        <SignOutButton signOut={accept}>Switch to {other.name}</SignOutButton>
      </div>
    </Page>
  );
}

function decline(credentials: Credentials): void {
  location.replace(paths.digest);
  void discard(credentials);
}
