"""Commands that say what memory holds and what it costs. None changes anything."""

from collections.abc import Iterable, Iterator

from hitherto.chat import Chat
from hitherto.commands.command import Call, Command, CommandResult, Text
from hitherto.commands.wording import HOLD_CAUSES
from hitherto.context.blocks import Block
from hitherto.errors import InvalidValueError
from hitherto.memory.story import LoreEntry
from hitherto.settings.budgets import CONTEXT_BUDGET, PROMPT_BUDGET
from hitherto.text.counting import counted
from hitherto.timeline.messages import Message

_PAGE = 500
_MOST_DIGITS = 10


def _injection(call: Call) -> CommandResult:
    context = call.chat.context(budget=_budget(call, CONTEXT_BUDGET))
    if not call.chat.memory_enabled:
        return CommandResult(notice=HOLD_CAUSES["memory off"])
    parts = [*map(_describe_block, context.blocks), *(f"Left out: {what}" for what in context.left_out)]
    return CommandResult("\n\n".join(parts), f"Memory takes {counted(context.tokens, 'token')}.")


def _describe_block(block: Block) -> str:
    place = f"in_chat at depth {block.depth}" if block.position == "in_chat" else block.position
    return f"--- {block.kind}: {counted(block.tokens, 'token')}, {place}, as {block.role}\n{block.text}"


def _count_tokens(call: Call) -> CommandResult:
    entries = call.chat.lore()
    lore = _tokens(call, (entry.text for entry in entries))
    rows = (
        f"Messages: {counted(_chat_tokens(call), 'token')} in {counted(call.chat.message_count, 'message')}",
        f"Running recap: {counted(call.chat.recap().tokens, 'token')}",
        f"Lore: {counted(lore, 'token')} in {counted(len(entries), 'entry', 'entries')}",
    )
    return CommandResult("\n".join(rows))


def _count_effective_tokens(call: Call) -> CommandResult:
    budget = _budget(call, PROMPT_BUDGET)
    prompt = _tokens(call, (_text_of(message["content"]) for message in call.chat.prompt(budget)))
    whole = _chat_tokens(call)
    rows = (
        f"The whole chat: {counted(whole, 'token')}",
        f"The next prompt, within {budget:,}: {counted(prompt, 'token')}",
        f"{'Saved' if whole >= prompt else 'Added'}: {counted(abs(whole - prompt), 'token')}",
    )
    return CommandResult("\n".join(rows), "" if call.chat.memory_enabled else HOLD_CAUSES["memory off"])


def _text_of(content: str | list[dict[str, str]] | None) -> str:
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""


def _entry_size(call: Call) -> CommandResult:
    entry = call.chat.auto_lorebook.entry(call.text)
    return CommandResult(f"{_describe_entry(call, entry)}\n{entry.text}", _already_condensed(call))


def _entry_sizes(call: Call) -> CommandResult:
    rows = [_describe_entry(call, entry) for entry in call.chat.lore()]
    return CommandResult("\n".join(rows), _already_condensed(call) if rows else "This chat has no lore yet.")


def _describe_entry(call: Call, entry: LoreEntry) -> str:
    facts = f"{len(entry.facts):,} of {counted(len(entry.all_facts), 'fact')}"
    return f"{entry.name}: {counted(call.library.count_tokens(entry.text), 'token')}, {facts}"


def _already_condensed(call: Call) -> str:
    size = call.chat.settings.lore_entry_tokens
    return f"Nothing was changed: an entry above {size:,} tokens (lore_entry_tokens) is condensed by itself."


def _budget(call: Call, default: int) -> int:
    digits = call.text.replace(",", "")
    if call.text and not (digits.isdecimal() and len(digits) <= _MOST_DIGITS):
        raise InvalidValueError(f"The budget is a number of tokens; got {call.text!r:.60}.")
    return int(digits or default)


def _chat_tokens(call: Call) -> int:
    return _tokens(call, (message.text for message in _in_pages(call.chat)))


def _tokens(call: Call, texts: Iterable[str]) -> int:
    return sum(map(call.library.count_tokens, texts))


def _in_pages(chat: Chat) -> Iterator[Message]:
    """So that a long chat is never in memory whole."""
    page = chat.messages(last=_PAGE)
    while page:
        yield from page
        page = chat.messages(last=_PAGE, before=page[0].id)


REPORTS = (
    Command(
        "log_scene_recap_injection",
        f"Returns the memory that fits a budget ({CONTEXT_BUDGET:,} tokens), with each block's place and cost.",
        _injection,
        Text("budget"),
    ),
    Command(
        "countmessagetokens",
        "Returns the tokens in the messages, the running recap and the lore.",
        _count_tokens,
    ),
    Command(
        "countmessagetokenseffective",
        f"Returns what the next prompt saves on the whole chat, within a budget ({PROMPT_BUDGET:,} tokens).",
        _count_effective_tokens,
        Text("budget"),
    ),
    Command(
        "compact-entry",
        "Returns a lore entry as it is condensed. Entries are condensed by themselves, so it changes nothing.",
        _entry_size,
        Text("entry", required=True, choices=lambda call: (entry.name for entry in call.chat.lore())),
    ),
    Command(
        "compactlorebook",
        "Returns every lore entry's size, and how many of its facts it shows. It changes nothing.",
        _entry_sizes,
        aliases=("compactlb", "compactall"),
    ),
)
