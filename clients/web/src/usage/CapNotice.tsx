import { Hourglass } from "lucide-react";
import { paths } from "../shell/routes";
import { Notice } from "../ui/states";
import { Time } from "../ui/Time";

/** Says that the daily cap holds work back. */
export function CapNotice({ until }: { until: string }) {
  return (
    <Notice tone="warn">
      <Hourglass />
      <p className="grow">
        Today’s <a href={paths.usage}>spending</a> has reached the daily cap. No run or round starts
        until <Time at={until} />, unless an admin raises the cap.
      </p>
    </Notice>
  );
}
