import { jsonBytes } from "./frames.js";
import type { JsonObject, Message } from "./protocol.js";

export type Part = NonNullable<Message["parts"]>[number];

type Words = Extract<Part, { text: string }>;

const PART_OVERHEAD = 32;
// The two characters where texts meet: a full stop and a fresh start, or a capital out of nowhere.
const NEW_SENTENCE = /[.!?\u3002\uff01\uff1f][^a-z0-9 \n]|[^A-Z \n(["'/_-][A-Z]/;

/**
 * Folds one turn's ACP updates into the parts of the agent's message, as the server does. Updates
 * come from agents, so no shape is assumed. A part that changes is replaced, never mutated.
 */
export class Reply {
  /** About the bytes of `parts` on the wire, by the server's own count. */
  size = 0;
  /** Everything that the agent said, without its thoughts. Each message starts a line. */
  text = "";
  readonly #parts: Part[] = [];
  readonly #toolCalls = new Map<string, number>();
  #plan: number | undefined;
  #partsClosed: number;
  #wasInterrupted = false;

  /** Carries on from the parts that `session.messages` gave. */
  constructor(parts: readonly Part[] = [], partsClosed = 0) {
    this.#partsClosed = partsClosed;
    for (const part of parts) this.#open(part);
  }

  get parts(): Part[] {
    return [...this.#parts];
  }

  /** Someone else speaks, so more text starts a new part. Returns how many came before. */
  interject(): number {
    return (this.#partsClosed = this.#parts.length);
  }

  add(update: JsonObject): void {
    const { sessionUpdate: kind, content, messageId } = update;
    const text = isObject(content) && content.type === "text" ? content.text : undefined;
    if (
      typeof text === "string" &&
      (kind === "agent_message_chunk" || kind === "agent_thought_chunk")
    ) {
      const type = kind === "agent_message_chunk" ? "text" : "thought";
      if (text) this.#addText({ type, text, ...(typeof messageId === "string" && { messageId }) });
      return;
    }
    if (kind === "agent_message_chunk" && isObject(content)) {
      this.#open({ type: "content", content });
    } else if (kind === "tool_call" || kind === "tool_call_update") {
      this.#addToolCall(update);
    } else if (kind === "plan") {
      this.#put(this.#plan, { type: "plan", plan: update });
    }
    this.#wasInterrupted = true;
  }

  #addText(chunk: Words): void {
    const last = this.#continuedBy(chunk);
    this.#wasInterrupted = false;
    if (!last) return this.#open(chunk);
    this.#parts[this.#parts.length - 1] = { ...last, text: last.text + chunk.text };
    this.size += sizeOf({ type: chunk.type, text: chunk.text });
    if (chunk.type === "text") this.text += chunk.text;
  }

  #continuedBy({ type, text, messageId }: Words): Words | undefined {
    const last = this.#parts.length > this.#partsClosed ? this.#parts.at(-1) : undefined;
    if (last?.type !== type) return undefined;
    if (messageId) return messageId === last.messageId ? last : undefined;
    // A tool's progress may come in mid-sentence, so it parts the text only between two.
    const mayBeParted = this.#wasInterrupted || last.messageId;
    const joint = last.text.slice(-1) + text.charAt(0);
    return mayBeParted && NEW_SENTENCE.test(joint) ? undefined : last;
  }

  #addToolCall(update: JsonObject): void {
    // In ACP, null means unchanged.
    const fields = Object.entries(update).filter(
      ([key, value]) => value !== null && key !== "sessionUpdate",
    );
    const place = this.#toolCalls.get(callId(update));
    const before = place === undefined ? undefined : this.#parts[place];
    const known = before?.type === "toolCall" ? before.toolCall : {};
    const toolCall = { ...known, ...Object.fromEntries(fields) };
    if (place === undefined) return this.#open({ type: "toolCall", toolCall });
    this.#parts[place] = { type: "toolCall", toolCall };
    // Only the fields that change are measured, or a large call would be again for each update.
    let others = Object.keys(known).length;
    for (const [key, value] of fields) {
      if (Object.hasOwn(known, key)) this.size += jsonBytes(value) - jsonBytes(known[key]);
      else this.size += jsonBytes({ [key]: value }) - "{}".length + Math.min(others++, 1);
    }
  }

  #put(place: number | undefined, part: Part): void {
    const before = place === undefined ? undefined : this.#parts[place];
    if (place === undefined || !before) return this.#open(part);
    this.#parts[place] = part;
    this.size += sizeOf(part) - sizeOf(before);
  }

  #open(part: Part): void {
    if (part.type === "toolCall") this.#toolCalls.set(callId(part.toolCall), this.#parts.length);
    if (part.type === "plan") this.#plan = this.#parts.length;
    if (part.type === "text") {
      const needsBreak = this.text && !this.text.endsWith("\n") && !part.text.startsWith("\n");
      this.text += needsBreak ? `\n\n${part.text}` : part.text;
    }
    this.#parts.push(part);
    this.size += PART_OVERHEAD + sizeOf(part);
  }
}

/** A part opens with its quotes or braces already counted. */
function sizeOf(part: Part): number {
  switch (part.type) {
    case "content":
      return jsonBytes(part.content);
    case "toolCall":
      return jsonBytes(part.toolCall) - "{}".length;
    case "plan":
      return jsonBytes(part.plan) - "{}".length;
    default:
      return jsonBytes(part.text) - '""'.length + (part.messageId ? jsonBytes(part.messageId) : 0);
  }
}

function callId({ toolCallId }: JsonObject): string {
  return typeof toolCallId === "string" ? toolCallId : "";
}

function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
