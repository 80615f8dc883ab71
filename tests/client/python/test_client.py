"""The client's calls."""

import json
import os
import signal
import threading
from datetime import datetime, timedelta, timezone

import pytest

import exampled
from exampled import AppendCounts, Selection
from exampled import TrainingExampleRecord as Record


def test_examplectl_reads_what_python_appended(daemon, client):
    record = Record.of({"label": 3, "score": [0.5], "text": "hi"}, "t1")
    assert client.append("c", [record]) == AppendCounts(stored=1)
    assert json.loads(daemon.ctl("read", "c")) == {
        "token": "t1",
        "features": {"label": [3], "score": [0.5], "text": ["hi"]},
    }


def test_an_empty_example_a_marker_and_a_duplicate_are_told_apart(client):
    records = [Record(b"", b"empty"), Record(None, b"marker"), Record(b"", b"empty")]
    assert client.append("c", records).duplicates == 1
    assert list(client.read("c")) == [records[0]]
    assert list(client.read("c", Selection(after="marker"))) == []


@pytest.mark.parametrize("bad", [b"\xff", bytes(51_201), Record()], ids=["junk", "large", "none"])
def test_one_bad_record_refuses_the_whole_append(client, fill, bad):
    fill(0, 1)
    with pytest.raises(exampled.InvalidArgumentError, match="record 1") as caught:
        client.append("c", [{"n": 1}, bad])
    assert caught.value.refusal.index == 1
    assert fill(1, 2).stored == 1
    assert client.count("c") == 2


def test_mistaken_appends_say_what_to_do(client):
    with pytest.raises(TypeError, match="list"):
        client.append("c", {"n": 1})
    with pytest.raises(ValueError, match="use a writer"):
        client.append("c", [b""] * 16_385)
    with pytest.raises(ValueError, match="send less"):
        client.append("c", [{"x": bytes(50_000)}] * 100)
    assert client.collections() == []


def test_count_gives_a_real_number_or_raises(client, fill):
    fill(0, 10)
    assert client.count("c", Selection(epochs=3)) == 30
    assert client.count("c", Selection(where="n < 4")) == 4
    with pytest.raises(exampled.FailedPreconditionError, match="scan=True"):
        client.count("c", Selection(where="n < 4"), scan=False)
    with pytest.raises(exampled.FailedPreconditionError, match="endless"):
        client.count("c", Selection(epochs=exampled.FOREVER))
    with pytest.raises(ValueError, match="at least 1"):
        client.count("c", Selection(epochs=0))


def test_times_and_ages_narrow_a_selection(client, fill):
    fill(0, 3)
    hour, now = timedelta(hours=1), datetime.now(timezone.utc)
    assert client.count("c", Selection(since=hour, until=now + hour)) == 3
    assert client.count("c", Selection(until=hour)) == 0
    assert client.count("c", Selection(since=datetime.now() + hour)) == 0


def test_get_returns_more_records_than_one_reply_holds(client):
    records = [Record.of({"x": bytes(2000), "n": n}, str(n)) for n in range(700)]
    client.append("c", records)
    assert client.get("c", [str(n) for n in reversed(range(700))]) == records[::-1]
    with pytest.raises(exampled.Error, match="nobody"):
        client.get("c", ["nobody"])


def test_collections_and_cursors_are_listed_and_deleted(daemon, client, fill):
    fill(0, 5)
    options = dict(shuffle=0, epochs=2, since=timedelta(days=1), where="n >= 0")
    client.read("c", Selection(cursor="k", **options)).commit(b"abc")
    (cursor,) = client.cursors("c")
    assert (cursor.options, cursor.behind, cursor.state_bytes) == (Selection(**options), 10, 3)
    assert [(each.name, each.records) for each in client.collections()] == [("c", 5)]
    assert client.status().pid == daemon.pid
    assert client.describe("c") == json.loads(daemon.ctl("describe", "c", "--json"))
    client.delete_cursor("c", "k")
    assert client.cursors("c") == []
    assert client.delete("c") == 5
    with pytest.raises(exampled.NotFoundError):
        client.read("c")


def test_without_a_daemon_connecting_fails_at_once():
    with pytest.raises(exampled.UnavailableError, match="start exampled"):
        exampled.Client()
    with pytest.raises(ValueError, match="Linux allows 107"):
        exampled.Client("/tmp/" + "x" * 110)


def test_the_users_socket_is_the_default(daemon, monkeypatch, private_folder):
    (private_folder / "exampled.sock").symlink_to(daemon.socket)
    monkeypatch.delenv("EXAMPLED_SOCKET")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(private_folder))
    assert exampled.Client().status().pid == daemon.pid


def test_calls_ride_out_a_restart(daemon, client, fill):
    fill(0, 2)
    daemon.restart()
    assert fill(2, 5).stored == 3
    daemon.restart()
    assert client.delete("c") == 5


def test_a_call_gives_up_on_a_daemon_that_stays_away(daemon):
    client = exampled.Client(retry_for=0.05)
    daemon.kill()
    with pytest.raises(exampled.UnavailableError, match="gave up"):
        client.status()
    daemon.start()
    assert client.status().pid == daemon.pid


def test_an_interrupted_call_leaves_no_reply_for_the_next(daemon, client, fill):
    fill(0, 5)
    os.kill(daemon.pid, signal.SIGSTOP)
    os.waitpid(daemon.pid, os.WUNTRACED)
    earlier = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            arguments = threading.get_ident(), signal.SIGUSR1
            threading.Timer(0.05, signal.pthread_kill, arguments).start()
            client.count("c", Selection(epochs=2))
    finally:
        signal.signal(signal.SIGUSR1, earlier)
        os.kill(daemon.pid, signal.SIGCONT)
    assert client.count("c") == 5


def test_the_daemons_warnings_reach_the_user(client, fill, caplog):
    fill(0, 3)
    notices = []
    exampled.Client(on_notice=notices.append).count("c", Selection(where="typo == 1"))
    client.count("c", Selection(where="typo == 1"))
    assert "typo" in notices[0] and caplog.messages == notices


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_disturbs_nothing_of_its_parents(client, fill):
    fill(0, 100)
    reader, writer = client.read("c", batch_size=1), client.writer("other")
    next(reader)
    if (child := os.fork()) == 0:
        status = 1
        try:
            assert fill(100, 110).stored == 10
            assert len(list(reader)) == 99
            with pytest.raises(exampled.FailedPreconditionError, match="fork"):
                writer.append(b"")
            writer.close()
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    assert fill(110, 120).stored == 10
    assert (client.count("c"), len(list(reader))) == (120, 99)
    with writer:
        writer.append(b"")
    assert client.count("other") == 1


def test_a_correction_under_an_erased_token_is_reported(daemon, client, caplog):
    client.append("c", [Record.of({"n": n}, str(n)) for n in range(3)])
    daemon.ctl("erase", "c", "--where", "n < 2", "--yes")
    counts = client.append("c", [Record.of({"n": 2}, str(n)) for n in range(3)])
    assert (counts, counts.removed) == (AppendCounts(0, 3, 0), 2)
    assert caplog.messages == [
        "2 records were not stored, because their tokens belong to records that were erased or "
        "have expired; send a correction under a new token"
    ]
