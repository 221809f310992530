"""The WebSocket: replies as they are written, and word of what has changed."""
