"""The thread behind a Writer, which sends its batches until they are acknowledged."""

import math
import secrets
from collections import deque
from collections.abc import Callable

from ._channel import Channel
from ._errors import (
    NotFoundError,
    Refusal,
    ResourceExhaustedError,
    UnavailableError,
    error_from_wire,
)
from ._queue import BatchQueue, PendingBatch
from ._reports import counts_between
from .proto import protocol_pb2 as wire

# Few enough that their replies always fit in the daemon's buffers, so sending cannot deadlock.
_MAX_IN_FLIGHT = 16


def anonymous_source() -> wire.Source:
    return wire.Source(name=secrets.token_hex(16).encode(), anonymous=True)


class Pump:
    """`header` is an Append without records, whose source has its last acknowledged sequence."""

    def __init__(
        self,
        channel: Channel,
        queue: BatchQueue,
        header: wire.Append,
        source_counts: wire.AppendCounts,
        on_refusal: Callable[[Refusal], None] | None,
    ) -> None:
        self._channel = channel
        self._queue = queue
        self._header = header
        self._source_counts = source_counts
        self._on_refusal = on_refusal
        self._in_flight: deque[PendingBatch] = deque()
        self._sent = 0  # Of those, on this connection.
        # Stops the writer once the records before the refused one are stored.
        self._refused: Exception | None = None

    def run(self) -> None:
        while self._queue.await_work():
            try:
                self._step_or_back_off()
            except Exception as error:  # Whatever it is, the writer's owner must hear of it.
                self._channel.disconnect()
                passing = isinstance(error, (UnavailableError, ResourceExhaustedError))
                self._queue.stop(error, resumable=passing and error is not self._refused)
        self._channel.disconnect()

    def _step_or_back_off(self) -> None:
        try:
            self._step()
        except UnavailableError as cause:
            self._channel.disconnect()
            if self._in_flight:
                self._channel.back_off(cause)
        except ResourceExhaustedError as cause:
            if self._channel.endpoint.retry_for != math.inf or cause is self._refused:
                raise
            self._channel.back_off(cause)

    def _step(self) -> None:
        """Sends one batch, or waits for one reply or for something to send."""
        channel, queue = self._channel, self._queue
        if not channel.connected:
            self._sent = 0
        wait: float | None = None
        if self._sent == len(self._in_flight) < _MAX_IN_FLIGHT and self._refused is None:
            batch, wait = queue.pop()
            if batch is not None:
                self._in_flight.append(batch)
        if self._sent < len(self._in_flight):
            self._send(self._in_flight[self._sent])
            wait = 0
        if not channel.connected:
            queue.bell.wait(wait)
        elif channel.socket.wait(wait, queue.bell.descriptor):
            self._take(channel.receive())
        queue.bell.reset()

    def _send(self, batch: PendingBatch) -> None:
        self._channel.connect()
        self._sent += 1
        request = wire.Request(id=self._header.source.sequence + self._sent, append=self._header)
        request.append.source.sequence = request.id
        request.append.source.position = batch.position
        request.append.records.extend(batch.records)
        batch.times_sent += self._channel.send(request)

    def _take(self, reply: wire.Reply) -> None:
        if not self._in_flight or reply.id != self._header.source.sequence + 1:
            return
        if reply.HasField("error"):
            self._take_error(reply.error)
        elif reply.HasField("appended"):
            for refusal in reply.appended.refusals:
                self._report(refusal)
            total = reply.appended.source_counts
            counts = counts_between(self._source_counts, total)
            self._source_counts = total
            self._header.source.sequence += 1
            self._sent -= 1
            self._queue.acknowledge(self._in_flight.popleft(), counts, self._refused)

    def _take_error(self, message: wire.Error) -> None:
        # Whatever was sent after this batch is being refused as a gap.
        self._channel.disconnect()
        error, batch = error_from_wire(message), self._in_flight[0]
        forgotten = isinstance(error, NotFoundError) and self._header.source.anonymous
        # A new name is safe only if no earlier copy of the batch can have been stored.
        if forgotten and batch.times_sent == 1:
            self._header.source.CopyFrom(anonymous_source())
            self._source_counts = wire.AppendCounts()
            return
        if error.refusal is None:
            raise error
        refusal = self._report(message.refusal)
        refused = type(error)(
            f"record {refusal.index:,} {refusal.reason}; the records before it are stored"
        )
        refused.refusal = refusal
        self._refused = refused
        if message.refusal.index == 0:
            raise refused
        batch.truncate(message.refusal.index)
        self._in_flight = deque([batch])

    def _report(self, message: wire.Refusal) -> Refusal:
        batch, index = self._in_flight[0], message.index
        refusal = Refusal(batch.first_index + index, message.reason, batch.positions[index])
        if self._on_refusal is not None:
            self._on_refusal(refusal)
        return refusal
