"""A read as a `tf.data.Dataset`."""

import math
from collections import abc, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import tensorflow as tf

from ._data.batch import Batch
from ._data.schema import Array, FixedLen, SchemaFeature, Sequence, VarLen, is_sparse
from ._errors import CancelledError, Error, InvalidArgumentError
from ._notices import RateLimitedNotice, missed_notice, skipped_notice
from ._reading.atomic_iterator import AtomicIterator
from ._reading.read_buffer import ReadBuffer
from ._reading.reader import TensorReader
from ._reading.stream import Stream
from .proto import protocol_pb2 as wire

__all__ = ["dataset"]

_DTYPES: dict[type, Any] = {int: tf.int64, float: tf.float32, bytes: tf.string}


def dataset(reader: TensorReader, *, uint8: Mapping[str, abc.Sequence[int]] | None = None) -> Any:
    """Returns the rest of a read as a dataset of `(features, token)`, the same in every pass.

    `features` is what `tf.io.parse_example` gives. `uint8` names byte strings of one length, and
    the shape to give each as a uint8 tensor: {"image": (28, 28)}. An Array has its own dtype and
    shape. A Sequence is what `tf.io.parse_sequence_example` gives, with its lengths as KEY:lengths.
    If the reader has the rows' tokens, they are under ":token".

    The dataset may prefetch, so commit the token of the last batch that was trained on:
    `reader.commit(state, token=token.numpy())`. A commit without it is refused. The last batch
    brings the end token. If there is no batch at all, a pass moves `reader` itself to the end.

    Records that expire or are erased meanwhile are reported as a notice, and so are those that
    `skip_invalid` skips. A pass may then have fewer batches than `len()` says.
    """
    shapes = dict(uint8 or {})
    schema, buffer = reader.schema, reader._buffer
    for key in shapes:
        if not isinstance(schema.get(key), FixedLen) or schema[key].dtype is not bytes:
            raise InvalidArgumentError(f"`uint8` names {key!r}, which is not a FixedLen of bytes")
    read = buffer.stream.remainder(buffer.delivered)

    extras = {f"{key}:lengths": tf.int64 for key in schema if isinstance(schema[key], Sequence)}
    if read.tensors.row_tokens:
        extras[":token"] = tf.string

    def parts(batch: Batch) -> dict[str, Any]:
        features = {key: _parts(batch, key, shapes.get(key)) for key in schema}
        return features | {name: batch._array(batch._tensors[name]) for name in extras}

    def assemble(features: dict[str, Any], token: Any) -> tuple[dict[str, Any], Any]:
        return {
            key: tf.SparseTensor(*value) if isinstance(value, tuple) else value
            for key, value in features.items()
        }, token

    specs = {key: _spec(feature, shapes.get(key)) for key, feature in schema.items()}
    if length := buffer.open().window_length:
        specs = {
            key: tf.TensorSpec([None, length, *s.shape[1:]], s.dtype) for key, s in specs.items()
        }
    specs |= {name: tf.TensorSpec([None], dtype) for name, dtype in extras.items()}
    signature = specs, tf.TensorSpec([], tf.string)
    batches = tf.data.Dataset.from_generator(
        lambda: AtomicIterator(_Pass(reader, read, parts)), output_signature=signature
    )
    records = buffer.open().cardinality
    if records == tf.data.INFINITE_CARDINALITY:
        batches = batches.apply(tf.data.experimental.assert_cardinality(records))
    elif records >= 0 and not read.tensors.skip_invalid:
        count = math.ceil((records - buffer.delivered.records) / read.batch_records)
        batches = _with_length(batches, count)
    return batches.map(assemble)


def _with_length(batches: Any, count: int) -> Any:
    """Gives a dataset the cardinality `count`, and lets it end sooner without an error.

    assert_cardinality would raise after a short pass, so this relies on how tf.data computes
    cardinalities. It takes an empty generator, repeated, to be infinite, although that ends at
    once, and `take` of an infinite dataset has a known length. But `take(count)` would hide an
    error that follows the last batch. So each batch is doubled, one element more is taken, and
    every second one is kept: that has the length `count`, and still asks for the batch after it.
    """
    doubled = batches.flat_map(lambda *element: tf.data.Dataset.from_tensors(element).repeat(2))
    nothing = tf.data.Dataset.from_generator(tuple, output_signature=batches.element_spec)
    return doubled.concatenate(nothing.repeat()).take(2 * count + 1).shard(2, 1)


class _Pass(Iterator[deque[Any]]):
    """One pass over the rest of a read, as the source of an AtomicIterator.

    It reads one batch ahead, so that the last batch can bring the end token. A follower has no
    last batch, and does not read ahead.
    """

    def __init__(
        self, origin: TensorReader, read: wire.Read, convert: Callable[[Batch], dict[str, Any]]
    ) -> None:
        endpoint = origin._buffer.stream.endpoint
        self._origin = origin
        self._start = read.selection.after
        self._convert = convert
        self._buffer = ReadBuffer(Stream(endpoint, read))
        self._reader = TensorReader(self._buffer)
        self._wanted = 1 if read.selection.follow else 2
        # Batches, of which the first is replaced by its element before it is handed out.
        self._held: deque[Any] = deque()
        self._error: Error | None = None
        self._missed = RateLimitedNotice(endpoint.notify, missed_notice)
        self._skipped = RateLimitedNotice(endpoint.notify, skipped_notice)

    def __next__(self) -> deque[Any]:
        held = self._held
        if self._error is None:
            try:
                held.extend(islice(self._reader, self._wanted - len(held)))
            except Error as error:
                self._error = error  # It is raised after the batches that came before it.
        progress = self._buffer.fetched
        ended = progress.ended is not None
        final = ended or self._error is not None
        self._missed.update(progress.missed, final=final)
        self._skipped.update(progress.skipped, final=final)
        if held:
            self._origin._handed_on_at = self._start
            if isinstance(batch := held[0], Batch):
                last = ended and len(held) == 1
                held[0] = self._convert(batch), progress.token if last else batch.token
            return held
        if self._error is not None:
            try:
                raise self._error
            finally:
                self._error = None
        if progress.records == 0:
            with suppress(CancelledError):  # It may have been closed.
                next(self._origin, None)
        raise StopIteration


def _parts(batch: Batch, key: str, uint8_shape: abc.Sequence[int] | None) -> Any:
    """Returns one feature as NumPy arrays, in the form that `_spec` describes."""
    feature = batch.schema[key]
    if is_sparse(feature):
        return tuple(batch.sparse(key))
    if isinstance(feature, Sequence):
        return batch.padded(key)
    if uint8_shape is None:
        return batch[key]
    return batch.uint8(key).reshape(*batch._values(key).shape, *uint8_shape)


def _spec(feature: SchemaFeature, uint8_shape: abc.Sequence[int] | None) -> Any:
    dtype = tf.as_dtype(feature.dtype) if isinstance(feature, Array) else _DTYPES[feature.dtype]
    steps = [None] if isinstance(feature, Sequence) else []
    if isinstance(feature, VarLen) or feature.shape is None:
        rank = 2 + len(steps)
        return (
            tf.TensorSpec([None, rank], tf.int64),
            tf.TensorSpec([None], dtype),
            tf.TensorSpec([rank], tf.int64),
        )
    if uint8_shape is None:
        return tf.TensorSpec([None, *steps, *feature.shape], dtype)
    return tf.TensorSpec([None, *feature.shape, *uint8_shape], tf.uint8)
