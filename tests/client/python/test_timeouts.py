"""A daemon that is frozen or slow. With `retry_for` of 1 s, calls get 2 s and writes get 5 s."""

import math
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from proxy import Proxy

import exampled
from exampled import Selection

LARGE = [{"x": bytes(50_000)}] * 60  # Far more than a socket's buffer holds.


@contextmanager
def frozen(daemon):
    os.kill(daemon.pid, signal.SIGSTOP)
    os.waitpid(daemon.pid, os.WUNTRACED)
    try:
        yield
    finally:
        os.kill(daemon.pid, signal.SIGCONT)


def seconds_to_fail(call):
    start = time.monotonic()
    with pytest.raises(exampled.UnavailableError):
        call()
    return time.monotonic() - start


def test_every_call_gives_up_on_a_frozen_daemon_after_one_timeout(daemon, fill):
    fill(0, 10)
    clients = [exampled.Client(retry_for=1) for _ in range(5)]
    reader, committer = clients[0].read("c"), clients[0].read("c", Selection(cursor="k"))
    committer.commit()
    events = clients[0].event_log("run")
    small, large = (clients[0].writer("w", max_queued_bytes=2 << 20) for _ in range(2))
    for writer in (small, large):
        writer.append(b"")
        writer.flush()
    appended = []
    calls = {
        "handshake": (2, lambda: exampled.Client(retry_for=1)),
        "count": (2, lambda: clients[0].count("c")),
        "delete": (2, lambda: clients[1].delete("nothing")),
        "open": (2, lambda: clients[2].read("c", Selection(follow=True))),
        "next": (2, lambda: next(reader)),
        "event": (2, lambda: events.text(0, "tag", "x" * (1 << 20))),
        "append": (5, lambda: clients[3].append("a", [b""])),
        "large append": (5, lambda: clients[4].append("a", LARGE)),
        "commit": (5, committer.commit),
        "flush": (5, lambda: (small.append(b""), small.flush())),
        "full queue": (5, lambda: appended.extend(map(large.append, LARGE))),
    }
    with ThreadPoolExecutor(len(calls)) as pool, frozen(daemon):
        futures = {name: pool.submit(seconds_to_fail, call) for name, (_, call) in calls.items()}
        for name, (timeout, _) in calls.items():
            assert timeout <= futures[name].result(30) < 2 * timeout, name
    small.close()
    large.close()
    assert clients[0].count("w") == 3 + len(appended)
    assert len(list(reader)) == 10


def test_exit_waits_for_a_frozen_daemon_only_once(daemon):
    script = """if 1:
        import exampled
        writers = [exampled.Client(retry_for=1).writer("c") for _ in range(20)]
        print(flush=True), input()
        for writer in writers:
            writer.append(b"")"""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        with frozen(daemon):
            _, errors = process.communicate(b"\n", timeout=30)
    assert errors.count(b"records that are not stored") == 20


def test_a_follower_gives_up_on_half_a_frame(daemon, fill):
    fill(0, 1)
    cut = threading.Event()

    def on_reply(reply, frame):
        if reply.HasField("batch"):
            cut.set()
            return frame[:-1]
        return b"" if cut.is_set() else frame

    with Proxy(daemon, on_reply) as proxy:
        reader = exampled.Client(proxy.socket, retry_for=1).read("c", Selection(follow=True))
        assert 2 <= seconds_to_fail(lambda: next(reader)) < 4


def test_a_slow_call_may_take_any_time_while_the_daemon_answers_probes(daemon, fill, wait_until):
    fill(0, 3)

    def on_reply(reply, frame):
        if reply.HasField("counted"):
            wait_until(lambda: proxy.connections >= 4)  # Three probes, a second apart.
        return frame

    with Proxy(daemon, on_reply) as proxy:
        assert exampled.Client(proxy.socket, retry_for=0).count("c") == 3


def test_followers_do_not_probe_and_an_infinite_retry_for_outlasts_a_freeze(daemon, fill):
    fill(0, 0)
    unlimited = exampled.Client(retry_for=math.inf)
    with Proxy(daemon, lambda _, frame: frame) as proxy, ThreadPoolExecutor(4) as pool:
        client = exampled.Client(proxy.socket, retry_for=0)
        followers = [client.read(name, Selection(follow=True)) for name in ("c", "new")]
        waits = [pool.submit(next, follower) for follower in followers]
        with frozen(daemon):
            waits.append(pool.submit(unlimited.append, "c", [b""]))
            # This takes as long as the longest of the timeouts that must not apply to the others.
            seconds_to_fail(lambda: client.append("other", [b""]))
            assert not any(wait.done() for wait in waits) and proxy.connections == 3
        client.append("new", [b""])
        assert all(wait.result(60) for wait in waits)
