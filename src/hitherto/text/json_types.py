"""Typed values to and from JSON."""

from typing import Any, Generic, TypeVar, cast

from pydantic import TypeAdapter
from pydantic_core import SchemaValidator

from hitherto.text.cached import cached_property

T = TypeVar("T")


class JsonType(Generic[T]):
    def __init__(self, kind: type[T]) -> None:
        self._kind = kind

    def dump(self, value: T) -> str:
        return self._adapter.dump_json(value, exclude_defaults=True).decode()

    def parse(self, text: str, **options: Any) -> T:
        """Raises pydantic's ValidationError."""
        return cast(T, self._validator.validate_json(text, **options))

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        """Built on first use, since a command needs few of them."""
        return TypeAdapter(self._kind)

    @cached_property
    def _validator(self) -> SchemaValidator:
        """The adapter's own keeps short texts for the whole process, beyond the end of an Incognito chat."""
        return SchemaValidator(self._adapter.core_schema, {"cache_strings": False})
