import { Users } from "lucide-react";
import type { SessionDetail } from "turnkeeper-client";
import { DialogButton } from "../ui/Dialog";
import { Grants } from "../ui/Grants";
import { useSession } from "./context";

export function Sharing({ detail, reload }: { detail: SessionDetail; reload: () => void }) {
  const { store } = useSession();
  return (
    <DialogButton icon={Users} label="Share" title="Share this session">
      {() => (
        <Grants
          what="session"
          owner={detail.owner}
          harness={detail.harness}
          people={detail.people}
          grant={(name, level) => store.call("session.grant", { name, level }).then(reload)}
        />
      )}
    </DialogButton>
  );
}
