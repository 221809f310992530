"""How one JSON value differs from another, as steps that can be stored and replayed."""

from collections.abc import Iterator
from typing import Any

Step = list[Any]
"""`[path, value]` sets the value at a path, and `[path]` removes it."""


def steps(ours: Any, theirs: Any, path: tuple[str | int, ...] = ()) -> Iterator[Step]:
    """What turns `ours` into `theirs`, given that they differ."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key, value in theirs.items():
            if key not in ours:
                yield [[*path, key], value]
            elif ours[key] != value:
                yield from steps(ours[key], value, (*path, key))
        yield from ([[*path, key]] for key in ours if key not in theirs)
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, value in enumerate(theirs):
            if ours[index] != value:
                yield from steps(ours[index], value, (*path, index))
    else:
        yield [list(path), theirs]


def is_step(value: Any) -> bool:
    return isinstance(value, list) and len(value) in (1, 2) and isinstance(value[0], list)


def touches(step: Step, path: list[str | int]) -> bool:
    """Whether the step changes what is at `path`, from above or within."""
    return all(ours == theirs for ours, theirs in zip(step[0], path, strict=False))


def replay(value: Any, step: Step) -> Any:
    """A copy of `value` with the step taken. A step that has nothing to act on changes nothing."""
    match step, value:
        case [[], new], _:
            return new
        case [[str(key)]], dict():
            return {name: item for name, item in value.items() if name != key}
        case [[str(key), *rest], *new], dict() if key in value or not rest:
            return {**value, key: replay(value.get(key), [rest, *new])}
        case [[int(index), *rest], *new], list() if 0 <= index < len(value):
            return [*value[:index], replay(value[index], [rest, *new]), *value[index + 1 :]]
    return value
