"""Time and peak memory to read a large ChatGPT export, beside parsing it whole."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from typing import Any

from hitherto.formats.conversations import families

SENTENCE = "The mules went on along the salt road until the light failed, and nobody spoke of water. "
READERS = {"Hitherto": families, "json.load": json.load}


def conversation(number: int, messages: int) -> dict[str, Any]:
    """Every tenth reply was regenerated."""
    mapping = {}
    for index in range(messages):
        for id_ in (f"m{index}", *[f"other{index}"] * (index % 20 == 19)):
            message = {
                "id": id_,
                "author": {"role": ("user", "assistant")[index % 2], "name": None, "metadata": {}},
                "create_time": 1.7e9 + index,
                "content": {"content_type": "text", "parts": [SENTENCE * (2 + 18 * (index % 2)) + "🐴"]},
                "status": "finished_successfully",
                "metadata": {"model_slug": "model", "citations": [], "finish_details": {"type": "stop"}},
                "recipient": "all",
            }
            mapping[id_] = {"id": id_, "message": message, "parent": f"m{index - 1}"}
    return {"title": f"Road {number}", "mapping": mapping, "current_node": f"m{messages - 1}", "id": number}


def write(path: Path, messages: int, megabytes: int) -> None:
    with path.open("w") as file:
        for number in count():
            file.write(("," if number else "[") + json.dumps(conversation(number, messages)))
            if file.tell() > megabytes * 1e6:
                break
        file.write("]")


def measure(reader: str, path: str) -> None:
    started = time.process_time()
    with Path(path).open("rb") as file:
        read = sum(1 for _ in READERS[reader](file))
    seconds, peak = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"  {reader:10} {read:6,} conversations  {seconds:5.1f} CPU s  {peak:6,.0f} MB at the peak")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "conversations.json"
        for messages, megabytes in ((60, 500), (10_000, 0), (100_000, 0)):
            write(path, messages, megabytes)
            print(f"{path.stat().st_size / 1e6:.0f} MB, {messages:,} messages a conversation", flush=True)
            for reader in READERS:  # Each in its own process, since a peak never falls.
                subprocess.run([sys.executable, __file__, reader, path], check=True)


if __name__ == "__main__":
    measure(*sys.argv[1:]) if sys.argv[1:] else main()
