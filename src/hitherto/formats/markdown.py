"""A story as Markdown, to read."""

import re
from collections.abc import Iterable, Iterator

from hitherto.formats.outline import Outline, Part, count
from hitherto.memory.recaps import Line, Source
from hitherto.memory.story import RunningRecap, Story
from hitherto.text.clean import one_line
from hitherto.timeline.messages import Message

# Role-play is written with *emphasis*, which stays. Tags, links, images, headings and fences become text.
_MARKUP = re.compile(r"\\(?=[<\[\]\\])|<(?=[A-Za-z/!?])|\](?=[(\[:])")
_BLOCK_START = re.compile(r"^([ \t]*)(?=#{1,6}(?:\s|$)|```|~~~|[-=]+[ \t]*$)", re.MULTILINE)


def render_recap(story: Story) -> str:
    """The story so far, its scenes and its lore, without the messages."""
    return _document(story, with_messages=False)


def render(story: Story) -> str:
    return _document(story, with_messages=True)


def _document(story: Story, *, with_messages: bool) -> str:
    blocks = [
        f"# {_inline(story.title)}",
        f"{count(len(story.messages), 'message')}, {count(len(story.scenes), 'scene')}",
    ]
    if story.running_recap.text:
        blocks += ["## The story so far", *_running_recap(story.running_recap)]
    parts = [part for part in Outline(story).parts if part.scene or with_messages]
    if parts:
        blocks.append("## Scenes")
    for part in parts:
        blocks += _scene(part)
        if with_messages:
            blocks += map(_message, part.messages)
    if story.lore:
        blocks.append("## Lore")
    for entry in story.lore:
        blocks += [f"### {_inline(entry.name)}", _bullets(fact.line for fact in entry.facts)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _running_recap(recap: RunningRecap) -> Iterator[str]:
    sections = [section for section in recap.sections if section.lines]
    if not sections:
        yield _paragraphs(recap.text)
    for section in sections:
        yield section.title and f"### {_inline(section.title)}"
        yield _bullets(section.lines)


def _scene(part: Part) -> Iterator[str]:
    yield f"### {part.number}. {_inline(part.title)}"
    yield f"*{part.span}{', still open' if part.scene and not part.scene.closed else ''}*"
    if part.scene:
        yield _bullets(part.scene.lines)


def _message(message: Message) -> str:
    state = " (forgotten)" if message.forgotten else " (hidden)" if message.hidden else ""
    return f"**{_inline(message.speaker)}{state}:** {_paragraphs(Source.of(message).text)}".rstrip()


def _bullets(lines: Iterable[Line]) -> str:
    return "\n".join(f"- {_inline(line.text)}" for line in lines)


def _inline(text: str) -> str:
    return _escape(one_line(text))


def _paragraphs(text: str) -> str:
    """Markdown would run lines together; two spaces at the end of one keep its break."""
    return re.sub(r"(?<=\S)\n(?=[^\n])", "  \n", _escape(text.strip()))


def _escape(text: str) -> str:
    return _BLOCK_START.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", text))
