import { Client, redeemSignInCode } from "turnkeeper-client";
import type { Tone } from "../ui/Badge";

export interface Credentials {
  token: string;
  /** A link made this token for this browser alone, so signing out ends it. */
  fromLink: boolean;
}

/** Why a browser is signed out, for its sign-in page. */
export interface SignOutReason {
  text: string;
  tone: Tone;
}

const KEY = "turnkeeper.credentials";

export const socketUrl = new URL("rpc", document.baseURI).href.replace(/^http/, "ws");

/** All tabs share one record, so that the first to learn why it is signed out tells the rest. */
export type Stored = Credentials | SignOutReason | undefined;

export function stored(): Stored {
  return (JSON.parse(localStorage.getItem(KEY) ?? "null") as Stored | null) ?? undefined;
}

export function store(next: Credentials | SignOutReason): void {
  localStorage.setItem(KEY, JSON.stringify(next));
}

export function credentialsIn(record: Stored): Credentials | undefined {
  return record && "token" in record ? record : undefined;
}

/** Calls back when another tab signs in or out. */
export function onOtherTab(listener: () => void): () => void {
  const check = ({ key }: StorageEvent) => key === KEY && listener();
  addEventListener("storage", check);
  return () => removeEventListener("storage", check);
}

export async function redeem(code: string): Promise<Credentials> {
  return { token: await redeemSignInCode(socketUrl, code), fromLink: true };
}

export async function nameOfToken({ token }: Credentials): Promise<string> {
  return (await withClient(token, (client) => client.call("hello", {}))).principal.name;
}

/** The server closes the token's sockets, perhaps before it replies. */
export async function discard({ token, fromLink }: Credentials): Promise<void> {
  if (fromLink)
    await withClient(token, (client) => client.call("token.discard", { token })).catch(() => {});
}

async function withClient<T>(token: string, work: (client: Client) => Promise<T>): Promise<T> {
  const client = new Client({ url: socketUrl, token });
  return work(client).finally(() => client.close());
}
