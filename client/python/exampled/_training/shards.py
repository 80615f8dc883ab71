"""One range, opened as several shards that other processes go on to read."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._connection.channel import Channel, Endpoint
from .._data.batch import Batch
from .._reading.read_buffer import ReadBuffer
from .._reading.reader import TensorReader
from .._reading.stream import Stream
from ..proto import protocol_pb2 as wire


@dataclass(frozen=True)
class Position:
    """Where one shard stands."""

    index: int
    token: bytes
    range_end: int
    ended: bool = False


class Step(NamedTuple):
    """A batch and the position after it, or a shard's end with no batch."""

    position: Position
    batch: Batch | None
    missed: int
    skipped: int


class OpenedRange(NamedTuple):
    positions: list[Position]
    schema: bytes
    cursor_state: bytes | None
    missed: int


def open_range(endpoint: Endpoint, read: wire.Read, count: int, after: bytes) -> OpenedRange:
    """Opens `count` shards of the cursor's range, or else of the one that starts at `after`."""
    shard = wire.Read()
    shard.CopyFrom(read)
    shard.selection.after = after
    missed = 0
    if not read.selection.cursor:
        pin = wire.Pin(collection=read.collection, selection=shard.selection)
        # Each shard's read has the filter. Given one here, the daemon warns that a pin holds none.
        pin.selection.ClearField("where")
        pinned = Channel(endpoint).call(wire.Request(pin=pin)).pinned
        shard.selection.after, missed = pinned.token, pinned.missed
    while True:
        opened = []
        for index in range(count):
            shard.selection.shard.CopyFrom(wire.Shard(index=index, count=count))
            with closing(Stream(endpoint, shard)) as stream:
                opened.append(ReadBuffer(stream).open())
            # `after` is where a new cursor starts, and would rewind the one that now exists.
            if read.selection.cursor:
                shard.selection.ClearField("after")
        missed += sum(each.missed for each in opened)
        first = opened[0]
        # A cursor with nothing left to read moves on if a record arrives between two shards.
        if read.selection.follow or all(each.range_end == first.range_end for each in opened):
            break
    return OpenedRange(
        [Position(index, each.token, each.range_end) for index, each in enumerate(opened)],
        first.schema,
        first.cursor_state if first.HasField("cursor_state") else None,
        missed,
    )


def read_shards(
    endpoint: Endpoint, read: wire.Read, positions: Sequence[Position]
) -> Iterator[Step]:
    """Takes a batch from each shard in turn. Fences nobody out, and takes in no new records."""
    readers = deque((position, _resume(endpoint, read, position)) for position in positions)
    try:
        while readers:
            position, reader = readers[0]
            missed, skipped = reader.missed, reader.skipped
            batch = next(reader, None)
            yield Step(
                replace(position, token=reader.token, ended=batch is None),
                batch,
                reader.missed - missed,
                reader.skipped - skipped,
            )
            if batch is None:
                readers.popleft()
            else:
                readers.rotate(-1)
    finally:
        for _, reader in readers:
            reader.close()


def _resume(endpoint: Endpoint, read: wire.Read, position: Position) -> TensorReader:
    rest = wire.Read()
    rest.CopyFrom(read)
    rest.selection.after = position.token
    rest.reconnect.CopyFrom(wire.Reconnect(range_end=position.range_end))
    return TensorReader(ReadBuffer(Stream(endpoint, rest)))
