/** The fields of an agent's form: its JSON Schema read, and typed values turned into an answer. */
import type { JsonObject } from "turnkeeper-client";
import { matches } from "../../text/patterns";
import { asList, asNumber, asObject, asText } from "../../text/untrusted";
import { counted } from "../../text/wording";
import { plainSchema } from "./plain-schema";

/** As a control holds it. Choices are held as text, and sent as the schema wrote them. */
export type Typed = string | boolean | string[];

export interface Choice {
  text: string;
  value: unknown;
  title: string;
  description: string;
}

export interface FormField {
  name: string;
  label: string;
  /** `lines` is a list of free text. */
  kind: "boolean" | "many" | "lines" | "one" | "number" | "text";
  required: boolean;
  choices: Choice[];
  schema: JsonObject;
}

export function fieldsOf(form: JsonObject | undefined): FormField[] {
  return Object.entries(asObject(form?.properties)).map(([name, each]) => {
    const plain = plainSchema(each, form);
    const schema: JsonObject = { ...plain, items: plainSchema(plain.items, form) };
    const choices = choicesOf(schema.type === "array" ? asObject(schema.items) : schema);
    const required = asList(form?.required).includes(name);
    const label = asText(schema.title) || name;
    return { name, label, kind: kindOf(schema, choices), required, choices, schema };
  });
}

function kindOf({ type }: JsonObject, choices: Choice[]): FormField["kind"] {
  if (type === "boolean") return "boolean";
  if (type === "array") return choices.length > 0 ? "many" : "lines";
  if (choices.length > 0) return "one";
  return isNumeric(type) ? "number" : "text";
}

function isNumeric(type: unknown): boolean {
  return type === "number" || type === "integer";
}

function choicesOf(schema: JsonObject): Choice[] {
  const titles = asList(schema.enumNames);
  const plain = asList(schema.enum).map((value, index) => ({ const: value, title: titles[index] }));
  return [...plain, ...asList(schema.oneOf ?? schema.anyOf)]
    .map(asObject)
    .filter((each) => textOf(each.const))
    .map(({ const: value, title, description }) => {
      const text = textOf(value);
      return { text, value, title: asText(title) || text, description: asText(description) };
    });
}

function textOf(value: unknown): string {
  return asText(value) || (asNumber(value)?.toString() ?? "");
}

export function defaultOf({ kind, schema }: FormField): Typed {
  if (kind === "boolean") return schema.default === true;
  if (kind === "many") return asList(schema.default).map(textOf);
  if (kind === "lines") return asList(schema.default).map(textOf).join("\n");
  const text = textOf(schema.default);
  return schema.format === "date-time" ? onOwnClock(text) : text;
}

/** As a `datetime-local` input takes it. */
function onOwnClock(at: string): string {
  const moment = new Date(at);
  const local = new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000);
  return Number.isNaN(local.getTime()) ? "" : local.toISOString().slice(0, 19);
}

/** Undefined leaves the field out of the answer. */
export function valueOf({ kind, choices, required, schema }: FormField, typed: Typed): unknown {
  if (kind === "boolean") return typed;
  if (kind === "many" || kind === "lines") {
    const list =
      kind === "many"
        ? choices.filter(({ text }) => asList(typed).includes(text)).map(({ value }) => value)
        : linesOf(asText(typed), asObject(schema.items));
    return list.length > 0 || required ? list : undefined;
  }
  if (typed === "") return undefined;
  if (kind === "one") return choices.find(({ text }) => text === typed)?.value;
  if (kind === "number") return Number(typed);
  return schema.format === "date-time" ? new Date(asText(typed)).toISOString() : typed;
}

function linesOf(text: string, items: JsonObject): unknown[] {
  const lines = text.split("\n").map((line) => line.trim());
  return lines.filter(Boolean).map((line) => (isNumeric(items.type) ? Number(line) : line));
}

/** What is wrong with a value, beyond what its control checks, in words that follow its label. */
export async function faultOf(schema: JsonObject, value: unknown): Promise<string | undefined> {
  if (typeof value === "number") return faultOfNumber(schema, value);
  if (typeof value === "string") return faultOfText(schema, value);
  if (!Array.isArray(value)) return undefined;
  const miscount = faultOfCount(value.length, schema.minItems, schema.maxItems, "item");
  if (miscount) return miscount;
  if (schema.uniqueItems && new Set(value).size < value.length) return "can't have an item twice";
  for (const item of value) {
    const fault = await faultOf(asObject(schema.items), item);
    if (fault) return `has an item that ${fault}`;
  }
  return undefined;
}

function faultOfNumber(schema: JsonObject, value: number): string | undefined {
  const [least, most] = [asNumber(schema.minimum), asNumber(schema.maximum)];
  const [above, below] = [asNumber(schema.exclusiveMinimum), asNumber(schema.exclusiveMaximum)];
  const step = asNumber(schema.multipleOf);
  if (!Number.isFinite(value)) return "must be a number";
  if (schema.type === "integer" && !Number.isInteger(value)) return "must be a whole number";
  if (least !== undefined && value < least) return `must be at least ${least}`;
  if (most !== undefined && value > most) return `must be at most ${most}`;
  if (above !== undefined && value <= above) return `must be more than ${above}`;
  if (below !== undefined && value >= below) return `must be less than ${below}`;
  // In binary, 0.3 isn't quite three times 0.1.
  if (step && Math.abs(value / step - Math.round(value / step)) > 1e-9)
    return `must be a multiple of ${step}`;
  return undefined;
}

async function faultOfText(schema: JsonObject, text: string): Promise<string | undefined> {
  const miscount = faultOfCount([...text].length, schema.minLength, schema.maxLength, "character");
  const pattern = asText(schema.pattern);
  if (miscount || !pattern) return miscount;
  // What can't be checked here is left to the agent.
  const fits = (await matches(pattern, text)) ?? true;
  return fits ? undefined : "isn't in the form that the agent asks for";
}

function faultOfCount(count: number, least: unknown, most: unknown, noun: string) {
  if (typeof least === "number" && count < least)
    return `must have at least ${counted(least, noun)}`;
  if (typeof most === "number" && count > most) return `must have at most ${counted(most, noun)}`;
  return undefined;
}

/** A value as a person chose or typed it. */
export function inWords({ choices }: Pick<FormField, "choices">, value: unknown): string {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (Array.isArray(value))
    return value.map((each) => inWords({ choices }, each)).join(", ") || "None";
  const choice = choices.find((each) => each.value === value);
  return choice?.title ?? (typeof value === "string" ? value : JSON.stringify(value));
}
