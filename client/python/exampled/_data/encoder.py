"""Conversion of Python values to serialized tf.Examples."""

import copy
import logging
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InvalidArgumentError
from ..proto import example_pb2 as tf
from .example import TEXT, Example, as_bytes, encode_field, serialize
from .schema import Array, SchemaFeature, Sequence, kind_of
from .values import (
    EXACT_IN_FLOAT32,
    INTEGER,
    NUMBER,
    as_array,
    cast_exactly,
    flatten,
    is_missing,
    is_spoiled_by_float32,
    no_place_for,
)

# A serialized Feature starts with one of these tags.
_KINDS_BY_TAG: dict[bytes, type] = {b"\x0a": bytes, b"\x12": float, b"\x1a": int}
# A program may bring ever new keys, of which only so many are remembered.
_MAX_KEYS = 4096


class Encoder:
    """The encoder of one collection's examples, which follows its schema's arrays and sequences.

    It warns once for each feature that float32 spoils. If it is given `kinds`, which are those of
    the records so far, it also warns once for each feature whose kind changes.
    """

    def __init__(
        self,
        notify: Callable[[str], None],
        schema: Mapping[str, SchemaFeature] | None = None,
        kinds: Mapping[str, type] | None = None,
    ) -> None:
        self.notify = notify
        self.kinds = None if kinds is None else dict(kinds)
        self._warned: set[tuple[str, str]] = set()
        self.use_schema(schema or {})

    def use_schema(self, schema: Mapping[str, SchemaFeature]) -> None:
        self.schema = schema
        self.declared = {
            key: feature
            for key, feature in schema.items()
            if isinstance(feature, (Array, Sequence))
        }

    def encode(self, example: Example) -> bytes:
        if isinstance(example, (bytes, bytearray, memoryview)):
            return bytes(example)
        if not isinstance(example, Mapping):
            return serialize(example, "Example", "SequenceExample")
        features: dict[str, bytes] = {}
        lists: dict[str, bytes] = {}
        for key, value in _leaves(example, ""):
            if key in features or key in lists:
                raise InvalidArgumentError(f"feature {key!r} is given twice")
            declared = self.declared.get(key)
            try:
                if declared is None:
                    entries, encoded = features, self._feature(key, value)
                    self._note_kind(key, encoded)
                elif isinstance(declared, Array):
                    entries, encoded = features, self._array(key, value, declared)
                else:
                    entries, encoded = lists, self._steps(key, value, declared)
            except (TypeError, ValueError, OverflowError) as cause:
                raise InvalidArgumentError(f"feature {key!r} cannot be stored: {cause}") from None
            entries[key] = encode_field(1, encode_field(1, key.encode()) + encode_field(2, encoded))
        return _map_field(1, features) + (_map_field(2, lists) if lists else b"")

    def cast(self, key: str, numbers: NDArray[Any], declared: Array) -> NDArray[Any]:
        """Returns the numbers as the elements of a declared array."""
        elements = cast_exactly(numbers, np.dtype(declared.dtype).newbyteorder("<"))
        if elements.dtype == np.float32 != numbers.dtype:
            if is_spoiled_by_float32(numbers.astype(np.float64)):
                self.warn_of_float32(key)
        return elements

    def warn_once(self, key: str, topic: str, text: str) -> None:
        """Warns that the feature `text`, unless it has been warned of on this topic."""
        if (key, topic) not in self._warned and len(self._warned) < _MAX_KEYS:
            self._warned.add((key, topic))
            self.notify(f"feature {key!r} {text}")

    def warn_of_float32(self, key: str) -> None:
        self.warn_once(
            key,
            "float32",
            "has a number that float32 cannot hold, since it keeps 7 digits and ends at 3.4e38. To "
            "keep such numbers, give them as integers, such as milliseconds, or declare "
            "Array('float64') in the collection's schema",
        )

    def _note_kind(self, key: str, feature: bytes) -> None:
        kinds, kind = self.kinds, _KINDS_BY_TAG.get(feature[:1])
        if kinds is None or kind is None or kinds.get(key) is kind or key in self.schema:
            return
        if key in kinds:
            self.warn_once(
                key,
                "kind",
                f"was {kinds[key].__name__} and is now {kind.__name__}, and a tensor takes only "
                "one kind. Convert each value, as with float(), or use append_table",
            )
        elif len(kinds) < _MAX_KEYS:
            kinds[key] = kind

    def _feature(self, key: str, value: Any, kind: type | None = None) -> bytes:
        """Serializes a Feature. `kind` is the kind to give an empty list, and integers if float."""
        if isinstance(value, TEXT + NUMBER):
            return self._feature_of_list(key, [value], kind)
        if isinstance(value, (list, tuple)):
            return self._feature_of_list(key, flatten(value)[0], kind)
        array = as_array(value)
        if array.dtype.kind in "OSU":
            return self._feature_of_list(key, flatten(array)[0], kind or bytes)
        if array.dtype.kind not in "biuf":
            raise TypeError(no_place_for(array.dtype))
        if array.dtype.kind != "f" and kind is not float:
            values = (array.astype(np.uint8) if array.dtype == bool else array).ravel().tolist()
            return bytes(tf.Feature(int64_list=tf.Int64List(value=values)).SerializeToString())
        return self._floats(key, array.ravel().tolist())

    def _feature_of_list(self, key: str, values: list[Any], kind: type | None) -> bytes:
        if not values and kind is None:
            return b""
        if all(isinstance(value, TEXT) for value in values) and (values or kind is bytes):
            feature = tf.Feature(bytes_list=tf.BytesList(value=list(map(as_bytes, values))))
        elif kind is not float and all(isinstance(value, INTEGER) for value in values):
            feature = tf.Feature(int64_list=tf.Int64List(value=list(map(int, values))))
        elif all(value is None or isinstance(value, NUMBER) for value in values):
            return self._floats(key, [math.nan if each is None else float(each) for each in values])
        else:
            found = sorted({type(value).__name__ for value in values})
            if len(found) == 1:
                raise TypeError(no_place_for(found[0]))
            raise TypeError(f"it holds {' and '.join(found)}; give only numbers, or only text")
        return bytes(feature.SerializeToString())

    def _floats(self, key: str, values: list[float]) -> bytes:
        # The result of `max` is NaN if the first value is.
        if values and not max(max(values), -min(values)) <= EXACT_IN_FLOAT32:
            if is_spoiled_by_float32(np.array(values, np.float64)):
                self.warn_of_float32(key)
        return bytes(tf.Feature(float_list=tf.FloatList(value=values)).SerializeToString())

    def _array(self, key: str, value: Any, declared: Array) -> bytes:
        if not isinstance(value, (bytes, bytearray, memoryview)):
            value = self.cast(key, _in_shape(value, declared), declared).tobytes()
        return self._feature(key, value)

    def _steps(self, key: str, value: Any, declared: Sequence) -> bytes:
        if isinstance(value, TEXT + NUMBER):
            raise TypeError("the schema makes it a Sequence, which needs a list of steps")
        steps = value if isinstance(value, (list, tuple)) else as_array(value)
        kind = kind_of(declared)
        return b"".join(encode_field(1, self._feature(key, step, kind)) for step in steps)


default_encoder = Encoder(logging.getLogger("exampled").warning)


def encode_example(example: Example, schema: Mapping[str, SchemaFeature] | None = None) -> bytes:
    """Serializes a dict of features or a `tf.train.Example`. Bytes pass through.

    Integers and booleans become int64, floats float32, and str and bytes byte strings. Lists and
    arrays are flattened, unless `schema` makes them an Array or a Sequence. None and pandas' NA are
    left out, or become NaN in a list, as masked values do. A dict in a dict gives keys like "a/b".

    Equal dicts give equal bytes with every version of protobuf, so a record that is sent again
    under its token counts as a duplicate.
    """
    encoder = copy.copy(default_encoder) if schema else default_encoder
    if schema:
        encoder.use_schema(schema)
    return encoder.encode(example)


def _leaves(features: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in features.items():
        if not isinstance(key, str):
            raise InvalidArgumentError(f"a feature's key must be a str, not {key!r}")
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}/")
        elif not is_missing(value):
            yield prefix + key, value


def _map_field(number: int, entries: dict[str, bytes]) -> bytes:
    return encode_field(number, b"".join(entries[key] for key in sorted(entries)))


def _in_shape(value: Any, declared: Array) -> NDArray[Any]:
    if isinstance(value, (list, tuple)):
        elements, shape = flatten(value)
        # As objects, integers keep all their digits whatever stands beside them.
        array = np.array([math.nan if each is None else each for each in elements], object)
        if any(isinstance(each, TEXT) for each in elements):
            raise TypeError(f"the schema makes it {declared.dtype}, but it holds text")
    else:
        array = as_array(value)
        shape = array.shape
    if shape not in (declared.shape, (math.prod(declared.shape),)):
        raise ValueError(f"the schema gives it the shape {declared.shape}, but it has {shape}")
    return array
