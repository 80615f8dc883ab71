"""Finding the daemon's socket, and moving length-prefixed frames over it."""

import os
import select
import socket

import numpy as np
from numpy.typing import NDArray

from ._errors import (
    FailedPreconditionError,
    InvalidArgumentError,
    PermissionDeniedError,
    UnavailableError,
)
from ._limits import MAX_REPLY_BYTES

_SYSTEM_SOCKET = "/run/exampled.sock"
_MAX_PATH_BYTES = 107
_HEADER_BYTES = 4


def default_socket() -> str:
    """$EXAMPLED_SOCKET, else the user's socket, else the system's."""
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
    """Reads nothing ahead, so a frame waits exactly when the descriptor is readable.

    UnavailableError means that the peer has gone.
    """

    def __init__(self, connected: socket.socket) -> None:
        connected.setblocking(True)
        self._socket = connected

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
            return cls(socket.socket(fileno=attempt.detach()))

    def send(self, payload: bytes) -> None:
        header = len(payload).to_bytes(_HEADER_BYTES, "little")
        try:
            self._socket.sendall(header + payload, socket.MSG_NOSIGNAL)
        except ConnectionError:
            raise UnavailableError("the daemon closed the connection") from None

    def wait(self, timeout: float | None, bell: int | None = None) -> bool:
        """Whether a frame or the end has begun to arrive. A readable `bell` ends the wait too."""
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        if bell is not None:
            poll.register(bell, select.POLLIN)
        ready = poll.poll(None if timeout is None else max(timeout, 0) * 1000)
        return any(descriptor != bell for descriptor, _ in ready)

    def receive(self) -> bytes:
        frame = bytearray(self._receive_length())
        self._fill(memoryview(frame))
        return bytes(frame)

    def receive_array(self) -> NDArray[np.uint8]:
        """The next frame, which the kernel writes straight into a new array."""
        frame = np.empty(self._receive_length(), np.uint8)
        self._fill(frame.data)
        return frame

    def interrupt(self) -> None:
        """Ends the connection under any thread that is waiting on it."""
        try:
            self._socket.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass  # It has ended already.

    def close(self) -> None:
        """Leaves the connection open for any other process that has inherited it."""
        self._socket.close()

    __del__ = close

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
            except ConnectionError:
                received = 0
            if not received:
                raise UnavailableError("the daemon closed the connection")
            room = room[received:]
