"""A selection as a PyTorch `IterableDataset`, sharded across DataLoader workers and ranks."""

import multiprocessing
import os
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import torch
import torch.utils.data

from ._client import Client
from ._connection.channel import Endpoint
from ._data.batch import Batch
from ._data.schema import SchemaLike, Sequence, VarLen, schema_to_wire
from ._errors import FailedPreconditionError, InvalidArgumentError
from ._limits import MAX_SHARDS
from ._reading.atomic_iterator import AtomicIterator
from ._reading.selection import Selection, selection_to_wire
from ._training.progress import Progress
from ._training.ranks import Ranks
from ._training.shards import ResumePoint, read_shards
from .proto import protocol_pb2 as wire

__all__ = ["Dataset", "to_tensors"]

# The size of the shared memory, which holds the resume points of up to MAX_SHARDS shards.
_SHARED_BYTES = MAX_SHARDS * 512


def to_tensors(batch: Batch) -> dict[str, Any]:
    """Converts a batch to a dict, and is the default transform.

    Numbers become tensors, padded with 0 where lengths vary. Byte strings become lists of `bytes`.
    A Sequence brings its lengths too, as KEY:lengths. Any tokens of the rows are under ":token".
    """
    tensors = {}
    for key, feature in batch.schema.items():
        array = batch.padded(key) if isinstance(feature, (VarLen, Sequence)) else batch[key]
        # Before version 2.3, PyTorch had no unsigned integers but bytes.
        if array.dtype.name in ("uint16", "uint32") and not hasattr(torch, "uint16"):
            array = array.astype("int64")
        tensors[key] = array.tolist() if feature.dtype is bytes else torch.from_numpy(array)
        if isinstance(feature, Sequence):
            tensors[f"{key}:lengths"] = torch.from_numpy(batch.lengths(key))
    if ":token" in batch._tensors:
        tensors[":token"] = batch.tokens
    return tensors


class Dataset(torch.utils.data.IterableDataset):
    """A PyTorch dataset of whole batches, which can be saved and resumed exactly.

    It reads one range of records, which later appends do not change. Its resume point is after the
    last batch that the training loop received, whatever was prefetched and whatever was raised.
    A loop goes on from there to the end of the range. The loop after that reads what has arrived
    since, or everything again with `Selection(replay=True)`.

    Under `torch.distributed`, every rank must begin each loop, and use `cursor_state`, `commit`
    and `state_dict`, at the same point.
    """

    def __init__(
        self,
        client: Client,
        collection: str,
        selection: Selection = Selection(),
        *,
        schema: SchemaLike | None = None,
        batch_size: int = 256,
        skip_invalid: bool = False,
        transform: Callable[[Batch], Any] = to_tensors,
        num_workers: int = 0,
        group: Any = None,
        distributed: bool = True,
        tokens: bool = False,
    ) -> None:
        """Makes a dataset, which opens its range when it is first used.

        `transform` turns a Batch into what the loop gets, and runs in the workers of `loader`.
        With `tokens`, each Batch has its rows' tokens.

        Each worker of each rank in the process group `group` reads a shard. The default group has
        all ranks. With `distributed` false, this process reads everything.
        """
        if selection.shard is not None:
            raise InvalidArgumentError("the dataset deals out its own shards; leave `shard` out")
        if batch_size < 1 or num_workers < 0:
            raise InvalidArgumentError("batch_size must be positive, and num_workers not negative")
        read = wire.Read(
            collection=collection, selection=selection_to_wire(selection), batch_records=batch_size
        )
        read.tensors.CopyFrom(
            wire.TensorOptions(
                schema=None if schema is None else schema_to_wire(schema),
                skip_invalid=skip_invalid,
                typed_arrays=True,
                row_tokens=tokens,
            )
        )
        ranks = Ranks(group, alone=not distributed)
        self._endpoint, self._read, self._transform = client._endpoint, read, transform
        self._num_workers = num_workers
        self._progress = Progress(self._endpoint, read, ranks, ranks.count * max(num_workers, 1))
        self._pid = os.getpid()

    def __iter__(self) -> Iterator[Any]:
        """Starts a loop that reads in this process, without workers."""
        if self._pid != os.getpid():
            raise FailedPreconditionError(
                "a plain DataLoader's workers cannot tell what was consumed; give the dataset "
                "num_workers, and loop over dataset.loader()"
            )
        produce = partial(_produce, self._endpoint, self._read, transform=self._transform)
        return AtomicIterator(_Loop(self._progress, produce))

    def loader(self, **options: Any) -> Any:
        """Returns a `DataLoader` with this dataset's workers and these further options."""
        return _Loader(self, options)

    @property
    def cursor_state(self) -> bytes | None:
        """The state of the cursor's last commit."""
        return self._progress.cursor_state()

    def commit(self, state: bytes | None = None) -> None:
        """Moves every shard of the cursor to what was consumed, together with rank 0's `state`."""
        self._progress.commit(state)

    def state_dict(self) -> dict[str, Any]:
        """Returns every rank's resume point as JSON values, for a dataset without a cursor."""
        return self._progress.save()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes to a saved resume point, even with other numbers of workers and ranks."""
        self._progress.load(state)

    @property
    def missed(self) -> int:
        """How many records this rank would have got, had they not expired or been erased."""
        return self._progress.now.missed

    @property
    def skipped(self) -> int:
        """How many records this rank has skipped, because they did not fit the schema."""
        return self._progress.now.skipped


class _Item(NamedTuple):
    """A transformed batch, or the end of a shard, on its way to the training loop."""

    point: ResumePoint
    value: Any
    missed: int
    skipped: int


class _Loop(Iterator[deque[Any]]):
    """One loop over a dataset, as the source of an AtomicIterator.

    `produce` starts reading the given shards. An exception may cost the producer a batch, or end
    it, so after one the loop starts a new producer from what was really received.
    """

    def __init__(
        self, progress: Progress, produce: Callable[[list[ResumePoint]], Iterator[_Item]]
    ) -> None:
        progress.begin_loop()
        self._progress = progress
        self._produce = produce
        self._number = progress.now.loop
        self._items: Iterator[_Item] | None = produce(progress.unfinished())
        self._waiting: deque[Any] = deque()
        self._ended = False

    def __next__(self) -> deque[Any]:
        progress = self._progress
        if self._ended:
            raise StopIteration
        if self._number != progress.now.loop:
            raise FailedPreconditionError(
                "a newer loop or load_state_dict() has replaced this loop; start a new one"
            )
        items, self._items = self._items, None  # It is put back only if all goes well.
        if items is None or self._waiting:
            items = self._produce(progress.unfinished())
        for item in items:
            self._waiting = deque(() if item.point.ended else (item.value,))
            progress.advance(item.point, item.missed, item.skipped, self._waiting)
            if self._waiting:
                self._items = items
                return self._waiting
        self._ended = True
        raise StopIteration


def _produce(
    endpoint: Endpoint,
    read: wire.Read,
    points: list[ResumePoint],
    transform: Callable[[Batch], Any],
) -> Iterator[_Item]:
    for point, batch, missed, skipped in read_shards(endpoint, read, points):
        yield _Item(point, None if batch is None else transform(batch), missed, skipped)


class _WorkerDataset(torch.utils.data.IterableDataset):
    """The dataset that a DataLoader's workers read. Each worker takes its share of the shards.

    Persistent workers keep their copy of it from loop to loop, so the resume points at which a loop
    starts reach them through shared memory.
    """

    def __init__(self, endpoint: Endpoint, transform: Callable[[Batch], Any]) -> None:
        self._endpoint = endpoint
        self._transform = transform
        self._read = b""
        self._shared_points: Any = multiprocessing.RawArray("c", _SHARED_BYTES)

    def publish(self, read: wire.Read, points: list[ResumePoint]) -> None:
        self._read = read.SerializeToString()
        self._shared_points.raw = pickle.dumps(points)

    def __iter__(self) -> Iterator[_Item]:
        read = wire.Read()
        read.ParseFromString(self._read)
        points = pickle.loads(self._shared_points.raw)
        if worker := torch.utils.data.get_worker_info():
            points = points[worker.id :: worker.num_workers]
        return _produce(self._endpoint, read, points, self._transform)


def _unchanged(item: _Item) -> _Item:
    return item


class _Loader(torch.utils.data.DataLoader):
    """A DataLoader that moves its dataset's resume point as the loop receives each batch."""

    def __init__(self, source: Dataset, options: dict[str, Any]) -> None:
        self._source = source
        self._interrupted = False
        super().__init__(
            _WorkerDataset(source._endpoint, source._transform),
            batch_size=None,
            collate_fn=_unchanged,
            num_workers=source._num_workers,
            **options,
        )

    def __iter__(self) -> Iterator[Any]:
        return AtomicIterator(_Loop(self._source._progress, self._start_workers))

    def _start_workers(self, points: list[ResumePoint]) -> Iterator[_Item]:
        if self._interrupted:
            # An exception may have left half a message in the queues of persistent workers.
            self._iterator = None
        self._interrupted = True
        self.dataset.publish(self._source._read, points)
        items = super().__iter__()
        self._interrupted = False
        return iter(partial(self._next_item, items), None)

    def _next_item(self, items: Iterator[_Item]) -> _Item | None:
        self._interrupted = True
        item = next(items, None)
        self._interrupted = False
        return item
