import { counted } from "../../text/wording";
import { Notice } from "../../ui/states";
import { useNow } from "../../ui/Time";

// The server says nothing sooner, whatever this device's clock shows.
const LEAST_MINUTES = 2;

export function SilenceNotice({ since }: { since: string }) {
  const minutes = Math.max(Math.floor((useNow() - Date.parse(since)) / 60_000), LEAST_MINUTES);
  return (
    <Notice tone="warn">
      <p>
        Nothing heard for <span role="timer">{counted(minutes, "minute")}</span>. The agent may be
        running a long command, or be stuck.
      </p>
    </Notice>
  );
}
