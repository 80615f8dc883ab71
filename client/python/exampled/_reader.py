"""Iterators over a read: of records, or of batches of tensors."""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import TypeVar

from ._batch import Batch
from ._channel import Channel
from ._errors import FailedPreconditionError
from ._record import Token, TrainingExampleRecord, records_from_wire
from ._schema import Schema, schema_from_wire
from ._stream import Stream, commit_request

_Self = TypeVar("_Self", bound="ReadState")


class ReadState:
    """What both readers have.

    A reader has its own connection, and goes on after a restart of the daemon with no gap and no
    repeat. An error is raised, and never looks like the end. A second loop goes on where the
    first left off. For one thread at a time, except `cancel`.
    """

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._commits = Channel(stream.endpoint)

    @property
    def token(self) -> bytes:
        """Resumes after what was handed out. Once `finished`, it opens the next range."""
        return self._stream.token

    @property
    def finished(self) -> bool:
        """Whether the range was read to its end, and not cut short by the limit."""
        return self._stream.finished

    @property
    def missed(self) -> int:
        """Records that would have come so far, had they not expired or been erased."""
        return self._stream.missed

    @property
    def cursor_state(self) -> bytes | None:
        """The state of the cursor's last commit that had one, as of when this reader opened."""
        opened = self._stream.opened
        return opened.cursor_state if opened and opened.HasField("cursor_state") else None

    @property
    def cardinality(self) -> int | None:
        """How many records there were at the start; None if endless or not known without a scan."""
        opened = self._stream.opened
        return opened.cardinality if opened and opened.cardinality >= 0 else None

    def commit(self, state: bytes | None = None, *, token: Token | None = None) -> None:
        """Moves the cursor to `token`, by default this reader's, together with `state`."""
        read = self._stream.read
        if not read.selection.cursor:
            raise FailedPreconditionError("this read has no cursor; name one in its Selection")
        tokens = [self.token if token is None else token]
        self._commits.call(commit_request(read.collection, read.selection.cursor, tokens, state))

    def cancel(self) -> None:
        """Ends the read with CancelledError. Safe from any thread and in a signal handler."""
        self._stream.cancel()

    def close(self) -> None:
        self._stream.close()
        self._commits.disconnect()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Reader(ReadState, Iterator[TrainingExampleRecord]):
    """The records of `Client.read`."""

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self._waiting: deque[TrainingExampleRecord] = deque()
        self._handed_out: bytes | None = None

    @property
    def token(self) -> bytes:
        return self._handed_out or super().token

    def __next__(self) -> TrainingExampleRecord:
        if not self._waiting and not self._fetch():
            raise StopIteration
        record = self._waiting.popleft()
        self._handed_out = record.resumption_token
        return record

    def batches(self) -> Iterator[list[TrainingExampleRecord]]:
        """The remaining records, in the batches that they arrive in."""
        while self._waiting or self._fetch():
            batch = list(self._waiting)
            self._waiting.clear()
            self._handed_out = None
            yield batch

    def _fetch(self) -> bool:
        self._handed_out = None
        while not self._waiting and (reply := self._stream.fetch()) is not None:
            self._waiting.extend(records_from_wire(reply.batch))
        return bool(self._waiting)


class TensorReader(ReadState, Iterator[Batch]):
    """The batches of `Client.read_tensors`."""

    @cached_property
    def schema(self) -> Schema:
        """The one in use. A follower waits here for its collection."""
        return schema_from_wire(self._stream.open().schema)

    @property
    def skipped(self) -> int:
        """Records that did not fit, so far."""
        return self._stream.skipped

    def __next__(self) -> Batch:
        while (reply := self._stream.fetch()) is not None:
            if reply.tensors.rows:
                return Batch(reply.tensors, self._stream.buffer, self.schema)
        raise StopIteration
