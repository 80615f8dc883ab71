"""Ctrl-C at every bytecode of reading and writing, and exceptions from the user's callbacks."""

import pytest
from interrupts import Interrupts

import exampled
from exampled import FixedLen, Selection

SCHEMA = {"n": FixedLen(int)}


def number(record):
    return int(record.features()["n"][0])


class Records:
    def open(client, selection):
        return client.read("c", selection, batch_size=2)

    iterate = iter

    def numbers(records):
        return [number(record) for record in records]


class RecordBatches(Records):
    iterate = exampled.Reader.batches

    def numbers(batches):
        return [number(record) for batch in batches for record in batch]


class Tensors:
    def open(client, selection):
        return client.read_tensors("c", selection, schema=SCHEMA, batch_size=2)

    iterate = iter

    def numbers(batches):
        return [n for batch in batches for n in batch["n"].tolist()]


@pytest.mark.parametrize("kind", [Records, RecordBatches, Tensors])
def test_after_an_interrupt_the_token_and_the_iterator_go_on_exactly(client, fill, kind):
    fill(0, 3)
    interrupts = Interrupts()
    for _ in interrupts:
        with kind.open(client, Selection()) as reader:
            items, seen = kind.iterate(reader), []
            with interrupts:
                for item in items:
                    seen.append(item)
            resumed = Records.numbers(client.read("c", Selection(after=reader.token)))
            assert kind.numbers(seen) + resumed == [0, 1, 2]
            assert kind.numbers(items) == resumed
            assert reader.finished


def test_a_commit_after_an_interrupt_has_exactly_what_the_loop_received(client, fill):
    fill(0, 3)
    interrupts = Interrupts(visits=2)
    for _ in interrupts:
        with Records.open(client, Selection(cursor="k", shuffle=1)) as reader:
            seen = []
            with interrupts:
                for record in reader:
                    seen.append(record)
            reader.commit()
        seen += client.read("c", Selection(cursor="k"))
        assert sorted(Records.numbers(seen)) == [0, 1, 2]
        client.delete_cursor("c", "k")


def test_an_interrupt_while_a_read_reconnects_repeats_nothing(client, fill):
    fill(0, 3)
    interrupts = Interrupts(visits=2)
    for _ in interrupts:
        with client.read("c", limit=2, batch_size=1) as reader:
            seen = [next(reader)]
            reader._buffer.stream._channel.disconnect()
            with interrupts:
                for record in reader:
                    seen.append(record)
            assert Records.numbers([*seen, *reader]) == [0, 1]


def test_an_interrupted_call_never_gives_its_reply_to_the_next(client, fill):
    fill(0, 3)
    interrupts = Interrupts()
    for _ in interrupts:
        client.close()
        with interrupts:
            client.count("c", Selection(epochs=2))
        assert client.count("c") == 3


@pytest.mark.parametrize("kind", [Records, RecordBatches, Tensors])
def test_a_read_goes_on_exactly_after_on_notice_has_raised(fill, kind):
    fill(0, 5)
    errors = [ZeroDivisionError()]

    def on_notice(_):
        if errors:
            raise errors.pop()

    client = exampled.Client(on_notice=on_notice)
    items, seen = kind.iterate(kind.open(client, Selection(where="n >= 0 or typo == 1"))), []
    with pytest.raises(ZeroDivisionError):
        seen.extend(items)
    assert kind.numbers([*seen, *items]) == [0, 1, 2, 3, 4]


def test_changing_a_record_does_not_change_the_readers_token(client, fill):
    fill(0, 3)
    reader = client.read("c")
    next(reader).resumption_token = None
    assert Records.numbers(client.read("c", Selection(after=reader.token))) == [1, 2]


@pytest.mark.parametrize("max_queued_bytes", [1, 1 << 20], ids=["full queue", "roomy queue"])
def test_an_interrupted_writer_stores_each_record_once_or_not_at_all(client, max_queued_bytes):
    examples = [exampled.encode_example({"n": n}) for n in range(4)]
    interrupts, after = Interrupts(), None
    for _ in interrupts:
        writer = client.writer("c", max_delay=60, max_queued_bytes=max_queued_bytes)
        appended = 0
        with writer:
            with interrupts:
                for example in examples[:2]:
                    writer.append(example)
                    appended += 1
                writer.flush()
            writer.append(examples[3])
        reader = client.read("c", Selection(after=after))
        stored, after = Records.numbers(reader), reader.token
        assert stored in ([0, 1][:appended] + [3], [0, 1][: appended + 1] + [3])
        assert writer.counts.stored == len(stored)


def test_a_record_whose_append_was_interrupted_does_not_wait_for_a_flush(client, wait_until):
    interrupts = Interrupts()
    with client.writer("c", max_delay=0) as writer:
        for _ in interrupts:
            with interrupts:
                writer.append(b"")
            wait_until(lambda: not writer._queue._entries, every=0.0005)


def test_an_interrupted_close_gives_nothing_up(client):
    interrupts = Interrupts()
    for trial in interrupts:
        writer = client.writer("c", max_delay=60)
        writer.append(b"")
        with interrupts:
            writer.close()
        writer.close()
        assert client.count("c") == trial + 1


def test_an_interrupted_client_append_is_stored_whole_or_not_at_all(client):
    interrupts = Interrupts(visits=1)
    for trial in interrupts:
        with interrupts:
            client.append("c", [b"", b""])
        assert client.append("c", [{"n": trial}]) == exampled.AppendCounts(stored=1)
    assert client.count("c", Selection(where="has(n)")) == trial + 1
    assert client.count("c", Selection(where="not has(n)")) % 2 == 0


def test_a_callback_that_exits_stops_the_writer_and_does_not_hang_it(client):
    def on_refusal(_):
        raise SystemExit

    writer = client.writer("c", skip_invalid=True, on_refusal=on_refusal)
    writer.append(b"\xff")
    with pytest.raises(SystemExit):
        writer.close()
