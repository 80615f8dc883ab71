"""A client that reads through a cursor."""

import time
from array import array
from contextlib import ExitStack
from itertools import islice

from exampled import AbortedError, Selection
from checker.history import Commit, Cursor, Segment, Opening
from records import digest, digests, where
from driver import LoopingClient

_STATE_SIZES = 16, 16, 3_000, 100_000


class _Shard:
    """A reader, with what it has delivered since its last commit."""

    def __init__(self, reader, begun):
        self.reader = reader
        self._begun, self._records, self._missed = begun, array("q"), 0

    def read(self, batches):
        for batch in islice(self.reader.batches(), batches):
            self._records += digests(batch)

    def take_segment(self):
        segment = Segment(self._begun, self._records, self.reader.missed - self._missed)
        self._records, self._missed = array("q"), self.reader.missed
        return segment


class Trainer(LoopingClient):
    """Reads and commits, often abandons its readers, and changes the number of shards."""

    def __init__(
        self, driver, name, pause, collection, shuffle=None, state_sizes=_STATE_SIZES, **selected
    ):
        super().__init__(driver, name, pause)
        self._state_sizes = state_sizes
        self._collection = collection.name
        self._history = Cursor(name=name, **selected)
        collection.cursors.append(self._history)
        self._options = {
            "cursor": name,
            "shuffle": shuffle,
            "epochs": self._history.epochs,
            "where": where(self._history.labels),
        }
        self._shards = 1
        # Made while the collection is empty, so that the cursor covers every record.
        self._open(0).reader.close()

    def step(self):
        if self.random.random() < 0.3:
            shards, self._shards = self._shards, self.random.randint(1, 4)
            self.driver.count("changes of shard count", shards != self._shards)
        with ExitStack() as stack:
            shards = [self._open(index) for index in range(self._shards)]
            for shard in shards:
                stack.enter_context(shard.reader)
            try:
                self._train(shards)
            except AbortedError:
                # If a range is empty, the next shard to open may find records and begin another.
                if self._options["shuffle"] is None or shards[0].reader.cardinality != 0:
                    raise

    def finish(self):
        """Completes the range that is open, then takes what is left, then sees the last state."""
        self._shards = 1
        for _ in range(3):
            shard = self._open(0)
            with shard.reader:
                shard.read(None)
                self._commit([shard], self.client)

    def _open(self, index):
        selection = Selection(shard=(index, self._shards), **self._options)
        with self.driver.call("open"):
            begun, size = time.monotonic(), self.random.choice((16, 64, 256))
            reader = self.client.read(self._collection, selection, batch_size=size)
        state = reader.cursor_state
        self._history.events.append(Opening(state and digest(state)))
        return _Shard(reader, begun)

    def _train(self, shards):
        for _ in range(self.random.randint(1, 4)):
            with self.driver.call("read"):
                for shard in shards:
                    shard.read(self.random.randint(0, 6))
            some = self.random.sample(shards, self.random.randint(1, len(shards)))
            client = self.random.choice((self.client, self.client_without_retries))
            if not self._commit(some, client):
                return

    def _commit(self, shards, client):
        state = self.random.randbytes(self.random.choice(self._state_sizes))
        tokens = [shard.reader.token for shard in shards]
        acknowledged = self.driver.attempt(
            "commit", lambda: client.commit(self._collection, self.name, tokens, state)
        )
        segments = [shard.take_segment() for shard in shards]
        self._history.events.append(Commit(digest(state), segments, acknowledged))
        return acknowledged
