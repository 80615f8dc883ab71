"""The Writer class: the caller's side of appending in pipelined batches."""

import os
from collections.abc import Callable

from .._connection.channel import Channel, Endpoint
from .._data.encoder import Encoder
from .._data.example import as_bytes
from .._data.record import Appendable, Token, serialize_record
from .._errors import Error, FailedPreconditionError, Refusal
from .._limits import MAX_TOKEN_BYTES, check_size
from .._reports import AppendCounts
from ..proto import protocol_pb2 as wire
from .batch_sender import BatchSender, anonymous_source
from .open_writers import log_loss, open_writers
from .record_queue import RecordQueue, entry_header, raise_failure


class Writer:
    """A queue of records that a background thread stores. It is safe to use from several threads.

    If the daemon restarts, each record is still stored once. A record that the daemon refuses
    stops the writer for good, with the records before it stored. A full disk, or a daemon that
    stays away past `retry_for`, stops it with its queue intact, and the next `flush` tries again.
    While it is stopped, `append` raises the reason.

    Ctrl-C leaves it usable: an interrupted `append` has queued its record whole or not at all. A
    writer that is dropped, or is open when the process exits, flushes and logs any failure.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        header: wire.Append,
        queue: RecordQueue,
        source: Token | None,
        on_refusal: Callable[[Refusal], None] | None,
        encoder: Encoder,
    ) -> None:
        self._queue = queue
        self._encoder = encoder
        self._pid = os.getpid()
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
        """The named source's offset when this writer took it over; empty for a new source."""
        self._sender = BatchSender(channel, queue, header, claimed.counts, on_refusal)
        self._thread = open_writers.start(queue, self._sender.run)

    @property
    def counts(self) -> AppendCounts:
        """What became of the records that the daemon has acknowledged so far."""
        return self._sender.counts

    def append(
        self,
        example: Appendable,
        token: Token | None = None,
        *,
        position: Token = b"",
        wait: bool = True,
    ) -> None:
        """Queues an example or a record. `position` is the source's offset after it.

        It waits while the queue is full, or raises ResourceExhaustedError if `wait` is false. A
        record over a size limit raises at once. Neither error stops the writer.
        """
        self._push(serialize_record(example, token, self._encoder), position, wait)

    def set_position(self, position: Token) -> None:
        """Moves the source's offset without a record, as after input that gave no example."""
        self._push(b"", position, True)

    def flush(self) -> None:
        """Returns once everything appended so far would survive a power cut."""
        self._check_process()
        raise_failure(self._queue.flush())

    def close(self) -> None:
        """Flushes and ends the thread. If the flush fails, what was queued is given up.

        After a KeyboardInterrupt nothing is given up, and `close` may be called again.
        """
        if self._pid != os.getpid():
            return
        queue = self._queue
        queue.closing = True
        failure = queue.flush()
        closed_before = queue.closed
        queue.close()
        self._thread.join()
        if not closed_before:
            raise_failure(failure)

    def __del__(self) -> None:
        open_writers.abandon(self._queue)

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            self.close()
        except Error as error:
            if failure is None:
                raise
            log_loss(error)  # The block's own exception goes on.

    def _push(self, record: bytes, position: Token, wait: bool) -> None:
        self._check_process()
        offset = as_bytes(position)
        check_size("the position", len(offset), MAX_TOKEN_BYTES)
        self._queue.push(entry_header(len(record), len(offset)) + record + offset, wait)

    def _check_process(self) -> None:
        if self._pid != os.getpid():
            raise FailedPreconditionError(
                "this writer belongs to the process that made it; make a new one after a fork"
            )
