"""SillyTavern folders and ChatGPT exports, as dicts from a file's name to its bytes."""

import io
import json
import zipfile

from support.chat_files import HEADER, jsonl, line


def turns(count, prefix="mk", *, start=0, day=5):
    return [
        line(
            ("Mara", "Ada")[n % 2],
            f"{prefix}{n}x",
            send_date=f"2024-03-{day:02}T14:{n // 60:02}:{n % 60:02}.250Z",
        )
        for n in range(start, start + count)
    ]


def chat_file(rows, **metadata):
    return jsonl(HEADER | {"chat_metadata": metadata}, *rows).encode()


def as_json(value):
    return json.dumps(value, indent=4).encode()


def book(content):
    return as_json({"entries": {"0": {"uid": 0, "key": ["lamp"], "content": content}}})


def card(name, description="A keeper.", **fields):
    return as_json({"spec": "chara_card_v2", "data": {"name": name, "description": description, **fields}})


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def conversation(title, parents, current):
    """ChatGPT's. `parents` gives each text the one that it follows, oldest first; "q" starts the user's."""
    mapping = {"root": {"id": "root", "parent": None, "message": None}}
    for moment, (text, parent) in enumerate(parents.items(), 1_700_000_000):
        message = {
            "id": text,
            "author": {"role": "user" if text.startswith("q") else "assistant"},
            "create_time": moment,
            "content": {"content_type": "text", "parts": [text]},
        }
        mapping[text] = {"id": text, "parent": parent or "root", "message": message}
    for name, node in mapping.items():
        node["children"] = [other["id"] for other in mapping.values() if other["parent"] == name]
    return {"title": title, "conversation_id": title, "mapping": mapping, "current_node": current}


def ids(chat):
    return [message.id for message in chat.messages()]


def lineage(chat):
    """By title, for the whole family: the parent's title, and how many messages come from it."""
    found, waiting = {}, [(None, relative) for relative in chat.family()]
    for parent, relative in waiting:
        cut = ids(relative.chat).index(relative.cut_id) + 1 if relative.cut_id else 0
        found[relative.chat.title] = (parent, cut)
        waiting += [(relative.chat.title, child) for child in relative.children]
    return found
