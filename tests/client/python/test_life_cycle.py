"""Objects that are dropped or left open, in a main process and in children of multiprocessing."""

import gc
import os
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

import exampled
from exampled import FixedLen, Selection

CHILDREN = """
import multiprocessing, sys, threading, exampled

kept = []
example = b"\\xff" if sys.argv[3] == "invalid" else b""

def dropped():
    writer = exampled.Client().writer("c", max_delay=600)
    for _ in range(100):
        writer.append(example)
    return writer

def left_open():
    kept.append(dropped())

def in_a_later_thread():
    threading.Thread(target=lambda: (threading.main_thread().join(), left_open())).start()

if __name__ == "__main__":
    child = multiprocessing.get_context(sys.argv[1]).Process(target=globals()[sys.argv[2]])
    child.start()
    child.join()
    sys.exit(child.exitcode)
"""


@pytest.fixture
def run_child(daemon, tmp_path):
    script = tmp_path / "children.py"
    script.write_text(CHILDREN)
    return lambda *arguments: subprocess.run(
        [sys.executable, script, *arguments], capture_output=True, text=True, timeout=60
    )


@pytest.mark.parametrize("target", ["dropped", "left_open", "in_a_later_thread"])
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_child_process_stores_the_records_of_an_open_writer(client, run_child, method, target):
    done = run_child(method, target, "valid")
    assert (done.returncode, done.stderr) == (0, "")
    assert client.count("c") == 100


@pytest.mark.parametrize("target", ["dropped", "left_open"])
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_child_process_that_cannot_store_them_says_so_and_fails(run_child, method, target):
    done = run_child(method, target, "invalid")
    assert done.returncode == 1
    assert done.stderr.count("records that are not stored: record 0 ") == 1


@pytest.fixture
def leaks(client, fill):
    """Gives the descriptors and threads that are new. The cycle collector may not free them."""

    def held():
        return {*os.listdir("/proc/self/fd"), *threading.enumerate()}

    fill(0, 10)
    gc.collect()
    gc.disable()
    before = held()
    yield lambda: held() - before
    gc.enable()


def test_a_dropped_writer_flushes_and_releases_everything(client, leaks, wait_until):
    for _ in range(5):
        client.writer("c", max_delay=600).append(b"")
    wait_until(lambda: not leaks())
    assert client.count("c") == 15


def test_a_dropped_writer_that_has_failed_says_so_and_releases_everything(
    client, leaks, wait_until, caplog
):
    writer = client.writer("c")
    writer.append(b"\xff")
    with suppress(exampled.InvalidArgumentError):
        writer.flush()
    del writer
    wait_until(lambda: not leaks())
    assert "not stored: record 0" in caplog.text


def test_a_closed_writer_holds_nothing(client, leaks):
    with client.writer("c") as writer:
        writer.append(b"")
    assert not leaks() and writer.counts.stored == 1


def test_dropped_clients_readers_and_event_logs_release_their_connections(leaks):
    client = exampled.Client()
    for bad in (b"\xff", bytes(60_000)):
        with suppress(exampled.InvalidArgumentError):
            client.append("c", [bad])
    reader = client.read("c", Selection(cursor="k"), batch_size=1)
    batches = reader.batches()
    tensors = client.read_tensors("c", schema={"n": FixedLen(int)}, batch_size=1)
    events = client.event_log("run")
    next(batches), next(tensors), reader.commit()
    assert len(leaks()) == 5
    del client, reader, batches, tensors, events
    assert not leaks()
