"""Serialized tf.Examples: their fields, and reading them as Python values."""

from collections.abc import Mapping
from contextlib import suppress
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
Features = dict[str, Any]

TEXT = (str, bytes, bytearray, memoryview)


def as_bytes(text: str | bytes | bytearray | memoryview) -> bytes:
    if not isinstance(text, TEXT):
        raise TypeError(f"expected str or bytes, not {type(text).__name__}")
    return text.encode() if isinstance(text, str) else bytes(text)


def serialize(message: Message, *names: str) -> bytes:
    """Serializes a message whose type has one of these names.

    Other types are refused, because nearly any message would parse as the wanted one.
    """
    if type(message).__name__ not in names or not hasattr(message, "SerializeToString"):
        raise TypeError(f"a {type(message).__name__} cannot be used as an {names[0]}")
    return message.SerializeToString(deterministic=True)


def decode_example(example: bytes) -> Features:
    """Returns each feature as a flat array of int64, float32 or bytes; None if it has no kind.

    A SequenceExample's feature list is a list of those, with one for each step. If a plain feature
    has the same key, the list's is KEY:steps.
    """
    plain, lists = parse_example(example)
    features: Features = {key: values_of(each) for key, each in sorted(plain.items())}
    for key, steps in sorted(lists.items()):
        features[f"{key}:steps" if key in features else key] = list(map(values_of, steps.feature))
    return features


def parse_example(
    example: bytes,
) -> tuple[Mapping[str, tf.Feature], Mapping[str, tf.FeatureList]]:
    """Returns the features and the feature lists."""
    sequence, plain = tf.SequenceExample(), tf.Example()
    # To an Example, the field of the feature lists is an unknown one that may hold anything.
    with suppress(DecodeError):
        sequence.ParseFromString(example)
        return sequence.context.feature, sequence.feature_lists.feature_list
    try:
        plain.ParseFromString(example)
    except DecodeError:
        raise InvalidArgumentError("these bytes are not a valid tf.Example") from None
    return plain.features.feature, {}


def values_of(feature: tf.Feature) -> NDArray[Any] | None:
    kind = feature.WhichOneof("kind")
    if kind is None:
        return None
    dtype = {"int64_list": "int64", "float_list": "float32", "bytes_list": "object"}[kind]
    return np.array(list(getattr(feature, kind).value), dtype)


def encode_field(number: int, payload: bytes) -> bytes:
    """Encodes a length-delimited protobuf field whose number is below 16."""
    size = len(payload)
    return (bytes((number << 3 | 2, size)) if size < 0x80 else field_header(number, size)) + payload


def field_header(number: int, size: int) -> bytes:
    """Returns what comes before the `size` bytes of such a field."""
    head = bytearray([number << 3 | 2])
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    head.append(size)
    return bytes(head)
