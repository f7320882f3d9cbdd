import { MessageCircleQuestion, ShieldQuestion } from "lucide-react";
import type { Asked } from "turnkeeper-client";
import { revealed } from "../../text/untrusted";
import { firstLine } from "../../text/wording";
import { Disclosure } from "../../ui/Disclosure";
import { Caution } from "../questions/Caution";
import { FormValues } from "../questions/FormValues";
import { Request } from "../questions/Request";
import { titleOf } from "./ToolCall";

const TITLE_LENGTH = 160;

/** A question that has closed: what was asked, the answer, and who gave it. */
export function QuestionRecord({ asked }: { asked: Asked }) {
  const { question, answer } = asked;
  if (!answer) return null;
  const isPermission = question.kind === "permission";
  const summary = (
    <>
      {isPermission ? <ShieldQuestion /> : <MessageCircleQuestion />}
      <span className="grow">
        {firstLine(isPermission ? titleOf(question.toolCall) : question.message, TITLE_LENGTH)}
      </span>
    </>
  );
  return (
    <div className="asked" role="group" aria-label="The agent asked">
      <Disclosure summary={summary}>
        <Request question={question} />
      </Disclosure>
      {isPermission && <Caution question={question} />}
      <p className="verdict">{verdictOf(asked)}</p>
      {!isPermission && answer.kind === "elicited" && (
        <FormValues form={question.requestedSchema} values={Object.entries(answer.content ?? {})} />
      )}
    </div>
  );
}

function verdictOf({ question, answer, actorUserId: person, rule }: Asked): string {
  if (answer?.kind === "selected" && question.kind === "permission") {
    const option = question.options.find(({ optionId }) => optionId === answer.optionId);
    const choice = `“${revealed(option?.name ?? answer.optionId)}”`;
    const named = rule && `the rule “${revealed(rule)}”`;
    return person
      ? `${person} chose ${choice}${named ? `, and added ${named}` : ""}.`
      : `No person answered. Turnkeeper chose ${choice}${named ? `, by ${named}` : ""}.`;
  }
  if (answer?.kind === "elicited" && answer.action !== "cancel") {
    const verb = answer.action === "accept" ? "answered" : "declined";
    return person ? `${person} ${verb}.` : `No person answered. Turnkeeper ${verb}.`;
  }
  return person ? `${person} closed it without an answer.` : "It closed without an answer.";
}
