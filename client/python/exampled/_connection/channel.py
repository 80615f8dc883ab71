"""Requests and replies on one connection, with the handshake, timeouts and retries."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import DecodeError

from .._errors import FailedPreconditionError, UnavailableError, error_from_wire
from .._limits import check_request_size
from ..proto import protocol_pb2 as wire
from .frame_socket import FrameSocket
from .timeout import ProbingTimeout, Timeout

CALL_ID = 1
log = logging.getLogger("exampled")

_VERSION = 1
_HELLO = wire.Request(id=CALL_ID, hello=wire.Hello(version=_VERSION)).SerializeToString()
# The times are in seconds. However short `retry_for` is, the daemon gets this long to say Hello.
_MIN_TIMEOUT = 2.0
# Appends and commits get longer, because they wait for the disk.
_MIN_WRITE_TIMEOUT = 5.0
_WRITES = ("append", "commit_cursor", "commit_cursors", "upload_state")
_SHORTEST_PAUSE = 0.005
_LONGEST_PAUSE = 0.25


@dataclass(frozen=True)
class Endpoint:
    """The settings of a Client. Any process can open a channel with them."""

    socket: str
    retry_for: float
    on_notice: Callable[[str], None] | None = None

    def notify(self, text: str) -> None:
        """Gives the user a warning."""
        (self.on_notice or log.warning)(text)

    @contextmanager
    def probe(self) -> Iterator[int]:
        """Says Hello on a new connection, and gives the descriptor on which the answer comes."""
        with closing(FrameSocket.connect(self.socket)) as connection:
            connection.send(_HELLO)
            yield connection.descriptor


class Channel:
    """A connection to the daemon that can be opened again after it breaks.

    It is for one thread at a time, except `interrupt`. A forked child finds it disconnected.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.reply_lost = False
        """Whether an attempt of the last call got no reply, and so may have taken effect."""
        self.buffer: Any = None
        """The data of the last call's reply, if that was a batch of tensors."""
        self._socket: FrameSocket | None = None
        self._greeted = False
        self._knows_orderings = False
        self._timeout: Timeout | None = None
        self._give_up_at: float | None = None
        self._pause = 0.0

    @property
    def connected(self) -> bool:
        return self._socket is not None and self._greeted and self._socket.pid == os.getpid()

    @property
    def socket(self) -> FrameSocket:
        if self._socket is None:
            raise UnavailableError("the connection is closed")
        return self._socket

    def connect(self) -> None:
        """Makes one attempt to connect and shake hands, unless it is connected."""
        if self.connected:
            return
        path, seconds = self.endpoint.socket, self.endpoint.retry_for
        if self._give_up_at is not None:
            seconds = self._give_up_at - time.monotonic()
        self._greeted, self._timeout = False, None
        self._socket = FrameSocket.connect(path)
        try:
            self._use(Timeout(max(seconds, _MIN_TIMEOUT)))
            self._send(_HELLO)
            hello = self._receive_any().hello
            self._knows_orderings = hello.knows_orderings
            if hello.version != _VERSION:
                raise FailedPreconditionError(
                    f"what listens at {path} does not speak version {_VERSION} of exampled's "
                    "protocol"
                )
        except BaseException:
            self.disconnect()
            raise
        self._greeted = True

    def disconnect(self) -> None:
        socket, self._socket = self._socket, None
        if socket is not None:
            socket.close()

    def interrupt(self) -> None:
        """Ends the connection, which wakes the thread that is waiting on it."""
        socket = self._socket
        if socket is not None and socket.pid == os.getpid():
            socket.interrupt()

    def start_timeout(self, *, write: bool) -> None:
        """Starts the clock for appends and commits if `write` is set, or else for any request."""
        retry_for = self.endpoint.retry_for
        if write:
            self._use(Timeout(max(retry_for, _MIN_WRITE_TIMEOUT)))
        else:
            self._use(ProbingTimeout(max(retry_for, _MIN_TIMEOUT), self.endpoint.probe))

    def send(self, request: wire.Request) -> bool:
        """Returns False if the connection closed before the whole request was sent.

        That is not raised here, because replies may have come first. `receive` raises after them.
        """
        if not self._knows_orderings and _has_newer_fields(request):
            raise FailedPreconditionError(
                f"the daemon at {self.endpoint.socket} is too old for this request; upgrade it"
            )
        payload = request.SerializeToString()
        check_request_size(len(payload))
        return self._send(payload)

    def receive(self) -> wire.Reply:
        """Returns the next reply, which may be an error. It passes a notice on to the user."""
        reply = self._receive_any()
        if not reply.HasField("error"):
            self._give_up_at = None
        if reply.HasField("notice"):
            self.endpoint.notify(reply.notice.text)
        return reply

    def reset_retries(self) -> None:
        """Gives the next failure the whole of `retry_for`."""
        self._give_up_at = None

    def back_off(self, cause: Exception) -> None:
        """Disconnects and pauses, longer each time. Raises after `retry_for` with no good reply."""
        self.disconnect()
        now = time.monotonic()
        if self._give_up_at is None:
            self._give_up_at, self._pause = now + self.endpoint.retry_for, 0.0
        # No timeout is shorter than what was left of `retry_for`, so one that expired used it up.
        if now >= self._give_up_at or (self._timeout is not None and self._timeout.expired):
            self.reset_retries()
            raise type(cause)(
                f"gave up after trying for {self.endpoint.retry_for:g} s: {cause}"
            ) from None
        time.sleep(min(self._pause, self._give_up_at - now))
        self._pause = min(max(2 * self._pause, _SHORTEST_PAUSE), _LONGEST_PAUSE)

    def call(self, request: wire.Request, *, idempotent: bool = True) -> wire.Reply:
        """Returns the request's final reply, or raises its error.

        A request that is not `idempotent` is never sent twice.
        """
        request.id = CALL_ID
        # An idle connection is readable only if the daemon has closed it.
        if self.connected and self.socket.readable():
            self.disconnect()
        self.reset_retries()
        self.reply_lost = sent = False
        while True:
            try:
                self.connect()
                sent = True
                reply = self._exchange(request)
                if reply.HasField("error"):
                    raise error_from_wire(reply.error)
                return reply
            except UnavailableError as cause:
                if sent and not idempotent:
                    raise UnavailableError(f"{cause}; check whether it took effect") from None
                self.back_off(cause)

    def _use(self, timeout: Timeout) -> None:
        self.socket.timeout = self._timeout = timeout

    def _send(self, payload: bytes) -> bool:
        try:
            self.socket.send(payload)
        except UnavailableError:
            if self.socket.timeout.expired:
                raise
            return False
        return True

    def _exchange(self, request: wire.Request) -> wire.Reply:
        # A lookup of the kinds is the first step of an append, and waits as long as that would.
        is_write = request.WhichOneof("body") in _WRITES or request.get_schema.with_kinds
        # A replacement waits for the store to be purged, which may take long.
        self.start_timeout(write=is_write and not request.append.replace)
        try:
            self.send(request)
            while (reply := self.receive()).WhichOneof("body") in (None, "notice"):
                pass
            if reply.HasField("tensors"):
                self.buffer = self.socket.receive_array()
            return reply
        except BaseException:
            # On an open connection, the next call would get this one's reply.
            self.disconnect()
            self.reply_lost = True
            raise

    def _receive_any(self) -> wire.Reply:
        reply = wire.Reply()
        try:
            reply.ParseFromString(self.socket.receive())
        except DecodeError:
            raise FailedPreconditionError(
                f"what listens at {self.endpoint.socket} is not exampled"
            ) from None
        if reply.id == 0 and reply.HasField("error"):
            raise error_from_wire(reply.error)
        return reply


def _has_newer_fields(request: wire.Request) -> bool:
    """Returns whether a daemon that does not know orderings would ignore a part of the request."""
    body = getattr(request, request.WhichOneof("body") or "hello")
    return bool(
        (hasattr(body, "selection") and body.selection.HasField("ordering"))
        or request.append.replace
        or request.erase.tokens
        or request.read.origin
        or request.get.skip_missing
        or request.describe.HasField("baseline")
    )
