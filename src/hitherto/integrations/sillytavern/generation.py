"""What to put in SillyTavern's next prompt, and what to take out of it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

from pydantic import Field

from hitherto.engine import recall
from hitherto.engine.engine import Engine
from hitherto.engine.in_time import in_time
from hitherto.engine.knowing import as_known_to, the_user
from hitherto.engine.transaction import ChatTransaction
from hitherto.engine.turn import Client, PromptRequest, plan_prompt
from hitherto.errors import InvalidValueError
from hitherto.integrations.sillytavern.sync import Place, located
from hitherto.prompt.blocks import Block
from hitherto.prompt.macros import Macros
from hitherto.prompt.placement import is_for_this_turn
from hitherto.prompt.window import is_sent
from hitherto.text.clean import clean_text
from hitherto.timeline.alignment import Seen

_Tokens = Annotated[int, Field(ge=0, le=100_000_000)]

_USABLE, _USABLE_ONCE_MEASURED = 0.9, 0.995
"""Of the prompt. The rest is for SillyTavern's templates, and for where the two counts of tokens differ."""
_WAVERING, _MOST_WAVERING = 0.02, 250
"""Of a small prompt, and in tokens. The counts differ so from turn to turn, and too long a prompt loses a message."""
_SHARE_FOR_A_SEARCH = 0.5
"""Of the time. The rest is for sending what is ready without it."""
_MOST_UNCOVERED = 1000
"""With no memory to stand for them, this many messages are left for SillyTavern to cut."""


@dataclass(frozen=True, slots=True)
class Generation:
    last: int
    """The index of the newest message in the prompt. A reply that is being swiped comes after it."""
    max_tokens: _Tokens
    prompts: str
    """What SillyTavern sends beside the messages and its lorebooks: instructions, the card, notes."""
    lore: str
    """The entries that it is likely to send. Their room is not in `max_tokens`."""
    sample: str
    sample_tokens: _Tokens
    """SillyTavern's count of `sample`, from which its count of everything else is judged."""
    speaker: str = ""
    is_one_text: bool = False
    """As for Text Completion. Otherwise the model's server gets messages with roles."""
    surplus: Annotated[int, Field(ge=-100_000_000, le=100_000_000)] | None = None
    """By how much its prompts have turned out larger than `Plan.tokens`, once one has been measured."""
    seconds: Annotated[float, Field(ge=0, le=3600)] = 3600
    """How much longer the extension will wait."""
    as_the_user: bool = False
    """As for Impersonate, for which SillyTavern names some member as the speaker."""
    reworded: Mapping[int, str] = field(default_factory=dict)
    """By index, the messages that it sends otherwise than they are stored, as after a regex script."""


@dataclass(frozen=True, slots=True)
class Injection:
    text: str
    position: str
    depth: int
    role: str


@dataclass(frozen=True, slots=True)
class DrawnLine:
    chat_id: str
    title: str
    text: str


@dataclass(frozen=True, slots=True)
class Plan:
    """By default, it leaves the prompt untouched."""

    injections: Sequence[Injection] = ()
    start: int = 0
    """The messages before this index leave the prompt."""
    left_out: Sequence[int] = ()
    """So do these, which were hidden, forgotten or deleted in Hitherto, or are kept from the speaker."""
    is_on: bool = False
    drawn: Sequence[DrawnLine] = ()
    """What the injections have from other chats."""
    tokens: int = 0
    """The size that SillyTavern is expected to find, lorebooks aside. 0 if the cutting is left to it."""
    unheard: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """By the index of a message that stays, the sentences that are kept from the speaker."""


def warm_up(engine: Engine, place: Place) -> None:
    """While the user reads and types, so that the chat's first generation need not wait for it."""
    recall.warm_up(engine, located(engine, place)[0])


def plan_for(engine: Engine, place: Place, generation: Generation) -> Plan:
    chat_id, seen = located(engine, place)
    if not 0 <= generation.last < len(seen):
        raise InvalidValueError(f"The chat has no message {generation.last}.")
    with engine.reading(chat_id) as chat:
        if not chat.memory_enabled:
            return Plan()
        seen = seen[: generation.last + 1]
        through = _newest_position(chat, seen)
    plan, seconds = partial(_plan, generation, seen, through), generation.seconds * _SHARE_FOR_A_SEARCH
    return in_time(engine, chat_id, through, clean_text(generation.speaker), seconds, plan)


def _plan(generation: Generation, seen: Sequence[Seen], through: int, chat: ChatTransaction) -> Plan:
    shown = {each.id: index for index, each in enumerate(seen) if not each.hidden}
    speaker = clean_text(generation.speaker)
    chat = as_known_to(chat, the_user(chat)) if generation.as_the_user else chat
    scale, listener = _scale(chat, generation), chat.listener
    prompts = _as_sent(chat, clean_text(generation.prompts), speaker)
    beside, surplus = chat.count_tokens(prompts), generation.surplus
    said = f"{prompts}\n{clean_text(generation.lore)}"
    texts = {
        id_: clean_text(generation.reworded[at]) for id_, at in shown.items() if at in generation.reworded
    }
    taken = beside + int((surplus or 0) / scale)
    client = Client(said, taken, shown.keys(), scans_lorebooks=True, texts=texts)
    budget = int(_usable(generation) / scale)
    plan = plan_prompt(
        chat, PromptRequest(budget, speaker, through, client=client, as_the_user=generation.as_the_user)
    )
    tokens = int((beside + plan.tokens) * scale)
    recent, blocks = plan.window, plan.memory.blocks
    injections = [_injection(block, generation) for block in blocks if block.position != "none"]
    if not injections and len(recent) < _MOST_UNCOVERED:
        uncovered = list(map(listener.as_heard, chat.path.before(through + 1, _MOST_UNCOVERED)))
        recent, tokens = uncovered, tokens * (len(uncovered) == len(recent))
    is_last_whispered = any(m.to and not listener.hears(m) for m in chat.path.find([seen[-1].id]))
    sent = {shown[message.id] for message in recent if is_sent(message) and message.id in shown}
    stored = chat.path.find(id_ for id_ in shown if shown[id_] in sent) if listener.misses_something else []
    start = min(sent, default=generation.last)
    return Plan(
        injections,
        start,
        [
            index
            for index in range(start, generation.last + is_last_whispered)
            if index not in sent and not seen[index].hidden
        ],
        is_on=True,
        drawn=[
            DrawnLine(origin.chat_id, origin.title, line.text)
            for block in blocks
            for origin, line in zip(block.origins, block.lines, strict=False)
        ],
        tokens=tokens,
        unheard={shown[m.id]: cut for m in stored if (cut := listener.unheard_sentences(m))},
    )


def _usable(generation: Generation) -> float:
    room = generation.max_tokens
    if generation.surplus is None:
        return room * _USABLE
    return min(room * _USABLE_ONCE_MEASURED, room - min(room * _WAVERING, _MOST_WAVERING))


def _injection(block: Block, generation: Generation) -> Injection:
    """As a system message, this turn's memory would be refused, or hoisted to where it spoils the cache."""
    role = "user" if is_for_this_turn(block) and not generation.is_one_text else block.role
    return Injection(block.text, block.position, block.depth, role)


def _newest_position(chat: ChatTransaction, seen: Sequence[Seen]) -> int:
    """The prompt must not know what follows: the reply that is being swiped, and turns played in Hitherto."""
    newest = next((found for each in reversed(seen) if (found := chat.path.find([each.id]))), None)
    return newest[0].position if newest else 0


def _as_sent(chat: ChatTransaction, prompts: str, speaker: str) -> str:
    """Much of a preset may be comments, and variables that are set."""
    with suppress(InvalidValueError):
        return Macros(chat.names_for(speaker)).expand(prompts)
    return prompts


def _scale(chat: ChatTransaction, generation: Generation) -> float:
    """SillyTavern's tokens for one of Hitherto's."""
    ours = chat.count_tokens(clean_text(generation.sample))
    return generation.sample_tokens / ours if ours and generation.sample_tokens else 1.0
