"""Schemas: which features to parse, and into which tensors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from google.protobuf import text_format

from .._errors import InvalidArgumentError
from ..proto import schema_pb2, tensor_pb2
from .example import Message, as_bytes, serialize


@dataclass(frozen=True)
class FixedLen:
    """A feature with the same number of values in every example, read as [rows, *shape]."""

    dtype: type
    """`int` for int64, `float` for float32, or `bytes`."""
    shape: Sequence[int] = ()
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


Schema = dict[str, FixedLen | VarLen]
# A schema may also be an ExampleParserConfiguration: as text, as bytes, or as a message.
SchemaLike = Mapping[str, FixedLen | VarLen] | str | bytes | Message

_DTYPES = {int: "DT_INT64", float: "DT_FLOAT", bytes: "DT_STRING"}
_ALIASES: dict[type, type] = {np.int64: int, np.float32: float, str: bytes}
_TYPES: dict[int, type] = {tensor_pb2.DataType.Value(name): each for each, name in _DTYPES.items()}
_LISTS = {int: "int64_val", float: "float_val", bytes: "string_val"}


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
            try:
                message.feature_map.add(key=key.encode(), value=_feature_to_wire(feature))
            except (TypeError, ValueError) as cause:
                raise InvalidArgumentError(f"feature {key!r} of the schema: {cause}") from None
    else:
        return serialize(schema, "ExampleParserConfiguration")
    if not message.feature_map:
        raise InvalidArgumentError("the schema has no features")
    return serialize(message, "ExampleParserConfiguration")


def schema_from_wire(serialized: bytes) -> Schema:
    """Decodes a schema that the daemon wrote. Output names that are the default are left empty."""
    message = schema_pb2.ExampleParserConfiguration()
    message.ParseFromString(serialized)
    return {
        entry.key.decode(): _feature_from_wire(entry.key, entry.value)
        for entry in message.feature_map
    }


def _feature_to_wire(feature: FixedLen | VarLen) -> schema_pb2.FeatureConfiguration:
    if not isinstance(feature, (FixedLen, VarLen)):
        raise TypeError("use exampled.FixedLen or exampled.VarLen")
    kind = _ALIASES.get(feature.dtype, feature.dtype)
    if kind not in _DTYPES:
        raise TypeError(f"the dtype must be int, float or bytes, not {feature.dtype}")
    if isinstance(feature, VarLen):
        return schema_pb2.FeatureConfiguration(
            var_len_feature=schema_pb2.VarLenFeatureProto(
                dtype=_DTYPES[kind],
                values_output_tensor_name=feature.values_name.encode(),
                indices_output_tensor_name=feature.indices_name.encode(),
                shapes_output_tensor_name=feature.shape_name.encode(),
            )
        )
    shape = tensor_pb2.TensorShapeProto(dim=[{"size": size} for size in feature.shape])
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
            _TYPES[sparse.dtype],
            custom_name(sparse.values_output_tensor_name, b":values"),
            custom_name(sparse.indices_output_tensor_name, b":indices"),
            custom_name(sparse.shapes_output_tensor_name, b":shape"),
        )
    fixed = message.fixed_len_feature
    kind = _TYPES[fixed.dtype]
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
