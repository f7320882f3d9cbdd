import { Users } from "lucide-react";
import type { TaskInfo } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { DialogButton } from "../ui/Dialog";
import { Grants } from "../ui/Grants";

export function TaskSharing({ task: { key, owner, harness, grants } }: { task: TaskInfo }) {
  const { client } = useAccount();
  const grantees = Object.entries(grants ?? {}).map(([name, level]) => ({ name, level }));
  return (
    <DialogButton icon={Users} text="Share" title="Share this task and its runs">
      {() => (
        <Grants
          what="task"
          owner={owner}
          harness={harness}
          people={[{ name: owner, level: "owner" }, ...grantees]}
          grant={(name, level) => client.call("task.grant", { key, name, level })}
        />
      )}
    </DialogButton>
  );
}
