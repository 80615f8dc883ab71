"""A selection as data for Keras's `fit`, `evaluate` and `predict`."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import keras
from keras.src.trainers.data_adapters.data_adapter import DataAdapter

from .._client import Client
from .._data.batch import Batch
from .._data.schema import SchemaLike, VarLen
from .._data.schema import Sequence as FeatureList
from .._errors import FailedPreconditionError, InvalidArgumentError
from .._reading.selection import Selection
from .epochs import Epochs, Step
from .frameworks import caller_in
from .loader import Loader
from .position import Position
from .transforms import to_arrays

Features = str | Sequence[str] | Mapping[str, str]

_ITERATORS = "keras.src.trainers.epoch_iterator"


class _Purpose(NamedTuple):
    """What Keras wants batches for."""

    training: bool = False
    endless: bool = False
    """With `steps_per_epoch`, Keras's epochs are not the data's, which just follow each other."""


def _purpose() -> _Purpose:
    """Finds the purpose in the calls that are under way, since Keras tells an adapter nothing."""
    trainer = f"keras.src.backend.{keras.backend.backend()}.trainer"
    call = caller_in((trainer,), ("fit", "evaluate", "predict"))
    if call is None or call.f_code.co_name != "fit":
        return _Purpose()
    # The second iterator that `fit` makes is for validation.
    if "epoch_iterator" in call.f_locals and caller_in((trainer, _ITERATORS), ("__init__",)):
        return _Purpose()
    return _Purpose(training=True, endless=call.f_locals.get("steps_per_epoch") is not None)


class TrainingFeed:
    """Follows the batches that `fit` trains on. Keras takes them ahead, and shows none of them."""

    def __init__(self, position: Position, first_limit: int | None) -> None:
        self.position = position
        """The position after the last step."""
        self.endless = False
        self._limit = first_limit
        self._ahead: deque[Position] = deque()

    def begin_loop(self) -> tuple[Position, int | None, deque[Position]]:
        """Returns a new loop's start, its most batches, and where to note each one's position."""
        limit, self._limit, self._ahead = self._limit, None, deque()
        return self.position, limit, self._ahead

    def advance(self, batches: int) -> None:
        for _ in range(min(batches, len(self._ahead))):
            self.position = self._ahead.popleft()

    def end_epoch(self) -> None:
        """Forgets the rest of an epoch that Keras has left, as it does if that has grown."""
        if self.position.batch != 0 and not self.endless:
            self.position = self.position.start_of(self.position.epoch + 1)


class Dataset(DataAdapter):
    """Data for Keras 3 on any back end. Each epoch is over all that is selected, in a new order.

    Keras's public PyDataset cannot serve as the base, because it is read by index and its epochs
    cannot be short.
    """

    def __init__(
        self,
        client: Client,
        collection: str,
        selection: Selection = Selection(),
        *,
        schema: SchemaLike | None = None,
        x: Features | None = None,
        y: Features | None = None,
        sample_weight: str | None = None,
        batch_size: int = 32,
        shuffle: bool = False,
        seed: int = 0,
        drop_last: bool = False,
        transform: Callable[[Batch], Any] | None = None,
        skip_invalid: bool = False,
    ) -> None:
        """`x` and `y` name a feature, a list of them, or a dict of them by input or output.

        Or else `transform` turns a Batch into `(x,)`, `(x, y)` or `(x, y, sample_weight)`.
        """
        names = [each for each in (x, y, sample_weight) if each is not None]
        if (x is None) == (transform is None) or names != [x, y, sample_weight][: len(names)]:
            raise InvalidArgumentError(
                "give `x`, or `x` and `y`, or those and `sample_weight`; or else only `transform`"
            )
        if selection.balance and selection.where:
            raise InvalidArgumentError(
                "with both `balance` and `where`, epochs differ in length, which Keras cannot "
                "resume exactly; leave values out with `weights`, or use a collection of its own"
            )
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
            tokens=False,
        )
        self._loader = Loader(epochs)
        self._transform = transform or partial(_pick, tuple(names))
        self._feed: TrainingFeed | None = None
        self._loops = 0

    def __len__(self) -> int:
        """Returns how many batches a whole epoch has."""
        return self._loader.length()

    def __iter__(self) -> Iterator[Any]:
        return self._batches(_purpose())

    def _batches(self, purpose: _Purpose) -> Iterator[Any]:
        feed = self._feed
        if feed is not None and purpose.training:
            feed.endless = purpose.endless
            start, limit, ahead = feed.begin_loop()
        else:
            start, limit, ahead = Position(epoch=self._loops), None, deque(maxlen=0)
            self._loops += 1
        for batches, position in islice(self._steps(start, purpose.endless), limit):
            ahead.append(position)
            yield from map(self._transform, batches)

    def _steps(self, position: Position, endless: bool) -> Iterator[Step]:
        while True:
            start = position
            for step in self._loader.epochs.steps(start, 1):
                position = step.position
                if step.batches:
                    yield step
            if not endless or (start.batch == 0 and position.records == start.records):
                return

    @property
    def num_batches(self) -> int:
        # Keras passes none of its options to an adapter, and would ignore this one in silence.
        caller = caller_in((_ITERATORS,))
        options = caller.f_locals if caller is not None else {}
        if any(options.get(name) is not None for name in ("y", "sample_weight", "class_weight")):
            raise InvalidArgumentError(
                "targets and weights have to come from the dataset; give it `y` and "
                "`sample_weight`, or a `transform` that returns them"
            )
        if _purpose().endless:
            return sys.maxsize
        # Keras uses one number for an epoch that is resumed, and for those after it.
        position, epochs = self._loader.position, self._loader.epochs
        records = epochs.count(epochs.pin(), position.epoch)
        return epochs.length(max(position.epoch_records, records), 1)

    @property
    def batch_size(self) -> None:
        return None

    def get_numpy_iterator(self) -> Iterator[Any]:
        return iter(self)

    def get_jax_iterator(self) -> Iterator[Any]:
        return iter(self)

    def get_torch_dataloader(self) -> Iterator[Any]:
        return (keras.tree.map_structure(keras.ops.convert_to_tensor, batch) for batch in self)

    def get_tf_dataset(self) -> Any:
        import tensorflow as tf

        sample = self._sample()
        features = sample.schema.values()
        varies = any(isinstance(feature, (VarLen, FeatureList)) for feature in features)

        def spec(array: Any) -> Any:
            sizes = [None, *array.shape[1:]]
            if varies:  # Padding gives each batch its own width.
                sizes[1:2] = [None] * len(sizes[1:2])
            return tf.TensorSpec(sizes, tf.string if array.dtype == object else array.dtype)

        signature = keras.tree.map_structure(spec, self._transform(sample))
        return tf.data.Dataset.from_generator(
            partial(self._batches, _purpose()),
            output_signature=keras.tree.lists_to_tuples(signature),
        ).prefetch(1)

    def _sample(self) -> Batch:
        batches = next(self._loader.epochs.steps(Position(), 1)).batches
        if not batches:
            raise FailedPreconditionError("the selection has too few records for one batch")
        return batches[0]


def _pick(names: tuple[Features, ...], batch: Batch) -> Any:
    arrays = to_arrays(batch)

    def pick(name: str) -> Any:
        if name not in arrays:
            raise InvalidArgumentError(
                f"the schema has no feature {name!r}, only {', '.join(arrays)}"
            )
        return arrays[name]

    return keras.tree.lists_to_tuples(keras.tree.map_structure(pick, names))
