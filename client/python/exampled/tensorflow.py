"""A read as a `tf.data.Dataset`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import tensorflow as tf

from ._batch import Batch
from ._errors import CancelledError, Error, InvalidArgumentError
from ._reader import TensorReader
from ._schema import FixedLen, VarLen
from ._stream import Stream

__all__ = ["dataset"]

_DTYPES: dict[type, Any] = {int: tf.int64, float: tf.float32, bytes: tf.string}


def dataset(reader: TensorReader, *, uint8: Mapping[str, Sequence[int]] | None = None) -> Any:
    """The rest of a read, as a dataset of `(features, token)`, the same in every pass.

    `features` is what `tf.io.parse_example` gives. `uint8` names byte strings of one length, and
    the shape to give each as a uint8 tensor: {"image": (28, 28)}.

    The dataset may prefetch, so the position to save is the token of the last batch trained on:
    `reader.commit(state, token=token.numpy())`. The last batch brings the end token. If there is
    no batch at all, a pass moves `reader` itself to the end.
    """
    shapes = dict(uint8 or {})
    schema, stream = reader.schema, reader._stream
    for key in shapes:
        if not isinstance(schema.get(key), FixedLen) or schema[key].dtype is not bytes:
            raise InvalidArgumentError(f"`uint8` names {key!r}, which is not a FixedLen of bytes")
    read = stream.remainder()

    def parts(batch: Batch, token: bytes) -> tuple[dict[str, Any], bytes]:
        return {key: _parts(batch, key, shapes.get(key)) for key in schema}, token

    def generate() -> Iterator[tuple[dict[str, Any], bytes]]:
        with TensorReader(Stream(stream.endpoint, read)) as rest:
            if read.selection.follow:
                yield from (parts(batch, batch.token) for batch in rest)
                return
            empty = True
            for batch, token in _with_end_token(rest):
                empty = False
                yield parts(batch, token)
        if empty:
            with suppress(CancelledError):  # It may have been closed.
                next(reader, None)

    def assemble(features: dict[str, Any], token: Any) -> tuple[dict[str, Any], Any]:
        return {
            key: tf.SparseTensor(*value) if isinstance(schema[key], VarLen) else value
            for key, value in features.items()
        }, token

    specs = {key: _spec(feature, shapes.get(key)) for key, feature in schema.items()}
    batches = tf.data.Dataset.from_generator(
        generate, output_signature=(specs, tf.TensorSpec([], tf.string))
    ).map(assemble)
    records = stream.open().cardinality
    if records == tf.data.INFINITE_CARDINALITY:
        return batches.apply(tf.data.experimental.assert_cardinality(records))
    if records < 0 or read.tensors.skip_invalid:
        return batches
    count = math.ceil((records - stream.records) / read.batch_records)
    return batches.apply(tf.data.experimental.assert_cardinality(count))


def _with_end_token(reader: TensorReader) -> Iterator[tuple[Batch, bytes]]:
    held = next(reader, None)
    while held is not None:
        try:
            following = next(reader, None)
        except Error:
            yield held, held.token
            raise
        yield held, reader.token if following is None else held.token
        held = following


def _parts(batch: Batch, key: str, uint8_shape: Sequence[int] | None) -> Any:
    feature = batch.schema[key]
    if isinstance(feature, VarLen):
        return tuple(batch.sparse(key))
    if uint8_shape is None:
        return batch[key]
    return batch.uint8(key).reshape(batch.rows, *feature.shape, *uint8_shape)


def _spec(feature: FixedLen | VarLen, uint8_shape: Sequence[int] | None) -> Any:
    dtype = _DTYPES[feature.dtype]
    if isinstance(feature, VarLen):
        return (
            tf.TensorSpec([None, 2], tf.int64),
            tf.TensorSpec([None], dtype),
            tf.TensorSpec([2], tf.int64),
        )
    if uint8_shape is None:
        return tf.TensorSpec([None, *feature.shape], dtype)
    return tf.TensorSpec([None, *feature.shape, *uint8_shape], tf.uint8)
