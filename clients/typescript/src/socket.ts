/** Node 20 has no WebSocket of its own. */
export async function openSocket(url: string): Promise<WebSocket> {
  if (typeof WebSocket !== "undefined") return new WebSocket(url);
  const { default: NodeSocket } = await import("ws");
  return new NodeSocket(url) as unknown as WebSocket;
}

export function discardSocket(socket: WebSocket): void {
  socket.onopen = socket.onmessage = socket.onclose = null;
  // `ws` throws an error that nobody listens for, and waits 30 s for a dead peer's goodbye.
  socket.onerror = () => {};
  socket.close();
  (socket as { terminate?: () => void }).terminate?.();
}
