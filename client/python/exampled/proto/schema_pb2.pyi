from exampled.proto import tensor_pb2 as _tensor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ArrayProto(_message.Message):
    __slots__ = ["dtype", "shape"]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    dtype: _tensor_pb2.DataType
    shape: _tensor_pb2.TensorShapeProto
    def __init__(self, dtype: _Optional[_Union[_tensor_pb2.DataType, str]] = ..., shape: _Optional[_Union[_tensor_pb2.TensorShapeProto, _Mapping]] = ...) -> None: ...

class ExampleParserConfiguration(_message.Message):
    __slots__ = ["feature_list_map", "feature_map"]
    class Entry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: bytes
        value: FeatureConfiguration
        def __init__(self, key: _Optional[bytes] = ..., value: _Optional[_Union[FeatureConfiguration, _Mapping]] = ...) -> None: ...
    FEATURE_LIST_MAP_FIELD_NUMBER: _ClassVar[int]
    FEATURE_MAP_FIELD_NUMBER: _ClassVar[int]
    feature_list_map: _containers.RepeatedCompositeFieldContainer[ExampleParserConfiguration.Entry]
    feature_map: _containers.RepeatedCompositeFieldContainer[ExampleParserConfiguration.Entry]
    def __init__(self, feature_map: _Optional[_Iterable[_Union[ExampleParserConfiguration.Entry, _Mapping]]] = ..., feature_list_map: _Optional[_Iterable[_Union[ExampleParserConfiguration.Entry, _Mapping]]] = ...) -> None: ...

class FeatureConfiguration(_message.Message):
    __slots__ = ["allow_missing", "array", "fixed_len_feature", "var_len_feature"]
    ALLOW_MISSING_FIELD_NUMBER: _ClassVar[int]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    FIXED_LEN_FEATURE_FIELD_NUMBER: _ClassVar[int]
    VAR_LEN_FEATURE_FIELD_NUMBER: _ClassVar[int]
    allow_missing: bool
    array: ArrayProto
    fixed_len_feature: FixedLenFeatureProto
    var_len_feature: VarLenFeatureProto
    def __init__(self, fixed_len_feature: _Optional[_Union[FixedLenFeatureProto, _Mapping]] = ..., var_len_feature: _Optional[_Union[VarLenFeatureProto, _Mapping]] = ..., array: _Optional[_Union[ArrayProto, _Mapping]] = ..., allow_missing: bool = ...) -> None: ...

class FixedLenFeatureProto(_message.Message):
    __slots__ = ["default_value", "dtype", "shape", "values_output_tensor_name"]
    DEFAULT_VALUE_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    VALUES_OUTPUT_TENSOR_NAME_FIELD_NUMBER: _ClassVar[int]
    default_value: _tensor_pb2.TensorProto
    dtype: _tensor_pb2.DataType
    shape: _tensor_pb2.TensorShapeProto
    values_output_tensor_name: bytes
    def __init__(self, dtype: _Optional[_Union[_tensor_pb2.DataType, str]] = ..., shape: _Optional[_Union[_tensor_pb2.TensorShapeProto, _Mapping]] = ..., default_value: _Optional[_Union[_tensor_pb2.TensorProto, _Mapping]] = ..., values_output_tensor_name: _Optional[bytes] = ...) -> None: ...

class VarLenFeatureProto(_message.Message):
    __slots__ = ["dtype", "indices_output_tensor_name", "shapes_output_tensor_name", "values_output_tensor_name"]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    INDICES_OUTPUT_TENSOR_NAME_FIELD_NUMBER: _ClassVar[int]
    SHAPES_OUTPUT_TENSOR_NAME_FIELD_NUMBER: _ClassVar[int]
    VALUES_OUTPUT_TENSOR_NAME_FIELD_NUMBER: _ClassVar[int]
    dtype: _tensor_pb2.DataType
    indices_output_tensor_name: bytes
    shapes_output_tensor_name: bytes
    values_output_tensor_name: bytes
    def __init__(self, dtype: _Optional[_Union[_tensor_pb2.DataType, str]] = ..., values_output_tensor_name: _Optional[bytes] = ..., indices_output_tensor_name: _Optional[bytes] = ..., shapes_output_tensor_name: _Optional[bytes] = ...) -> None: ...
