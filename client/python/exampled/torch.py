"""Data for PyTorch: a `DataLoader` of whole epochs, and a `Dataset` for streams."""

import multiprocessing
import os
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import torch.utils.data

from ._client import Client
from ._connection.channel import Endpoint
from ._data.batch import Batch
from ._data.schema import SchemaLike
from ._errors import FailedPreconditionError, InvalidArgumentError
from ._limits import MAX_SHARDS
from ._reading.atomic_iterator import AtomicIterator
from ._reading.selection import Selection, selection_to_wire
from ._reading.tensor_options import tensor_options
from ._training.frameworks import (
    ACCELERATE_WRAPPERS,
    LIGHTNING_FETCHERS,
    ReadyForAccelerate,
    caller_in,
)
from ._training.progress import Progress
from ._training.shards import ResumePoint, read_shards
from ._training.torch_loader import DataLoader
from ._training.torch_ranks import find_ranks
from ._training.transforms import to_tensors
from .proto import protocol_pb2 as wire

__all__ = ["DataLoader", "Dataset", "to_tensors"]

# The size of the shared memory, which holds the resume points of up to MAX_SHARDS shards.
_SHARED_BYTES = MAX_SHARDS * 512


class Dataset(torch.utils.data.IterableDataset):
    """A stream of whole batches, which can be saved and resumed exactly. DataLoader has epochs.

    It reads one range of records, which later appends do not change. Its resume point is after the
    last batch that the training loop received, whatever was prefetched and whatever was raised.
    A loop goes on from there to the end of the range. The loop after that reads what has arrived
    since, or everything again, in a new order, with `Selection(replay=True)`.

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
        read.tensors.CopyFrom(tensor_options(schema, skip_invalid=skip_invalid, tokens=tokens))
        read.selection.reshuffle = True
        ranks = partial(find_ranks, group, alone=not distributed)
        self._endpoint, self._read, self._transform = client._endpoint, read, transform
        self._num_workers = num_workers
        self._progress = Progress(self._endpoint, read, ranks, max(num_workers, 1))
        self._pid = os.getpid()

    def __iter__(self) -> Iterator[Any]:
        """Starts a loop that reads in this process, without workers."""
        if self._pid != os.getpid():
            raise FailedPreconditionError(
                "a plain DataLoader's workers cannot tell what was consumed; give the dataset "
                "num_workers, and loop over dataset.loader()"
            )
        produce = partial(_produce, self._endpoint, self._read, transform=self._transform)
        # Lightning takes a batch ahead of whatever has no length.
        ahead = caller_in(LIGHTNING_FETCHERS + ACCELERATE_WRAPPERS) is not None
        return AtomicIterator(_Loop(self._progress, produce, taken_ahead=ahead))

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
    ends: tuple[ResumePoint, ...] = ()
    """The ends of shards that count as reached together with this batch."""


def _with_ends(items: Iterator[_Item]) -> Iterator[_Item]:
    """Joins each batch with the ends that follow it, for a loop that stops after len() batches."""
    held = next(items, None)
    while held is not None:
        item = next(items, None)
        if item is not None and item.point.ended:
            missed, skipped = held.missed + item.missed, held.skipped + item.skipped
            held = held._replace(missed=missed, skipped=skipped, ends=(*held.ends, item.point))
        else:
            yield held
            held = item


class _Loop(Iterator[deque[Any]]):
    """One loop over a dataset, as the source of an AtomicIterator.

    `produce` starts reading the given shards. An exception may cost the producer a batch, or end
    it, so after one the loop starts a new producer from what was really received.
    """

    def __init__(
        self,
        progress: Progress,
        produce: Callable[[list[ResumePoint]], Iterator[_Item]],
        *,
        taken_ahead: bool,
    ) -> None:
        progress.begin_loop(self, taken_ahead=taken_ahead)
        self._progress = progress
        self._produce = produce
        self._number = progress.now.loop
        self._items: Iterator[_Item] | None = produce(progress.unfinished())
        self._waiting: deque[Any] = deque()
        self._ended = False
        self._empty = True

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
            progress.advance([item.point, *item.ends], item.missed, item.skipped, self._waiting)
            if self._waiting:
                self._items, self._empty = items, False
                return self._waiting
        self._ended = True
        progress.end_loop(empty=self._empty)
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


class _Loader(ReadyForAccelerate, torch.utils.data.DataLoader):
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

    def __len__(self) -> int:
        """Returns how many batches this loop gives in all, or else how many the next would."""
        return self._source._progress.count_batches()

    def __iter__(self) -> Iterator[Any]:
        progress = self._source._progress
        in_lightning = caller_in(LIGHTNING_FETCHERS) is not None
        counted = (in_lightning or self._accelerated) and progress.is_countable()

        def produce(points: list[ResumePoint]) -> Iterator[_Item]:
            items = self._start_workers(points)
            return _with_ends(items) if counted else items

        # Lightning takes a batch ahead of a loader that has no length.
        loop: Iterator[Any] = AtomicIterator(
            _Loop(progress, produce, taken_ahead=in_lightning and not counted)
        )
        if self._accelerated:
            return self._for_accelerate(loop, lambda: not progress.unfinished())
        return loop

    def state_dict(self) -> dict[str, Any]:
        """Returns the dataset's resume point for Lightning's checkpoint, unless a cursor has it."""
        source = self._source
        return {} if source._read.selection.cursor else source.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if state:
            self._source.load_state_dict(state)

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
