import type { Trigger } from "./use-query";

const POLL_MS = 5000;

/** For what no notification announces, such as a harness coming back. */
export const onInterval: Trigger = (_, refresh) => {
  const timer = setInterval(() => document.hidden || refresh(), POLL_MS);
  return () => clearInterval(timer);
};

/** It refreshes nothing, and only makes `task_state` arrive. */
export const followingTasks: Trigger = (client) =>
  // It fails only when the client closes, which the shell shows.
  client.whenOnline(() => void client.call("task.subscribe", {}).catch(() => {}));

/** Only when the server announces a change, to one task or without a key to any. */
export function onTaskNews(key?: string): Trigger {
  return allOf(followingTasks, (client, refresh) =>
    client.on("task_state", (news) => (key === undefined || news.key === key) && refresh()),
  );
}

export const onTaskChange: Trigger = allOf(onTaskNews(), onInterval);

export const onAnyChange: Trigger = allOf(onTaskChange, (client, refresh) =>
  client.on("session_state", refresh),
);

/** Only when the server announces a change to the session. */
export function onSessionNews(id: string): Trigger {
  return (client, refresh) =>
    client.on("session_state", (news) => news.agentSessionId === id && refresh());
}

export function onSessionChange(id: string): Trigger {
  return allOf(onInterval, onSessionNews(id));
}

function allOf(...triggers: Trigger[]): Trigger {
  return (client, refresh) => {
    const stops = triggers.map((each) => each(client, refresh));
    return () => stops.forEach((stop) => stop());
  };
}
