"""Where a model is, and how to call it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from hitherto.errors import InvalidValueError


@dataclass(frozen=True, slots=True)
class Connection:
    """An OpenAI-compatible server, such as `Connection("http://localhost:11434/v1", "llama3.2")`."""

    base_url: str
    model: str = ""
    api_key: str = field(default="", repr=False)
    context_size: int = field(default=16_384, kw_only=True)
    """In tokens. A scene that does not fit is recapped in parts."""
    temperature: float | None = field(default=None, kw_only=True)
    prefill: str = field(default="", kw_only=True)
    """The start of the model's reply, for servers that continue one."""
    timeout: float = field(default=300.0, kw_only=True)
    """Seconds for one call."""
    concurrent_calls: int = field(default=2, kw_only=True)

    def __post_init__(self) -> None:
        try:
            address = urlsplit(self.base_url)
            usable = address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise InvalidValueError("A model's address must look like http://localhost:11434/v1.")
        if self.context_size < 1024:
            raise InvalidValueError("A model's context size must be 1024 tokens or more.")
        if self.concurrent_calls < 1 or self.timeout <= 0:
            raise InvalidValueError("A connection's timeout and concurrent_calls must be above 0.")


def connection_from(environment: Mapping[str, str]) -> Connection | None:
    """The connection that the HITHERTO_ variables give, if they give one."""
    url, model, key, size = (
        environment.get(f"HITHERTO_{name}", "").strip()
        for name in ("BASE_URL", "MODEL", "API_KEY", "CONTEXT_SIZE")
    )
    if not url:
        return None
    if size and not size.isdecimal():
        raise InvalidValueError(f"HITHERTO_CONTEXT_SIZE must be a number of tokens, not {size!r}.")
    return Connection(url, model, key, context_size=int(size)) if size else Connection(url, model, key)
