"""Runs a short chat through Hitherto against the server that HITHERTO_BASE_URL names.

This shows that the wiring works, and nothing of how good the recaps are.
"""

import json
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import hitherto
from hitherto.settings.connection import connection_from

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "the-salt-road.jsonl"
SCENES = (slice(17, 21), slice(47, 51))
SECONDS_FOR_A_CALL = 900  # A small model on one core writes a few tokens a second.


def main():
    connection = connection_from(os.environ)
    if connection is None:
        sys.exit("Set HITHERTO_BASE_URL to a server, such as http://127.0.0.1:8080/v1.")
    rows = [json.loads(row) for row in EXAMPLE.read_text("utf-8").splitlines()[1:]]
    with hitherto.open(None, model=replace(connection, timeout=SECONDS_FOR_A_CALL)) as library:
        library.configure(scene_recap_tokens=64, max_attempts=2)
        chat = library.create_chat("The salt road")
        for scene in SCENES:
            for row in rows[scene]:
                last = chat.append("user" if row["is_user"] else "assistant", row["mes"], name=row["name"])
            chat.end_scene(last.id)
        started = time.monotonic()
        report = chat.build()
        seconds = time.monotonic() - started
        scenes = chat.scenes()

    for scene in scenes:
        print(scene.title or "(no title)")
        for line in scene.lines:
            print(f"  {line.kind}, citing {len(line.message_ids)}: {line.text}")
    kept = sum(line.kind == "written" for scene in scenes for line in scene.lines)
    spent = report.spent
    print(f"\n{report.written} of {len(SCENES)} scenes written, {kept} lines kept, in {seconds:.0f} s")
    print(f"{spent.calls} calls answered, {spent.input_tokens} tokens in, {spent.output_tokens} out")
    print(
        f"{spent.calls - report.written} of those unusable; {report.left} jobs left", *report.errors, sep="\n"
    )
    sys.exit(0 if report.written else 1)


if __name__ == "__main__":
    main()
