"""The recap alone, as JSON."""

from typing import Any

from hitherto.memory.recaps import Line
from hitherto.memory.story import LoreEntry, Scene, Story


def recap_json(story: Story) -> dict[str, Any]:
    return {
        "title": story.title,
        "messages": len(story.messages),
        "running_recap": story.running_recap.text,
        "scenes": [scene_json(scene) for scene in story.scenes],
        "lore": [lore_json(entry) for entry in story.lore],
    }


def scene_json(scene: Scene) -> dict[str, Any]:
    return {
        "title": scene.title,
        "recap": scene.recap,
        "first_id": scene.first_id,
        "last_id": scene.last_id,
        "messages": scene.message_count,
        "named": scene.named,
        "closed": scene.closed,
        "writer": scene.writer,
        "lines": [line_json(line) for line in scene.lines],
    }


def lore_json(entry: LoreEntry) -> dict[str, Any]:
    return {
        "name": entry.name,
        "type": entry.type,
        "aliases": list(entry.aliases),
        "text": entry.text,
        "facts": [{"attribute": fact.attribute, **line_json(fact.line)} for fact in entry.facts],
    }


def line_json(line: Line) -> dict[str, Any]:
    return {"text": line.text, "kind": line.kind, "message_ids": list(line.message_ids)}
