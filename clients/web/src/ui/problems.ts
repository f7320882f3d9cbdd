/** Finds the field that a problem is about, and words it with that field's label and unit. */
import { createContext } from "react";
import { TurnkeeperError } from "turnkeeper-client";
import { messageOf } from "../text/refusals";
import { counted, sentence } from "../text/wording";

/** The words for each field, by the id of its box. Those for the whole form are under "". */
export type Problems = ReadonlyMap<string, string>;

export const ProblemsContext = createContext<Problems>(new Map());

/** A form's own refusal. It maps fields' names to words that follow their labels. */
export class FieldError extends Error {
  constructor(readonly faults: ReadonlyMap<string, string>) {
    super("a field isn't filled in as it must be");
  }
}

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

function boxOf(control: Element): HTMLElement | null {
  return control.closest("[data-label]");
}

/** What the browser finds wrong. Its own bubbles name no field, and vanish. */
export function problemsOfControls(form: HTMLFormElement): Problems {
  const invalid = form.querySelectorAll<Control>(":is(input, select, textarea):invalid");
  return new Map(
    Array.from(invalid, (control) => {
      const box = boxOf(control);
      return [box?.id ?? "", sentence(`${box?.dataset.label ?? "this"} ${faultOf(control)}`)];
    }),
  );
}

export function problemsOfError(form: HTMLFormElement, error: Error): Problems {
  const boxes = [...form.querySelectorAll<HTMLElement>("[data-label]")];
  const named = (name: unknown) => boxes.find((box) => box.dataset.name === name);
  if (error instanceof FieldError) {
    return new Map(
      Array.from(error.faults, ([name, fault]) => {
        const box = named(name);
        return [box?.id ?? "", sentence(`${box?.dataset.label ?? name} ${fault}`)];
      }),
    );
  }
  const { reason, data } = error instanceof TurnkeeperError ? error : { reason: "", data: {} };
  const box =
    ("field" in data && named(data.field)) ||
    boxes.find(({ dataset }) => dataset.refusals?.split(" ").includes(reason));
  const message = inUnit(messageOf(error), Number(box?.dataset.unit ?? 1));
  return new Map([[box?.id ?? "", inPlainWords(message, (name) => named(name)?.dataset.label)]]);
}

/** The server names fields as the wire does, in backticks. */
export function inPlainWords(message: string, labelOf: (name: string) => string | undefined) {
  const spaced = (name: string) => name.replace(/[A-Z]/g, (first) => ` ${first.toLowerCase()}`);
  return sentence(
    message.replace(/`([a-z][A-Za-z]*)`/g, (_, name: string) => labelOf(name) ?? spaced(name)),
  );
}

/** `unit` is how many of the wire's units make one of the field's. */
function inUnit(message: string, unit: number): string {
  if (unit === 1) return message;
  return message
    .replace(/at least 1(?=\.$)/, "more than 0")
    .replace(
      /(at least|at most|less than) (\d+)(?=\.$)/,
      (_, bound, wire) => `${bound} ${wire / unit}`,
    );
}

function faultOf(control: Control): string {
  const { validity } = control;
  const { type, min, max, minLength, maxLength } = control as HTMLInputElement;
  if (validity.badInput) return type === "number" ? "must be a number" : "is only partly filled in";
  if (validity.valueMissing) return type === "select-one" ? "needs a choice" : "can't be empty";
  if (validity.rangeUnderflow) return `must be at least ${min}`;
  if (validity.rangeOverflow) return `must be at most ${max}`;
  if (validity.stepMismatch) return "must be a whole number";
  if (validity.tooShort) return `must have at least ${counted(minLength, "character")}`;
  if (validity.tooLong) return `must have at most ${counted(maxLength, "character")}`;
  if (type === "email") return "must be an email address, such as ada@example.com";
  return "must be a whole address, such as https://example.com/page";
}
