import { useState } from "react";
import { useAccount } from "../data/account";
import { countDrafts } from "../data/use-tab-state";
import { CodeBlock } from "../text/Markdown";
import { counted, listed } from "../text/wording";
import { Button, type ButtonProps } from "../ui/Button";
import { CancelButton, Dialog } from "../ui/Dialog";

/** It asks first if this tab holds work that signing out would lose. */
export function SignOutButton({ signOut, ...button }: ButtonProps & { signOut: () => void }) {
  const { client, me } = useAccount();
  const [isAsking, setAsking] = useState(false);
  const losses = () => {
    const { prompts, files } = client.unsent;
    const drafts = countDrafts(me.name);
    return [
      ...(prompts.length > 0 ? [counted(prompts.length, "unsent prompt")] : []),
      ...files.map((name) => `the upload of ${name}`),
      ...(drafts > 0 ? [counted(drafts, "draft")] : []),
    ];
  };
  return (
    <>
      <Button {...button} onClick={() => (losses().length > 0 ? setAsking(true) : signOut())} />
      {isAsking && (
        <Dialog title="Sign out, and lose work?" onClosed={() => setAsking(false)}>
          {(close) => (
            <>
              <p>Signing out discards {listed(losses()) || "nothing now"}.</p>
              {client.unsent.prompts.map(({ actionId, prompt }) => (
                <CodeBlock key={actionId}>{prompt}</CodeBlock>
              ))}
              <div className="row">
                <Button tone="danger" onClick={signOut}>
                  Discard and sign out
                </Button>
                <CancelButton close={close} />
              </div>
            </>
          )}
        </Dialog>
      )}
    </>
  );
}
