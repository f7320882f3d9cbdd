"""JSON-RPC on the websocket: from bytes to handlers and back."""
