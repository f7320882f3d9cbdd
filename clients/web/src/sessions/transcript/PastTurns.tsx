import { ArrowDown, ArrowDownToLine, ArrowUp } from "lucide-react";
import type { Excerpt } from "turnkeeper-client";
import { paths } from "../../shell/routes";
import { useSession } from "../context";
import { Turn } from "./Turn";

/** Stands in for the transcript, so that a place far back opens without all that came after it. */
export function PastTurns({ items, earlierSeq, laterSeq }: Excerpt) {
  const id = useSession().store.agentSessionId;
  return (
    <>
      <div className="transcript" role="region" aria-label="Earlier turns" tabIndex={0}>
        <div className="turns">
          {earlierSeq && (
            <a className="button more" href={paths.message(id, earlierSeq)}>
              <ArrowUp /> Show earlier turns
            </a>
          )}
          {items
            .filter((item) => !item.injectedInto)
            .map((item) => (
              <Turn key={item.actionId} item={item} />
            ))}
          {laterSeq && (
            <a className="button more" href={paths.message(id, laterSeq)}>
              <ArrowDown /> Show later turns
            </a>
          )}
        </div>
      </div>
      <div className="row place-bar">
        <p className="hint grow">This is an earlier part of the session.</p>
        <a className="button" href={paths.session(id)}>
          <ArrowDownToLine /> Go to the latest
        </a>
      </div>
    </>
  );
}
