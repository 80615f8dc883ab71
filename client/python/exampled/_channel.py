"""A conversation with the daemon, and the patience to start it again."""

import logging
import os
import time
from collections.abc import Callable
from dataclasses import dataclass

from google.protobuf.message import DecodeError

from ._errors import FailedPreconditionError, UnavailableError, error_from_wire
from ._limits import MAX_REQUEST_BYTES, check_size
from ._socket import FrameSocket
from .proto import protocol_pb2 as wire

CALL_ID = 1
log = logging.getLogger("exampled")

_VERSION = 1
# In seconds. A daemon that has just been started may still be recovering its store.
_HELLO_PATIENCE = 30.0
_SHORTEST_PAUSE = 0.005
_LONGEST_PAUSE = 0.25


@dataclass(frozen=True)
class Endpoint:
    """What it takes to open a channel, in any process."""

    socket: str
    retry_for: float
    on_notice: Callable[[str], None] | None = None


class Channel:
    """For one thread at a time, except `interrupt`. A forked child finds it disconnected."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.resent = False
        """Whether the last call may have reached the daemon more than once."""
        self._socket: FrameSocket | None = None
        self._pid = 0
        self._give_up_at: float | None = None
        self._pause = 0.0

    @property
    def connected(self) -> bool:
        return self._socket is not None and self._pid == os.getpid()

    @property
    def socket(self) -> FrameSocket:
        if self._socket is None:
            raise UnavailableError("the connection is closed")
        return self._socket

    def connect(self) -> None:
        """One attempt, with the handshake, unless it is connected."""
        if self.connected:
            return
        path = self.endpoint.socket
        patience = _HELLO_PATIENCE
        if self._give_up_at is not None:
            patience = min(patience, max(self._give_up_at - time.monotonic(), 1))
        self._socket, self._pid = FrameSocket.connect(path), os.getpid()
        try:
            self.send(wire.Request(id=CALL_ID, hello=wire.Hello(version=_VERSION)))
            if not self.socket.wait(patience):
                raise UnavailableError(f"the daemon at {path} is not answering")
            if self._receive_any().hello.version != _VERSION:
                raise FailedPreconditionError(
                    f"what listens at {path} does not speak version {_VERSION} of exampled's "
                    "protocol"
                )
        except BaseException:
            self.disconnect()
            raise

    def disconnect(self) -> None:
        socket, self._socket = self._socket, None
        if socket is not None:
            socket.close()

    def interrupt(self) -> None:
        socket = self._socket
        if socket is not None and self._pid == os.getpid():
            socket.interrupt()

    def send(self, request: wire.Request) -> bool:
        """False if the daemon cannot have got all of it.

        A lost connection shows in `receive`, after any replies that came before the loss.
        """
        payload = request.SerializeToString()
        check_size("the request", len(payload), MAX_REQUEST_BYTES, "; send less at a time")
        try:
            self.socket.send(payload)
        except UnavailableError:
            return False
        return True

    def receive(self) -> wire.Reply:
        """The next reply, which may be a request's error. A notice has reached the user."""
        reply = self._receive_any()
        if not reply.HasField("error"):
            self._give_up_at = None
        if reply.HasField("notice"):
            (self.endpoint.on_notice or log.warning)(reply.notice.text)
        return reply

    def back_off(self, cause: Exception) -> None:
        """Disconnects and pauses, longer each time. Raises after `retry_for` with no good reply."""
        self.disconnect()
        now = time.monotonic()
        if self._give_up_at is None:
            self._give_up_at, self._pause = now + self.endpoint.retry_for, 0.0
        if now >= self._give_up_at:
            self._give_up_at = None
            raise type(cause)(
                f"gave up after trying for {self.endpoint.retry_for:g} s: {cause}"
            ) from None
        time.sleep(min(self._pause, self._give_up_at - now))
        self._pause = min(max(2 * self._pause, _SHORTEST_PAUSE), _LONGEST_PAUSE)

    def call(self, request: wire.Request, *, repeatable: bool = True) -> wire.Reply:
        """Returns the request's final reply, or raises its error."""
        request.id = CALL_ID
        # An idle connection is readable only if the daemon has left.
        if self.connected and self.socket.wait(0):
            self.disconnect()
        self._give_up_at = None
        sent = False
        while True:
            try:
                self.connect()
                self.resent, sent = sent, True
                reply = self._exchange(request)
                if reply.HasField("error"):
                    raise error_from_wire(reply.error)
                return reply
            except UnavailableError as cause:
                if sent and not repeatable:
                    raise UnavailableError(f"{cause}; check whether it took effect") from None
                self.back_off(cause)

    def _exchange(self, request: wire.Request) -> wire.Reply:
        try:
            self.send(request)
            while (reply := self.receive()).WhichOneof("body") in (None, "notice"):
                pass
            return reply
        except BaseException:
            # After a KeyboardInterrupt too, or the next call would get this one's reply.
            self.disconnect()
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
