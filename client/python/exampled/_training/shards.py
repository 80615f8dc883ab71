"""Opening a range as several shards in one process, and reading those shards in others."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._connection.channel import Channel, Endpoint
from .._data.batch import Batch
from .._errors import Error
from .._reading.read_buffer import ReadBuffer
from .._reading.reader import TensorReader
from .._reading.stream import Stream
from ..proto import protocol_pb2 as wire


@dataclass(frozen=True)
class ResumePoint:
    """How far one shard has been read. Any process can continue the shard from it."""

    index: int
    token: bytes
    range_end: int
    ended: bool = False


class Step(NamedTuple):
    """A batch and its shard's resume point after it. At the end of a shard the batch is None."""

    point: ResumePoint
    batch: Batch | None
    missed: int
    skipped: int


class OpenedRange(NamedTuple):
    """The start of each shard of a range, and what the daemon said when they opened."""

    points: list[ResumePoint]
    schema: bytes
    cursor_state: bytes | None
    missed: int
    empty: bool


def _pin(endpoint: Endpoint, read: wire.Read, after: bytes) -> wire.Pinned:
    pin = wire.Pin(collection=read.collection, selection=read.selection)
    pin.selection.after = after
    # Each shard's read has the filter. Given one here, the daemon warns that a pin holds none.
    pin.selection.ClearField("where")
    return Channel(endpoint).call(wire.Request(pin=pin)).pinned


def open_range(endpoint: Endpoint, read: wire.Read, count: int, after: bytes) -> OpenedRange:
    """Opens `count` shards of the cursor's range, or else of the one that starts at `after`."""
    shard = wire.Read()
    shard.CopyFrom(read)
    shard.selection.after = after
    missed = 0
    if not read.selection.cursor:
        pinned = _pin(endpoint, read, after)
        shard.selection.after, missed = pinned.token, pinned.missed
    while True:
        opened = []
        for index in range(count):
            shard.selection.shard.CopyFrom(wire.Shard(index=index, count=count))
            shard.state_delivery = shard.STATE_NOT_WANTED if index else shard.STATE_IN_PARTS
            with closing(Stream(endpoint, shard)) as stream:
                opened.append(ReadBuffer(stream).open())
            # The first shard has made the cursor at `after`. Giving it again would rewind it.
            if read.selection.cursor:
                shard.selection.ClearField("after")
        missed += sum(each.missed for each in opened)
        first = opened[0]
        # If the cursor had nothing left to read, a record that arrived between two of these opens
        # has moved it to a new range. The shards then disagree, and are all opened again.
        if read.selection.follow or all(each.range_end == first.range_end for each in opened):
            break
    return OpenedRange(
        [ResumePoint(index, each.token, each.range_end) for index, each in enumerate(opened)],
        first.schema,
        first.cursor_state if first.HasField("cursor_state") else None,
        missed,
        all(each.cardinality == 0 for each in opened),
    )


def count_batches(
    endpoint: Endpoint,
    read: wire.Read,
    points: Sequence[ResumePoint],
    new_shards: Sequence[tuple[int, int]] = (),
    after: bytes = b"",
) -> int:
    """Counts the batches after `points`, and in these shards of the range that `after` would open.

    It changes nothing. If it cannot tell, it raises TypeError, as len() has to.
    """
    if read.selection.follow or read.tensors.skip_invalid:
        raise TypeError("a dataset with `follow` or `skip_invalid` has no length")
    # The read itself gives any warnings.
    endpoint = replace(endpoint, on_notice=lambda _: None)
    channel, batches = Channel(endpoint), 0
    try:
        if new_shards and not read.selection.cursor:
            after = _pin(endpoint, read, after).token
        starts = [wire.Selection(after=point.token) for point in points]
        for index, count in new_shards:
            starts.append(wire.Selection(after=after, shard=wire.Shard(index=index, count=count)))
        for start in starts:
            request = wire.Count(collection=read.collection, selection=read.selection, scan=True)
            request.selection.ClearField("after")
            request.selection.MergeFrom(start)
            records = channel.call(wire.Request(count=request)).counted.cardinality
            if records < 0:
                raise TypeError("an endless dataset has no length")
            batches += math.ceil(records / read.batch_records)
    except Error as error:
        raise TypeError(f"the dataset's length is not known: {error}") from error
    return batches


def read_shards(
    endpoint: Endpoint, read: wire.Read, points: Sequence[ResumePoint]
) -> Iterator[Step]:
    """Takes a batch from each shard in turn.

    Each shard is continued as after a broken connection, so this fences no reader out and takes in
    no records that have arrived since the range was opened.
    """
    readers = deque((point, _resume(endpoint, read, point)) for point in points)
    try:
        while readers:
            point, reader = readers[0]
            missed, skipped = reader.missed, reader.skipped
            batch = next(reader, None)
            yield Step(
                replace(point, token=reader.token, ended=batch is None),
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


def _resume(endpoint: Endpoint, read: wire.Read, point: ResumePoint) -> TensorReader:
    rest = wire.Read()
    rest.CopyFrom(read)
    rest.selection.after = point.token
    rest.reconnect.CopyFrom(wire.Reconnect(range_end=point.range_end))
    return TensorReader(ReadBuffer(Stream(endpoint, rest)))
