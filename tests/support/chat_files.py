"""Chat files and stories for the tests of the formats, made without a library."""

import json
from dataclasses import replace

from hitherto.formats.reading import read
from hitherto.formats.writing import render
from hitherto.memory.recaps import Line
from hitherto.memory.story import RunningRecap, Scene, Section, Story

HEADER = {"user_name": "unused", "character_name": "unused", "chat_metadata": {"integrity": "abc"}}


def read_chat(path):
    return read(path.read_bytes(), path.stem)


def line(name, text, **fields):
    """A SillyTavern message; Ada is the user."""
    plain = {"name": name, "is_user": name == "Ada", "is_system": False, "mes": text, "extra": {}}
    return plain | {"send_date": "2024-03-05T14:07:09.123Z"} | fields


def jsonl(*values, ensure_ascii=False):
    return "\n".join(json.dumps(value, ensure_ascii=ensure_ascii) for value in values)


def parsed(text):
    return [json.loads(row) for row in text.split("\n")]


def scene(first, last, *texts, title="", writer="model", closed=True):
    lines = tuple(Line(text, (last,)) for text in texts)
    return Scene(first, last, last - first + 1, title, lines, writer, closed)


def story_of(chat, *, scenes=None, **fields):
    """The file as a story, with ids from 1 and, unless others are given, its own scenes."""
    messages = tuple(replace(message, id=number) for number, message in enumerate(chat.messages, 1))
    if scenes is None:
        scenes, first = [], 1
        for found in chat.scenes:
            texts, writer = found.recaps[found.selected :][:1], "imported" if found.recaps else "builtin"
            scenes.append(scene(first, found.last_index + 1, *texts, title=found.title, writer=writer))
            first = found.last_index + 2
    sections = tuple(Section(one.first_id, one.last_id, one.title, one.lines) for one in scenes)
    running = RunningRecap("\n".join(one.recap for one in scenes), 0, sections)
    enabled = chat.memory_enabled is not False
    story = Story(chat.title, chat.character, chat.user, enabled, messages, tuple(scenes), running, ())
    return replace(story, foreign=chat.foreign, **fields)


def changed(story, index, change, *arguments):
    messages = list(story.messages)
    messages[index] = change(messages[index], *arguments)
    return replace(story, messages=tuple(messages))


def exported(story, name=""):
    return parsed(render(story, "sillytavern", name=name))


def lost(before, after, path=""):
    """The paths at which `after` lacks or alters something of `before`. Additions do not count."""
    if isinstance(before, dict) and isinstance(after, dict):
        found = (lost(before[key], after.get(key, ...), f"{path}/{key}") for key in before)
    elif isinstance(before, list) and isinstance(after, list) and len(before) <= len(after):
        found = (lost(item, after[index], f"{path}/{index}") for index, item in enumerate(before))
    else:
        return [] if before == after else [path]
    return [place for places in found for place in places]
