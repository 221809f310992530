"""Hitherto at each length of chat, beside parsing or rewriting SillyTavern's file of the same chat.

    speed.py [SIZE ...] [--json FILE] [--cpu]

The chats are those of long_chats.py: messages of 1,000 characters, by default 1,000, 10,000 and 100,000.
The library is a SQLite file with default settings and the built-in writer.

The baseline uses the json module, a line at a time. Parsing reads the file and loads every line; rewriting
dumps every line to a new file, syncs it and renames it. It is timed between the rounds of each kind of work,
so that both meet the same load. Times are means by the clock, so a turn pays its share of the scenes and
chapters that it closes. `--cpu` takes CPU time, for a busy machine, and leaves out waiting for the disk.

Memory is the peak resident size of `hitherto serve` over turns, edits, branches and searches in that chat.
"""

import argparse
import gc
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean, median

import httpx2
from long_chats import sillytavern_lines, texts

import hitherto

SIZES = (1000, 10_000, 100_000)
ROUNDS = {"append": 60, "turn": 60, "edit": 15, "branch": 6}
BASELINES_FOR_EACH = 3
SERVED_TURNS = 20
TARGETS = {
    "append": {10_000: 30, 100_000: 300},
    "turn": {10_000: 10, 100_000: 30},
    "edit": {10_000: 10, 100_000: 30},
    "branch": {10_000: 5, 100_000: 5},
    "import": {10_000: 200, 100_000: 200},
    "memory": {10_000: 300, 100_000: 1000},
}
AS_FAST, AS_SLOW, MEGABYTES = "times as fast as rewriting", "times as slow as parsing", "MB at the peak"


@dataclass
class Result:
    work: str
    messages: int
    value: float
    unit: str
    seconds: float | None = None
    baseline_seconds: float | None = None

    @property
    def target(self):
        return TARGETS.get(self.work, {}).get(self.messages)

    def __str__(self):
        times = f"{self.seconds * 1000:11,.1f}{self.baseline_seconds * 1000:10,.1f}" if self.seconds else ""
        row = f"{self.messages:8,}  {self.work:13}{times:21}{self.value:9,.1f} {self.unit:27}"
        if self.target is None:
            return row
        met = self.value >= self.target if self.unit == AS_FAST else self.value <= self.target
        return f"{row}{self.target:6,}{'' if met else '  missed'}"


class ChatFile:
    """What SillyTavern does with a chat."""

    def __init__(self, path, size):
        self.path, self._lines = path, list(sillytavern_lines(size))
        self.rewrite()

    def parse(self):
        with self.path.open(encoding="utf-8") as file:
            return [json.loads(line) for line in file]

    def rewrite(self):
        text = "\n".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) for line in self._lines)
        new = self.path.with_suffix(".new")
        with new.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        new.replace(self.path)


class Player:
    """The kinds of work. Its messages are new to the chat."""

    def __init__(self, chat):
        self._chat, self._texts, self._rng = chat, texts(seed=1), random.Random(1)
        self._old_ids = [scene.first_id for scene in chat.scenes()]
        del self._old_ids[len(self._old_ids) // 2 :]
        self._turns = 0

    def get_ready(self):
        self._text, self._turns = next(self._texts), self._turns + 1

    def append(self):
        self._chat.append(("assistant", "user")[self._turns % 2], self._text)

    def turn(self):
        self.append()
        self._chat.queue.status()
        self._chat.prompt()

    def edit(self):
        self._chat.edit(self._rng.choice(self._old_ids), self._text)
        self._chat.prompt()

    def branch(self):
        self._chat.branch()


def timed(clock, work):
    start = clock()
    work()
    return clock() - start


def measure(folder, size, clock):
    file = ChatFile(folder / "chat.jsonl", size)
    gc.freeze()  # Or the collector would charge the baseline's copy of the chat to whatever is timed.
    with hitherto.open(folder / "library.db") as library:
        parses = [timed(clock, file.parse) for _ in range(2)]
        reading = timed(clock, lambda: library.import_file(file.path).chats[0].build())
        parse = median([*parses, timed(clock, file.parse), timed(clock, file.parse)])
        yield Result("import", size, reading / parse, AS_SLOW, reading, parse)

        (chat,) = library.chats()
        first = timed(clock, chat.prompt)
        yield Result("first prompt", size, first / parse, AS_SLOW, first, parse)
        if not {"recap", "lore", "passages"} <= {block.kind for block in chat.context().blocks}:
            sys.exit("The context lacks a recap, lore or passages, so a turn would be too easy.")

        player = Player(chat)
        for work, rounds in ROUNDS.items():
            ours, theirs = [], []
            for number in range(rounds):
                player.get_ready()
                ours.append(timed(clock, getattr(player, work)))
                if number % (rounds // BASELINES_FOR_EACH) == 0:
                    theirs.append(timed(clock, file.rewrite))
            chat.prompt()  # So that no work is left for the next kind.
            yield Result(work, size, median(theirs) / mean(ours), AS_FAST, mean(ours), median(theirs))
    if sys.platform == "linux":
        yield Result("memory", size, peak_while_serving(folder, chat.id) / 1e6, MEGABYTES)


@contextmanager
def serving(folder):
    command = [sys.executable, "-m", "hitherto", "--home", folder, "serve", "--port=0", "--log-level=warning"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            said = server.stdout.readline()
            if not (address := re.search(r"http://[\d.:]+", said)):
                sys.exit(f"The server did not start: {said}")
            with httpx2.Client(base_url=f"{address[0]}/api/chats", timeout=None, trust_env=False) as client:
                yield server, client
        finally:
            server.terminate()


def peak_while_serving(folder, chat_id):
    """In bytes."""
    with serving(folder) as (server, client):

        def call(method, path, **options):
            return client.request(method, f"/{chat_id}/{path}", **options).raise_for_status().json()

        new = texts(seed=2)
        for number in range(SERVED_TURNS):
            call("POST", "messages", json={"messages": [{"role": "user", "content": next(new)}]})
            call("POST", "prompt", json={})
            if number % 5 == 0:
                (old,) = call("GET", "messages", params={"offset": number, "limit": 1})["messages"]
                call("PATCH", f"messages/{old['id']}", json={"text": next(new)})
                call("GET", "recall", params={"q": old["text"][:100]})
                chat_id = call("POST", "branches", json={})["id"]
        status = Path(f"/proc/{server.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=SIZES)
    parser.add_argument("--json", type=Path, help="a file for the results")
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    results = []
    print(f"{'messages':10}{'work':13}{'ms':>11}{'baseline':>10}{'target':>43}")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            for result in measure(
                Path(folder), size, time.process_time if options.cpu else time.perf_counter
            ):
                print(result, flush=True)
                results.append({**asdict(result), "target": result.target})
    if options.json:
        options.json.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
