import type { ComponentProps } from "react";
import { messageOf } from "../../text/refusals";
import { Loading, Notice } from "../../ui/states";
import type { Place } from "./use-place";
import { PastTurns } from "./PastTurns";
import { Transcript } from "./Transcript";

/** The live transcript, unless the address names a place that it doesn't reach. */
export function Conversation({
  place: { seq, isLoading, match, excerpt, error },
  ...transcript
}: ComponentProps<typeof Transcript> & { place: Place }) {
  if (excerpt) return <PastTurns {...excerpt} />;
  if (isLoading)
    return (
      <div className="grow">
        <Loading />
      </div>
    );
  return (
    <>
      <Transcript {...transcript} />
      {seq > 0 && !match && (
        <div className="place-bar">
          <Notice tone="warn">
            {error ? messageOf(error) : "The text that this link points to isn't in the session."}
          </Notice>
        </div>
      )}
    </>
  );
}
