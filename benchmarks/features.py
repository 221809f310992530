"""Every feature through every way in, on a short chat and on a long one with a large model's memory.

features.py [WORD ...] times only the features whose names have one of the words.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import checkout  # noqa: F401
import long_memory
from long_chats import sillytavern_lines
from long_memory import FACTS_OF_A_MESSAGE, write_memory
from sections import progress, prose, show, table
from support.model_server import ModelServer
from support.served import Served
from timing import timed

import hitherto
from hitherto.engine.handles import engine_of
from hitherto.writers.model.writer import _message_recaps

SIZES = (200, 10_000)
QUERY = "Who kept the key to the harbour office?"
SENT_BY_A_CLIENT = 50


class Feature(NamedTuple):
    """Each way in is a function of a `Case`."""

    name: str
    library: Callable | None = None
    cli: Callable | None = None
    rest: Callable | None = None
    proxy: Callable | None = None
    mcp: Callable | None = None


# Those that only read come first, and those that give the chat relatives last.
FEATURES = [
    Feature(
        "list the chats",
        lambda c: c.library.find_chats(),
        lambda c: c.run("chats"),
        lambda c: c.get("/api/chats"),
        mcp=lambda c: c.tool("list_chats"),
    ),
    Feature(
        "filter the chats",
        lambda c: c.library.find_chats("no such words"),
        rest=lambda c: c.get("/api/chats", q="no such words"),
    ),
    Feature(
        "a page of messages",
        lambda c: c.chat.transcript.page(),
        lambda c: c.run("show", c.id, "--last", 50),
        lambda c: c.get("messages"),
    ),
    Feature("a page of recaps", lambda c: c.chat.recaps.page(), rest=lambda c: c.get("recaps")),
    Feature(
        "find edited recaps",
        lambda c: c.chat.recaps.find("scene", only="edited"),
        rest=lambda c: c.get("recaps/scene", only="edited"),
    ),
    Feature(
        "the story so far",
        lambda c: c.chat.recap(),
        rest=lambda c: c.get("story"),
        mcp=lambda c: c.tool("story_so_far"),
    ),
    Feature(
        "its versions",
        lambda c: c.chat.running_recap().versions(last=20),
        rest=lambda c: c.get("recaps/running/versions"),
    ),
    Feature(
        "all scenes",
        lambda c: c.chat.scenes(),
        lambda c: c.run("scene", "list", c.id),
        lambda c: c.get("scenes"),
    ),
    Feature("the combined recap", lambda c: c.chat.combined_recap(), rest=lambda c: c.get("combined-recap")),
    Feature(
        "the context",
        lambda c: c.chat.context(QUERY),
        lambda c: c.run("context", c.id),
        lambda c: c.send("POST", "context", query=QUERY),
    ),
    Feature(
        "recall",
        lambda c: c.chat.recall(QUERY),
        lambda c: c.run("recall", c.id, QUERY),
        lambda c: c.get("recall", q=QUERY),
        mcp=lambda c: c.tool("recall", query=QUERY),
    ),
    Feature(
        "search all chats",
        lambda c: c.library.recall(QUERY),
        lambda c: c.run("search", QUERY),
        lambda c: c.get("/api/recall", q=QUERY),
    ),
    Feature("a page of facts", lambda c: c.chat.facts(limit=20), rest=lambda c: c.get("facts")),
    Feature(
        "the lore", lambda c: c.chat.lore(), lambda c: c.run("lore", "list", c.id), lambda c: c.get("lore")
    ),
    Feature(
        "a lore entry",
        lambda c: c.chat.auto_lorebook.entry("Mara"),
        rest=lambda c: c.get("lore/entry", name="Mara"),
    ),
    Feature(
        "changed facts",
        lambda c: c.chat.auto_lorebook.changes(),
        rest=lambda c: c.get("lore/facts", only="changes"),
    ),
    Feature(
        "secret facts",
        lambda c: c.chat.auto_lorebook.secrets(),
        rest=lambda c: c.get("lore/facts", only="secrets"),
    ),
    Feature("count the tokens", rest=lambda c: c.send("POST", "commands", line="/countmessagetokens")),
    Feature("the queue", lambda c: c.chat.queue.status(), rest=lambda c: c.get("queue")),
    Feature("export to SillyTavern", lambda c: c.chat.export_files()),
    Feature("export JSON", lambda c: c.chat.export_files("json")),
    Feature("export HTML", lambda c: c.chat.export_files("html")),
    Feature("back up", lambda c: c.library.backup(c.folder / "backup.db", overwrite=True)),
    Feature(
        "a turn",
        lambda c: (c.chat.append("user", c.new()), c.chat.prompt()),
        lambda c: c.run("message", "add", c.id, "user", c.new()),
        lambda c: (
            c.send("POST", "messages", messages=[{"role": "user", "content": c.new()}]),
            c.send("POST", "prompt"),
        ),
        lambda c: c.relay(),
    ),
    Feature(
        "edit far back",
        lambda c: c.chat.edit(c.message(), c.new()),
        rest=lambda c: c.send("PATCH", f"messages/{c.message()}", text=c.new()),
    ),
    Feature(
        "delete far back",
        lambda c: c.chat.delete(c.message()),
        lambda c: c.run("message", "delete", c.id, c.message()),
        lambda c: c.send("DELETE", f"messages/{c.message()}"),
    ),
    Feature(
        "draw a break",
        lambda c: c.chat.end_scene(c.message()),
        rest=lambda c: c.send("PUT", f"messages/{c.message()}/break", title="A"),
    ),
    Feature("edit a scene's recap", lambda c: c.chat.scene_recap(c.message()).edit(c.new())),
    Feature(
        "pin a line",
        lambda c: c.chat.pin(c.chat.find_line(c.line())),
        lambda c: c.run("pin", c.id, c.line()),
        lambda c: c.send("PUT", "pins", text=c.line()),
    ),
    Feature(
        "remember",
        lambda c: c.chat.remember(c.new()),
        lambda c: c.run("remember", c.id, c.new()),
        lambda c: c.send("POST", "facts", text=c.new()),
        mcp=lambda c: c.tool("remember", fact=c.new(), chat=c.id),
    ),
    Feature(
        "strike",
        lambda c: c.chat.strike(c.fact()),
        lambda c: c.run("strike", c.id, c.fact()),
        lambda c: c.send("POST", "strikes", text=c.fact()),
        mcp=lambda c: c.tool("forget", statement=c.fact()),
    ),
    Feature("strike by some words", lambda c: c.chat.strike(c.fact()[1:-1])),
    Feature(
        "hide a hundred", lambda c: c.chat.transcript.mark(c.ids[0], c.ids[99], hidden=next(c.numbers) % 2)
    ),
    Feature("branch, then delete it", lambda c: c.library.delete_chat(c.chat.branch().id)),
    Feature(
        "branch",
        lambda c: c.chat.branch(),
        lambda c: c.run("branch", c.id),
        lambda c: c.send("POST", "branches", kind="branch"),
    ),
    Feature(
        "continue in a new chat",
        lambda c: c.chat.continue_in_new_chat(),
        rest=lambda c: c.send("POST", "branches", kind="sequel"),
    ),
    Feature("compare branches", lambda c: c.chat.compare(c.library.chats()[-1])),
]
WAYS = {"library": "library", "cli": "command", "rest": "REST", "proxy": "proxy", "mcp": "MCP"}


class Case:
    """A chat, and its ways in. A change gets a message or a fact that no other has had."""

    def __init__(self, folder, library, server):
        self.folder, self.library, self._server = folder, library, server
        self.chat, self.numbers = library.chats()[0], count()
        self.id, self.ids = self.chat.id, [message.id for message in self.chat.messages()]
        rng, middle = random.Random(0), len(self.ids) // 2
        self.message = rng.sample(self.ids[middle:-SENT_BY_A_CLIENT], 30).pop
        early = [fact for fact in self.chat.facts() if 0 < fact.message_ids[0] < self.ids[middle - 20]]
        self.fact = [fact.text for fact in rng.sample(early, 30)].pop
        self.line = [line.text for line in self.chat.scenes()[0].lines].pop

    def new(self):
        return f"Mara put {next(self.numbers)} jars of quince in the pantry."

    def run(self, *arguments):
        command = [sys.executable, "-m", "hitherto", "--home", self.folder, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        assert not done.returncode, done.stderr

    def get(self, route, **query):
        self._server.get(self._address(route), params=query).raise_for_status()

    def send(self, method, route, **body):
        self._server.request(method, self._address(route), json=body or {}).raise_for_status()

    def tool(self, name, **arguments):
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": arguments},
        }
        answer = self._server.post(
            "/mcp", json=call, headers={"Accept": "application/json, text/event-stream"}
        )
        assert not answer.json()["result"].get("isError"), answer.text

    def relay(self):
        history = [{"role": m.role, "content": m.text} for m in self.chat.messages(last=SENT_BY_A_CLIENT)]
        body = {"model": "m", "messages": [*history, {"role": "user", "content": self.new()}]}
        headers = self._server.post("/v1/chat/completions", json=body).raise_for_status().headers
        assert (headers.get("X-Hitherto-Chat"), headers.get("X-Hitherto-Untouched")) == (self.id, None)

    def _address(self, route):
        return route if route.startswith("/") else f"/api/chats/{self.id}/{route}"


def prepare(folder, size):
    folder.mkdir()
    lines = (json.dumps(line, ensure_ascii=False) for line in sillytavern_lines(size))
    (folder / "chat.jsonl").write_text("\n".join(lines), "utf-8")
    scene = long_memory._scene

    def with_message_recaps(sources, rng):
        return replace(draft := scene(sources, rng), message_recaps=_message_recaps(draft, sources))

    with (
        hitherto.open(folder / "library.db") as library,
        patch.object(long_memory, "_scene", with_message_recaps),
    ):
        write_memory(library, library.import_file(folder / "chat.jsonl").chats[0].id)


def parse(file):
    with file.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@contextmanager
def locks_held(library):
    """A list that gets the milliseconds of each writing transaction."""
    backend, held = engine_of(library).database.backend, []
    writing = backend.writing

    @contextmanager
    def watched(owner):
        with writing(owner) as connection:
            began = time.perf_counter()
            yield connection
        held.append((time.perf_counter() - began) * 1000)

    with patch.object(backend, "writing", watched):
        yield held


def measure(folder, features):
    """In milliseconds, by feature and way in."""
    times = {}
    with (
        ModelServer() as model,
        hitherto.open(folder / "library.db") as library,
        Served(library) as server,
        locks_held(library) as held,
    ):
        library.configure(writer="builtin")
        library.connections.add("model", base_url=model.url, model="m")
        case = Case(folder, library, server)
        case.tool("recall", query=QUERY)
        case.chat.prompt()
        case.relay()
        for feature in features:
            held.clear()
            for way in (way for way in WAYS if getattr(feature, way)):
                times[feature.name, way] = timed(getattr(feature, way), case).clock
            times[feature.name, "lock"] = max(held, default=0)
            progress(
                f"{feature.name}: "
                + ", ".join(f"{way} {ms:,.0f}" for (name, way), ms in times.items() if name == feature.name)
            )
    return times


def main(words):
    features = [feature for feature in FEATURES if not words or any(word in feature.name for word in words)]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(size)) for size in SIZES]
        for folder, size in zip(folders, SIZES, strict=True):
            prepare(folder, size)
        unit = min(timed(parse, folders[-1] / "chat.jsonl").clock for _ in range(5))
        results = [measure(folder, features) for folder in folders]

    def cell(*key):
        ratios = [times.get(key, 0) / unit for times in results]
        return " / ".join(f"{r:.{(r < 1) + (r < 10)}f}" for r in ratios) if any(ratios) else ""

    rows = [[feature.name, *(cell(feature.name, way) for way in (*WAYS, "lock"))] for feature in features]
    method = f"""At {SIZES[0]:,} / {SIZES[1]:,} messages, with {FACTS_OF_A_MESSAGE} facts a message. Each figure is one
        call, as a multiple of the {unit:.0f} ms that parsing the longer chat's file takes. A command is a new process;
        the other ways share one that has read the chat before. The last column is that process's longest
        write, for which other chats wait. An empty cell was not timed, or the feature is not offered there."""
    show(table(["feature", *WAYS.values(), "write lock"], rows), prose(method))


if __name__ == "__main__":
    main(sys.argv[1:])
