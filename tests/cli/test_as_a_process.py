import json
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.model_server import Scripted

COMMAND = [sys.executable, "-m", "hitherto"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def start(*arguments, **options):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], encoding="utf-8", **pipes | options)


def interrupted_in_the_second_call(server, *arguments):
    second = Scripted(gate=threading.Event())
    server.script(Scripted(), second)
    # A test run in the background ignores Ctrl-C, and its children would too.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with start(*arguments) as process:
        signal.signal(signal.SIGINT, before)
        assert second.arrived.wait(60)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in err) == (130, False)
    return out, err


@pytest.mark.slow
def test_the_example_is_recapped_in_any_locale(example, home):
    with start("recap", example, "--json", env=os.environ | {"PYTHONIOENCODING": "ascii"}) as process:
        out, err = process.communicate()
    story = json.loads(out)
    assert (process.returncode, "warning" in err, home.exists()) == (0, False, False)
    assert story["messages"] >= 300
    assert len(story["scenes"]) > 5
    assert len(story["running_recap"].split()) > 500


@posix_only
@pytest.mark.slow
def test_ctrl_c_in_a_build_keeps_what_was_finished(run, chat, server):
    _, err = interrupted_in_the_second_call(server, "build")
    assert err.index("expect about") < err.index("kept")
    assert [scene.writer for scene in chat.scenes()].count("model") == 1
    assert "Wrote 1 recap " in run("build").out


@posix_only
@pytest.mark.slow
def test_ctrl_c_in_a_recap_prints_what_was_paid_for(source, server):
    out, _ = interrupted_in_the_second_call(server, "recap", source, "--json")
    assert [scene["writer"] for scene in json.loads(out)["scenes"]].count("model") == 1


@posix_only
@pytest.mark.slow
def test_a_closed_pipe_ends_it_quietly(chat):
    reading, writing = os.pipe()
    os.close(reading)
    with start("show", "Mill", stdout=writing, env=os.environ | {"PYTHONUNBUFFERED": ""}) as process:
        os.close(writing)
        assert process.communicate()[1] == ""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.slow
def test_output_to_a_full_disk_gets_one_line(chat):
    with Path("/dev/full").open("w") as full, start("show", "Mill", stdout=full) as process:
        (line,) = process.communicate()[1].splitlines()
    assert (process.returncode, "No space" in line) == (1, True)


@pytest.mark.slow
def test_listing_the_chats_loads_no_engine(chat):
    with start("chats", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}) as process:
        out, err = process.communicate()
    folders = set(re.findall(r" hitherto\.(\w+)", err))
    assert "Mill" in out
    assert "store" in folders
    assert folders.isdisjoint({"engine", "facts", "formats", "memory", "public"})
