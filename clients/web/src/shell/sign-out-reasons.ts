import type { SignOutReason } from "./credentials";

export const SIGN_OUT_REASONS = {
  harness: { tone: "bad", text: "That token is a harness's. The console takes a person's." },
  unknown: {
    tone: "bad",
    text: "The server doesn't accept that token. It is mistyped, or was revoked.",
  },
  revoked: { tone: "bad", text: "You were signed out: your token was revoked." },
  ending: {
    tone: "warn",
    text: "You are signed out here, but this browser's token is valid until the server can be reached. Keep the tab open, and it is ended then.",
  },
  ended: { tone: "plain", text: "You are signed out, and this browser's token has ended." },
  forgotten: {
    tone: "plain",
    text: "You are signed out. The token that you pasted is forgotten here, and is still valid.",
  },
} satisfies Record<string, SignOutReason>;
