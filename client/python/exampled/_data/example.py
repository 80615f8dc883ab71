"""Conversion between Python values and serialized tf.Examples."""

from collections.abc import Iterator, Mapping
from typing import Any, Protocol

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from .._errors import InvalidArgumentError
from ..proto import example_pb2 as tf


class Message(Protocol):
    """A protobuf message, such as one of TensorFlow's own."""

    def SerializeToString(self, *, deterministic: bool = ...) -> bytes:
        ...


Example = Mapping[str, Any] | Message | bytes | bytearray | memoryview
Features = dict[str, NDArray[Any] | None]

_TEXT = (str, bytes, bytearray, memoryview)
_INTEGER = (int, np.integer, np.bool_)
_NUMBER = (*_INTEGER, float, np.floating)


def as_bytes(text: str | bytes | bytearray | memoryview) -> bytes:
    if not isinstance(text, _TEXT):
        raise TypeError(f"expected str or bytes, not {type(text).__name__}")
    return text.encode() if isinstance(text, str) else bytes(text)


def serialize(message: Message, *names: str) -> bytes:
    """Serializes a message whose type has one of these names.

    Other types are refused, because nearly any message would parse as the wanted one.
    """
    if type(message).__name__ not in names or not hasattr(message, "SerializeToString"):
        raise TypeError(f"a {type(message).__name__} cannot be used as an {names[0]}")
    return message.SerializeToString(deterministic=True)


def encode_example(example: Example) -> bytes:
    """Serializes a dict of features or a `tf.train.Example`. Bytes pass through.

    Integers and booleans become int64, floats float32, and str and bytes byte strings. Lists and
    arrays are flattened, None is left out, and a dict in a dict gives keys like "a/b". Equal
    dicts give equal bytes with every version of protobuf, so a record that is sent again under its
    token counts as a duplicate.
    """
    if isinstance(example, (bytes, bytearray, memoryview)):
        return bytes(example)
    if not isinstance(example, Mapping):
        return serialize(example, "Example", "SequenceExample")
    entries: dict[str, bytes] = {}
    for key, value in _leaves(example, ""):
        if key in entries:
            raise InvalidArgumentError(f"feature {key!r} is given twice")
        try:
            feature = _feature(value).SerializeToString()
        except (TypeError, ValueError, OverflowError) as cause:
            raise InvalidArgumentError(f"feature {key!r} cannot be stored: {cause}") from None
        entries[key] = encode_field(1, encode_field(1, key.encode()) + encode_field(2, feature))
    return encode_field(1, b"".join(entries[key] for key in sorted(entries)))


def decode_example(example: bytes) -> Features:
    """Returns each feature as a flat array of int64, float32 or bytes; None if it has no kind."""
    message = tf.Example()
    try:
        message.ParseFromString(example)
    except DecodeError:
        raise InvalidArgumentError("these bytes are not a valid tf.Example") from None
    return {key: values_of(feature) for key, feature in sorted(message.features.feature.items())}


def values_of(feature: tf.Feature) -> NDArray[Any] | None:
    kind = feature.WhichOneof("kind")
    if kind is None:
        return None
    dtype = {"int64_list": "int64", "float_list": "float32", "bytes_list": "object"}[kind]
    return np.array(list(getattr(feature, kind).value), dtype)


def _leaves(features: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in features.items():
        if not isinstance(key, str):
            raise InvalidArgumentError(f"a feature's key must be a str, not {key!r}")
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}/")
        elif value is not None:
            yield prefix + key, value


def _feature(value: Any) -> tf.Feature:
    if isinstance(value, _TEXT + _NUMBER):
        return _feature_of_list([value])
    # A list becomes an array of objects. Otherwise NumPy would turn mixed lists into text, and cut
    # zeros off the end of byte strings.
    array = np.array(value, object) if isinstance(value, (list, tuple)) else np.asarray(value)
    values = array.ravel().tolist()
    if array.dtype.kind in "iu":
        return tf.Feature(int64_list=tf.Int64List(value=values))
    if array.dtype.kind == "f":
        return tf.Feature(float_list=tf.FloatList(value=values))
    if not values and isinstance(value, (list, tuple)):
        raise ValueError("an empty list has no kind; use an empty NumPy array with a dtype")
    if array.dtype.kind == "b":
        return tf.Feature(int64_list=tf.Int64List(value=map(int, values)))
    if array.dtype.kind not in "OSU":
        raise TypeError(f"a tf.Example has no place for {array.dtype}")
    return _feature_of_list(values)


def _feature_of_list(values: list[Any]) -> tf.Feature:
    if all(isinstance(value, _TEXT) for value in values):
        return tf.Feature(bytes_list=tf.BytesList(value=[as_bytes(value) for value in values]))
    if all(isinstance(value, _INTEGER) for value in values):
        return tf.Feature(int64_list=tf.Int64List(value=[int(value) for value in values]))
    if all(isinstance(value, _NUMBER) for value in values):
        return tf.Feature(float_list=tf.FloatList(value=[float(value) for value in values]))
    found = " and ".join(sorted({type(value).__name__ for value in values}))
    raise TypeError(f"it holds {found}; give only numbers, or only str and bytes")


def encode_field(number: int, payload: bytes) -> bytes:
    """Encodes a length-delimited protobuf field whose number is below 16."""
    head = bytearray([number << 3 | 2])
    size = len(payload)
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    head.append(size)
    return bytes(head) + payload
