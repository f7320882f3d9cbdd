/** Reads a session's past in whole turns, although the server's pages may begin and end inside one. */
import { type Item, ItemList } from "./item-list.js";
import type { HistoryRange, Message, MessagePage } from "./protocol.js";
import { Transcript } from "./transcript.js";

export type ReadMessages = (range: Omit<HistoryRange, "agentSessionId">) => Promise<MessagePage>;

/** Some turns in a row, as they were when they were read. */
export interface Excerpt {
  items: readonly Item[];
  /** The `seq` of the message just before them. Absent if there is none. */
  earlierSeq?: number;
  /** The `seq` of the message just after them. Absent if there is none. */
  laterSeq?: number;
}

const MESSAGES_EACH_WAY = 20;

const isInsideTurn = ({ role, injectedInto }: Message) => role === "agent" || !!injectedInto;

/** It begins with the prompt that started a turn. */
export async function pageBefore(
  read: ReadMessages,
  beforeSeq: number | undefined,
  limit: number,
): Promise<MessagePage> {
  const page = await read({ beforeSeq, limit });
  for (let [first] = page.messages; first && isInsideTurn(first);) {
    [first] = (await read({ beforeSeq: first.seq, limit: 1 })).messages;
    if (first) page.messages.unshift(first);
  }
  return page;
}

export async function excerptAround(read: ReadMessages, seq: number): Promise<Excerpt> {
  const pages = await Promise.all([
    pageBefore(read, seq + 1, MESSAGES_EACH_WAY),
    read({ afterSeq: seq, limit: MESSAGES_EACH_WAY }),
  ]);
  const messages = pages.flatMap((page) => page.messages);
  const readNext = async () =>
    (await read({ afterSeq: messages.at(-1)?.seq ?? seq, limit: 1 })).messages[0];
  let later;
  while ((later = await readNext()) && isInsideTurn(later)) messages.push(later);
  const [earlier] = (await read({ beforeSeq: messages[0]?.seq ?? seq, limit: 1 })).messages;
  const { items } = new ItemList(new Transcript(messages));
  return { items, earlierSeq: earlier?.seq, laterSeq: later?.seq };
}
