"""Small exports in each app's shape. A tree is a list of (id, parent, role), in the order of writing."""

import base64
import io
import json
import struct
import zipfile
import zlib

from PIL import Image

from hitherto.formats.conversations import families

START = 1_700_000_000


def chain(*roles):
    return [
        (f"n{i}", f"n{i - 1}" if i else None, role) for i, role in enumerate(roles or ("user", "assistant"))
    ]


def chatgpt(tree, current=None, title="Salt", **messages):
    """Each message says its own id. A keyword changes the fields of the message with that id."""
    mapping = {}
    for second, (id_, parent, role) in enumerate(tree):
        content = {"content_type": "text", "parts": [id_]}
        message = {"id": id_, "author": {"role": role}, "create_time": START + second, "content": content}
        mapping[id_] = {"message": message | messages.get(id_, {}), "parent": parent, "children": []}
        if parent in mapping:
            mapping[parent]["children"].append(id_)
    return {"title": title, "mapping": mapping, "current_node": current or tree[-1][0], "id": title}


def claude(tree, current=None, title="Salt", **messages):
    listed = [
        {
            "uuid": id_,
            "text": id_,
            "sender": role.replace("user", "human"),
            "created_at": START + second,
            "parent_message_uuid": parent or "00000000-0000-4000-8000-000000000000",
            **messages.get(id_, {}),
        }
        for second, (id_, parent, role) in enumerate(tree)
    ]
    return {"uuid": title, "name": title, "chat_messages": listed, "current_leaf_message_uuid": current}


def openwebui(tree, current=None, title="Salt", **messages):
    history = {
        id_: {"parentId": parent, "role": role, "content": id_, "timestamp": START + second}
        | messages.get(id_, {})
        for second, (id_, parent, role) in enumerate(tree)
    }
    return {"id": title, "title": title, "chat": {"history": {"messages": history, "currentId": current}}}


def local(*records):
    return {"export_date": "2026-01-01T00:00:00Z", "source": "browser-local", "conversations": list(records)}


def read(value):
    return list(families(io.BytesIO(value if isinstance(value, bytes) else json.dumps(value).encode())))


def texts(file):
    return [message.text for message in file.messages]


def picture(size=(400, 600), kind="PNG"):
    Image.new("RGB", size, "teal").save(file := io.BytesIO(), kind)
    return file.getvalue()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png_with(*chunks, **values):
    """The chunks stand just before the picture's end, where apps put them."""
    encoded = (key.encode() + b"\0" + base64.b64encode(json.dumps(v).encode()) for key, v in values.items())
    plain = picture()
    return plain[:-12] + b"".join([*chunks, *(chunk(b"tEXt", body) for body in encoded)]) + plain[-12:]


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()
