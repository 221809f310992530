"""What a prompt says of who is in the chat: the card, the persona and, in a group, whose turn it is."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from hitherto.cast.records import Character, Group, Persona
from hitherto.context.activation.macros import with_names

_ORIGINAL = re.compile(r"\{\{original\}\}", re.IGNORECASE)
_EXAMPLE_START = re.compile("<START>", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Instructions:
    """The texts of a prompt that are neither memory nor chat. Each is one system message."""

    system: str
    card: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    closing: tuple[str, ...] = ()
    """They follow the chat."""
    in_a_group: bool = False


def instructions(
    system: str,
    card: Character | None,
    persona: Persona | None,
    group: Group | None,
    names: Mapping[str, str],
) -> Instructions:
    """In SillyTavern's default order. In a group, the card and `names` are the speaker's."""
    if not (card or persona or group):
        return Instructions(system)
    user, char = names["user"], names["char"]
    card = card or Character.model_construct(name=char)

    def filled(text: str, original: str = "") -> str:
        return original.join(with_names(piece, names) for piece in _ORIGINAL.split(text)).strip()

    def labelled(*pairs: tuple[str, str]) -> tuple[str, ...]:
        return tuple(label + said for label, text in pairs if (said := filled(text)))

    about = labelled(
        (f"About {user}: ", persona.description if persona else ""),
        ("", card.description),
        (f"{char}'s personality: ", card.personality),
        ("Scenario: ", card.scenario),
    )
    heading = f"[An example of how {char} talks. It is not part of the story.]\n"
    examples = labelled(*((heading, example) for example in _EXAMPLE_START.split(card.mes_example)))
    closing = labelled(("", card.post_history_instructions))
    if group:
        about += (f"[{user} is in a group chat with {', '.join(group.members)}.]",)
        closing += (f"[It is {char}'s turn. Reply as {char}, and speak for nobody else.]",)
    system = with_names(system, names)
    return Instructions(filled(card.system_prompt, system) or system, about, examples, closing, bool(group))


def greetings(card: Character, user: str) -> list[str]:
    texts = (card.first_mes, *card.alternate_greetings)
    return [with_names(text, {"user": user, "char": card.name}) for text in texts if text.strip()]


def scanned_texts(
    card: Character | None, persona: Persona | None, names: Mapping[str, str]
) -> dict[str, str]:
    """For the lorebook entries that look for their keys in the card or the persona."""
    texts = {"persona": persona.description} if persona else {}
    if card:
        texts |= card.model_dump(include={"description", "personality", "scenario", "creator_notes"})
        note = card.extensions.get("depth_prompt")
        if isinstance(note, dict) and isinstance(note.get("prompt"), str):
            texts["depth_prompt"] = note["prompt"]
    return {source: with_names(text, names) for source, text in texts.items()}
