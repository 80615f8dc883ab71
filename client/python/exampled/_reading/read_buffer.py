"""The batch that a reader has fetched, and how much of it the caller has received."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import repeat, starmap
from typing import Any

from .._data.batch import Batch
from .._data.record import records_from_wire
from .._data.schema import Schema, schema_from_wire
from .._errors import AbortedError
from ..proto import protocol_pb2 as wire
from .stream import ReadProgress, Stream


@dataclass(slots=True)
class _Contents:
    """The items of one reply, and the read's progress before and after them."""

    before: ReadProgress
    after: ReadProgress
    waiting: deque[Any] = field(default_factory=deque)
    """The items that the caller has not received yet."""
    records: wire.RecordBatch | None = None
    """The reply, if the items are records. The caller may have changed the records' own tokens."""
    as_batch: bool = False
    """Whether the caller asked for the remaining records as one list."""


class ReadBuffer(Iterator[deque[Any]]):
    """The source of a reader's AtomicIterator. It refills the queue of records or tensor batches.

    The resume point is never stored. It is worked out from what is still in the queue, and so it
    cannot run ahead of the caller.
    """

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        start = ReadProgress(stream.read.selection.after)
        self._contents = _Contents(start, start)
        self._schema: Schema | None = None
        self._said_no_state = False

    @property
    def fetched(self) -> ReadProgress:
        """The progress after everything that was fetched, whether or not it was delivered."""
        return self._contents.after

    @property
    def delivered(self) -> ReadProgress:
        """The progress after the last batch that was delivered whole."""
        contents = self._contents
        return contents.before if contents.waiting else contents.after

    @property
    def token(self) -> bytes:
        contents = self._contents
        if contents.records is not None and (contents.waiting or not contents.as_batch):
            records = contents.records.records
            if count := len(records) - len(contents.waiting) * (self._window_length or 1):
                return bytes(records[count - 1].resumption_token)
        return self.delivered.token

    @property
    def _window_length(self) -> int:
        opened = self.fetched.opened
        return opened.window_length if opened else 0

    def cursor_state(self) -> bytes | None:
        opened = self.fetched.opened
        if opened is None:
            self._said_no_state = True
        return opened.cursor_state if opened and opened.HasField("cursor_state") else None

    def check_state(self) -> None:
        """Raises if the caller was told that the cursor has no state, and it has one after all."""
        opened = self.fetched.opened
        if self._said_no_state and opened and opened.HasField("cursor_state"):
            self.stream.close()
            raise AbortedError(
                f"cursor {self.stream.read.selection.cursor!r} has a state, but this reader said "
                "that it had none while it waited to open; read again, and load that state"
            )

    def schema(self) -> Schema:
        if self._schema is None:
            self._schema = schema_from_wire(self.open().schema)
        return self._schema

    def open(self) -> wire.ReadOpened:
        """Waits until the read is open."""
        while (opened := self.fetched.opened) is None:
            self.fetch()
        self.check_state()
        return opened

    def fetch(self) -> None:
        """Takes in one reply. The queue must be empty."""
        before = self.fetched
        self._contents = _Contents(before, before)
        after, reply, buffer = self.stream.fetch(before)
        contents = _Contents(before, after)
        if reply.HasField("batch"):
            records, length = records_from_wire(reply.batch), self._window_length
            windows = (records[at : at + length] for at in range(0, len(records), length or 1))
            contents.waiting.extend(windows if length else records)
            contents.records = reply.batch
        elif reply.tensors.rows:
            contents.waiting.append(Batch(reply.tensors, buffer, self.schema()))
        self._contents = contents

    def __next__(self) -> deque[Any]:
        return self._contents.waiting or self._refill()

    def drain(self) -> Iterator[Any]:
        """Returns an iterator, written in C, that empties the queue of the next records."""
        waiting = next(self)
        self._contents.as_batch = True
        return starmap(waiting.popleft, repeat((), len(waiting)))

    def _refill(self) -> deque[Any]:
        while not self._contents.waiting:
            self.check_state()
            if self.fetched.ended is not None:
                raise StopIteration
            self.fetch()
        return self._contents.waiting
