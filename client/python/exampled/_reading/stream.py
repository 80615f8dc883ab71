"""The protocol of a read: opening it, flow control, and reconnecting."""

import io
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._connection.channel import CALL_ID, Channel, Endpoint
from .._errors import CancelledError, UnavailableError, error_from_wire
from ..proto import protocol_pb2 as wire

# How many batches the daemon may send ahead. The socket's buffer bounds their bytes.
_CREDIT = 64
_NO_BUFFER = np.empty(0, np.uint8)


class ReadProgress(NamedTuple):
    """How far a read has got. It is immutable, so one assignment moves all of it or none."""

    token: bytes
    opened: wire.ReadOpened | None = None
    """The daemon's answer when the read first opened."""
    records: int = 0
    missed: int = 0
    skipped: int = 0
    ended: wire.ReadEnded | None = None

    def after(self, reply: wire.Reply) -> "ReadProgress":
        """Returns the progress that follows this reply."""
        token, opened, records, missed, skipped, ended = self
        kind = reply.WhichOneof("body")
        if kind == "opened":
            opened = opened or reply.opened
        elif kind == "batch":
            records += len(reply.batch.records) // (opened and opened.window_length or 1)
        elif kind == "tensors":
            records += reply.tensors.rows
            skipped += reply.tensors.skipped
        elif kind == "ended":
            ended = reply.ended
            skipped += ended.skipped
        else:
            return self
        body = getattr(reply, kind)
        return ReadProgress(body.token, opened, records, missed + body.missed, skipped, ended)


class Fetched(NamedTuple):
    """One reply to a read, and the read's progress after it."""

    progress: ReadProgress
    reply: wire.Reply
    buffer: NDArray[np.uint8]
    """The data of a batch of tensors."""


class Stream:
    """The connection of one read.

    The caller keeps the read's progress, and passes it to each `fetch`. If the connection is not
    at exactly that point, the stream reconnects there. So an exception, wherever it strikes, can
    lose a reply only until the next fetch.
    """

    def __init__(self, endpoint: Endpoint, read: wire.Read) -> None:
        self.endpoint = endpoint
        self.read = read
        """The request as it was first made."""
        self._channel = Channel(endpoint)
        self._connection_at: ReadProgress | None = None
        self._credit = 0
        self._cancelled = False

    def fetch(self, progress: ReadProgress) -> Fetched:
        """Returns the reply that follows `progress`. Asks for no batch until the read is open."""
        channel = self._channel
        if progress is not self._connection_at:
            channel.disconnect()
        self._connection_at = None
        channel.reset_retries()
        while not self._cancelled:
            try:
                fetched = self._fetch_once(progress)
            except UnavailableError as cause:
                if not self._cancelled:
                    channel.back_off(cause)
            except BaseException:
                channel.disconnect()
                raise
            else:
                self._connection_at = fetched.progress
                return fetched
        raise CancelledError("the read was cancelled or closed")

    def remainder(self, progress: ReadProgress) -> wire.Read:
        """Returns the request that continues this read from `progress`, in any process."""
        read = wire.Read()
        read.CopyFrom(self.read)
        read.selection.after = progress.token
        if read.HasField("limit"):
            read.limit -= progress.records
        if progress.opened is not None and not read.HasField("reconnect"):
            read.reconnect.CopyFrom(wire.Reconnect(range_end=progress.opened.range_end))
            if read.HasField("tensors"):
                read.tensors.schema = progress.opened.schema
        return read

    def cancel(self) -> None:
        self._cancelled = True
        self._channel.interrupt()

    def close(self) -> None:
        self._cancelled = True
        self._channel.disconnect()

    def _fetch_once(self, progress: ReadProgress) -> Fetched:
        channel = self._channel
        credit = 0 if progress.opened is None else _CREDIT
        if not channel.connected:
            channel.connect()
            channel.start_timeout(write=False)
            request = wire.Request(id=CALL_ID, read=self.remainder(progress))
            self._credit = request.read.credit = credit
            channel.send(request)
            if self._cancelled:  # `cancel` came while there was no connection to interrupt.
                channel.interrupt()
        else:
            if self._credit < credit // 2:
                more = wire.Credit(batches=credit - self._credit)
                channel.send(wire.Request(id=CALL_ID, credit=more))
                self._credit = credit
            if self.read.selection.follow:
                # Silence is normal for a follower, and probes would keep an idle daemon awake.
                channel.socket.readable(math.inf)
        reply, buffer = self._receive(), _NO_BUFFER
        kind = reply.WhichOneof("body")
        if kind == "error":
            raise error_from_wire(reply.error)
        if kind == "tensors":
            buffer = channel.socket.receive_array()
        if kind in ("batch", "tensors"):
            self._credit -= 1
        elif kind == "ended":
            channel.disconnect()
        return Fetched(progress.after(reply), reply, buffer)

    def _receive(self) -> wire.Reply:
        """Returns the next reply. It puts the parts of a large state into the reply after them."""
        reply = self._channel.receive()
        if not reply.HasField("state_part"):
            return reply
        state = io.BytesIO()
        while reply.WhichOneof("body") not in ("opened", "error"):
            state.write(reply.state_part.data)
            reply = self._channel.receive()
        if reply.HasField("opened"):
            reply.opened.cursor_state = state.getvalue()
        return reply
