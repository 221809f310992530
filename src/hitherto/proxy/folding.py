"""Folds memory into a client's messages, for models that take one system message and then turns in order."""

from collections.abc import Sequence

from hitherto.context.placement import Wire

_INSTRUCTING = ("system", "developer")


def folded_in(prompt: Sequence[Wire], own: Sequence[Wire]) -> list[Wire]:
    """With memory inside the system message, or else inside the user's message that it stands beside."""
    theirs = {id(wire) for wire in own}
    folded: list[Wire] = []
    waiting: list[str] = []
    for wire in prompt:
        if id(wire) not in theirs:
            waiting.append(wire["content"])
            continue
        is_first = all(earlier["role"] in _INSTRUCTING for earlier in folded)
        if waiting and ((wire["role"] == "user" and not is_first) or wire["role"] in _INSTRUCTING):
            wire, waiting = _joined(waiting, wire, []), []
        elif waiting and is_first:
            folded = [_joined([], folded[0], waiting) if folded else _system(waiting)]
            waiting = []
        folded.append(wire)
    if waiting:
        users = [index for index, wire in enumerate(folded) if wire["role"] == "user"]
        if not users:
            return [_system(waiting), *folded]
        folded[users[-1]] = _joined([], folded[users[-1]], waiting)
    return folded


def _system(texts: Sequence[str]) -> Wire:
    return {"role": "system", "content": "\n\n".join(texts)}


def _joined(before: Sequence[str], wire: Wire, after: Sequence[str]) -> Wire:
    content = wire.get("content") or ""
    if isinstance(content, str):
        return wire | {"content": "\n\n".join([*before, content, *after])}
    ahead, behind = ([{"type": "text", "text": text} for text in texts] for texts in (before, after))
    return wire | {"content": [*ahead, *content, *behind]}
