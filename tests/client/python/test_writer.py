"""The pipelined writer."""

import contextlib
import resource
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from proxy import Proxy

import exampled
from exampled import AppendCounts


def stored(client):
    return [int(record.features()["n"][0]) for record in client.read("c")]


def forget_sources(daemon):
    daemon.kill()
    with contextlib.closing(sqlite3.connect(f"{daemon.state_dir}/store.db")) as store, store:
        assert store.execute("DELETE FROM sources").rowcount == 1
    daemon.start()


def test_each_record_is_stored_once_through_kills(daemon, client):
    with client.writer("c", max_delay=0) as writer:
        for n in range(3000):
            writer.append({"n": n, "padding": bytes(3000)})
            if n % 700 == 699:
                daemon.restart()
    assert writer.counts == AppendCounts(stored=3000)
    assert stored(client) == list(range(3000))


def test_records_go_out_without_a_flush(client, wait_until):
    with client.writer("c") as writer:
        for n in range(3):
            writer.append({"n": n})
            wait_until(lambda: writer.counts.stored == n + 1)
        assert stored(client) == [0, 1, 2]


def test_threads_share_a_writer_with_a_small_queue(client):
    with client.writer("c", max_queued_bytes=5000) as writer, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: writer.append({"n": n}), range(1000)))
    assert sorted(stored(client)) == list(range(1000))


@pytest.mark.parametrize("good", [0, 5])
def test_a_refused_record_stops_the_writer_after_those_before_it(client, fill, good):
    fill(-1, 0)
    writer = client.writer("c", source="log", max_delay=60)
    for n in range(10):
        writer.append(b"\xff" if n == good else {"n": n}, position=str(n))
    for call in (writer.flush, lambda: writer.append(b""), writer.close):
        with pytest.raises(exampled.InvalidArgumentError, match=f"record {good} ") as caught:
            call()
    assert caught.value.refusal.position == str(good).encode()
    assert stored(client) == list(range(-1, good))
    with client.writer("c", source="log") as successor:
        assert successor.start_position == (b"4" if good else b"")


def test_skipped_records_are_counted_and_reported(client):
    refusals = []
    with client.writer("c", skip_invalid=True, on_refusal=refusals.append) as writer:
        writer.append({"n": 0}, "t")
        writer.flush()
        with pytest.raises(ValueError, match="51,200"):
            writer.append(bytes(60_000))
        writer.append(b"\xff")
        writer.append({"n": 0}, "t")
    assert writer.counts == AppendCounts(stored=1, duplicates=1, skipped=1)
    assert [refusal.index for refusal in refusals] == [1]


def test_a_new_writer_takes_a_source_over_at_its_offset(client):
    old = client.writer("c", source="log")
    old.append({"n": 0}, position="line 1")
    old.set_position("line 9")
    old.flush()
    with client.writer("c", source="log") as new:
        assert new.start_position == b"line 9"
        new.append({"n": 1})
    assert new.counts == AppendCounts(stored=1)
    old.append({"n": 2})
    with pytest.raises(exampled.AbortedError):
        old.close()
    assert stored(client) == [0, 1]


def test_a_writer_that_gave_up_keeps_its_queue_for_the_next_flush(daemon, client):
    writer = exampled.Client(retry_for=0).writer("c", max_delay=60)
    daemon.kill()
    writer.append({"n": 0})
    with pytest.raises(exampled.UnavailableError):
        writer.flush()
    daemon.start()
    writer.close()
    assert stored(client) == [0]


def test_a_full_disk_stops_the_writer_until_there_is_room(daemon, client, fill):
    fill(0, 1)
    writer = client.writer("c", max_delay=60)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    writer.append({"n": 1})
    with pytest.raises(exampled.ResourceExhaustedError):
        writer.flush()
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    writer.close()
    assert stored(client) == [0, 1]


def test_an_append_that_may_not_wait_is_refused_by_a_full_queue(daemon, client):
    with client.writer("c", max_queued_bytes=1) as writer:
        daemon.kill()
        writer.append({"n": 0}, wait=False)
        with pytest.raises(exampled.ResourceExhaustedError, match="full"):
            writer.append({"n": 1}, wait=False)
        daemon.start()
    assert stored(client) == [0]
    with pytest.raises(exampled.FailedPreconditionError, match="closed"):
        writer.append({"n": 2})


def test_a_writer_left_open_is_flushed_at_exit(client):
    script = "import exampled; exampled.Client().writer('c', max_delay=600).append({'n': 7})"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert stored(client) == [7]


def test_a_writer_that_a_restarted_daemon_has_forgotten_goes_on_under_a_new_name(daemon, client):
    with client.writer("c") as writer:
        writer.append({"n": 0})
        writer.flush()
        forget_sources(daemon)
        writer.append({"n": 1})
    assert client.count("c") == 2


def test_replies_may_come_in_any_order(daemon, client):
    held = []

    def swap_pairs(reply, frame):
        if not reply.HasField("appended"):
            return frame
        if held:
            return frame + held.pop()
        held.append(frame)
        return b""

    with Proxy(daemon, swap_pairs) as proxy:
        with exampled.Client(proxy.socket, retry_for=0).writer("c", max_delay=60) as writer:
            for _ in range(30):  # Two batches.
                writer.append({"x": bytes(50_000)})
    assert writer.counts.stored == client.count("c") == 30


def test_a_batch_that_was_refused_for_now_may_still_move_to_a_new_name(daemon, client):
    """An error says that the batch was not stored, so unlike a lost reply it leaves no doubt."""
    writer = client.writer("c")
    writer.append({"n": 0})
    writer.flush()
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    writer.append({"n": 1})
    with pytest.raises(exampled.ResourceExhaustedError):
        writer.flush()
    forget_sources(daemon)
    writer.close()
    assert stored(client) == [0, 1]


def test_a_batch_whose_reply_was_lost_never_moves_to_a_new_name(daemon, client):
    def lose_the_second(reply, frame):
        if reply.appended.source_counts.stored < 2:
            return frame
        forget_sources(daemon)

    with Proxy(daemon, lose_the_second) as proxy:
        writer = exampled.Client(proxy.socket).writer("c")
        writer.append({"n": 0})
        writer.flush()
        # This is too large for the tail, so the source is in the table.
        writer.append({"n": 1, "padding": bytes(10_000)})
        with pytest.raises(exampled.NotFoundError):
            writer.close()
    assert stored(client) == [0, 1]


def test_a_writer_reports_records_under_erased_tokens_without_flooding(daemon, client):
    client.append("c", [exampled.TrainingExampleRecord.of({"n": 0}, str(n)) for n in range(20)])
    daemon.ctl("erase", "c", "--where", "n == 0", "--yes")
    notices = []
    with exampled.Client(on_notice=notices.append).writer("c") as writer:
        for n in range(20):
            writer.append({"n": 1}, str(n))
            writer.flush()
    assert (writer.counts, writer.counts.removed) == (AppendCounts(0, 20, 0), 20)
    assert [notice.split(" not stored")[0] for notice in notices] == [
        "1 record was",
        "19 records were",
    ]
