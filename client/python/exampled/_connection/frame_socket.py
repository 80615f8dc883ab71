"""Finding the daemon's socket, and moving length-prefixed frames over it."""

import os
import select
import socket
import struct
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from .._errors import (
    FailedPreconditionError,
    InvalidArgumentError,
    PermissionDeniedError,
    UnavailableError,
)
from .._limits import MAX_REPLY_BYTES
from .timeout import Timeout, poll

_SYSTEM_SOCKET = "/run/exampled.sock"
_MAX_PATH_BYTES = 107
_HEADER_BYTES = 4


def default_socket() -> str:
    """Returns $EXAMPLED_SOCKET, or the user's socket, or the system's if only that exists."""
    if chosen := os.environ.get("EXAMPLED_SOCKET"):
        return chosen
    folder = os.environ.get("XDG_RUNTIME_DIR", "")
    if not os.path.isabs(folder):
        state = os.environ.get("XDG_STATE_HOME", "")
        if not os.path.isabs(state):
            state = os.path.expanduser("~/.local/state")
        folder = os.path.join(state, "exampled")
    user = os.path.join(folder, "exampled.sock")
    return _SYSTEM_SOCKET if not os.path.exists(user) and os.path.exists(_SYSTEM_SOCKET) else user


class FrameSocket:
    """A connection that sends and receives whole frames.

    It reads nothing ahead, so a frame is waiting exactly when the descriptor is readable.
    UnavailableError means that the daemon has closed the connection, or that `timeout` ran out.
    """

    def __init__(self, connected: socket.socket) -> None:
        self._socket = connected
        self.pid = os.getpid()
        """The process that opened it."""
        self.timeout = Timeout()
        connected.setblocking(True)  # Turns off any socket.setdefaulttimeout().

    @classmethod
    def connect(cls, path: str) -> "FrameSocket":
        if (size := len(os.fsencode(path))) > _MAX_PATH_BYTES:
            raise InvalidArgumentError(
                f"the socket's path {path} has {size} bytes; Linux allows {_MAX_PATH_BYTES}"
            )
        with socket.socket(socket.AF_UNIX) as attempt:
            attempt.setblocking(False)
            try:
                attempt.connect(path)
            except (FileNotFoundError, ConnectionRefusedError):
                raise UnavailableError(
                    f"no daemon is listening at {path}; start exampled, or name its socket"
                ) from None
            except BlockingIOError:
                raise UnavailableError(f"the daemon at {path} is not answering") from None
            except OSError as error:
                denied = isinstance(error, PermissionError)
                kind = PermissionDeniedError if denied else FailedPreconditionError
                raise kind(f"cannot connect to {path}: {error.strerror}") from None
            # Receiving blocks for 1 ms before it turns to `timeout`, so that a large frame which
            # comes in pieces still takes one system call. A timeval's size depends on the platform.
            option = socket.SOL_SOCKET, socket.SO_RCVTIMEO
            layout = "qq" if len(attempt.getsockopt(*option, 16)) == 16 else "ii"
            attempt.setsockopt(*option, struct.pack(layout, 0, 1000))
            return cls(socket.socket(fileno=attempt.detach()))

    @property
    def descriptor(self) -> int:
        return self._socket.fileno()

    def send(self, payload: bytes) -> None:
        rest = memoryview(len(payload).to_bytes(_HEADER_BYTES, "little") + payload)
        while rest:
            try:
                rest = rest[self._socket.send(rest, socket.MSG_NOSIGNAL | socket.MSG_DONTWAIT) :]
            except BlockingIOError:
                self.timeout.wait(self.descriptor, select.POLLOUT)
            except ConnectionError:
                raise UnavailableError("the daemon closed the connection") from None

    def readable(self, deadline: float = 0) -> bool:
        """Whether a frame has begun to arrive, or the connection has ended, by `deadline`."""
        return bool(poll({self.descriptor: select.POLLIN}, deadline))

    def receive(self) -> bytes:
        frame = bytearray(self._receive_length())
        self._fill(memoryview(frame))
        return bytes(frame)

    def receive_array(self) -> NDArray[np.uint8]:
        """Returns the next frame, which the kernel writes straight into a new array."""
        frame = np.empty(self._receive_length(), np.uint8)
        self._fill(frame.data)
        return frame

    def interrupt(self) -> None:
        """Shuts the connection down, which wakes any thread that is waiting on it."""
        try:
            self._socket.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass  # It has ended already.

    def close(self) -> None:
        """Closes the descriptor. A process that has inherited the connection can still use it."""
        self._socket.close()

    def __del__(self) -> None:
        with suppress(AttributeError):  # __init__ may have been interrupted.
            self.close()

    def _receive_length(self) -> int:
        header = bytearray(_HEADER_BYTES)
        self._fill(memoryview(header))
        length = int.from_bytes(header, "little")
        if length > MAX_REPLY_BYTES:
            raise FailedPreconditionError("what listens at this socket is not exampled")
        return length

    def _fill(self, room: memoryview) -> None:
        while room:
            try:
                received = self._socket.recv_into(room, 0, socket.MSG_WAITALL)
            except BlockingIOError:
                self.timeout.wait(self.descriptor, select.POLLIN)
                continue
            except ConnectionError:
                received = 0
            if not received:
                raise UnavailableError("the daemon closed the connection")
            room = room[received:]
