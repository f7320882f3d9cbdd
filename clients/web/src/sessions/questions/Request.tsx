import type { Elicitation, PermissionQuestion } from "turnkeeper-client";
import { OutsideLink } from "../../text/OutsideLink";
import { asText, revealed } from "../../text/untrusted";
import { hasInput, titleOf, ToolContent, Value } from "../transcript/ToolCall";

/** What a question is about. Nothing is cut short: people must see all of what they approve. */
export function Request({ question }: { question: PermissionQuestion | Elicitation }) {
  if (question.kind === "permission") {
    const { toolCall, command } = question;
    // A long input is left out, to make room for the command.
    const hasCommandInInput = typeof toolCall.rawInput === "object";
    return (
      <>
        <p className="verbatim mono">{titleOf(toolCall)}</p>
        {command && !hasCommandInInput && <p className="verbatim mono">{revealed(command)}</p>}
        {hasInput(toolCall) ? (
          <Value value={toolCall.rawInput} />
        ) : (
          !!toolCall.locations && <Value value={toolCall.locations} />
        )}
        <ToolContent call={toolCall} isExact />
      </>
    );
  }
  const { message, url, requestedSchema: form } = question;
  const about = [asText(form?.title), asText(form?.description)].filter(Boolean).join("\n");
  return (
    <>
      <p className="verbatim">{message}</p>
      {about && <p className="verbatim hint">{about}</p>}
      {url && (
        <p>
          <OutsideLink href={url}>{revealed(url)}</OutsideLink>
        </p>
      )}
    </>
  );
}
