from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Event(_message.Message):
    __slots__ = ["file_version", "graph_def", "log_message", "meta_graph_def", "session_log", "source_metadata", "step", "summary", "tagged_run_metadata", "wall_time"]
    FILE_VERSION_FIELD_NUMBER: _ClassVar[int]
    GRAPH_DEF_FIELD_NUMBER: _ClassVar[int]
    LOG_MESSAGE_FIELD_NUMBER: _ClassVar[int]
    META_GRAPH_DEF_FIELD_NUMBER: _ClassVar[int]
    SESSION_LOG_FIELD_NUMBER: _ClassVar[int]
    SOURCE_METADATA_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    TAGGED_RUN_METADATA_FIELD_NUMBER: _ClassVar[int]
    WALL_TIME_FIELD_NUMBER: _ClassVar[int]
    file_version: str
    graph_def: bytes
    log_message: LogMessage
    meta_graph_def: bytes
    session_log: SessionLog
    source_metadata: SourceMetadata
    step: int
    summary: Summary
    tagged_run_metadata: TaggedRunMetadata
    wall_time: float
    def __init__(self, wall_time: _Optional[float] = ..., step: _Optional[int] = ..., file_version: _Optional[str] = ..., graph_def: _Optional[bytes] = ..., summary: _Optional[_Union[Summary, _Mapping]] = ..., log_message: _Optional[_Union[LogMessage, _Mapping]] = ..., session_log: _Optional[_Union[SessionLog, _Mapping]] = ..., tagged_run_metadata: _Optional[_Union[TaggedRunMetadata, _Mapping]] = ..., meta_graph_def: _Optional[bytes] = ..., source_metadata: _Optional[_Union[SourceMetadata, _Mapping]] = ...) -> None: ...

class LogMessage(_message.Message):
    __slots__ = ["level", "message"]
    class Level(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    DEBUGGING: LogMessage.Level
    ERROR: LogMessage.Level
    FATAL: LogMessage.Level
    INFO: LogMessage.Level
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN: LogMessage.Level
    WARN: LogMessage.Level
    level: LogMessage.Level
    message: str
    def __init__(self, level: _Optional[_Union[LogMessage.Level, str]] = ..., message: _Optional[str] = ...) -> None: ...

class SessionLog(_message.Message):
    __slots__ = ["checkpoint_path", "msg", "status"]
    class SessionStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    CHECKPOINT: SessionLog.SessionStatus
    CHECKPOINT_PATH_FIELD_NUMBER: _ClassVar[int]
    MSG_FIELD_NUMBER: _ClassVar[int]
    START: SessionLog.SessionStatus
    STATUS_FIELD_NUMBER: _ClassVar[int]
    STATUS_UNSPECIFIED: SessionLog.SessionStatus
    STOP: SessionLog.SessionStatus
    checkpoint_path: str
    msg: str
    status: SessionLog.SessionStatus
    def __init__(self, status: _Optional[_Union[SessionLog.SessionStatus, str]] = ..., checkpoint_path: _Optional[str] = ..., msg: _Optional[str] = ...) -> None: ...

class SourceMetadata(_message.Message):
    __slots__ = ["writer"]
    WRITER_FIELD_NUMBER: _ClassVar[int]
    writer: str
    def __init__(self, writer: _Optional[str] = ...) -> None: ...

class Summary(_message.Message):
    __slots__ = ["value"]
    class Audio(_message.Message):
        __slots__ = ["content_type", "encoded_audio_string", "length_frames", "num_channels", "sample_rate"]
        CONTENT_TYPE_FIELD_NUMBER: _ClassVar[int]
        ENCODED_AUDIO_STRING_FIELD_NUMBER: _ClassVar[int]
        LENGTH_FRAMES_FIELD_NUMBER: _ClassVar[int]
        NUM_CHANNELS_FIELD_NUMBER: _ClassVar[int]
        SAMPLE_RATE_FIELD_NUMBER: _ClassVar[int]
        content_type: str
        encoded_audio_string: bytes
        length_frames: int
        num_channels: int
        sample_rate: float
        def __init__(self, sample_rate: _Optional[float] = ..., num_channels: _Optional[int] = ..., length_frames: _Optional[int] = ..., encoded_audio_string: _Optional[bytes] = ..., content_type: _Optional[str] = ...) -> None: ...
    class Histogram(_message.Message):
        __slots__ = ["bucket", "bucket_limit", "max", "min", "num", "sum", "sum_squares"]
        BUCKET_FIELD_NUMBER: _ClassVar[int]
        BUCKET_LIMIT_FIELD_NUMBER: _ClassVar[int]
        MAX_FIELD_NUMBER: _ClassVar[int]
        MIN_FIELD_NUMBER: _ClassVar[int]
        NUM_FIELD_NUMBER: _ClassVar[int]
        SUM_FIELD_NUMBER: _ClassVar[int]
        SUM_SQUARES_FIELD_NUMBER: _ClassVar[int]
        bucket: _containers.RepeatedScalarFieldContainer[float]
        bucket_limit: _containers.RepeatedScalarFieldContainer[float]
        max: float
        min: float
        num: float
        sum: float
        sum_squares: float
        def __init__(self, min: _Optional[float] = ..., max: _Optional[float] = ..., num: _Optional[float] = ..., sum: _Optional[float] = ..., sum_squares: _Optional[float] = ..., bucket_limit: _Optional[_Iterable[float]] = ..., bucket: _Optional[_Iterable[float]] = ...) -> None: ...
    class Image(_message.Message):
        __slots__ = ["colorspace", "encoded_image_string", "height", "width"]
        COLORSPACE_FIELD_NUMBER: _ClassVar[int]
        ENCODED_IMAGE_STRING_FIELD_NUMBER: _ClassVar[int]
        HEIGHT_FIELD_NUMBER: _ClassVar[int]
        WIDTH_FIELD_NUMBER: _ClassVar[int]
        colorspace: int
        encoded_image_string: bytes
        height: int
        width: int
        def __init__(self, height: _Optional[int] = ..., width: _Optional[int] = ..., colorspace: _Optional[int] = ..., encoded_image_string: _Optional[bytes] = ...) -> None: ...
    class Metadata(_message.Message):
        __slots__ = ["data_class", "display_name", "plugin_data", "summary_description"]
        class PluginData(_message.Message):
            __slots__ = ["content", "plugin_name"]
            CONTENT_FIELD_NUMBER: _ClassVar[int]
            PLUGIN_NAME_FIELD_NUMBER: _ClassVar[int]
            content: bytes
            plugin_name: str
            def __init__(self, plugin_name: _Optional[str] = ..., content: _Optional[bytes] = ...) -> None: ...
        DATA_CLASS_FIELD_NUMBER: _ClassVar[int]
        DISPLAY_NAME_FIELD_NUMBER: _ClassVar[int]
        PLUGIN_DATA_FIELD_NUMBER: _ClassVar[int]
        SUMMARY_DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
        data_class: int
        display_name: str
        plugin_data: Summary.Metadata.PluginData
        summary_description: str
        def __init__(self, plugin_data: _Optional[_Union[Summary.Metadata.PluginData, _Mapping]] = ..., display_name: _Optional[str] = ..., summary_description: _Optional[str] = ..., data_class: _Optional[int] = ...) -> None: ...
    class Tensor(_message.Message):
        __slots__ = ["bool_val", "double_val", "dtype", "float_val", "half_val", "int64_val", "int_val", "string_val", "tensor_content", "tensor_shape", "uint32_val", "uint64_val"]
        class Shape(_message.Message):
            __slots__ = ["dim"]
            class Dim(_message.Message):
                __slots__ = ["size"]
                SIZE_FIELD_NUMBER: _ClassVar[int]
                size: int
                def __init__(self, size: _Optional[int] = ...) -> None: ...
            DIM_FIELD_NUMBER: _ClassVar[int]
            dim: _containers.RepeatedCompositeFieldContainer[Summary.Tensor.Shape.Dim]
            def __init__(self, dim: _Optional[_Iterable[_Union[Summary.Tensor.Shape.Dim, _Mapping]]] = ...) -> None: ...
        BOOL_VAL_FIELD_NUMBER: _ClassVar[int]
        DOUBLE_VAL_FIELD_NUMBER: _ClassVar[int]
        DTYPE_FIELD_NUMBER: _ClassVar[int]
        FLOAT_VAL_FIELD_NUMBER: _ClassVar[int]
        HALF_VAL_FIELD_NUMBER: _ClassVar[int]
        INT64_VAL_FIELD_NUMBER: _ClassVar[int]
        INT_VAL_FIELD_NUMBER: _ClassVar[int]
        STRING_VAL_FIELD_NUMBER: _ClassVar[int]
        TENSOR_CONTENT_FIELD_NUMBER: _ClassVar[int]
        TENSOR_SHAPE_FIELD_NUMBER: _ClassVar[int]
        UINT32_VAL_FIELD_NUMBER: _ClassVar[int]
        UINT64_VAL_FIELD_NUMBER: _ClassVar[int]
        bool_val: _containers.RepeatedScalarFieldContainer[bool]
        double_val: _containers.RepeatedScalarFieldContainer[float]
        dtype: int
        float_val: _containers.RepeatedScalarFieldContainer[float]
        half_val: _containers.RepeatedScalarFieldContainer[int]
        int64_val: _containers.RepeatedScalarFieldContainer[int]
        int_val: _containers.RepeatedScalarFieldContainer[int]
        string_val: _containers.RepeatedScalarFieldContainer[bytes]
        tensor_content: bytes
        tensor_shape: Summary.Tensor.Shape
        uint32_val: _containers.RepeatedScalarFieldContainer[int]
        uint64_val: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, dtype: _Optional[int] = ..., tensor_shape: _Optional[_Union[Summary.Tensor.Shape, _Mapping]] = ..., tensor_content: _Optional[bytes] = ..., float_val: _Optional[_Iterable[float]] = ..., double_val: _Optional[_Iterable[float]] = ..., int_val: _Optional[_Iterable[int]] = ..., string_val: _Optional[_Iterable[bytes]] = ..., int64_val: _Optional[_Iterable[int]] = ..., bool_val: _Optional[_Iterable[bool]] = ..., half_val: _Optional[_Iterable[int]] = ..., uint32_val: _Optional[_Iterable[int]] = ..., uint64_val: _Optional[_Iterable[int]] = ...) -> None: ...
    class Value(_message.Message):
        __slots__ = ["audio", "histo", "image", "metadata", "node_name", "obsolete_old_style_histogram", "simple_value", "tag", "tensor"]
        AUDIO_FIELD_NUMBER: _ClassVar[int]
        HISTO_FIELD_NUMBER: _ClassVar[int]
        IMAGE_FIELD_NUMBER: _ClassVar[int]
        METADATA_FIELD_NUMBER: _ClassVar[int]
        NODE_NAME_FIELD_NUMBER: _ClassVar[int]
        OBSOLETE_OLD_STYLE_HISTOGRAM_FIELD_NUMBER: _ClassVar[int]
        SIMPLE_VALUE_FIELD_NUMBER: _ClassVar[int]
        TAG_FIELD_NUMBER: _ClassVar[int]
        TENSOR_FIELD_NUMBER: _ClassVar[int]
        audio: Summary.Audio
        histo: Summary.Histogram
        image: Summary.Image
        metadata: Summary.Metadata
        node_name: str
        obsolete_old_style_histogram: bytes
        simple_value: float
        tag: str
        tensor: Summary.Tensor
        def __init__(self, tag: _Optional[str] = ..., node_name: _Optional[str] = ..., metadata: _Optional[_Union[Summary.Metadata, _Mapping]] = ..., simple_value: _Optional[float] = ..., obsolete_old_style_histogram: _Optional[bytes] = ..., image: _Optional[_Union[Summary.Image, _Mapping]] = ..., histo: _Optional[_Union[Summary.Histogram, _Mapping]] = ..., audio: _Optional[_Union[Summary.Audio, _Mapping]] = ..., tensor: _Optional[_Union[Summary.Tensor, _Mapping]] = ...) -> None: ...
    VALUE_FIELD_NUMBER: _ClassVar[int]
    value: _containers.RepeatedCompositeFieldContainer[Summary.Value]
    def __init__(self, value: _Optional[_Iterable[_Union[Summary.Value, _Mapping]]] = ...) -> None: ...

class TaggedRunMetadata(_message.Message):
    __slots__ = ["run_metadata", "tag"]
    RUN_METADATA_FIELD_NUMBER: _ClassVar[int]
    TAG_FIELD_NUMBER: _ClassVar[int]
    run_metadata: bytes
    tag: str
    def __init__(self, tag: _Optional[str] = ..., run_metadata: _Optional[bytes] = ...) -> None: ...
