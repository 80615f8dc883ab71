"""A selection as a PyTorch `DataLoader`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch.utils.data

from .._client import Client
from .._data.batch import Batch
from .._data.schema import SchemaLike
from .._errors import FailedPreconditionError, InvalidArgumentError
from .._reading.selection import Selection
from .epochs import Epochs
from .frameworks import ACCELERATE_WRAPPERS, ReadyForAccelerate, caller_in
from .loader import Loader, Resumable, converter
from .torch_ranks import find_ranks
from .torch_workers import Workers
from .transforms import to_tensors

# The options of PyTorch's DataLoader that this one does not have, and what to use instead.
_INSTEAD = {
    "sampler": "the loader deals the records out to the ranks itself, and has `shuffle`",
    "batch_sampler": "use `batch_size` and `drop_last`",
    "collate_fn": "use `transform`, which gets a whole batch",
    "generator": "use `seed`",
}


class _Records(Resumable, torch.utils.data.IterableDataset):
    """A loader's `dataset`. Its length is the number of records, and it yields whole batches."""

    def __init__(self, loader: Loader, transform: Callable[[Batch], Any]) -> None:
        self._loader = loader
        self._transform = transform
        self._workers: Workers | None = None

    def __len__(self) -> int:
        return self._loader.records()

    def __iter__(self) -> Iterator[Any]:
        if torch.utils.data.get_worker_info() is not None:
            raise FailedPreconditionError(
                "each worker of a loader around this one would read every record; give "
                "num_workers to exampled.torch.DataLoader instead"
            )
        if caller_in(ACCELERATE_WRAPPERS):
            raise FailedPreconditionError(
                "Accelerate has built a new loader from this one's dataset, as skip_first_batches "
                "does; loop over the loader itself, which resumes without skipping"
            )
        if self._workers is None:
            return self._loader.loop(converter(self._transform))
        seed = self._loader.epochs.seed, self._loader.find_ranks().rank
        return self._loader.loop(partial(self._workers.convert, seed=seed))


class _Sampler:
    """A loader's `sampler`, for Lightning and for loops written for DistributedSampler."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def set_epoch(self, epoch: int) -> None:
        """Goes on to the start of this epoch, unless the loader has reached it already."""
        self._loader.skip_to(epoch)


class DataLoader(
    Resumable, ReadyForAccelerate, torch.utils.data.DataLoader, torch.utils.data.IterableDataset
):
    """A PyTorch DataLoader over a collection, which can be saved and resumed exactly.

    Each loop is one epoch over all that is selected when it starts, in a new order. A loop that is
    left early is forgotten. Only `load_state_dict`, or the last commit of the selection's cursor,
    starts a loop in the middle.

    Under `torch.distributed`, all ranks must loop in step. Each gets the same number of batches,
    and every record goes to exactly one of them.
    """

    # This makes Accelerator.save_state and load_state include the position.
    use_stateful_dataloader = True

    def __init__(
        self,
        client: Client,
        collection: str,
        selection: Selection = Selection(),
        *,
        schema: SchemaLike | None = None,
        batch_size: int = 1,
        shuffle: bool = False,
        seed: int = 0,
        drop_last: bool = False,
        transform: Callable[[Batch], Any] = to_tensors,
        skip_invalid: bool = False,
        tokens: bool = False,
        group: Any = None,
        distributed: bool = True,
        **options: Any,
    ) -> None:
        """Makes a loader. `options` are PyTorch's, such as `num_workers` and `pin_memory`.

        `transform` turns a Batch into what the loop gets, and runs in the workers. The ranks are
        those of the process group `group` when a loop starts, or by default all. With
        `distributed` false, this process reads everything.
        """
        # For predictions, Lightning makes a copy of a loader from its attributes.
        self.client, self.collection = client, collection
        records = options.pop("dataset", None)
        for option, instead in _INSTEAD.items():
            if options.pop(option, None) is not None and records is None:
                raise InvalidArgumentError(f"this loader takes no `{option}`; {instead}")
        if not options.get("in_order", True):
            raise InvalidArgumentError("this loader needs its batches in order, to resume exactly")
        if records is None:
            epochs = Epochs(
                client._endpoint,
                collection,
                selection,
                schema=schema,
                batch_size=batch_size,
                shuffle=shuffle,
                seed=seed,
                drop_last=drop_last,
                skip_invalid=skip_invalid,
                tokens=tokens,
            )
            loader = Loader(epochs, partial(find_ranks, group, alone=not distributed))
            records = _Records(loader, transform)
            if options.get("num_workers") or options.get("pin_memory"):
                records._workers = Workers(transform, options)
        self._loader = records._loader
        super().__init__(records, batch_size=batch_size, drop_last=drop_last, **options)
        self.__dict__["sampler"] = _Sampler(self._loader)

    def __len__(self) -> int:
        """Returns how many batches this rank gets in a whole epoch."""
        return self._loader.length()

    def __iter__(self) -> Iterator[Any]:
        batches: Iterator[Any] = iter(self.dataset)
        if self._accelerated:
            return self._for_accelerate(batches, lambda: self._loader.position.batch == 0)
        return batches

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"client": None}
