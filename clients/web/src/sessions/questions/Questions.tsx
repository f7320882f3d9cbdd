import { MessageCircleQuestion, ShieldQuestion } from "lucide-react";
import { type Elicitation, type PermissionQuestion, type RunningTurn } from "turnkeeper-client";
import { isPerson, useAccount } from "../../data/account";
import { asText, revealed } from "../../text/untrusted";
import { listed } from "../../text/wording";
import { ActionButton } from "../../ui/Button";
import { bringIntoView } from "../../ui/scroll";
import { useSession } from "../context";
import { Caution } from "./Caution";
import { ElicitationForm } from "./ElicitationForm";
import { MoreBelow } from "./MoreBelow";
import { Request } from "./Request";

export function Questions({ questions }: { questions: NonNullable<RunningTurn["questions"]> }) {
  const { me } = useAccount();
  const canAnswer = useSession().canEdit && isPerson(me);
  return (
    <div className="questions" aria-live="polite">
      {questions.map((question, index) => (
        <div
          key={question.requestId}
          ref={index === 0 ? bringIntoView : undefined}
          className="question stack"
          role="group"
          aria-label="The agent asks"
        >
          {question.kind === "permission" ? (
            <Permission question={question} canAnswer={canAnswer} />
          ) : (
            <Elicit question={question} canAnswer={canAnswer} />
          )}
          {!canAnswer && <p className="hint">Waiting for a person with edit access to answer.</p>}
          <span className="question-end" />
        </div>
      ))}
    </div>
  );
}

function Permission({ question, canAnswer }: { question: PermissionQuestion; canAnswer: boolean }) {
  const { store, isOwner } = useSession();
  const { requestId, toolCall, options, suggestedRules = [] } = question;
  const once = options.find(({ kind }) => kind === "allow_once");
  const kind = asText(toolCall.kind);
  const choose = (optionId: string, addRules?: true) =>
    store.call("session.control", {
      type: "respondToPermission",
      requestId,
      answer: { kind: "selected", optionId },
      addRules,
    });
  return (
    <>
      <p className="strong">
        <ShieldQuestion /> The agent asks for permission{kind && ` (${revealed(kind)})`}
      </p>
      <Request question={question} />
      {!canAnswer && <Caution question={question} />}
      {canAnswer && (
        <div className="row buttons">
          <Caution question={question} />
          {options.map(({ optionId, name, kind }) => (
            <ActionButton
              key={optionId}
              tone={kind === "allow_once" ? "primary" : undefined}
              run={() => choose(optionId)}
            >
              {revealed(name)}
            </ActionButton>
          ))}
          {isOwner && once && suggestedRules.length > 0 && (
            <ActionButton run={() => choose(once.optionId, true)}>
              Always allow {listed(suggestedRules.map((rule) => `“${revealed(rule)}”`))} here
            </ActionButton>
          )}
          <MoreBelow />
        </div>
      )}
    </>
  );
}

function Elicit({ question, canAnswer }: { question: Elicitation; canAnswer: boolean }) {
  const request = (
    <>
      <p className="strong">
        <MessageCircleQuestion /> The agent asks
      </p>
      <Request question={question} />
    </>
  );
  return canAnswer ? <ElicitationForm question={question}>{request}</ElicitationForm> : request;
}
