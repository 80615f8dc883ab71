"""The thread behind a Writer, which sends its batches until they are acknowledged."""

import math
import secrets
import select
import time
from collections import deque
from collections.abc import Callable
from dataclasses import astuple

from .._connection.channel import Channel
from .._connection.timeout import poll
from .._errors import (
    NotFoundError,
    Refusal,
    ResourceExhaustedError,
    UnavailableError,
    error_from_wire,
)
from .._notices import RateLimitedNotice, removed_notice
from .._reports import AppendCounts, counts_between
from ..proto import protocol_pb2 as wire
from .record_queue import PendingBatch, RecordQueue
from .wakeup import Wakeup

# Few enough that their replies always fit in the daemon's buffers, so sending cannot deadlock.
_MAX_IN_FLIGHT = 16


def anonymous_source() -> wire.Source:
    return wire.Source(name=secrets.token_hex(16).encode(), anonymous=True)


class BatchSender:
    """The loop that sends a queue's records in pipelined, numbered batches.

    It follows the rules for refusals and resends that protocol.proto gives under Source. `header`
    is an Append without records. Its source has the number of the last acknowledged batch, and
    `source_counts` is what that source has stored so far.
    """

    def __init__(
        self,
        channel: Channel,
        queue: RecordQueue,
        header: wire.Append,
        source_counts: wire.AppendCounts,
        on_refusal: Callable[[Refusal], None] | None,
    ) -> None:
        self.counts = AppendCounts()
        self._channel = channel
        self._queue = queue
        self._header = header
        self._source_counts = source_counts
        self._on_refusal = on_refusal
        self._removed = RateLimitedNotice(channel.endpoint.notify, removed_notice)
        self._in_flight: deque[PendingBatch] = deque()
        # How many of those batches were sent on this connection, and their replies by number.
        self._sent = 0
        self._replies: dict[int, wire.Reply] = {}
        # The refusal that will stop the writer, once the records before the refused one are stored.
        self._refused: Exception | None = None

    def run(self) -> None:
        """Returns once the queue is closed."""
        queue, wakeup = self._queue, self._queue.wakeup
        assert wakeup is not None
        try:
            while True:
                wakeup.clear()
                queue.serve_callers()
                if queue.closed:
                    break
                if queue.failure is None:
                    self._step_or_stop(wakeup)
                else:
                    poll({wakeup.descriptor: select.POLLIN}, math.inf)
        finally:
            self._channel.disconnect()
            queue.release()
        self._removed.update(self.counts.removed, final=True)

    def _step_or_stop(self, wakeup: Wakeup) -> None:
        try:
            self._step_or_back_off(wakeup)
        except BaseException as error:  # Whatever it is, the writer's owner must hear of it.
            self._channel.disconnect()
            self._channel.reset_retries()
            transient = isinstance(error, (UnavailableError, ResourceExhaustedError))
            resumable = transient and error is not self._refused
            # The traceback would keep the wakeup's descriptor open.
            self._queue.stop(error.with_traceback(None), resumable=resumable)

    def _step_or_back_off(self, wakeup: Wakeup) -> None:
        try:
            self._step(wakeup)
        except UnavailableError as cause:
            self._channel.disconnect()
            if self._in_flight:
                self._channel.back_off(cause)
        except ResourceExhaustedError as cause:
            if self._channel.endpoint.retry_for != math.inf or cause is self._refused:
                raise
            self._channel.back_off(cause)

    def _step(self, wakeup: Wakeup) -> None:
        """Sends at most one batch, and then waits for one reply or for something to send."""
        channel, due = self._channel, math.inf
        if not channel.connected:
            self._sent, self._replies = 0, {}
        if self._sent == len(self._in_flight) < _MAX_IN_FLIGHT and self._refused is None:
            due = self._queue.next_due()
            if due <= time.monotonic():
                self._in_flight.append(self._queue.next_batch())
        if self._sent < len(self._in_flight):
            self._send(self._in_flight[self._sent])
            due = 0
        if not channel.connected:
            poll({wakeup.descriptor: select.POLLIN}, due)
            return
        socket = channel.socket
        deadline = socket.timeout.deadline if self._sent else math.inf
        events = dict.fromkeys((wakeup.descriptor, socket.descriptor), select.POLLIN)
        if socket.descriptor in poll(events, min(due, deadline)) or time.monotonic() >= deadline:
            self._receive()  # Raises if the deadline has passed with no reply.

    def _send(self, batch: PendingBatch) -> None:
        self._channel.connect()
        if self._sent == 0:
            self._channel.start_timeout(write=True)
        self._sent += 1
        request = wire.Request(id=self._header.source.sequence + self._sent, append=self._header)
        request.append.source.sequence = request.id
        request.append.source.position = batch.offset
        request.append.MergeFromString(b"".join(batch.records))
        batch.maybe_stored |= batch.unanswered
        batch.unanswered = self._channel.send(request)

    def _receive(self) -> None:
        """Takes one reply. Replies may come in any order, and are handled in the batches' order."""
        timeout = self._channel.socket.timeout
        reply = self._channel.receive()
        if reply.WhichOneof("body") in ("appended", "error"):
            self._replies[reply.id] = reply
        while first := self._replies.pop(self._header.source.sequence + 1, None):
            if first.HasField("error"):
                self._handle_error(first.error)
                return
            self._handle_success(first.appended)
        timeout.restart()  # After the user's callbacks, whose time is not the daemon's silence.

    def _handle_success(self, appended: wire.Appended) -> None:
        batch = self._in_flight.popleft()
        added = counts_between(self._source_counts, appended.source_counts)
        self.counts = AppendCounts(*map(sum, zip(astuple(self.counts), astuple(added))))
        self._source_counts = appended.source_counts
        self._header.source.sequence += 1
        self._sent -= 1
        self._queue.acknowledge(batch)
        for refusal in appended.refusals:
            self._report(batch, refusal)
        self._removed.update(self.counts.removed)
        if self._refused is not None:
            raise self._refused

    def _handle_error(self, message: wire.Error) -> None:
        # The daemon fails this batch and every one behind it on this connection.
        self._channel.disconnect()
        for failed in list(self._in_flight)[: self._sent]:
            failed.unanswered = False
        error, batch = error_from_wire(message), self._in_flight[0]
        forgotten = isinstance(error, NotFoundError) and self._header.source.anonymous
        # A new name is safe only if no earlier copy of the batch can have been stored.
        if forgotten and not batch.maybe_stored:
            self._header.source.CopyFrom(anonymous_source())
            self._source_counts = wire.AppendCounts()
            return
        if error.refusal is None:
            raise error
        refusal = self._report(batch, message.refusal)
        refused = type(error)(
            f"record {refusal.index:,} {refusal.reason}; the records before it are stored"
        )
        refused.refusal = refusal
        self._refused = refused
        if message.refusal.index == 0:
            raise refused
        batch.truncate(message.refusal.index)
        self._in_flight = deque([batch])

    def _report(self, batch: PendingBatch, message: wire.Refusal) -> Refusal:
        index = message.index
        refusal = Refusal(batch.first_index + index, message.reason, batch.offsets[index])
        if self._on_refusal is not None:
            self._on_refusal(refusal)
        return refusal
