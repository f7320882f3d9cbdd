import { useEffect } from "react";
import { without } from "../../data/use-tab-state";
import { firstLine } from "../../text/wording";
import { Button } from "../../ui/Button";
import { Notice } from "../../ui/states";
import { FormValues } from "./FormValues";
import { useAnswerDrafts } from "./use-answer-drafts";

/** What was typed into a form that closed first, by a timeout or someone else's answer. */
export function LateAnswers({ open }: { open: readonly { requestId: string }[] }) {
  const [drafts, setDrafts] = useAnswerDrafts();
  const closed = Object.entries(drafts).filter(
    ([id]) => !open.some(({ requestId }) => requestId === id),
  );
  const sent = closed.filter(([, { isSent }]) => isSent).map(([id]) => id);
  useEffect(() => {
    if (sent.length > 0) setDrafts((all) => without(all, ...sent));
  });
  return closed
    .filter(([, { isSent, typed }]) => !isSent && typed.length > 0)
    .map(([id, { question, typed }]) => (
      <Notice key={id} tone="warn">
        <div className="stack grow">
          <p>“{firstLine(question.message)}” closed before you answered. You had typed:</p>
          <FormValues form={question.requestedSchema} values={typed} />
        </div>
        <Button onClick={() => setDrafts((all) => without(all, id))}>Discard</Button>
      </Notice>
    ));
}
