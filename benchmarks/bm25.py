"""The baseline of the recall benchmarks: SQLite's BM25, with Porter stems and no stop words."""

import re
import sqlite3

from hitherto.text.stop_words import STOP_WORDS


class Bm25:
    def __init__(self, texts):
        self._database = sqlite3.connect(":memory:")
        self._database.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize='porter unicode61')")
        self._database.executemany("INSERT INTO texts(rowid, text) VALUES (?, ?)", enumerate(texts))

    def search(self, query):
        """The indexes of the texts that match, best first."""
        words = {word for word in re.findall(r"\w\w+", query.lower()) if word not in STOP_WORDS}
        match = " OR ".join(f'"{word}"' for word in sorted(words)) or '""'
        rows = self._database.execute("SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY rank", [match])
        return [index for (index,) in rows]
