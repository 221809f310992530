"""What an operator decides about a server."""

from dataclasses import dataclass, field
from typing import Literal

SaveMode = Literal["none", "local", "server"]
SAVE_MODES: tuple[SaveMode, ...] = ("none", "local", "server")

SECRET_HEADER = "X-Hitherto-Proxy-Secret"


@dataclass(frozen=True, slots=True)
class Options:
    save_modes: tuple[SaveMode, ...] = SAVE_MODES
    allowed_hosts: tuple[str, ...] = ()
    """Names under which the server may be reached, beside those of loopback."""
    allowed_origins: tuple[str, ...] = ()
    """Pages elsewhere that may call the proxy."""
    exposed: bool = False
    """It can be reached from other machines, so it asks who is calling even if there is no account."""
    user_header: str = ""
    """Where a reverse proxy names the user. It counts only beside `proxy_secret` in SECRET_HEADER."""
    proxy_secret: str = field(default="", repr=False)
