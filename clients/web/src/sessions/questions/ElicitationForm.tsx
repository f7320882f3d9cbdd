import type { ReactNode } from "react";
import type { Elicitation, JsonObject } from "turnkeeper-client";
import { ActionButton } from "../../ui/Button";
import { Form } from "../../ui/Form";
import { FieldError } from "../../ui/problems";
import { useSession } from "../context";
import { defaultOf, faultOf, fieldsOf, type FormField, type Typed, valueOf } from "./form-fields";
import { MoreBelow } from "./MoreBelow";
import { SchemaField } from "./SchemaField";
import { useAnswerDrafts } from "./use-answer-drafts";

interface Props {
  question: Elicitation;
  /** What the agent says. It is inside the form, so that the buttons stay in sight beside it. */
  children: ReactNode;
}

export function ElicitationForm({ question, children }: Props) {
  const { requestId, requestedSchema } = question;
  const { store } = useSession();
  const [drafts, setDrafts] = useAnswerDrafts();
  const fields = fieldsOf(requestedSchema);
  const typed = new Map(drafts[requestId]?.typed);
  const typedIn = (field: FormField) => typed.get(field.name) ?? defaultOf(field);
  const keep = (all: Map<string, Typed>, isSent?: boolean) =>
    setDrafts((others) => ({ ...others, [requestId]: { question, typed: [...all], isSent } }));

  const respond = async (action: "accept" | "decline", content?: JsonObject) => {
    keep(typed, true);
    try {
      await store.call("session.control", {
        type: "respondElicitation",
        requestId,
        action,
        content,
      });
    } catch (error) {
      keep(typed);
      throw error;
    }
  };
  const accept = async () => {
    const given = new Map<string, unknown>();
    const faults = new Map<string, string>();
    for (const field of fields) {
      const value = valueOf(field, typedIn(field));
      const fault = await faultOf(field.schema, value);
      if (fault) faults.set(field.name, fault);
      if (value !== undefined) given.set(field.name, value);
    }
    if (faults.size > 0) throw new FieldError(faults);
    await respond("accept", requestedSchema && Object.fromEntries(given));
  };
  return (
    <Form
      submit={accept}
      submitLabel={requestedSchema ? "Answer" : "Done"}
      otherButtons={
        <>
          <ActionButton run={() => respond("decline")}>Decline</ActionButton>
          <MoreBelow />
        </>
      }
    >
      {children}
      {fields.map((field) => (
        <SchemaField
          key={field.name}
          field={field}
          value={typedIn(field)}
          onChange={(value) => keep(new Map(typed).set(field.name, value))}
        />
      ))}
    </Form>
  );
}
