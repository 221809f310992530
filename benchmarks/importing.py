"""How an import's time grows with a chat's length, beside parsing its JSON; and a large export's peak memory.

Give the export's size in MB as an argument. It is generated in a temporary folder, and imported by a process
of its own.
"""

import json
import random
import resource
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import hitherto

CHANCE = random.Random(0)
WORDS = "the mules went on along a salt road until light failed and nobody spoke of water or keys".split()  # noqa: SIM905
SENTENCES = [" ".join(CHANCE.choices(WORDS, k=12)).capitalize() + "." for _ in range(1000)]
START = datetime(2024, 3, 5, tzinfo=UTC)


def text(sentences: int) -> str:
    return " ".join(CHANCE.choices(SENTENCES, k=sentences))


def line(number: int) -> str:
    """As SillyTavern writes it: a reply has its swipes."""
    dated = {"send_date": f"{START + timedelta(minutes=number):%Y-%m-%dT%H:%M:%S}.000Z", "extra": {}}
    words, is_user = text(8), bool(number % 2)
    swipes = {} if is_user else {"swipe_id": 0, "swipes": [words], "swipe_info": [dated]}
    fields = {"name": "Ada" if is_user else "Mara", "is_user": is_user, "is_system": False, "mes": words}
    return json.dumps(fields | dated | swipes)


def time_a_chat(folder: Path, messages: int) -> None:
    lines = [line(number) for number in range(messages)]
    (file := folder / f"{messages}.jsonl").write_text("\n".join(lines))
    started = time.process_time()
    for each in lines:
        json.loads(each)
    parsing = time.process_time() - started
    with hitherto.open(folder / f"{messages}.db") as library:
        started = time.process_time()
        (chat,) = library.import_file(file).chats
        seconds = time.process_time() - started
        assert chat.message_count == messages
    each_message = f"{seconds / messages * 1e6:.0f} µs a message"
    print(f"{messages:,} messages: {seconds:.1f} s, {each_message}, {seconds / parsing:.0f} times json.loads")


def conversation(number: int) -> dict[str, Any]:
    """ChatGPT's, of 30 messages."""
    mapping = {}
    for turn in range(30):
        message = {
            "id": f"m{turn}",
            "author": {"role": ("user", "assistant")[turn % 2]},
            "create_time": 1_700_000_000 + number * 100 + turn,
            "content": {"content_type": "text", "parts": [text(50 if turn % 2 else 4)]},
        }
        links = {"parent": f"m{turn - 1}" if turn else None, "children": [f"m{turn + 1}"][: 29 - turn]}
        mapping[f"m{turn}"] = {"id": f"m{turn}", "message": message} | links
    return {
        "title": f"Talk {number}",
        "conversation_id": str(number),
        "mapping": mapping,
        "current_node": "m29",
    }


def weigh_an_export(folder: Path, megabytes: int) -> None:
    count = 0
    with (file := folder / "conversations.json").open("w") as out:
        while out.tell() < megabytes * 1e6:
            out.write(("," if count else "[") + json.dumps(conversation(count)))
            count += 1
        out.write("]")
    command = [
        sys.executable,
        "-m",
        "hitherto",
        "--home",
        str(folder / "home"),
        "import",
        str(file),
        "--json",
    ]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert len(report["chats"]) == count
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    seconds = used.ru_utime + used.ru_stime
    print(f"{megabytes} MB, {count:,} conversations: {peak:.0f} MB at the peak, {seconds:.0f} s of CPU")


if __name__ == "__main__":
    with TemporaryDirectory() as place:
        # First, since a child's peak counts from its parent's size.
        weigh_an_export(Path(place), int(sys.argv[1]) if sys.argv[1:] else 500)
        for length in (10_000, 30_000, 100_000):
            time_a_chat(Path(place), length)
