"""A story as one page that needs no script and loads nothing."""

import re
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from hitherto.formats.outline import Outline
from hitherto.memory.recaps import with_pictures_and_calls
from hitherto.memory.story import Story
from hitherto.text.counting import counted

_SPEAKER = re.compile(r'([^:"“*]{1,60}:) ')
_EMPHASIS = re.compile(r"(?<![\w*])(\*\*?)(?=[^\s*])([^*\n]+)(?<!\s)\1(?![\w*])")


def render(story: Story) -> str:
    folder = files(__package__)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(prose=_prose, quote=_quote, counted=counted, said=with_pictures_and_calls)
    template = environment.from_string((folder / "story.html").read_text("utf-8"))
    style = Markup((folder / "story.css").read_text("utf-8"))
    return template.render(story=story, outline=Outline(story), style=style)


def _prose(text: str) -> Markup:
    """Escaped text, in which role-play's *actions* and **stress** are set as such."""
    return Markup(_EMPHASIS.sub(_emphasise, str(escape(text.strip()))))


def _quote(text: str) -> Markup:
    """A quoted line, with its speaker set back so that the words lead."""
    match = _SPEAKER.match(text)
    if match is None:
        return _prose(text)
    return Markup('<span class="speaker">{}</span> {}').format(match[1], _prose(text[match.end() :]))


def _emphasise(match: re.Match[str]) -> str:
    tag = "em" if match[1] == "*" else "strong"
    return f"<{tag}>{match[2]}</{tag}>"
