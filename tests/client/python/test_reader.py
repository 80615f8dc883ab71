"""Reading records: selections, tokens, cursors and restarts."""

import json
import random
import threading
from itertools import islice

import pytest

import exampled
from exampled import Selection


def numbers(records):
    return [int(record.features()["n"][0]) for record in records]


def test_a_shuffle_has_the_order_that_examplectl_gives(daemon, client, fill):
    fill(0, 50)
    lines = daemon.ctl("read", "c", "--shuffle", 0, "--epochs", 2, "--where", "n < 40").splitlines()
    reader = client.read("c", Selection(shuffle=0, epochs=2, where="n < 40"))
    assert numbers(reader) == [json.loads(line)["features"]["n"][0] for line in lines]
    assert reader.finished and reader.cardinality is None


def test_the_token_resumes_after_what_was_handed_out_at_every_record(client, fill):
    fill(0, 7)
    selection = Selection(shuffle=3, epochs=2)
    unbroken = numbers(client.read("c", selection))
    for stop in range(15):
        reader = client.read("c", selection, batch_size=4)
        first = numbers(islice(reader, stop))
        assert first + numbers(client.read("c", Selection(after=reader.token))) == unbroken


def test_batches_go_on_where_records_left_off(client, fill):
    fill(0, 10)
    reader = client.read("c", batch_size=4, limit=9)
    next(reader)
    assert [numbers(batch) for batch in reader.batches()] == [[1, 2, 3], [4, 5, 6, 7], [8]]
    assert (reader.cardinality, reader.finished) == (9, False)
    assert numbers(client.read("c", Selection(after=reader.token))) == [9]


def test_a_producers_token_comes_beside_a_minted_one(client):
    client.append("c", [exampled.TrainingExampleRecord(b"", b"\xff"), b""])
    records = list(client.read("c", Selection(shard=(0, 1), epochs=2)))
    assert [record.producer_token for record in records] == [b"\xff", None] * 2


def test_pinned_shards_share_a_range_under_appends(client, fill):
    fill(0, 20)
    pin, seen = client.pin("c", Selection(shuffle=1)), []
    for index in range(3):
        fill(100, 105)
        seen += numbers(client.read("c", Selection(after=pin, shard=(index, 3))))
    assert sorted(seen) == list(range(20))


@pytest.mark.parametrize("selection", [Selection(), Selection(cursor="k", shuffle=1)])
@pytest.mark.parametrize("limit", [None, 450])
def test_a_read_goes_on_through_kills_with_no_gap_and_nothing_new(
    daemon, client, fill, selection, limit
):
    fill(0, 500)
    unbroken = numbers(client.read("c", Selection(shuffle=selection.shuffle), limit=limit))
    reader, seen = client.read("c", selection, batch_size=1, limit=limit), []
    for _ in range(3):
        daemon.restart()
        fill(1000, 1001)
        seen += numbers(islice(reader, 100))
    assert seen + numbers(reader) == unbroken


def test_a_dead_daemon_never_looks_like_the_end(daemon, fill):
    fill(0, 500)
    reader = exampled.Client(retry_for=0).read("c", batch_size=1)
    daemon.kill()
    for _ in range(2):
        with pytest.raises(exampled.UnavailableError):
            next(reader)
    daemon.start()
    assert numbers(reader) == list(range(500))


def test_a_follower_waits_for_its_collection_until_it_is_cancelled(client, fill):
    reader = client.read("c", Selection(follow=True))
    fill(0, 2)
    assert numbers(islice(reader, 2)) == [0, 1]
    threading.Timer(0.02, reader.cancel).start()
    with pytest.raises(exampled.CancelledError):
        next(reader)


def test_a_cursor_keeps_its_resume_point_and_state_through_a_kill(daemon, client, fill):
    fill(0, 10)
    with client.read("c", Selection(cursor="k")) as reader:
        assert reader.cursor_state is None
        assert numbers(islice(reader, 3)) == [0, 1, 2]
        reader.commit(b"weights")
        next(reader)
    daemon.restart()
    reader = client.read("c", Selection(cursor="k"))
    assert (reader.cursor_state, numbers(reader)) == (b"weights", list(range(3, 10)))
    with pytest.raises(ValueError, match="the limit is 268,435,456"):
        reader.commit(bytes((256 << 20) + 1))


@pytest.mark.parametrize("follow", [False, True])
def test_a_large_state_comes_back_after_a_kill(daemon, client, fill, follow):
    fill(0, 10)
    state = random.Random(1).randbytes(2 * exampled.MAX_CURSOR_STATE_BYTES + 5)
    with client.read("c", Selection(cursor="k")) as reader:
        next(reader)
        reader.commit(state)
    daemon.restart()
    with client.read("c", Selection(cursor="k", follow=follow)) as reader:
        assert reader.cursor_state == state
        assert numbers(islice(reader, 9)) == list(range(1, 10))


def test_cursors_of_two_collections_commit_together(client, fill):
    fill(0, 10)
    client.append("d", [{"n": n} for n in range(10)])
    readers = {name: client.read(name, Selection(cursor="k")) for name in "cd"}
    cursors = [(name, "k", [next(reader).resumption_token]) for name, reader in readers.items()]
    client.commit_together(cursors, b"weights")
    again = [client.read(name, Selection(cursor="k")) for name in "cd"]
    assert [(each.cursor_state, len(list(each))) for each in again] == [(b"weights", 9), (None, 9)]


def test_shards_commit_together_unless_one_is_fenced_out(client, fill):
    fill(0, 10)
    readers = [client.read("c", Selection(cursor="k", shard=(i, 2))) for i in range(2)]
    client.commit("c", "k", [next(reader).resumption_token for reader in readers], b"")
    assert client.read("c", Selection(cursor="k", shard=(1, 2))).cursor_state == b""
    with pytest.raises(exampled.AbortedError, match="fenced"):
        client.commit("c", "k", [next(reader).resumption_token for reader in readers])
    assert client.cursors("c")[0].behind == 8


def test_wrong_reads_are_refused_when_they_open(client, fill):
    fill(0, 3)
    with pytest.raises(exampled.Error, match="token"):
        client.read("c", Selection(after="ex1.garbled"))
    with pytest.raises(exampled.InvalidArgumentError):
        client.read("c", Selection(shuffle=-1))
    with pytest.raises(exampled.FailedPreconditionError, match="no cursor"):
        client.read("c").commit()
    with pytest.raises(exampled.FailedPreconditionError):
        client.read("c", min_records=4)


def test_a_reader_is_told_how_many_erased_records_it_missed(daemon, client, fill):
    fill(0, 10)
    pin = client.pin("c")
    daemon.ctl("erase", "c", "--where", "n < 4", "--yes")
    reader = client.read("c", Selection(after=pin))
    assert (numbers(reader), reader.missed) == (list(range(4, 10)), 4)


def test_a_follower_with_a_notice_still_gets_the_cursors_state(client, fill):
    fill(0, 3)
    client.read("c", Selection(cursor="k")).commit(b"weights")
    reader = client.read("c", Selection(cursor="k", follow=True), refresh=True)
    assert reader.cursor_state == b"weights"


def test_a_follower_that_said_no_state_cannot_commit_over_one(daemon, client, fill):
    told, untold = (client.read("c", Selection(cursor=name, follow=True)) for name in "ab")
    assert told.cursor_state is None
    daemon.restart()  # Now neither read can open before it is next used.
    fill(0, 3)
    for name in "ab":
        client.read("c", Selection(cursor=name)).commit(b"weights")
    for call in (lambda: next(told), lambda: next(told.batches()), lambda: told.commit(b"new")):
        with pytest.raises(exampled.AbortedError, match="has a state"):
            call()
    assert client.read("c", Selection(cursor="a")).cursor_state == b"weights"
    assert (numbers([next(untold)]), untold.cursor_state) == ([0], b"weights")


@pytest.mark.parametrize("tensors", [False, True])
def test_an_endless_read_whose_records_are_all_gone_fails(daemon, client, fill, tensors):
    fill(0, 3)
    client.set_schema("c", {"n": exampled.FixedLen(int)})
    read = client.read_tensors if tensors else client.read
    reader = read("c", Selection(epochs=exampled.FOREVER), batch_size=1)
    next(reader)
    daemon.ctl("erase", "c", "--where", "n >= 0", "--yes")
    for _ in range(2):
        with pytest.raises(exampled.NotFoundError):
            list(reader)
    assert not reader.finished
