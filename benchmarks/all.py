"""Runs the benchmarks, one at a time, and writes docs/figures.md from what they print.

With names it runs only those. A benchmark that is not run, cannot run here or breaks keeps its last section.
"""

import argparse
import os
import platform
import re
import sqlite3
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from checkout import ROOT
from plots import FOLDER_VARIABLE
from sections import UNAVAILABLE, progress

TITLES = {
    "speed": "Speed",
    "many_chats": "Many chats",
    "features": "Every feature",
    "odd_chats": "Odd chats",
    "stories": "Memory with a large model",
    "kept_secrets": "Who knows what",
    "corrections": "Corrections",
    "probes": "Recall in role-play",
    "conversations": "Recall in long conversations",
    "pools": "Pools",
    "recall_speed": "Recall beside mem0ai",
    "recaps": "Built-in recaps",
    "scenes": "Scenes",
    "line_check": "The check of a model's lines",
    "cost": "Cost",
    "tokens": "Tokens",
    "prompts": "Full prompts that a provider can cache",
    "truth": "Truth",
    "crashes": "Crashes",
    "timelines": "Branches and old edits",
    "lorebooks": "Large lorebooks",
    "proxy": "The proxy",
    "page": "The page",
    "importing": "Importing",
    "archive": "Local mode",
    "incognito": "Incognito",
    "storage": "Storage",
    "chaos": "Several servers",
}
_SECTION = re.compile(
    r"^## [^\n]*\n\n<!-- (\w+) on ([^\n]*) -->\n\n(.*?)\n\n<sub>([^\n]*)</sub>(?: \*\*([^\n]*)\*\*)?$",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Section:
    machine: str = ""
    body: str = "Not measured yet."
    stamp: str = ""
    trouble: str = ""
    """Why the last attempt gave no figures."""


def this_machine():
    processor = platform.processor() or platform.machine()
    with suppress(OSError, TypeError):
        processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    software = f"{platform.system()}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    return f"{os.cpu_count()} cores of {processor}, {software}"


def is_busy():
    return hasattr(os, "getloadavg") and os.getloadavg()[0] > os.cpu_count() + 1


def measure(script, page):
    """Its section, or else why there is none; and whether it failed."""
    plots = page.with_suffix("")
    plots.mkdir(exist_ok=True)
    # No benchmark may reach the user's own model or library.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HITHERTO_")}
    environment |= {FOLDER_VARIABLE: str(plots), "PYTHONIOENCODING": "utf-8"}
    started, busy = time.monotonic(), is_busy()
    done = subprocess.run([sys.executable, script], env=environment, stdout=subprocess.PIPE, encoding="utf-8")
    said, today = done.stdout.strip(), f"{datetime.now(UTC):%Y-%m-%d}"
    if done.returncode == UNAVAILABLE:
        return f"Not run on {today}. {said}", False
    if not said:
        return f"It broke on {today}.", True
    load = ", on a busy machine" if busy else ""
    stamp = f"`{script.stem}`, measured on {today} in {time.monotonic() - started:,.0f} s{load}."
    return Section(this_machine(), said, stamp, "It failed." * bool(done.returncode)), bool(done.returncode)


def read_sections(page):
    found = _SECTION.findall(page.read_text("utf-8")) if page.exists() else []
    return defaultdict(Section, {name: Section(*fields) for name, *fields in found})


def machines(sections):
    names = defaultdict(list)
    for name, section in sections.items():
        if section.machine:
            names[section.machine].append(f"`{name}`")
    if len(names) == 1:
        return f"The machine: {next(iter(names))}."
    return "\n".join(f"- {machine}: {', '.join(its)}" for machine, its in names.items())


def page_text(sections, titles):
    parts = []
    for name, title in titles.items():
        machine, body, stamp, trouble = vars(sections[name]).values()
        foot = f"<sub>{stamp or f'`{name}`'}</sub>" + (f" **{trouble}**" if trouble else "")
        parts += [f"## {title}", f"<!-- {name} on {machine} -->", body, foot]
    frame = Path(__file__).with_name("frame.md").read_text("utf-8")
    return frame.format(
        machines=machines({name: sections[name] for name in titles}), sections="\n\n".join(parts)
    )


def update(page, scripts, titles):
    """Gives the names of those that failed. The page is written after each, so stopping loses only one."""
    failed = []
    for script in scripts:
        progress(f"== {script.stem}")
        outcome, has_failed = measure(script, page)
        progress(outcome if isinstance(outcome, str) else f"{outcome.body}\n{outcome.stamp}")
        sections = read_sections(page)
        kept = sections[script.stem]
        sections[script.stem] = replace(kept, trouble=outcome) if isinstance(outcome, str) else outcome
        page.write_text(page_text(sections, titles), "utf-8")
        failed += [script.stem] * has_failed
    return failed


def main():
    parser = argparse.ArgumentParser("bench all", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TITLES))
    names = parser.parse_args().names or TITLES
    if unknown := [name for name in names if name not in TITLES]:
        parser.error(f"there is no benchmark {unknown[0]!r}. They are: {', '.join(TITLES)}.")
    scripts = [Path(__file__).with_name(f"{name}.py") for name in names]
    if failed := update(ROOT / "docs" / "figures.md", scripts, TITLES):
        sys.exit(f"Failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
