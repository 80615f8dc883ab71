"""Live sampling in a pipeline, so that the daemon draws while the trainer computes."""

import os
import random
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count

from numpy.typing import ArrayLike

from .._connection.channel import Channel, Endpoint
from .._data.record import Token
from .._errors import Error, FailedPreconditionError, UnavailableError, error_from_wire
from .._limits import check_request_size
from ..proto import protocol_pb2 as wire
from .sampling import SampledBatch, priority_requests

# The daemon reads no requests while a large batch waits to be received. So a request is sent before
# the earlier ones are answered only if it is sure to fit into the socket's buffer.
_MAX_PIPELINED_BYTES = 32 << 10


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
        # The samples that the caller has not had, by id, with their replies once those have come.
        self._ahead: dict[int, SampledBatch | Error | None] = {}
        self._last_sent_id = 0
        self._last_update_id = 0
        self._update_error: Error | None = None
        self._pid = os.getpid()
        self._closed = False

    def __iter__(self) -> "Sampler":
        return self

    def __next__(self) -> SampledBatch:
        self._check_open()
        self._raise_update_error()
        while len(self._ahead) < 2:
            if self._seeds is not None:
                self._sample.seed = self._seeds.getrandbits(64)
            self._ahead[self._enqueue(wire.Request(sample=self._sample))] = None
        first = min(self._ahead)
        self._exchange_until(lambda: self._ahead[first] is not None)
        batch = self._ahead.pop(first)
        if isinstance(batch, SampledBatch):
            return batch
        # The cause may be gone by the next call, as when the first records have arrived.
        self._drop_samples()
        assert batch is not None
        raise batch

    def set_priorities(self, tokens: Iterable[Token], priorities: ArrayLike) -> None:
        """Works like `Client.set_priorities`, but does not wait for the daemon.

        If the daemon refuses the update, a later call raises the error, or else `close` does.
        """
        self._check_open()
        for request in priority_requests(self._sample.collection, tokens, priorities):
            # Only one update is in flight, so that a resend cannot overwrite a newer one.
            self._await_update()
            self._last_update_id = self._enqueue(request)
            self._exchange_until(lambda: True)
        self._raise_update_error()

    def close(self) -> None:
        """Waits until the last update has been made, and closes the connection."""
        if self._closed:
            return
        self._check_open()
        try:
            self._await_update()
        finally:
            self._abandon()
        self._raise_update_error()

    def __enter__(self) -> "Sampler":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is None:
            self.close()
        elif isinstance(error, Exception) and not isinstance(error, UnavailableError):
            with suppress(Error):
                self.close()
        else:
            # The daemon may be the cause of an interrupt too, so it is not waited for.
            self._abandon()

    def _abandon(self) -> None:
        self._closed = True
        self._channel.disconnect()

    def _check_open(self) -> None:
        if self._closed:
            raise FailedPreconditionError("the sampler is closed")
        if self._pid != os.getpid():
            # What was under way at the fork is the parent's.
            self._drop_samples()
            self._unanswered, self._update_error, self._pid = {}, None, os.getpid()

    def _drop_samples(self) -> None:
        self._channel.disconnect()
        self._ahead = {}
        self._unanswered = {
            id_: each for id_, each in self._unanswered.items() if not each.HasField("sample")
        }

    def _await_update(self) -> None:
        self._exchange_until(lambda: self._last_update_id not in self._unanswered)

    def _raise_update_error(self) -> None:
        error, self._update_error = self._update_error, None
        if error is not None:
            raise type(error)(f"an earlier update of priorities failed: {error}")

    def _enqueue(self, request: wire.Request) -> int:
        request.id = next(self._ids)
        # A request that can never be sent must not be kept for the next connection.
        check_request_size(request.ByteSize())
        self._unanswered[request.id] = request
        return request.id

    def _exchange_until(self, done: Callable[[], bool]) -> None:
        """Sends the requests that the connection has not had, and receives until `done` holds."""
        self._channel.reset_retries()
        try:
            while self._unanswered:
                try:
                    self._send_new()
                    while not done():
                        self._receive()
                    return
                except UnavailableError as cause:
                    self._channel.back_off(cause)
        except BaseException:
            # A frame may have been sent or received in part.
            self._drop_samples()
            raise

    def _send_new(self) -> None:
        if not self._channel.connected:
            self._last_sent_id = 0
            self._channel.connect()
            self._channel.start_timeout(write=False)
        for request in [each for each in self._unanswered.values() if each.id > self._last_sent_id]:
            while min(self._unanswered) != request.id and request.ByteSize() > _MAX_PIPELINED_BYTES:
                self._receive()
            self._channel.send(request)
            self._last_sent_id = request.id

    def _receive(self) -> None:
        reply = self._channel.receive()
        body, schema = reply.WhichOneof("body"), self._sample.tensors.schema
        if body == "tensors":
            buffer = self._channel.socket.receive_array()
            self._ahead[reply.id] = SampledBatch(reply.tensors, buffer, schema)
        elif body == "priorities_set":
            self.skipped += reply.priorities_set.skipped
        elif body != "error":
            return
        elif isinstance(error := error_from_wire(reply.error), UnavailableError):
            raise error
        elif self._unanswered[reply.id].HasField("sample"):
            self._ahead[reply.id] = error
        else:
            self._update_error = self._update_error or error
        del self._unanswered[reply.id]
