"""Schemas: which features to parse, and into which tensors."""

import math
from collections import abc
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from google.protobuf import text_format

from .._errors import InvalidArgumentError
from ..proto import schema_pb2, tensor_pb2
from .example import Message, as_bytes, serialize
from .values import cast_exactly


@dataclass(frozen=True)
class FixedLen:
    """A feature with the same number of values in every example, read as [rows, *shape]."""

    dtype: type
    """`int` for int64, `float` for float32, or `bytes`."""
    shape: abc.Sequence[int] = ()
    default: Any = None
    """One value for every element, or one for each. Without it the feature is required."""
    values_name: str = ""
    """Its name in `Batch.tensors`; KEY:values if empty."""


@dataclass(frozen=True)
class VarLen:
    """A feature with any number of values, read as the three parts of a sparse tensor."""

    dtype: type
    values_name: str = ""
    indices_name: str = ""
    shape_name: str = ""


@dataclass(frozen=True)
class Array:
    """A feature that keeps its dtype and shape, and is read as [rows, *shape] without a copy.

    It is stored as one byte string of little-endian elements, as `tf.io.decode_raw` reads it.
    """

    dtype: Any
    """Bool, or any of NumPy's dtypes of numbers but the long doubles. It is kept as its name."""
    shape: abc.Sequence[int] = ()
    default: Any = None
    """One value for every element, or one for each. Without it the feature is required."""
    values_name: str = ""

    def __post_init__(self) -> None:
        try:
            name = np.dtype(self.dtype).name
        except TypeError:
            name = ""
        if name not in _ARRAY_DTYPES:
            raise InvalidArgumentError(
                f"an Array's dtype cannot be {self.dtype!r}; use one of {', '.join(_ARRAY_DTYPES)}"
            )
        object.__setattr__(self, "dtype", name)
        shape = (self.shape,) if isinstance(self.shape, int) else tuple(self.shape)
        object.__setattr__(self, "shape", shape)


@dataclass(frozen=True)
class Sequence:
    """A SequenceExample's feature list, read as [rows, steps, *shape] with padding, and lengths."""

    dtype: type
    shape: abc.Sequence[int] | None = ()
    """The shape of one step, or None if steps may have any number of values."""
    allow_missing: bool = False
    """Whether an example may lack the list. With a shape of None, it always may."""
    values_name: str = ""
    indices_name: str = ""
    shape_name: str = ""


SchemaFeature = FixedLen | VarLen | Array | Sequence
Schema = dict[str, SchemaFeature]
# A schema may also be an ExampleParserConfiguration: as text, as bytes, or as a message.
SchemaLike = Mapping[str, SchemaFeature] | str | bytes | Message

_ARRAY_DTYPES = {
    "bool": "DT_BOOL",
    **{f"{u}int{n}": f"DT_{u.upper()}INT{n}" for u in ("", "u") for n in (8, 16, 32, 64)},
    "float16": "DT_HALF",
    "float32": "DT_FLOAT",
    "float64": "DT_DOUBLE",
    "complex64": "DT_COMPLEX64",
    "complex128": "DT_COMPLEX128",
}
NUMPY_DTYPES: dict[int, np.dtype[Any]] = {
    tensor_pb2.DataType.Value(name): np.dtype(each) for each, name in _ARRAY_DTYPES.items()
}
_DTYPES = {int: "DT_INT64", float: "DT_FLOAT", bytes: "DT_STRING"}
_ALIASES: dict[type, type] = {np.int64: int, np.float32: float, str: bytes}
KINDS: dict[int, type] = {tensor_pb2.DataType.Value(name): each for each, name in _DTYPES.items()}
_LISTS = {int: "int64_val", float: "float_val", bytes: "string_val"}


def kind_of(feature: SchemaFeature) -> type:
    """Returns the kind in which an example holds the feature: int, float or bytes."""
    kind = bytes if isinstance(feature, Array) else _ALIASES.get(feature.dtype, feature.dtype)
    if kind not in _DTYPES:
        raise TypeError(f"the dtype must be int, float or bytes, not {kind}; Array takes others")
    return kind


def is_sparse(feature: SchemaFeature) -> bool:
    return isinstance(feature, VarLen) or feature.shape is None


def schema_to_wire(schema: SchemaLike) -> bytes:
    message = schema_pb2.ExampleParserConfiguration()
    if isinstance(schema, bytes):
        return schema
    if isinstance(schema, str):
        try:
            text_format.Parse(schema, message)
        except text_format.ParseError as cause:
            raise InvalidArgumentError(f"the schema is not valid: {cause}") from None
    elif isinstance(schema, Mapping):
        for key, feature in schema.items():
            is_list = isinstance(feature, Sequence)
            entries = message.feature_list_map if is_list else message.feature_map
            try:
                entries.add(key=key.encode(), value=_feature_to_wire(feature))
            except (TypeError, ValueError) as cause:
                raise InvalidArgumentError(f"feature {key!r} of the schema: {cause}") from None
    else:
        return serialize(schema, "ExampleParserConfiguration")
    if not message.feature_map and not message.feature_list_map:
        raise InvalidArgumentError("the schema has no features")
    return serialize(message, "ExampleParserConfiguration")


def schema_from_wire(serialized: bytes) -> Schema:
    """Decodes a schema that the daemon wrote. Output names that are the default are left empty."""
    message = schema_pb2.ExampleParserConfiguration()
    message.ParseFromString(serialized)
    schema: Schema = {}
    for entry in message.feature_map:
        plain = _feature_from_wire(entry.key, entry.value)
        is_array = entry.value.HasField("array")
        schema[entry.key.decode()] = _array_from_wire(plain, entry.value) if is_array else plain
    for entry in message.feature_list_map:
        step = _feature_from_wire(entry.key, entry.value)
        schema[entry.key.decode()] = (
            Sequence(step.dtype, step.shape, entry.value.allow_missing, step.values_name)
            if isinstance(step, FixedLen)
            else Sequence(step.dtype, None, entry.value.allow_missing, *astuple(step)[1:])
        )
    return schema


def _shape_to_wire(shape: abc.Sequence[int]) -> tensor_pb2.TensorShapeProto:
    return tensor_pb2.TensorShapeProto(dim=[{"size": size} for size in shape])


def _array_to_wire(array: Array) -> schema_pb2.FeatureConfiguration:
    default = None
    if array.default is not None:
        elements = np.broadcast_to(array.default, tuple(array.shape))
        default = cast_exactly(elements, np.dtype(array.dtype)).tobytes()
    message = _feature_to_wire(FixedLen(bytes, (), default, array.values_name))
    message.array.CopyFrom(
        schema_pb2.ArrayProto(dtype=_ARRAY_DTYPES[array.dtype], shape=_shape_to_wire(array.shape))
    )
    return message


def _array_from_wire(plain: FixedLen | VarLen, message: schema_pb2.FeatureConfiguration) -> Array:
    assert isinstance(plain, FixedLen)
    dtype = NUMPY_DTYPES[message.array.dtype]
    shape = tuple(dimension.size for dimension in message.array.shape.dim)
    default = None
    if plain.default is not None:
        default = np.frombuffer(plain.default, dtype).reshape(shape).tolist()
    return Array(dtype, shape, default, plain.values_name)


def _sequence_to_wire(sequence: Sequence) -> schema_pb2.FeatureConfiguration:
    message = _feature_to_wire(
        VarLen(sequence.dtype, sequence.values_name, sequence.indices_name, sequence.shape_name)
        if sequence.shape is None
        else FixedLen(sequence.dtype, sequence.shape, None, sequence.values_name)
    )
    message.allow_missing = sequence.allow_missing
    return message


def _feature_to_wire(feature: SchemaFeature) -> schema_pb2.FeatureConfiguration:
    if isinstance(feature, Array):
        return _array_to_wire(feature)
    if isinstance(feature, Sequence):
        return _sequence_to_wire(feature)
    if not isinstance(feature, (FixedLen, VarLen)):
        raise TypeError("use exampled.FixedLen, VarLen, Array or Sequence")
    kind = kind_of(feature)
    if isinstance(feature, VarLen):
        return schema_pb2.FeatureConfiguration(
            var_len_feature=schema_pb2.VarLenFeatureProto(
                dtype=_DTYPES[kind],
                values_output_tensor_name=feature.values_name.encode(),
                indices_output_tensor_name=feature.indices_name.encode(),
                shapes_output_tensor_name=feature.shape_name.encode(),
            )
        )
    shape = _shape_to_wire(feature.shape)
    default = None
    if feature.default is not None:
        values = np.array(feature.default, object).ravel().tolist()
        if len(values) not in (1, math.prod(feature.shape)):
            raise ValueError(f"{len(values)} default values do not fit the shape {feature.shape}")
        default = tensor_pb2.TensorProto(dtype=_DTYPES[kind], tensor_shape=shape)
        getattr(default, _LISTS[kind]).extend(map(as_bytes, values) if kind is bytes else values)
    return schema_pb2.FeatureConfiguration(
        fixed_len_feature=schema_pb2.FixedLenFeatureProto(
            dtype=_DTYPES[kind],
            shape=shape,
            default_value=default,
            values_output_tensor_name=feature.values_name.encode(),
        )
    )


def _feature_from_wire(key: bytes, message: schema_pb2.FeatureConfiguration) -> FixedLen | VarLen:
    def custom_name(name: bytes, suffix: bytes) -> str:
        return "" if name == key + suffix else name.decode()

    if message.HasField("var_len_feature"):
        sparse = message.var_len_feature
        return VarLen(
            KINDS[sparse.dtype],
            custom_name(sparse.values_output_tensor_name, b":values"),
            custom_name(sparse.indices_output_tensor_name, b":indices"),
            custom_name(sparse.shapes_output_tensor_name, b":shape"),
        )
    fixed = message.fixed_len_feature
    kind = KINDS[fixed.dtype]
    shape = tuple(dimension.size for dimension in fixed.shape.dim)
    default = None
    if fixed.HasField("default_value"):
        values = list(getattr(fixed.default_value, _LISTS[kind]))
        # As in TensorFlow, a short list repeats its last value, and an empty one means zeros.
        if len(values) > 1:
            values += values[-1:] * (math.prod(shape) - len(values))
            default = np.array(values, object).reshape(shape).tolist()
        else:
            default = values[0] if values else kind()
    return FixedLen(kind, shape, default, custom_name(fixed.values_output_tensor_name, b":values"))
