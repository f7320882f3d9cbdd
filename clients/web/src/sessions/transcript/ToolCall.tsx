import {
  Brain,
  FileText,
  FolderInput,
  Globe,
  type LucideIcon,
  Pencil,
  Search,
  SquareTerminal,
  Trash2,
  Wrench,
} from "lucide-react";
import { createElement, Fragment } from "react";
import type { JsonObject } from "turnkeeper-client";
import { Diff } from "../../text/Diff";
import { CodeBlock } from "../../text/Markdown";
import { asList, asObject, asText, revealed } from "../../text/untrusted";
import { Badge, type Status } from "../../ui/Badge";
import { Disclosure } from "../../ui/Disclosure";
import { ContentBlock } from "./ContentBlock";

const ICONS = new Map<unknown, LucideIcon>([
  ["read", FileText],
  ["edit", Pencil],
  ["delete", Trash2],
  ["move", FolderInput],
  ["search", Search],
  ["execute", SquareTerminal],
  ["think", Brain],
  ["fetch", Globe],
]);

export function titleOf(call: JsonObject): string {
  return revealed(asText(call.title)) || "A tool call";
}

export function ToolCall({ call, isLive }: { call: JsonObject; isLive: boolean }) {
  const content = asList(call.content).map(asObject);
  const icon = createElement(ICONS.get(call.kind) ?? Wrench);
  const status = statusOf(call.status, isLive);
  const summary = (
    <>
      {icon} <span className="grow clipped">{titleOf(call)}</span> {status && <Badge {...status} />}
    </>
  );
  const hasDiff = content.some(({ type }) => type === "diff");
  return (
    <Disclosure className="tool-call" summary={summary} startsOpen={hasDiff}>
      {!hasDiff &&
        (hasInput(call) ? <Value value={call.rawInput} /> : <Value value={titleOf(call)} />)}
      <ToolContent call={call} />
      {content.length === 0 && call.rawOutput !== undefined && <Value value={call.rawOutput} />}
    </Disclosure>
  );
}

export function hasInput({ rawInput }: JsonObject): boolean {
  return rawInput !== undefined && JSON.stringify(rawInput) !== "{}";
}

export function ToolContent({ call, isExact }: { call: JsonObject; isExact?: boolean }) {
  return asList(call.content)
    .map(asObject)
    .map((each, index) =>
      each.type === "diff" ? (
        <Diff
          key={index}
          path={asText(each.path)}
          before={asText(each.oldText)}
          after={asText(each.newText)}
        />
      ) : each.type === "content" ? (
        <ContentBlock key={index} block={asObject(each.content)} isExact={isExact} />
      ) : null,
    );
}

/** An object's fields stand apart, so that a command of several lines reads as it will run. */
export function Value({ value }: { value: unknown }) {
  const block = (each: unknown) => (
    <CodeBlock>
      {revealed(typeof each === "string" ? each : JSON.stringify(each, null, 2))}
    </CodeBlock>
  );
  const fields = Object.entries(asObject(value));
  if (fields.length === 0) return block(value);
  return (
    <dl className="fields">
      {fields.map(([name, each]) => (
        <Fragment key={name}>
          <dt>{revealed(name)}</dt>
          <dd>{block(each)}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

function statusOf(status: unknown, isLive: boolean): Status | undefined {
  if (status === "completed") return undefined;
  if (status === "failed") return { label: "Failed", tone: "bad" };
  if (!isLive) return { label: "Unfinished", tone: "plain" };
  return status === "in_progress"
    ? { label: "Running", tone: "busy" }
    : { label: "Pending", tone: "plain" };
}
