"""The queue in threads, in two processes, and after a kill."""

import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from support.model_server import ModelServer, Scripted
from support.played import PATIENCE, eventually, markers, open_library, play, said

import hitherto
from hitherto.jobs import runner
from hitherto.jobs.schedule import InLine, Wait

BUILDER = """
import sys, hitherto
from hitherto.jobs import runner
runner.LEASE_SECONDS = float(sys.argv[3])
with hitherto.open(sys.argv[1], model=hitherto.Connection(sys.argv[2], "m")) as library:
    chat = library.get_or_create_chat("one")
    chat.append("user", "From the other process.")
    sys.exit(chat.build().left)
"""


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


def held_call(server):
    server.script(answer := Scripted(gate=threading.Event()))
    return answer


@contextmanager
def other_process(location, server, lease=runner.LEASE_SECONDS):
    with subprocess.Popen([sys.executable, "-c", BUILDER, location, server.url, str(lease)]) as process:
        try:
            yield process
        finally:
            process.kill()


def test_chatting_goes_on_during_a_slow_call(server, location):
    slow = held_call(server)
    with open_library(location, hitherto.Connection(server.url, "m"), background=True) as library:
        chat = library.create_chat("Slow")
        ids = play(chat, 4)
        assert slow.arrived.wait(PATIENCE)
        chat.swipe(ids[3], said("new1x"))
        chat.append("user", "And then?")
        assert chat.prompt(8000)[-1]["content"] == "And then?"
        assert [job.state for job in chat.queue.status().jobs] == ["running"]
        slow.gate.set()
        eventually(lambda: not chat.queue.status().jobs)
        (version,) = chat.scene_recap(ids[0]).versions()
        assert markers(version.text) == {"mk0x", "mk1x", "mk2x", "new1x"}


def test_a_large_backlog_waits_in_the_background_for_the_go_ahead(model, location):
    with open_library(location, model, background=True, approval_tokens=3000) as library:
        large, small = library.create_chat("Large"), library.create_chat("Small")
        large.toggle_memory(False)
        play(large, 40)
        large.toggle_memory(True)
        play(small, 4)
        eventually(lambda: not small.queue.status().jobs)
        status = large.queue.status()
        assert (status.hold, status.spent.calls, status.expected.calls) == ("needs approval", 0, 11)
        large.queue.resume()
        eventually(lambda: not large.queue.status().jobs)
        assert large.queue.status().spent.calls == 11


def test_the_background_tries_again_by_itself_but_not_with_a_refused_key(server, location):
    server.script(Scripted(status=503), Scripted(status=401))
    with open_library(location, hitherto.Connection(server.url, "m", "key"), background=True) as library:
        chat, other = library.create_chat("Refused"), library.create_chat("Other")
        play(chat, 4)
        eventually(lambda: chat.queue.status().hold == "refused")
        play(chat, 4)
        play(other, 4)
        eventually(lambda: not other.queue.status().jobs)
        assert len(server.requests) == 3
        chat.queue.retry()
        eventually(lambda: not chat.queue.status().jobs)


def test_a_connections_limit_on_calls_holds_across_chats_and_libraries(server, location):
    def claim(library, key):
        return runner.claim(library._engine, library.get_or_create_chat(key).id, approved=True)

    connection = hitherto.Connection(server.url, "m", concurrent_calls=2)
    with open_library(location, connection) as first, open_library(location, connection) as second:
        for key in "abc":
            play(first.get_or_create_chat(key), 8)
        jobs = [claim(first, "a"), claim(second, "a"), claim(second, "b"), claim(first, "c")]
        assert [type(job) for job in jobs] == [runner.Claim, Wait, runner.Claim, InLine]
        runner.run(first._engine, jobs[0])
        assert isinstance(claim(first, "c"), runner.Claim)


@pytest.mark.slow
def test_two_processes_share_the_work_and_do_none_twice(server, location):
    first = held_call(server)
    with open_library(location, hitherto.Connection(server.url, "m")) as library:
        play(chat := library.get_or_create_chat("one"), 40)
        with other_process(location, server) as process:
            assert first.arrived.wait(PATIENCE)
            first.gate.set()
            assert (chat.build().left, process.wait(PATIENCE)) == (0, 0)
        assert len({request.text for request in server.requests}) == len(server.requests) == 11
        assert (chat.queue.status().spent.calls, chat.message_count) == (11, 41)


def test_a_process_killed_in_a_call_loses_no_write_and_leaves_no_job_stuck(server, location):
    server.script(Scripted())
    second = held_call(server)
    with open_library(location, hitherto.Connection(server.url, "m")) as library:
        play(chat := library.get_or_create_chat("one"), 12)
        with other_process(location, server, lease=0.5):
            assert second.arrived.wait(PATIENCE)
        report = chat.build()
        assert (report.written, report.left, chat.messages()[-1].text) == (2, 0, "From the other process.")


def test_a_runner_that_lost_its_lease_applies_nothing(chat, monkeypatch):
    history = chat.scene_recap(play(chat, 4)[0])
    with monkeypatch.context() as patch:
        patch.setattr(runner, "LEASE_SECONDS", 0)
        late = runner.claim(chat._engine, chat.id, approved=True)
    chat.build()
    runner.finish(chat._engine, late, runner.write(late))
    assert (len(history.versions()), chat.queue.status().spent.calls) == (1, 2)


def test_a_worker_that_is_told_to_stop_leaves_a_long_chats_upkeep():
    with hitherto.open(None) as library:
        chat, signals = library.create_chat(), runner.WorkerSignals()
        chat.extend({"role": "user", "content": f"We row past buoy {n}."} for n in range(2000))
        signals.stop()
        assert runner.run_next_job(library._engine, chat.id, signals).seconds == 0
        with library._engine.reading(chat.id) as opened:
            assert opened.spans.derived_through() < opened.row.last_position / 2
