"""What an operator decides about a server."""

from dataclasses import dataclass
from typing import Literal

SaveMode = Literal["none", "local", "server"]
SAVE_MODES: tuple[SaveMode, ...] = ("none", "local", "server")

MAX_REQUEST_BYTES = 32 * 2**20
MAX_UPLOAD_BYTES = 4 * 2**30
MAX_SOCKET_MESSAGE_BYTES = 16 * 2**20


@dataclass(frozen=True, slots=True)
class Options:
    save_modes: tuple[SaveMode, ...] = SAVE_MODES
    allowed_hosts: tuple[str, ...] = ()
    """Names under which the server may be reached, beside those of loopback."""
    allowed_origins: tuple[str, ...] = ()
    """Pages elsewhere that may call the proxy."""
