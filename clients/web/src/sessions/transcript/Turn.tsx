import { Hourglass, LoaderCircle, RotateCcw } from "lucide-react";
import { Fragment, memo, useState } from "react";
import type { Item, Message } from "turnkeeper-client";
import { sentence, shortened } from "../../text/wording";
import { ActionButton, Button } from "../../ui/Button";
import { Time } from "../../ui/Time";
import { Attachments } from "../Attachments";
import { useMark, useSession } from "../context";
import { QuestionRecord } from "./QuestionRecord";
import { ReplyPart } from "./ReplyPart";
import { TurnChanges } from "./TurnChanges";

const SHOWN_AT_FIRST = 1500;
const ENDINGS: Partial<Record<string, { words: string; tone: string }>> = {
  cancelled: { words: "Stopped.", tone: "plain" },
  failed: { words: "Failed.", tone: "bad" },
  interrupted: { words: "Cut off. Its work may be half done.", tone: "bad" },
};

export const Turn = memo(function Turn({ item }: { item: Item }) {
  const { store, canEdit } = useSession();
  const { actionId, reply, injected = [], questions = [] } = item;
  const parts = reply?.parts ?? [];
  const mark = useMark(actionId, "reply");
  const ending = item.continuedBy ? undefined : ENDINGS[item.state ?? ""];
  return (
    <article className={item.undoneBy ? "turn undone" : "turn"}>
      <UserMessage {...item} requestId={actionId} text={item.prompt} />
      {parts.length + injected.length + questions.length > 0 && (
        <div className="reply" {...mark}>
          {[...parts, undefined].map((part, index) => (
            <Fragment key={index}>
              {questions
                .filter(({ partsBefore }) => partsBefore === index)
                .map((each) => (
                  <QuestionRecord key={each.question.requestId} asked={each} />
                ))}
              {injected
                .filter(({ partsBefore }) => partsBefore === index)
                .map((each) => (
                  <UserMessage key={each.requestId} {...each} />
                ))}
              {part && <ReplyPart part={part} isLive={item.phase === "running"} />}
            </Fragment>
          ))}
          {reply?.truncated && (
            <p className="hint">The reply is cut at 4 MiB here. The session’s log has all of it.</p>
          )}
        </div>
      )}
      {item.phase === "running" && (
        <p className="hint working">
          <LoaderCircle className="spinning" /> Working…
        </p>
      )}
      {item.changes && <TurnChanges {...item} changes={item.changes} />}
      {item.continuedBy && (
        <p className="hint" title={item.error}>
          <Hourglass /> A usage limit cut this turn off, so its prompt was queued again.
        </p>
      )}
      {ending && (
        <div className={`notice ${ending.tone}`}>
          <p className="grow verbatim">
            <b>{ending.words}</b> {item.error && sentence(item.error)}
          </p>
          {canEdit && (
            <ActionButton
              icon={RotateCcw}
              run={() => store.call("queue.retry", { actionId, keepPause: true })}
            >
              Retry
            </ActionButton>
          )}
        </div>
      )}
    </article>
  );
});

type UserMessageProps = Pick<
  Message,
  "requestId" | "text" | "kind" | "createdAt" | "actorUserId" | "injectedInto" | "continues"
> &
  Partial<Pick<Item, "attachments">>;

function UserMessage({
  requestId,
  text,
  kind,
  createdAt,
  actorUserId,
  injectedInto,
  continues,
  attachments = [],
}: UserMessageProps) {
  const mark = useMark(requestId, "prompt");
  return (
    <div className="prompt" {...mark}>
      <div className="facts">
        <span className="strong">{actorUserId ?? "Turnkeeper"}</span>
        <Time at={createdAt} />
        {injectedInto && <span>added to this turn</span>}
        {continues && <span>continued after a usage limit</span>}
      </div>
      {kind === "compact" ? (
        <p>
          <i>Compact the context</i>
        </p>
      ) : (
        <Prompt text={text} isMatch={!!mark} />
      )}
      <Attachments attachments={attachments} />
    </div>
  );
}

function Prompt({ text, isMatch }: { text: string; isMatch: boolean }) {
  const [isWhole, setWhole] = useState(text.length <= SHOWN_AT_FIRST);
  if (isWhole || isMatch) return <p className="verbatim">{text}</p>;
  return (
    <>
      <p className="verbatim">{shortened(text, SHOWN_AT_FIRST)}</p>
      <Button onClick={() => setWhole(true)}>Show the whole prompt</Button>
    </>
  );
}
