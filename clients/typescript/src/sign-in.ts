import { TurnkeeperError } from "./errors.js";
import { type Incoming, request } from "./frames.js";
import type { NewToken } from "./protocol.js";
import { discardSocket, openSocket } from "./socket.js";

const TIMEOUT_MS = 15_000;

/** Trades the code of a one-time link for a token. */
export async function redeemSignInCode(url: string, code: string): Promise<string> {
  const socket = await openSocket(url);
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    const reply = await new Promise<Incoming>((resolve, reject) => {
      const fail = () => reject(new TurnkeeperError("disconnected", `can't reach ${url}`));
      timer = setTimeout(fail, TIMEOUT_MS);
      socket.onopen = () => socket.send(request("redeem", "signin.redeem", { code }));
      socket.onmessage = (event) => resolve(JSON.parse(event.data as string) as Incoming);
      socket.onerror = socket.onclose = fail;
    });
    if (reply.error) throw TurnkeeperError.from(reply.error);
    return (reply.result as NewToken).token;
  } finally {
    clearTimeout(timer);
    discardSocket(socket);
  }
}
