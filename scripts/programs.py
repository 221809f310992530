"""The programs that the tests drive and pip cannot bring: a browser and PostgreSQL."""

import os
import shutil
import subprocess
import sys

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def require_all(python: str) -> None:
    """Installs what is missing where it has the right to, and otherwise ends with the line to run."""
    if not any(map(shutil.which, _BROWSERS)) and not _install_package("chromium"):
        print("Installing Playwright's Chromium, unless it is there.", file=sys.stderr)
        if subprocess.call([python, "-m", "playwright", "install", "chromium"]):
            sys.exit("The tests need Chromium on PATH. On Debian: sudo apt-get install chromium")
    if not _has_postgresql() and not _install_package("postgresql"):
        sys.exit("The tests need PostgreSQL's initdb. On Debian: sudo apt-get install postgresql")


def _has_postgresql() -> bool:
    # Debian keeps initdb off PATH.
    folder = subprocess.getoutput("pg_config --bindir") if shutil.which("pg_config") else None
    return bool(shutil.which("initdb") or shutil.which("initdb", path=folder))


def _install_package(name: str) -> bool:
    if not (shutil.which("apt-get") and hasattr(os, "geteuid") and os.geteuid() == 0):
        return False
    print(f"The tests need {name}; installing it with apt-get.", file=sys.stderr)
    unattended = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    steps = (["update"], ["install", "--yes", "--no-install-recommends", name])
    return not any(subprocess.call(["apt-get", "-qq", *step], env=unattended) for step in steps)
