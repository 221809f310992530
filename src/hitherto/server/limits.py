"""The limits that no operator changes."""

MAX_SIGN_IN_BYTES = 2**20
MAX_REQUEST_BYTES = 32 * 2**20
MAX_UPLOAD_BYTES = 4 * 2**30
MAX_SOCKET_MESSAGE_BYTES = 16 * 2**20
MAX_PRIVATE_BYTES = 256 * 2**20
"""Of a library in memory, and of what is sent to it at once."""

# For one user on one server.
MOST_REQUESTS_AT_ONCE = 16
MOST_CALLS_AT_ONCE = 16
"""To a model. Each is charged only when it ends, so this bounds how far the day's tokens are overshot."""
MOST_SOCKETS = 64
MOST_PRIVATE_LIBRARIES = 16
