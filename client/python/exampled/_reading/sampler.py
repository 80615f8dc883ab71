"""Live sampling in a pipeline, so that the daemon draws while the trainer computes."""

import random
from collections import deque
from collections.abc import Callable, Iterable
from itertools import count

from numpy.typing import ArrayLike

from .._connection.channel import Channel, Endpoint
from .._data.record import Token
from .._errors import Error, FailedPreconditionError, UnavailableError, error_from_wire
from ..proto import protocol_pb2 as wire
from .sampling import SampledBatch, priority_requests

# The daemon reads no requests while a large batch waits to be received. So an update goes ahead of
# that batch only if it fits into the socket's buffer.
_MAX_EARLY_UPDATE_BYTES = 64 << 10


class Sampler:
    """An endless iterator of `SampledBatch`, which `Client.sampler` makes.

    The daemon draws the next batch while the caller works on this one. So an update of priorities
    shows in every batch but the very next. After an error, the sampler can be used again.
    """

    def __init__(self, endpoint: Endpoint, request: wire.Request) -> None:
        self.skipped = 0
        """How many of the tokens in the updates so far named records that had gone."""
        self._channel = Channel(endpoint)
        self._sample = request.sample
        self._seeds = random.Random(self._sample.seed) if self._sample.HasField("seed") else None
        self._ids = count(1)
        # The requests that have no reply yet, by id. A new connection gets them all again.
        self._unanswered: dict[int, wire.Request] = {}
        # The ids of the samples that the caller has not had, in order, and the replies to them.
        self._ahead: deque[int] = deque()
        self._batches: dict[int, SampledBatch | Error] = {}
        self._update = 0
        self._last_sent = 0
        self._closed = False

    def __iter__(self) -> "Sampler":
        return self

    def __next__(self) -> SampledBatch:
        self._check_open()
        while len(self._ahead) < 2:
            if self._seeds is not None:
                self._sample.seed = self._seeds.getrandbits(64)
            self._ahead.append(self._enqueue(wire.Request(sample=self._sample)))
        self._exchange_until(lambda: self._ahead[0] in self._batches)
        batch = self._batches.pop(self._ahead.popleft())
        if isinstance(batch, SampledBatch):
            return batch
        # The cause may be gone by the next call, as when the first records have arrived.
        self._exchange_until(lambda: not self._unanswered)
        self._ahead.clear()
        self._batches.clear()
        raise batch

    def set_priorities(self, tokens: Iterable[Token], priorities: ArrayLike) -> None:
        """Works like `Client.set_priorities`, but does not wait for the daemon.

        If the daemon refuses the update, a later call raises the error, or else `close` does.
        """
        self._check_open()
        for request in priority_requests(self._sample.collection, tokens, priorities):
            if request.ByteSize() > _MAX_EARLY_UPDATE_BYTES:
                self._exchange_until(lambda: not self._unanswered)
            # If two were on their way, a new connection could get the older one again alone.
            self._await_update()
            self._update = self._enqueue(request)
            self._exchange_until(lambda: True)

    def close(self) -> None:
        """Waits until the last update has been made, and closes the connection."""
        try:
            self._await_update()
        finally:
            self._abandon()

    def __enter__(self) -> "Sampler":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # After an error or an interrupt, the daemon may be the cause, so it is not waited for.
        self.close() if kind is None else self._abandon()

    def _abandon(self) -> None:
        self._closed = True
        self._unanswered.clear()
        self._channel.disconnect()

    def _check_open(self) -> None:
        if self._closed:
            raise FailedPreconditionError("the sampler is closed")

    def _await_update(self) -> None:
        self._exchange_until(lambda: self._update not in self._unanswered)

    def _enqueue(self, request: wire.Request) -> int:
        request.id = next(self._ids)
        self._unanswered[request.id] = request
        return request.id

    def _exchange_until(self, done: Callable[[], bool]) -> None:
        """Sends the requests that this connection has not had, and receives until `done` holds."""
        channel = self._channel
        while self._unanswered:
            try:
                if not channel.connected:
                    self._last_sent = 0
                    channel.connect()
                    channel.start_timeout(write=False)
                for request in self._unanswered.values():
                    if request.id > self._last_sent:
                        channel.send(request)
                        self._last_sent = request.id
                while not done():
                    self._take(channel.receive())
                return
            except UnavailableError as cause:
                channel.back_off(cause)
            except BaseException:
                # A frame may have been sent or received in part.
                channel.disconnect()
                raise

    def _take(self, reply: wire.Reply) -> None:
        body = reply.WhichOneof("body")
        if body == "tensors":
            buffer = self._channel.socket.receive_array()
            self._batches[reply.id] = SampledBatch(
                reply.tensors, buffer, self._sample.tensors.schema
            )
        elif body == "priorities_set":
            self.skipped += reply.priorities_set.skipped
        elif body != "error":
            return
        elif isinstance(error := error_from_wire(reply.error), UnavailableError):
            raise error
        elif self._unanswered[reply.id].HasField("sample"):
            self._batches[reply.id] = error
        else:
            del self._unanswered[reply.id]
            raise type(error)(f"an earlier update of priorities failed: {error}")
        del self._unanswered[reply.id]
