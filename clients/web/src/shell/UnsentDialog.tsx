import type { Item } from "turnkeeper-client";
import { CodeBlock } from "../text/Markdown";
import { Dialog } from "../ui/Dialog";

/** The prompts that were on their way when the browser was signed out from elsewhere. */
export function UnsentDialog({ prompts, onClosed }: { prompts: Item[]; onClosed: () => void }) {
  return (
    <Dialog title="Not sent" onClosed={onClosed}>
      {() => (
        <>
          <p>You were signed out before the server had taken this. Copy what you want to keep.</p>
          {prompts.map(({ actionId, prompt }) => (
            <CodeBlock key={actionId}>{prompt}</CodeBlock>
          ))}
        </>
      )}
    </Dialog>
  );
}
