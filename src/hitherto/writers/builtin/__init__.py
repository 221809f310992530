"""The built-in writer: it quotes a scene's most telling sentences, with their speakers."""

from collections.abc import Sequence

from hitherto.memory.condense import condense
from hitherto.memory.recaps import Draft, Line, Source, cite
from hitherto.text.sentences import split_sentences
from hitherto.text.tokens import estimate_tokens
from hitherto.text.words import content_words


def recap_scene(sources: Sequence[Source], tokens: int) -> Draft:
    lines = [line for source in sources if (line := recap_message(source))]
    return Draft("", tuple(condense([lines], tokens, estimate_tokens)[0] or lines[:1]))


def recap_message(source: Source) -> Line | None:
    best = max(split_sentences(source.text), key=lambda text: len(content_words(text)), default=None)
    return cite(f"{source.speaker}: {best[:300]}", [source], "quote") if best else None


def recap_chapter(parts: Sequence[Draft], tokens: int) -> Draft:
    groups = condense([part.lines for part in parts], tokens, estimate_tokens)
    return Draft(parts[0].title if parts else "", tuple(line for group in groups for line in group))
