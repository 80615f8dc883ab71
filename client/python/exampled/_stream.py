"""One read, carried over as many connections as it takes."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ._channel import CALL_ID, Channel, Endpoint
from ._errors import CancelledError, UnavailableError, error_from_wire
from ._example import as_bytes
from ._limits import MAX_CURSOR_STATE_BYTES, check_size
from ._record import Token
from .proto import protocol_pb2 as wire

# Batches that may be on their way. The socket's buffer bounds their bytes.
_CREDIT = 64


class Stream:
    """Asks for no batch before the first `fetch`. A failed fetch may be tried again."""

    def __init__(self, endpoint: Endpoint, read: wire.Read) -> None:
        self.endpoint = endpoint
        self.read = read
        """As it was first asked for."""
        self.token: bytes = read.selection.after
        """Resumes after the last batch fetched."""
        self.records = 0
        self.opened: wire.ReadOpened | None = None
        self.buffer: NDArray[np.uint8] = np.empty(0, np.uint8)
        """Of the last batch of tensors."""
        self.missed = 0
        self.skipped = 0
        self.ended = False
        self.finished = False
        self._channel = Channel(endpoint)
        self._credit = 0
        self._cancelled = False

    def start(self) -> None:
        """Opens the read, but leaves a follower's wait for its collection until later."""
        if self.read.selection.follow:
            self._await(0)
        else:
            self.open()

    def open(self) -> wire.ReadOpened:
        while self.opened is None:
            self._await(0)
        return self.opened

    def fetch(self) -> wire.Reply | None:
        """The next batch, which may be empty, or None at the end."""
        while not self.ended:
            reply = self._await(_CREDIT)
            kind = reply.WhichOneof("body")
            if kind == "batch":
                self._move_to(reply.batch.token, len(reply.batch.records), reply.batch.missed)
            elif kind == "tensors":
                self._move_to(reply.tensors.token, reply.tensors.rows, reply.tensors.missed)
                self.skipped += reply.tensors.skipped
            elif kind == "ended":
                self._move_to(reply.ended.token, 0, reply.ended.missed)
                self.skipped += reply.ended.skipped
                self.ended, self.finished = True, reply.ended.range_finished
                self._channel.disconnect()
            if kind in ("batch", "tensors"):
                self._credit -= 1
                return reply
        return None

    def remainder(self) -> wire.Read:
        """The request that goes on after the last batch fetched, from any process."""
        read = wire.Read()
        read.CopyFrom(self.read)
        read.selection.after = self.token
        if read.HasField("limit"):
            read.limit -= self.records
        if self.opened is not None and not read.HasField("reconnect"):
            read.reconnect.CopyFrom(wire.Reconnect(range_end=self.opened.range_end))
            if read.HasField("tensors"):
                read.tensors.schema = self.opened.schema
        return read

    def cancel(self) -> None:
        self._cancelled = True
        self._channel.interrupt()

    def close(self) -> None:
        self._cancelled = True
        self._channel.disconnect()

    def _await(self, credit: int) -> wire.Reply:
        while not self._cancelled:
            try:
                return self._await_once(credit)
            except UnavailableError as cause:
                if not self._cancelled:
                    self._channel.back_off(cause)
            except BaseException:
                # A KeyboardInterrupt may have left half a frame behind.
                self._channel.disconnect()
                raise
        raise CancelledError("the read was cancelled or closed")

    def _await_once(self, credit: int) -> wire.Reply:
        channel = self._channel
        if not channel.connected:
            channel.connect()
            request = wire.Request(id=CALL_ID, read=self.remainder())
            self._credit = request.read.credit = credit
            channel.send(request)
            if self._cancelled:  # While there was no connection to interrupt.
                channel.interrupt()
        elif self._credit < credit // 2:
            more = wire.Credit(batches=credit - self._credit)
            channel.send(wire.Request(id=CALL_ID, credit=more))
            self._credit = credit
        reply = channel.receive()
        kind = reply.WhichOneof("body")
        if kind == "tensors":
            self.buffer = channel.socket.receive_array()
        elif kind == "opened":
            self.opened = self.opened or reply.opened
            self._move_to(reply.opened.token, 0, reply.opened.missed)
        elif kind == "error":
            raise error_from_wire(reply.error)
        return reply

    def _move_to(self, token: bytes, records: int, missed: int) -> None:
        self.token = token
        self.records += records
        self.missed += missed


def commit_request(
    collection: str, cursor: str, tokens: Iterable[Token], state: bytes | None
) -> wire.Request:
    if state is not None:
        state = as_bytes(state)
        advice = "; save a checkpoint under a new name, and commit that name"
        check_size("the state", len(state), MAX_CURSOR_STATE_BYTES, advice)
    return wire.Request(
        commit_cursor=wire.CommitCursor(
            collection=collection, cursor=cursor, tokens=token_list(tokens), state=state
        )
    )


def token_list(tokens: Iterable[Token]) -> list[bytes]:
    if isinstance(tokens, (str, bytes)):
        raise TypeError("give a list of tokens, even of one")
    return [as_bytes(token) for token in tokens]
