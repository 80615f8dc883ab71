"""A selection as epochs of NumPy arrays, for JAX, scikit-learn and any loop of your own."""

from collections.abc import Callable, Iterator
from typing import Any

from ._client import Client
from ._data.batch import Batch
from ._data.schema import SchemaLike
from ._reading.selection import Selection
from ._training.epochs import Epochs
from ._training.loader import Loader, Resumable, converter
from ._training.transforms import to_arrays

__all__ = ["DataLoader", "to_arrays"]


class DataLoader(Resumable):
    """Batches of NumPy arrays, which can be saved and resumed exactly.

    Each loop is one epoch over all that is selected when it starts, in a new order. A loop that is
    left early is forgotten. Only `load_state_dict`, or the last commit of the selection's cursor,
    starts a loop in the middle.
    """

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
        transform: Callable[[Batch], Any] = to_arrays,
        skip_invalid: bool = False,
        tokens: bool = False,
    ) -> None:
        """Makes a loader. `transform` turns a Batch into what the loop gets."""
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
        self._loader = Loader(epochs)
        self._transform = transform

    def __len__(self) -> int:
        """Returns how many batches a whole epoch has."""
        return self._loader.length()

    def __iter__(self) -> Iterator[Any]:
        return self._loader.loop(converter(self._transform))
