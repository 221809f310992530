"""Adding 10,000 messages and searching them, beside mem0ai. It needs the extra `bench-mem0`.

mem0ai runs with `infer=False`, its embedded store on disk, no telemetry and all-MiniLM-L6-v2 on this machine.
Hitherto runs with its default settings, on disk. Its time to add lasts until its first search has answered,
since it indexes then. Both take all the messages in one call. The messages are sentences of the two stories.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import hitherto
from hitherto.text.sentences import split_sentences

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "benchmarks" / "data"
MESSAGES, SEARCHES, LIMIT = 10_000, 30, 20
MODEL, DIMENSIONS = "Xenova/all-MiniLM-L6-v2", 384


def chat_messages():
    with hitherto.open(None) as library:
        files = (DATA / "night-shift.txt", ROOT / "examples" / "the-salt-road.jsonl")
        texts = [message.text for file in files for message in library.import_file(file).chats[0].messages()]
    sentences, choose = [sentence for text in texts for sentence in split_sentences(text)], random.Random(0)
    return [
        {"role": ("user", "assistant")[n % 2], "content": " ".join(choose.sample(sentences, 3))}
        for n in range(MESSAGES)
    ]


def timed(work):
    """Seconds by the clock, and of CPU time."""
    clock, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - clock, time.process_time() - cpu


def typical(work, queries):
    times = [timed(lambda query=query: work(query)) for query in queries]
    return tuple(map(median, zip(*times, strict=True)))


def time_hitherto(folder, messages, queries):
    with hitherto.open(folder / "library.db") as library:
        chat = library.create_chat("Speed")
        adding = timed(lambda: (chat.extend(messages), chat.recall("first")))
        searching = typical(lambda query: chat.recall(query, LIMIT), queries)
        command = [sys.executable, "-m", "hitherto", "--home", folder, "recall", chat.id, queries[0]]
        cold = timed(lambda: subprocess.run(command, check=True, capture_output=True))
        chat.scenes()
        turn = typical(lambda query: (chat.append("user", query), chat.recall(query, LIMIT)), queries)
    print(f"Hitherto: an append and a search {turn[0] * 1000:.1f} ms; `hitherto recall` {cold[0]:.2f} s")
    return adding, searching


def time_mem0(folder, messages, queries):
    os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder)}
    from mem0 import Memory

    from hitherto.writers.embedding.local import LocalEmbedder

    model = LocalEmbedder(MODEL, download=True)

    class Embedder:
        def embed(self, text, memory_action=None):
            return self.embed_batch([text])[0]

        def embed_batch(self, texts, memory_action=None):
            return model.embed(texts).tolist()

    never_called = {
        "provider": "openai",
        "config": {"api_key": "none", "openai_base_url": "http://127.0.0.1:9"},
    }
    store = {"path": str(folder / "store"), "on_disk": True, "embedding_model_dims": DIMENSIONS}
    memory = Memory.from_config(
        {
            "llm": never_called,
            "embedder": never_called,
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": str(folder / "history.db"),
        }
    )
    memory.embedding_model = Embedder()
    adding = timed(lambda: memory.add(messages, user_id="speed", infer=False))

    def search(query):
        assert memory.search(query, filters={"user_id": "speed"}, top_k=LIMIT)["results"]

    searching = typical(search, queries)
    memory.vector_store.client.close()
    return adding, searching


if __name__ == "__main__":
    if not find_spec("mem0"):
        sys.exit("This needs mem0ai: pip install -e '.[bench-mem0]'")
    probes = json.loads((DATA / "night-shift.probes.json").read_text("utf-8"))["probes"]
    work = chat_messages(), [probe["text"] for probe in probes[:SEARCHES]]
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = time_hitherto(Path(folder), *work), time_mem0(Path(folder), *work)
    print(f"{'ms':24}{'Hitherto':>10}{'mem0ai':>10}  times as fast")
    for job, our_times, their_times in zip((f"adding {MESSAGES:,}", "a search"), ours, theirs, strict=True):
        for clock, our, their in zip(("clock", "CPU"), our_times, their_times, strict=True):
            print(f"{f'{job}, {clock}':24}{our * 1000:10.1f}{their * 1000:10.1f}  {their / our:.1f}")
