"""Where a Writer's records wait, in batches, between the caller's threads and the pump."""

import threading
import time
from collections import deque
from dataclasses import dataclass, field

from ._bell import Bell
from ._errors import FailedPreconditionError, ResourceExhaustedError
from ._limits import MAX_BATCH_RECORDS
from ._reports import AppendCounts
from .proto import protocol_pb2 as wire

# Large enough to spread the cost of a disk sync, small enough for several to be under way.
_FULL_BATCH_BYTES = 1 << 20
# Roughly what a record's objects weigh, so that empty records fill the queue too.
_RECORD_OVERHEAD = 64


@dataclass
class PendingBatch:
    first_index: int
    """How many records the writer took before these."""
    records: list[wire.TrainingExampleRecord] = field(default_factory=list)
    positions: list[bytes] = field(default_factory=list)
    """The source's, after each record."""
    position: bytes = b""
    size: int = 0
    times_sent: int = 0

    @property
    def full(self) -> bool:
        return self.size >= _FULL_BATCH_BYTES or len(self.records) == MAX_BATCH_RECORDS

    def truncate(self, records: int) -> None:
        del self.records[records:], self.positions[records:]
        self.position = self.positions[-1]


class BatchQueue:
    """Thread-safe. Bounds the bytes that the daemon has not acknowledged."""

    def __init__(self, max_delay: float, max_bytes: int) -> None:
        self.bell = Bell()
        self.counts = AppendCounts()
        self._max_delay = max_delay
        self._max_bytes = max_bytes
        self._changed = threading.Condition()
        self._batches: deque[PendingBatch] = deque()
        self._last_due = 0.0
        self._records = self._begun = self._acknowledged = self._bytes = 0
        self._stopped: Exception | None = None
        self._resumable = False
        self._closed = False

    def push(self, record: wire.TrainingExampleRecord | None, position: bytes, wait: bool) -> None:
        with self._changed:
            self._check_running()
            while self._bytes and self._bytes >= self._max_bytes:
                self._hurry()
                if not wait:
                    raise ResourceExhaustedError("the writer's queue is full; try again later")
                self._changed.wait()
                self._check_running()
            if not self._batches or self._batches[-1].full:
                self._batches.append(PendingBatch(self._records))
                self._last_due = time.monotonic() + self._max_delay
                self._begun += 1
                self.bell.ring()
            batch = self._batches[-1]
            batch.position = position
            if record is None:
                return
            size = record.ByteSize() + len(position) + _RECORD_OVERHEAD
            batch.records.append(record)
            batch.positions.append(position)
            batch.size += size
            self._bytes += size
            self._records += 1
            if batch.full:
                self.bell.ring()

    def flush(self) -> None:
        with self._changed:
            if self._resumable:
                self._stopped, self._resumable = None, False
                self._changed.notify_all()
            self._check_running()
            wanted = self._begun
            self._hurry()
            self._changed.wait_for(lambda: self._acknowledged >= wanted or self._stopped)
            self._check_running()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._resumable = False
            self._stopped = FailedPreconditionError("this writer is closed; make a new one")
            self._changed.notify_all()
            self.bell.ring()

    # The rest is for the pump.

    def await_work(self) -> bool:
        """Waits while the writer is stopped. False once it is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or not self._stopped)
            return not self._closed

    def pop(self) -> tuple[PendingBatch | None, float | None]:
        """A batch that is due, or else the seconds until one will be."""
        with self._changed:
            if not self._batches:
                return None, None
            wait = self._last_due - time.monotonic()
            if wait > 0 and not self._batches[0].full:
                return None, wait
            return self._batches.popleft(), None

    def acknowledge(
        self, batch: PendingBatch, counts: AppendCounts, refused: Exception | None
    ) -> None:
        with self._changed:
            self.counts = AppendCounts(
                self.counts.stored + counts.stored,
                self.counts.duplicates + counts.duplicates,
                self.counts.skipped + counts.skipped,
            )
            self._bytes -= batch.size
            self._acknowledged += 1
            self._stopped = self._stopped or refused
            self._changed.notify_all()

    def stop(self, reason: Exception, *, resumable: bool) -> None:
        with self._changed:
            if not self._closed:
                self._stopped, self._resumable = reason, resumable
                self._changed.notify_all()

    def _hurry(self) -> None:
        self._last_due = 0
        self.bell.ring()

    def _check_running(self) -> None:
        if self._stopped is not None:
            raise self._stopped.with_traceback(None)
