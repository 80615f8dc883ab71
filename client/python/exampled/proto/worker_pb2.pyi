from exampled.proto import protocol_pb2 as _protocol_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TrainingExamplesInput(_message.Message):
    __slots__ = ["collection_name", "erased_unix_ms", "population_name", "resumption_token", "task_name"]
    COLLECTION_NAME_FIELD_NUMBER: _ClassVar[int]
    ERASED_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    POPULATION_NAME_FIELD_NUMBER: _ClassVar[int]
    RESUMPTION_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TASK_NAME_FIELD_NUMBER: _ClassVar[int]
    collection_name: str
    erased_unix_ms: int
    population_name: str
    resumption_token: bytes
    task_name: str
    def __init__(self, population_name: _Optional[str] = ..., task_name: _Optional[str] = ..., collection_name: _Optional[str] = ..., resumption_token: _Optional[bytes] = ..., erased_unix_ms: _Optional[int] = ...) -> None: ...

class TrainingExamplesOutput(_message.Message):
    __slots__ = ["end", "records"]
    END_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    end: WorkerEnd
    records: _containers.RepeatedCompositeFieldContainer[_protocol_pb2.TrainingExampleRecord]
    def __init__(self, records: _Optional[_Iterable[_Union[_protocol_pb2.TrainingExampleRecord, _Mapping]]] = ..., end: _Optional[_Union[WorkerEnd, _Mapping]] = ...) -> None: ...

class WorkerEnd(_message.Message):
    __slots__ = ["error_code"]
    ERROR_CODE_FIELD_NUMBER: _ClassVar[int]
    error_code: int
    def __init__(self, error_code: _Optional[int] = ...) -> None: ...
