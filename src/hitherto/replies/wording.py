"""What is stored of the pieces that a model has sent so far."""

from dataclasses import dataclass, field

from hitherto.replies.turn import Reply
from hitherto.writers.model.replies import split_reasoning

_NO_SPACE_BEFORE = ".,;:!?)]}…”’。、！？"


@dataclass(slots=True)
class Received:
    speaker: str
    earlier_text: str
    earlier_reasoning: str
    texts: list[str] = field(default_factory=list)
    thoughts: list[str] = field(default_factory=list)

    @classmethod
    def for_reply(cls, reply: Reply) -> "Received":
        return cls(reply.speaker, reply.text, reply.reasoning)

    def read(self) -> tuple[str, str]:
        """The whole text and the whole reasoning."""
        text, tagged = split_reasoning("".join(self.texts))
        if self.speaker:  # A group's prompt puts names before its messages, and models follow suit.
            text = text.removeprefix(f"{self.speaker}:").lstrip()
        thoughts = (self.earlier_reasoning, "".join(self.thoughts).strip() or tagged)
        return _joined(self.earlier_text, text), "\n\n".join(filter(None, thoughts))


def _joined(earlier: str, more: str) -> str:
    touching = not (earlier and more) or earlier[-1].isspace() or more[0] in _NO_SPACE_BEFORE
    return earlier + ("" if touching else " ") + more
