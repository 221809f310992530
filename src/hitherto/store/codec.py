"""Frozen dataclasses to and from the JSON that the database holds."""

from functools import cached_property
from typing import Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from hitherto.errors import StorageError

T = TypeVar("T")


class Codec(Generic[T]):
    def __init__(self, kind: type[T]) -> None:
        self._kind = kind

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        """Built on first use, since a command needs few of them."""
        return TypeAdapter(self._kind)

    def dump(self, value: T, *, without: set[str] | None = None) -> str:
        return self._adapter.dump_json(value, exclude_defaults=True, exclude=without).decode()

    def load(self, body: str) -> T:
        try:
            return self._adapter.validate_json(body)
        except ValidationError:
            # The cause would quote the chat.
            raise StorageError("The library holds a damaged record. Restore it from a backup.") from None
