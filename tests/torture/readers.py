"""Clients that read a collection from its first record to its last, in legs that each resume."""

import time
from array import array
from dataclasses import dataclass, replace
from itertools import islice

from exampled import Selection
from history import Leg, Read, Replay
from records import SCHEMA, digests, digests_of_rows, where
from stage import Actor

START = b"start"
"""The marker that each collection begins with."""


class Reader(Actor):
    """A leg has at most `stride` records."""

    def __init__(self, stage, name, pause, collection, stride=600, **selected):
        super().__init__(stage, name, pause)
        self.collection, self.stride = collection, stride
        self.history = Read(name=name, **selected)
        collection.reads.append(self.history)

    def open(self, selection, limit=None, read=None, **options):
        read = read or self.client.read
        size = self.random.choice((7, 64, 256))
        return read(self.collection.name, selection, batch_size=size, limit=limit, **options)

    def read_leg(self, selection, limit):
        """Returns the leg, the token that resumes after it, and whether it finished the range."""
        # Stopping amid a batch leaves records unseen, but they would be counted as missed twice.
        walks_away = not self.collection.lossy and self.random.random() < 0.5
        with self.stage.call("read"):
            begun = time.monotonic()
            with self.open(selection, None if walks_away else limit) as reader:
                records = list(islice(reader, limit) if walks_away else reader)
        token = records[-1].resumption_token if len(records) == limit else reader.token
        finished = reader.finished and len(records) != limit
        return self.note(Leg(begun, digests(records), reader.missed)), token, finished

    def note(self, leg):
        self.history.legs.append(leg)
        self.stage.count("records read", len(leg.records))
        self.stage.count("records missed", leg.missed)
        return leg


class PlainReader(Reader):
    """In order of arrival, perhaps one shard of it, perhaps filtered, perhaps following."""

    def __init__(self, *args, follow=False, **options):
        super().__init__(*args, **options)
        self._follow, self.token = follow, START

    def step(self):
        self.go_on(self._follow, self.random.randint(1, self.stride))

    def finish(self):
        self.go_on(False, None)

    def go_on(self, follow, limit):
        _, self.token, _ = self.read_leg(self.selection(follow), limit)

    def selection(self, follow):
        shard, labels = self.history.shard, self.history.labels
        return Selection(after=self.token, follow=follow, shard=shard, where=where(labels))


class TensorReader(PlainReader):
    """For a collection without producers' tokens."""

    def go_on(self, follow, limit):
        leg = Leg(time.monotonic(), array("q"))
        with self.stage.call("tensors"):
            read = self.client.read_tensors
            with self.open(self.selection(follow), limit, read, schema=SCHEMA) as reader:
                for batch in reader:
                    leg.records += digests_of_rows(batch)
        self.token, leg.missed = reader.token, reader.missed
        self.note(leg)


@dataclass
class _Shard:
    start: Selection
    token: bytes
    records: array


class Shuffler(Reader):
    """Range after range, each of what has arrived since the last, with all its shards in turn.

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
            self._go_on(shard, self.random.randint(1, self.stride))

    def finish(self):
        self._finish_range()
        self._open_range()
        self._finish_range()
        for shard in self._all:
            with self.open(shard.start) as reader:
                self.collection.replays.append(Replay(shard.records, digests(reader)))

    def _open_range(self):
        selection = Selection(after=self._end_token, shuffle=7, epochs=self.history.epochs)
        with self.stage.call("read"):
            if self.collection.lossy:
                with self.open(selection) as reader:
                    count, token = 1, reader.token
                    self.note(Leg(time.monotonic(), [], reader.missed))
            else:
                count = self.random.randint(1, 3)
                token = self.client.pin(self.collection.name, selection)
        for index in range(count):
            start = Selection(after=token, shard=(index, count), where=where(self.history.labels))
            self._unfinished.append(_Shard(start, token, array("q")))
        self._all += self._unfinished

    def _finish_range(self):
        for shard in list(self._unfinished):
            self._go_on(shard, None)

    def _go_on(self, shard, limit):
        leg, shard.token, finished = self.read_leg(replace(shard.start, after=shard.token), limit)
        shard.records += leg.records
        if finished:
            self._unfinished.remove(shard)
            self._end_token = shard.token
