"""A pytest plugin: one throwaway PostgreSQL on loopback for the whole run, started by the first test that asks.

With TEST_DATABASE=postgres in the environment, every library that a test opens in its own process is put there.
"""

import fcntl
import os
import shutil
import socket
import subprocess
import tempfile
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import psycopg
import pytest

PASSWORD = "open-sesame-7"
_FOLDER = "TEST_POSTGRES_FOLDER"
_REMOVE = """
read -r _; exec >/dev/null 2>&1
[ -f "$1/data/postmaster.pid" ] && kill -QUIT "$(head -n 1 "$1/data/postmaster.pid")" && sleep 2
rm -rf "$1"
"""
_numbers = count(1)


def programs():
    """The folder that holds initdb and pg_ctl."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    if shutil.which("pg_config"):
        folder = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
        if (folder / "initdb").exists():
            return folder
    raise RuntimeError("These tests need PostgreSQL's programs. On Debian: apt-get install postgresql")


class Cluster:
    """Its state is all in its folder, so that several processes can share it."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self._data = self.folder / "data"

    def start(self, *, durable=False):
        with (self.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self._data.exists():
                self._create(durable)
            if not (self._data / "postmaster.pid").exists():
                self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log")
        return self

    def stop(self, mode="immediate"):
        if (self._data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def url(self, database="postgres"):
        return f"postgresql://tester:{PASSWORD}@127.0.0.1:{(self.folder / 'port').read_text()}/{database}"

    def _create(self, durable):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (self.folder / "port").write_text(str(port))
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            shutil.chown(self.folder / "password", "nobody")
        login = ["--username=tester", "--auth=password", f"--pwfile={self.folder / 'password'}"]
        self._run("initdb", *login, "--encoding=UTF8", "--no-locale", "--no-sync")
        with (self._data / "postgresql.conf").open("a") as settings:
            settings.write(f"port={port}\nlisten_addresses='127.0.0.1'\nunix_socket_directories=''\n")
            settings.write(f"max_connections=200\nfsync={'on' if durable else 'off'}\n")

    def _run(self, program, *arguments):
        user = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root.
        command = [programs() / program, "--pgdata", self._data, *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **user)
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stdout} {done.stderr}")


@contextmanager
def throwaway_cluster():
    """Not yet started. A shell that waits for its input to close removes it, even if this process is killed."""
    cluster = Cluster(tempfile.mkdtemp(prefix="hitherto-postgres-"))
    command = ["sh", "-c", _REMOVE, "sh", cluster.folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        yield cluster
        cluster.stop()


def run_sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # The workers of xdist inherit the variable.
        stack = ExitStack()
        os.environ[_FOLDER] = str(stack.enter_context(throwaway_cluster()).folder)
        config.add_cleanup(stack.close)


@pytest.fixture(scope="session")
def postgres_cluster():
    return Cluster(os.environ[_FOLDER]).start()


@pytest.fixture(scope="session")
def postgres_database(postgres_cluster):
    """One for each process of the run, since locks and connections belong to a database."""
    run_sql(postgres_cluster.url(), f"CREATE DATABASE run{os.getpid()}")
    return f"run{os.getpid()}"


@pytest.fixture
def new_postgres(postgres_cluster, postgres_database):
    """Gives the URL of an empty place for a library: a schema, which is much quicker to make than a database."""
    url, schemas = postgres_cluster.url(postgres_database), []

    def new():
        schemas.append(f"library{next(_numbers)}")
        run_sql(url, f"CREATE SCHEMA {schemas[-1]}")
        return f"{url}?options=-csearch_path%3D{schemas[-1]}"

    yield new
    if schemas:
        run_sql(url, f"DROP SCHEMA {', '.join(schemas)} CASCADE")


@pytest.fixture
def postgres(new_postgres):
    return new_postgres()


@pytest.fixture
def postgres_away(postgres_cluster, postgres_database):
    """Within its block the database has dropped every connection and takes none, as during a restart."""

    @contextmanager
    def away():
        url = postgres_cluster.url()
        run_sql(url, f"ALTER DATABASE {postgres_database} ALLOW_CONNECTIONS false")
        try:
            sessions = f"pg_stat_activity WHERE datname = '{postgres_database}'"
            run_sql(url, f"SELECT pg_terminate_backend(pid, 5000) FROM {sessions}")
            yield
        finally:
            run_sql(url, f"ALTER DATABASE {postgres_database} ALLOW_CONNECTIONS true")

    return away


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def new_location(request, tmp_path):
    """Runs the test on both databases."""
    if request.param == "postgres":
        return request.getfixturevalue("new_postgres")
    return lambda: str(tmp_path / f"library{next(_numbers)}.db")


@pytest.fixture
def location(new_location):
    return new_location()


@pytest.fixture(autouse=True)
def chosen_database(request, monkeypatch):
    if os.environ.get("TEST_DATABASE") == "postgres":
        from hitherto.store.database import Database

        new = request.getfixturevalue("new_postgres")
        urls = defaultdict(new)

        def on_postgres(place):
            return Database(place if isinstance(place, str) else new() if place is None else urls[place])

        for module in ("public.library", "listing"):
            monkeypatch.setattr(f"hitherto.{module}.Database", on_postgres)
