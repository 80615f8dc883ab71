"""The queue between the threads that call a Writer and the thread that sends its records."""

import copy
import math
import struct
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue

from .._errors import Error, FailedPreconditionError, ResourceExhaustedError
from .._limits import MAX_BATCH_RECORDS
from .wakeup import Wakeup

# Large enough to spread the cost of a disk sync, and small enough for several to be in flight.
_FULL_BATCH_BYTES = 1 << 20
# A batch ends with the entry that fills it, and the limits keep an entry below 64 KiB.
_MAX_BATCH_BYTES = _FULL_BATCH_BYTES + (64 << 10)
# An entry in the queue is this header, then a record (or nothing), and then the source's offset.
_ENTRY_SIZES = struct.Struct("II")
entry_header = _ENTRY_SIZES.pack
_CLOSED = FailedPreconditionError("this writer is closed; make a new one")

Callback = Callable[[BaseException | None], None]


@dataclass
class PendingBatch:
    """A batch that the daemon has not acknowledged yet."""

    first_index: int
    """How many records the writer took before these."""
    records: list[bytes] = field(default_factory=list)
    """Each is serialized as a field of Append."""
    offsets: list[bytes] = field(default_factory=list)
    """The source's offset after each record."""
    offset: bytes = b""
    """The source's offset after the batch."""
    size: int = 0
    """How many bytes of the queue it takes."""
    unanswered: bool = False
    """Whether its latest copy reached the daemon, and no error has said that it is not stored."""
    maybe_stored: bool = False
    """Whether an earlier copy went unanswered."""

    def truncate(self, records: int) -> None:
        del self.records[records:], self.offsets[records:]
        self.offset = self.offsets[-1]


class RecordQueue:
    """A bounded queue of the records that the daemon has not acknowledged.

    KeyboardInterrupt can stop a caller between any two bytecodes, even where it would leave a lock
    held. So callers take no lock, and make each change with one call of a built-in type: they
    extend a bytearray with a record, or add a request to a deque. All other bookkeeping is done by
    the sender's thread, which signals do not interrupt.
    """

    def __init__(self, max_delay: float, max_bytes: int) -> None:
        self.wakeup: Wakeup | None = Wakeup()
        """Wakes the sender. None once the sender has ended."""
        self.failure: BaseException | None = None
        """Why the sender has stopped, if it has."""
        self.closing = False
        """Set to refuse further records."""
        self.closed = False
        self._max_delay = max_delay
        self._max_bytes = max(max_bytes, 1)
        self._entries = bytearray()
        # Callers that wait: how many of the queued bytes may remain when the wait ends, whether a
        # stopped sender should try again, and the function that takes the result.
        self._requests: deque[tuple[int, bool, Callback]] = deque()
        # Callers wake the sender when the queue reaches this length.
        self._wake_at: float = 1

        # Only the sender uses the rest.
        self._waiters: list[tuple[int, Callback]] = []  # Each waits for a value of `_acknowledged`.
        self._acknowledged = 0  # Bytes that have left the queue.
        self._batched = 0  # Bytes at the front of the queue that are in batches.
        self._records = 0
        self._due: float | None = None  # When the bytes that are in no batch must be sent.
        self._resumable = False

    def push(self, entries: bytes | memoryview, wait: bool) -> None:
        """Queues whole entries. One with an empty record only moves the source's offset."""
        raise_failure(_CLOSED if self.closing else self.failure)
        while len(self._entries) >= self._max_bytes:
            if not wait:
                raise ResourceExhaustedError("the writer's queue is full; try again later")
            raise_failure(self._wait(self._max_bytes - 1, resume=False))
        try:
            self._entries.extend(entries)
            if len(self._entries) >= self._wake_at:
                self._wake()
        except BaseException:
            self._wake()  # Or the record might wait for longer than `max_delay`.
            raise
        if self.closing:  # Another thread has closed the writer, perhaps without this record.
            raise_failure(_CLOSED)

    def flush(self) -> BaseException | None:
        """Waits until everything that is queued is stored, or returns the reason why it is not."""
        return self._wait(0, resume=True)

    def start_flush(self, done: Callback) -> None:
        """Flushes without waiting. The sender calls `done` with the result, unless it has ended."""
        self._requests.append((0, True, done))
        self._wake()

    def close(self) -> None:
        """Tells the sender to end."""
        self.closed = True
        self._wake()

    def _wait(self, remaining: int, *, resume: bool) -> BaseException | None:
        result: SimpleQueue[BaseException | None] = SimpleQueue()
        self._requests.append((remaining, resume, result.put))
        self._wake()
        return _CLOSED if self.closed else result.get()

    def _wake(self) -> None:
        if (wakeup := self.wakeup) is not None:
            wakeup.set()

    # The methods below are for the sender's thread.

    def serve_callers(self) -> None:
        """Takes in new requests, and answers those whose wait is over."""
        self._wake_at = math.inf
        while self._requests:
            remaining, resume, done = self._requests.popleft()
            if resume and self._resumable:
                self.failure, self._resumable = None, False
            self._waiters.append((self._acknowledged + len(self._entries) - remaining, done))
        waiters, self._waiters = self._waiters, []
        for target, done in waiters:
            if self.failure is not None or target <= self._acknowledged:
                done(self.failure)
            else:
                self._waiters.append((target, done))

    def next_due(self) -> float:
        """Returns when to send the next batch. Callers wake the sender if that time changes."""
        self._wake_at = self._batched + 1
        if len(self._entries) == self._batched:
            return math.inf
        if self._due is None:
            self._due = time.monotonic() + self._max_delay
        self._wake_at = min(self._batched + _FULL_BATCH_BYTES, self._max_bytes)
        awaited = any(target > self._acknowledged + self._batched for target, _ in self._waiters)
        return 0 if awaited or len(self._entries) >= self._wake_at else self._due

    def next_batch(self) -> PendingBatch:
        """Makes a batch of the next entries. They stay in the queue until it is acknowledged."""
        self._wake_at = math.inf
        data = bytes(self._entries[self._batched : self._batched + _MAX_BATCH_BYTES])
        batch, end = PendingBatch(self._records), 0
        while end < min(len(data), _FULL_BATCH_BYTES) and len(batch.records) < MAX_BATCH_RECORDS:
            record_size, offset_size = _ENTRY_SIZES.unpack_from(data, end)
            middle = end + _ENTRY_SIZES.size + record_size
            end = middle + offset_size
            batch.offset = data[middle:end]
            if record_size:
                batch.records.append(data[middle - record_size : middle])
                batch.offsets.append(batch.offset)
        batch.size = end
        self._batched += end
        self._records += len(batch.records)
        if end == len(data):
            self._due = None
        return batch

    def acknowledge(self, batch: PendingBatch) -> None:
        del self._entries[: batch.size]
        self._batched -= batch.size
        self._acknowledged += batch.size

    def stop(self, reason: BaseException, *, resumable: bool) -> None:
        """Fails every caller that is waiting. If `resumable`, a later flush tries again."""
        self.failure, self._resumable = reason, False
        self.serve_callers()
        self._resumable = resumable

    def release(self) -> None:
        """Fails the last callers and frees the wakeup's descriptor, when the sender ends."""
        self.close()
        self.stop(_CLOSED, resumable=False)
        self.wakeup = None


def raise_failure(failure: BaseException | None) -> None:
    """Raises a writer's failure, if there is one."""
    if isinstance(failure, Error):
        # The queue keeps the original. With a traceback, that would keep a dropped Writer alive.
        raise copy.copy(failure)
    if failure is not None:
        raise failure
