"""Iterators over a read: of records, or of batches of tensors."""

from collections.abc import Iterator
from typing import Any, TypeVar

from .._connection.channel import Channel
from .._data.batch import Batch
from .._data.record import Token, TrainingExampleRecord
from .._data.schema import Schema
from .._errors import FailedPreconditionError
from .atomic_iterator import AtomicIterator
from .commit import CursorTokens, commit
from .read_buffer import ReadBuffer

_T = TypeVar("_T")
_Self = TypeVar("_Self", bound="BaseReader[Any]")


class BaseReader(AtomicIterator[_T]):
    """The part that Reader and TensorReader share.

    A reader has its own connection, and goes on after a restart of the daemon with no gap and no
    repeat. An error is raised, and never looks like the end. After any exception, Ctrl-C included,
    `token` and further iteration go on right after the last item that the reader returned.

    It is for one thread at a time, except `cancel`.
    """

    def __init__(self, buffer: ReadBuffer) -> None:
        self._buffer = buffer
        self._commits = Channel(buffer.stream.endpoint)
        # The token after which a tf.data pipeline has taken batches, which this reader cannot see.
        self._handed_on_at: bytes | None = None

    @property
    def token(self) -> bytes:
        """The token that resumes after the last item returned. Once `finished`, the end token."""
        return self._buffer.token

    @property
    def finished(self) -> bool:
        """Whether the range was read to its end, and not cut short by the limit."""
        ended = self._buffer.fetched.ended
        return ended is not None and ended.range_finished

    @property
    def missed(self) -> int:
        """How many more records would have come so far, had they not expired or been erased."""
        return self._buffer.fetched.missed

    @property
    def cursor_state(self) -> bytes | None:
        """The state of the cursor's last commit that had one, as of when this reader opened.

        It is None while a follower waits for its collection. If you were given that answer and the
        cursor turns out to have a state, the reader raises AbortedError to protect that state.
        """
        return self._buffer.cursor_state()

    @property
    def cardinality(self) -> int | None:
        """How many records there were at the start; None if endless or not known without a scan."""
        opened = self._buffer.fetched.opened
        return opened.cardinality if opened and opened.cardinality >= 0 else None

    def commit(self, state: bytes | None = None, *, token: Token | None = None) -> None:
        """Moves the cursor to `token`, by default this reader's, together with `state`."""
        commit(self._commits, [self._cursor_tokens(token)], state)

    def _cursor_tokens(self, token: Token | None = None) -> CursorTokens:
        """Returns what a commit of this reader moves."""
        read = self._buffer.stream.read
        if not read.selection.cursor:
            raise FailedPreconditionError("this read has no cursor; name one in its Selection")
        if token is None and self.token == self._handed_on_at:
            raise FailedPreconditionError(
                "the batches went through tf.data, so this reader cannot know which were trained "
                "on; commit the last one's token with token=..., or for Keras use "
                "exampled.keras.Dataset and Checkpoint"
            )
        self._buffer.check_state()
        return read.collection, read.selection.cursor, [self.token if token is None else token]

    def cancel(self) -> None:
        """Ends the read with CancelledError. Safe from any thread and in a signal handler."""
        self._buffer.stream.cancel()

    def close(self) -> None:
        self._buffer.stream.close()
        self._commits.disconnect()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Reader(BaseReader[TrainingExampleRecord]):
    """An iterator over the records of `Client.read`.

    In a read of windows, each item is a list of records, of which only the last has a token.
    """

    def batches(self) -> Iterator[list[TrainingExampleRecord]]:
        """Iterates over the remaining records in the batches that they arrive in."""
        # As in AtomicIterator, only C code runs between taking the records and returning them.
        return map(list, iter(self._buffer.drain, None))


class TensorReader(BaseReader[Batch]):
    """An iterator over the batches of `Client.read_tensors`."""

    @property
    def schema(self) -> Schema:
        """The schema in use. A follower waits here for its collection to be made."""
        return self._buffer.schema()

    @property
    def skipped(self) -> int:
        """How many records have been skipped so far, because they did not fit the schema."""
        return self._buffer.fetched.skipped
