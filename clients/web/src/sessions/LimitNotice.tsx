import { Hourglass, Play } from "lucide-react";
import type { SessionStore } from "turnkeeper-client";
import { ActionButton } from "../ui/Button";
import { Notice } from "../ui/states";
import { Countdown, Time } from "../ui/Time";

interface Props {
  until: string | undefined;
  /** The session that waits, if the reader may make it try at once. */
  store: SessionStore | undefined;
}

/** A wait for a usage limit, which needs nobody. */
export function LimitNotice({ until, store }: Props) {
  return (
    <Notice tone="plain">
      <Hourglass />
      <p className="grow">
        The agent has reached its usage limit, and tries again
        {until && (
          <>
            {" "}
            <b>
              <Countdown to={until} />
            </b>
            , on <Time at={until} />
          </>
        )}
        .
      </p>
      {store && (
        <ActionButton icon={Play} run={() => store.call("queue.resume", {})}>
          Try now
        </ActionButton>
      )}
    </Notice>
  );
}
