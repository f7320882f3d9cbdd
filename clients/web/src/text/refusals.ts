import { TurnkeeperError } from "turnkeeper-client";
import { sentence } from "./wording";

// These come of two people acting at once, and the server words them with ids and versions.
const RACES: Partial<Record<TurnkeeperError["reason"], string>> = {
  not_queued: "That prompt had already left the queue.",
  not_pending: "That question had already closed.",
  version_conflict: "That prompt was changed meanwhile, so it stays as it is.",
};

export function messageOf(error: Error): string {
  return (error instanceof TurnkeeperError && RACES[error.reason]) || sentence(error.message);
}
