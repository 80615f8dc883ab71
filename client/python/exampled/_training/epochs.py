"""Reading a selection epoch by epoch, in steps that have one batch for each rank."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from .._connection.channel import Channel, Endpoint
from .._data.batch import Batch
from .._data.schema import SchemaLike
from .._errors import FailedPreconditionError, InvalidArgumentError, OutOfRangeError
from .._limits import MAX_BATCH_RECORDS
from .._notices import RateLimitedNotice, skipped_notice
from .._reading.read_buffer import ReadBuffer
from .._reading.reader import TensorReader
from .._reading.selection import Selection, selection_to_wire
from .._reading.stream import Stream
from .._reading.tensor_options import tensor_options
from ..proto import protocol_pb2 as wire
from .position import Position

# An odd number that takes one epoch's seed to the next. Saved runs depend on it.
_SEED_STEP = 0xD1342543DE82EF95


class Step(NamedTuple):
    """A batch for each rank, and the position after them. An empty epoch is a step with none."""

    batches: Sequence[Batch]
    position: Position


class Epochs:
    """A selection and the options of a loader. It keeps no position, so loops can overlap."""

    def __init__(
        self,
        endpoint: Endpoint,
        collection: str,
        selection: Selection,
        *,
        schema: SchemaLike | None,
        batch_size: int,
        shuffle: bool,
        seed: int,
        drop_last: bool,
        skip_invalid: bool,
        tokens: bool,
    ) -> None:
        if selection.follow or selection.epochs not in (None, 1) or selection.shard is not None:
            raise InvalidArgumentError(
                "each loop over a loader is one epoch, which it deals out to the ranks itself; "
                "leave `follow`, `epochs` and `shard` out of the selection"
            )
        if selection.rehearse is not None:
            raise InvalidArgumentError(
                "each loop over a loader reads all that is selected, so there are no older records "
                "to rehearse; use Client.read_tensors or exampled.torch.Dataset with a cursor"
            )
        if not isinstance(batch_size, int) or not 1 <= batch_size <= MAX_BATCH_RECORDS:
            raise InvalidArgumentError(f"batch_size must be from 1 to {MAX_BATCH_RECORDS:,}")
        # Without a new seed for each epoch, a balanced one would always leave out the same records.
        if selection.shuffle is None and (shuffle or selection.balance):
            selection = replace(selection, shuffle=seed % 2**64)
        self.endpoint = endpoint
        self.collection = collection
        self.selection = selection_to_wire(selection)
        self.seed = seed if selection.shuffle is None else selection.shuffle
        self._batch_size = batch_size
        self._drop_last = drop_last
        self._tensors = tensor_options(schema, skip_invalid=skip_invalid, tokens=tokens)
        # What the filter was last run on, and how many of those records it selected.
        self._counted: tuple[tuple[bytes, int, int | None] | None, int] = None, 0

    def pin(self) -> bytes:
        """Fixes the range of all that is selected now, and returns its token."""
        pin = wire.Pin(collection=self.collection, selection=self.selection)
        for option in ("cursor", "shuffle", "replay", "where"):
            pin.selection.ClearField(option)
        return Channel(self.endpoint).call(wire.Request(pin=pin)).pinned.token

    def count(self, pinned: bytes, epoch: int) -> int:
        """Returns how many records an epoch over a pinned range has."""
        channel = Channel(self.endpoint)

        def count(where: str, seed: int | None) -> int:
            selection = wire.Selection(after=pinned, where=where, shuffle=seed)
            request = wire.Count(collection=self.collection, selection=selection, scan=True)
            return channel.call(wire.Request(count=request)).counted.cardinality

        whole = count("", None)
        if not self.selection.where:
            return whole
        # A range can only lose records. While it has as many, the filter need not run again, unless
        # the seed decides which of them are drawn.
        seed = self._seed_of(epoch) if self.selection.ordering.balance else None
        if self._counted[0] != (key := (pinned, whole, seed)):
            self._counted = key, count(self.selection.where, seed)
        return self._counted[1]

    def length(self, records: int, ranks: int) -> int:
        """Returns how many steps an epoch of that many records has."""
        steps, rest = divmod(records, self._batch_size * ranks)
        return steps + (rest > 0 and not self._drop_last)

    def steps(self, position: Position, ranks: int, pinned: bytes | None = None) -> Iterator[Step]:
        """Reads from `position` to the end of its epoch. A new epoch reads `pinned`, if given."""
        try:
            yield from self._steps(position, ranks, pinned)
        except OutOfRangeError as cause:
            if position.batch == 0 or not self.selection.HasField("ordering"):
                raise
            self.endpoint.notify(f"epoch {position.epoch} starts again, because {cause}")
            yield from self._steps(position.start_of(position.epoch), ranks, None)

    def _steps(self, position: Position, ranks: int, pinned: bytes | None) -> Iterator[Step]:
        if position.batch == 0:
            token = pinned or self.pin()
            records = self.count(token, position.epoch)
            _check_split(records, self.length(records, ranks), ranks)
            position = position._replace(token=token, epoch_records=records)
        skipped = RateLimitedNotice(self.endpoint.notify, skipped_notice)
        last_steps = None
        while last_steps is None:
            # Looking a whole step ahead shows which step is the last, and leaves enough records to
            # give every rank a share of it.
            with self._open(position.token, position, self._batch_size) as reader:
                held = deque(islice(reader, 2 * ranks))
                while len(held) == 2 * ranks and held[-1].rows == self._batch_size:
                    step = _step([held.popleft() for _ in range(ranks)], position)
                    yield step
                    position = step.position
                    skipped.update(reader.skipped)
                    held.extend(islice(reader, ranks))
                held.extend(reader)
            skipped.update(reader.skipped, final=True)
            last_steps = self._last_steps(list(held), position, ranks)

        *others, (batches, end) = last_steps or [Step((), position)]
        yield from others
        if reader.missed and end.batch < (length := self.length(end.epoch_records, ranks)):
            self.endpoint.notify(
                f"this epoch has {end.batch:,} batches instead of {length:,}, because records "
                "expired or were erased while it went on"
            )
        yield Step(batches, end.start_of(end.epoch + 1)._replace(token=reader.token))

    def _last_steps(self, held: list[Batch], position: Position, ranks: int) -> list[Step] | None:
        """Deals out less than two full steps. Returns None if records were removed meanwhile."""
        rows = sum(batch.rows for batch in held)
        count, full = self.length(rows, ranks), self._batch_size * ranks
        _check_split(rows, count, ranks)
        # The step before the last stays full, unless the last needs some of its records.
        stays = ranks if rows >= full + (0 if self._drop_last else ranks) else 0
        batches, to_deal = held[:stays], count * ranks - stays
        size, larger = divmod(rows - stays * self._batch_size, to_deal or 1)
        sizes = [size + (index < larger) for index in range(to_deal)]
        if sizes == [batch.rows for batch in held[stays:]]:
            batches, sizes = held, []
        for size in sizes:
            token = batches[-1].token if batches else position.token
            with self._open(token, position, size, limit=size) as reader:
                batch = next(reader, None)
            if batch is None or batch.rows != size:
                return None
            batches.append(batch)
        steps = []
        for first in range(0, len(batches), ranks):
            steps.append(_step(batches[first : first + ranks], position))
            position = steps[-1].position
        return steps

    def _seed_of(self, epoch: int) -> int | None:
        if not self.selection.HasField("shuffle"):
            return None
        return (self.selection.shuffle + epoch * _SEED_STEP) % 2**64

    def _open(
        self, token: bytes, position: Position, rows: int, limit: int | None = None
    ) -> TensorReader:
        selection = wire.Selection(after=token, where=self.selection.where)
        # This makes the daemon refuse a position that was saved under another ordering.
        if self.selection.HasField("ordering"):
            selection.ordering.CopyFrom(self.selection.ordering)
        # Once an epoch has begun, its tokens hold its seed.
        if position.batch == 0 and (seed := self._seed_of(position.epoch)) is not None:
            selection.shuffle = seed
        read = wire.Read(
            collection=self.collection,
            selection=selection,
            batch_records=rows,
            limit=limit,
            tensors=self._tensors,
        )
        return TensorReader(ReadBuffer(Stream(self.endpoint, read)))


def _step(batches: list[Batch], before: Position) -> Step:
    _, epoch, batch, epoch_records, records = before
    records += sum(each.rows for each in batches)
    return Step(batches, Position(batches[-1].token, epoch, batch + 1, epoch_records, records))


def _check_split(records: int, steps: int, ranks: int) -> None:
    if records < steps * ranks:
        raise FailedPreconditionError(
            f"{ranks} ranks cannot share {records:,} record{'s' * (records != 1)} of an epoch in "
            "equal numbers of batches without repeating some; give drop_last=True, or use "
            + ("fewer ranks" if records < ranks else "a batch_size of 2 or more")
        )
