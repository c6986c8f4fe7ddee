"""The HTTP and WebSocket routes that any client may use."""
