"""Clients that read a collection from start to end, closing and resuming all the time."""

import time
from array import array
from dataclasses import dataclass, replace
from itertools import islice

from exampled import Selection
from checker.history import Segment, Read, Replay
from records import SCHEMA, digests, digests_of_rows, where
from driver import LoopingClient

START = b"start"
"""The marker that each collection begins with."""


class Reader(LoopingClient):
    """The base of the readers. It reads in segments of at most `most_records` records."""

    def __init__(self, driver, name, pause, collection, most_records=600, **selected):
        super().__init__(driver, name, pause)
        self.collection, self.most_records = collection, most_records
        self.history = Read(name=name, **selected)
        collection.reads.append(self.history)

    def open(self, selection, limit=None, read=None, **options):
        read = read or self.client.read
        size = self.random.choice((7, 64, 256))
        return read(self.collection.name, selection, batch_size=size, limit=limit, **options)

    def read_segment(self, selection, limit):
        """Returns the segment, the token that resumes after it, and whether the range ended."""
        # Stopping amid a batch leaves records unseen, but they would be counted as missed twice.
        stops_early = not self.collection.lossy and self.random.random() < 0.5
        with self.driver.call("read"):
            begun = time.monotonic()
            with self.open(selection, None if stops_early else limit) as reader:
                records = list(islice(reader, limit) if stops_early else reader)
        token = records[-1].resumption_token if len(records) == limit else reader.token
        finished = reader.finished and len(records) != limit
        return self.note(Segment(begun, digests(records), reader.missed)), token, finished

    def note(self, segment):
        self.history.segments.append(segment)
        self.driver.count("records read", len(segment.records))
        self.driver.count("records missed", segment.missed)
        return segment


class PlainReader(Reader):
    """Reads in order of arrival. It may read one shard, use a filter, or follow."""

    def __init__(self, *args, follow=False, **options):
        super().__init__(*args, **options)
        self._follow, self.token = follow, START

    def step(self):
        self.read_on(self._follow, self.random.randint(1, self.most_records))

    def finish(self):
        self.read_on(False, None)

    def read_on(self, follow, limit):
        _, self.token, _ = self.read_segment(self.selection(follow), limit)

    def selection(self, follow):
        shard, labels = self.history.shard, self.history.labels
        return Selection(after=self.token, follow=follow, shard=shard, where=where(labels))


class TensorReader(PlainReader):
    """Reads batches of tensors, from a collection whose records have no producer's token."""

    def read_on(self, follow, limit):
        segment = Segment(time.monotonic(), array("q"))
        with self.driver.call("tensors"):
            read = self.client.read_tensors
            with self.open(self.selection(follow), limit, read, schema=SCHEMA) as reader:
                for batch in reader:
                    segment.records += digests_of_rows(batch)
        self.token, segment.missed = reader.token, reader.missed
        self.note(segment)


@dataclass
class _Shard:
    """One shard of a shuffled range, with what it has delivered so far."""

    start: Selection
    token: bytes
    records: array


class Shuffler(Reader):
    """Reads shuffled ranges, each of the records that arrived since the last, shard by shard.

    Sharded ranges are pinned. The client gives no count of what a pin passes over, so a collection
    that loses records is read unsharded.
    """

    def __init__(self, *args, **options):
        super().__init__(*args, shuffled=True, **options)
        self._end_token = START
        self._unfinished, self._all = [], []

    def step(self):
        if not self._unfinished:
            self._open_range()
        for shard in list(self._unfinished):
            self._read_on(shard, self.random.randint(1, self.most_records))

    def finish(self):
        self._finish_range()
        self._open_range()
        self._finish_range()
        for shard in self._all:
            with self.open(shard.start) as reader:
                self.collection.replays.append(Replay(shard.records, digests(reader)))

    def _open_range(self):
        selection = Selection(after=self._end_token, shuffle=7, epochs=self.history.epochs)
        with self.driver.call("read"):
            if self.collection.lossy:
                with self.open(selection) as reader:
                    count, token = 1, reader.token
                    self.note(Segment(time.monotonic(), [], reader.missed))
            else:
                count = self.random.randint(1, 3)
                token = self.client.pin(self.collection.name, selection)
        for index in range(count):
            start = Selection(after=token, shard=(index, count), where=where(self.history.labels))
            self._unfinished.append(_Shard(start, token, array("q")))
        self._all += self._unfinished

    def _finish_range(self):
        for shard in list(self._unfinished):
            self._read_on(shard, None)

    def _read_on(self, shard, limit):
        selection = replace(shard.start, after=shard.token)
        segment, shard.token, finished = self.read_segment(selection, limit)
        shard.records += segment.records
        if finished:
            self._unfinished.remove(shard)
            self._end_token = shard.token
