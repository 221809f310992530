"""What a message costs to store on each database, and a turn on PostgreSQL beside one on SQLite.

The example story is told three times in one chat, and a stand-in model writes its memory.
"""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from sqlalchemy import func, select  # noqa: E402
from support.model_server import stand_in  # noqa: E402
from support.postgres import run_sql, throwaway_cluster  # noqa: E402

import hitherto  # noqa: E402
from hitherto.store import schema  # noqa: E402
from hitherto.store.copying import copy_database  # noqa: E402
from hitherto.store.database import Database  # noqa: E402

TELLINGS = 3
TURNS = 15
SIZE = "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables"


def fill(file):
    with hitherto.open() as scratch:
        story = scratch.import_file(ROOT / "examples" / "the-salt-road.jsonl").chats[0].messages()
    with hitherto.open(file, model=stand_in) as library:
        chat = library.create_chat("Story")
        chat.extend({"role": m.role, "name": m.name, "content": m.text} for m in story * TELLINGS)
        chat.build()
        with library._database.reading() as transaction:
            counts = (select(func.count()).select_from(table) for table in schema.metadata.sorted_tables)
            return story * TELLINGS, sum(map(transaction.scalar, counts))


def turn(chat, text):
    """Seconds by the clock, and of this process's CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    chat.append("user", text)
    chat.prompt(8000)
    chat.append("assistant", text)
    return time.perf_counter() - wall, time.process_time() - cpu


def measure(file, url):
    for location in (file, url):
        hitherto.open(location).close()
    empty = file.stat().st_size, run_sql(url, SIZE)[0][0]
    messages, rows = fill(file)
    with closing(Database(file)) as source, closing(Database(url)) as target:
        copy_database(source, target)
    full = file.stat().st_size, run_sql(url, SIZE)[0][0]
    count, text = len(messages), sum(len(message.text.encode()) for message in messages)
    print(f"{count:,} messages of {text / count:.0f} bytes: {rows / count:.1f} rows a message")

    with hitherto.open(file) as one, hitherto.open(url) as other:
        chats = one.chats()[0], other.chats()[0]
        times = [[turn(chat, message.text) for chat in chats] for message in messages[:TURNS]]
    for name, before, after, turns in zip(
        ("SQLite", "PostgreSQL"), empty, full, zip(*times, strict=True), strict=True
    ):
        wall, cpu = (1000 * median(seconds) for seconds in zip(*turns, strict=True))
        print(
            f"{name}: {(after - before) / count:,.0f} bytes a message; a turn {wall:.0f} ms, {cpu:.0f} ms of CPU"
        )


if __name__ == "__main__":
    with throwaway_cluster() as cluster, tempfile.TemporaryDirectory() as folder:
        measure(Path(folder) / "library.db", cluster.start(durable=True).url())
