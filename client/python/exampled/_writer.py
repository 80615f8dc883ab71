"""Appending in pipelined batches."""

import atexit
import os
import threading
from collections.abc import Callable

from ._channel import Channel, Endpoint, log
from ._errors import Error, FailedPreconditionError, Refusal
from ._example import as_bytes
from ._limits import MAX_TOKEN_BYTES, check_size
from ._pump import Pump, anonymous_source
from ._queue import BatchQueue
from ._record import Appendable, Token, record_to_wire
from ._reports import AppendCounts
from .proto import protocol_pb2 as wire


class Writer:
    """Appends on a thread and a connection of its own. Safe to use from several threads.

    If the daemon restarts, each record is still stored once. A record that the daemon refuses
    stops the writer for good, with the records before it stored. A full disk, or a daemon that
    stays away past `retry_for`, stops it with its queue intact, and the next `flush` tries again.
    While it is stopped, `append` raises the reason.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        header: wire.Append,
        queue: BatchQueue,
        source: Token | None,
        on_refusal: Callable[[Refusal], None] | None,
    ) -> None:
        channel, claimed = Channel(endpoint), wire.SourceClaimed()
        if source is None:
            header.source.CopyFrom(anonymous_source())
        else:
            claim = wire.ClaimSource(collection=header.collection, name=as_bytes(source))
            claimed = channel.call(wire.Request(claim_source=claim)).source_claimed
            header.source.CopyFrom(
                wire.Source(name=claim.name, sequence=claimed.sequence, lease=claimed.lease)
            )
        self.start_position: bytes = claimed.position
        """Where the named source stood when this writer took it over; empty if it is new."""
        self._queue = queue
        self._pid = os.getpid()
        self._open = threading.Lock()
        pump = Pump(channel, queue, header, claimed.counts, on_refusal)
        self._thread = threading.Thread(target=pump.run, name="exampled writer", daemon=True)
        self._thread.start()
        atexit.register(self._close_quietly)

    @property
    def counts(self) -> AppendCounts:
        """Of the records acknowledged so far."""
        return self._queue.counts

    def append(
        self,
        example: Appendable,
        token: Token | None = None,
        *,
        position: Token = b"",
        wait: bool = True,
    ) -> None:
        """Queues an example or a record; `position` is where the source stands after it.

        One that is over a limit raises at once, and leaves the writer as it was. So does a full
        queue, with ResourceExhaustedError, if `wait` is false.
        """
        self._push(record_to_wire(example, token), position, wait)

    def set_position(self, position: Token) -> None:
        """Moves the source on without a record, past input that gave none."""
        self._push(None, position, True)

    def flush(self) -> None:
        """Returns once everything appended so far would survive a power cut."""
        self._check_process()
        self._queue.flush()

    def close(self) -> None:
        """Flushes and ends the thread. If the flush raises, what was queued is given up."""
        if self._pid != os.getpid() or not self._open.acquire(blocking=False):
            return
        atexit.unregister(self._close_quietly)
        try:
            self._queue.flush()
        finally:
            self._queue.close()
        self._thread.join()

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            self.close()
        else:
            self._close_quietly()

    def _close_quietly(self) -> None:
        try:
            self.close()
        except Error as error:
            log.error("a writer was closed with records that are not stored: %s", error)

    def _push(self, record: wire.TrainingExampleRecord | None, position: Token, wait: bool) -> None:
        self._check_process()
        position = as_bytes(position)
        check_size("the position", len(position), MAX_TOKEN_BYTES)
        self._queue.push(record, position, wait)

    def _check_process(self) -> None:
        if self._pid != os.getpid():
            raise FailedPreconditionError(
                "this writer belongs to the process that made it; make a new one after a fork"
            )
