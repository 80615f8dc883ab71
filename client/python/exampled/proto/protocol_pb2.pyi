from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Append(_message.Message):
    __slots__ = ["collection", "records", "replace", "skip_invalid", "source"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    SKIP_INVALID_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    collection: str
    records: _containers.RepeatedCompositeFieldContainer[TrainingExampleRecord]
    replace: bool
    skip_invalid: bool
    source: Source
    def __init__(self, records: _Optional[_Iterable[_Union[TrainingExampleRecord, _Mapping]]] = ..., collection: _Optional[str] = ..., source: _Optional[_Union[Source, _Mapping]] = ..., skip_invalid: bool = ..., replace: bool = ...) -> None: ...

class AppendCounts(_message.Message):
    __slots__ = ["duplicates", "removed", "skipped", "stored"]
    DUPLICATES_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    duplicates: int
    removed: int
    skipped: int
    stored: int
    def __init__(self, stored: _Optional[int] = ..., duplicates: _Optional[int] = ..., skipped: _Optional[int] = ..., removed: _Optional[int] = ...) -> None: ...

class Appended(_message.Message):
    __slots__ = ["counts", "refusals", "repeat", "source_counts"]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    REFUSALS_FIELD_NUMBER: _ClassVar[int]
    REPEAT_FIELD_NUMBER: _ClassVar[int]
    SOURCE_COUNTS_FIELD_NUMBER: _ClassVar[int]
    counts: AppendCounts
    refusals: _containers.RepeatedCompositeFieldContainer[Refusal]
    repeat: bool
    source_counts: AppendCounts
    def __init__(self, counts: _Optional[_Union[AppendCounts, _Mapping]] = ..., source_counts: _Optional[_Union[AppendCounts, _Mapping]] = ..., repeat: bool = ..., refusals: _Optional[_Iterable[_Union[Refusal, _Mapping]]] = ...) -> None: ...

class Backup(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class BackupPart(_message.Message):
    __slots__ = ["damaged", "data", "total_bytes"]
    DAMAGED_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    TOTAL_BYTES_FIELD_NUMBER: _ClassVar[int]
    damaged: bool
    data: bytes
    total_bytes: int
    def __init__(self, data: _Optional[bytes] = ..., total_bytes: _Optional[int] = ..., damaged: bool = ...) -> None: ...

class Cancel(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class CardinalityOptions(_message.Message):
    __slots__ = ["compute_level"]
    class ComputeLevel(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    CARDINALITY_COMPUTE_LOW: CardinalityOptions.ComputeLevel
    CARDINALITY_COMPUTE_MODERATE: CardinalityOptions.ComputeLevel
    CARDINALITY_COMPUTE_UNSPECIFIED: CardinalityOptions.ComputeLevel
    COMPUTE_LEVEL_FIELD_NUMBER: _ClassVar[int]
    compute_level: CardinalityOptions.ComputeLevel
    def __init__(self, compute_level: _Optional[_Union[CardinalityOptions.ComputeLevel, str]] = ...) -> None: ...

class Check(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class Checked(_message.Message):
    __slots__ = ["collections", "problems", "records"]
    COLLECTIONS_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    collections: int
    problems: _containers.RepeatedScalarFieldContainer[str]
    records: int
    def __init__(self, collections: _Optional[int] = ..., records: _Optional[int] = ..., problems: _Optional[_Iterable[str]] = ...) -> None: ...

class ClaimSource(_message.Message):
    __slots__ = ["collection", "name"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    collection: str
    name: bytes
    def __init__(self, collection: _Optional[str] = ..., name: _Optional[bytes] = ...) -> None: ...

class CollectionInfo(_message.Message):
    __slots__ = ["bytes", "name", "newest_unix_ms", "oldest_unix_ms", "records"]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NEWEST_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    OLDEST_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    bytes: int
    name: str
    newest_unix_ms: int
    oldest_unix_ms: int
    records: int
    def __init__(self, name: _Optional[str] = ..., records: _Optional[int] = ..., bytes: _Optional[int] = ..., oldest_unix_ms: _Optional[int] = ..., newest_unix_ms: _Optional[int] = ...) -> None: ...

class CollectionList(_message.Message):
    __slots__ = ["collections"]
    COLLECTIONS_FIELD_NUMBER: _ClassVar[int]
    collections: _containers.RepeatedCompositeFieldContainer[CollectionInfo]
    def __init__(self, collections: _Optional[_Iterable[_Union[CollectionInfo, _Mapping]]] = ...) -> None: ...

class CommitCursor(_message.Message):
    __slots__ = ["collection", "cursor", "loader_position", "mix_credit", "state", "tokens", "uploaded_state"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    LOADER_POSITION_FIELD_NUMBER: _ClassVar[int]
    MIX_CREDIT_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    UPLOADED_STATE_FIELD_NUMBER: _ClassVar[int]
    collection: str
    cursor: str
    loader_position: LoaderPosition
    mix_credit: float
    state: bytes
    tokens: _containers.RepeatedScalarFieldContainer[bytes]
    uploaded_state: int
    def __init__(self, collection: _Optional[str] = ..., cursor: _Optional[str] = ..., tokens: _Optional[_Iterable[bytes]] = ..., state: _Optional[bytes] = ..., uploaded_state: _Optional[int] = ..., loader_position: _Optional[_Union[LoaderPosition, _Mapping]] = ..., mix_credit: _Optional[float] = ...) -> None: ...

class CommitCursors(_message.Message):
    __slots__ = ["commits"]
    COMMITS_FIELD_NUMBER: _ClassVar[int]
    commits: _containers.RepeatedCompositeFieldContainer[CommitCursor]
    def __init__(self, commits: _Optional[_Iterable[_Union[CommitCursor, _Mapping]]] = ...) -> None: ...

class Count(_message.Message):
    __slots__ = ["collection", "options", "scan", "selection"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    SCAN_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    collection: str
    options: CardinalityOptions
    scan: bool
    selection: Selection
    def __init__(self, collection: _Optional[str] = ..., selection: _Optional[_Union[Selection, _Mapping]] = ..., options: _Optional[_Union[CardinalityOptions, _Mapping]] = ..., scan: bool = ...) -> None: ...

class CountBy(_message.Message):
    __slots__ = ["collection", "feature", "selection"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FEATURE_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    collection: str
    feature: str
    selection: Selection
    def __init__(self, collection: _Optional[str] = ..., selection: _Optional[_Union[Selection, _Mapping]] = ..., feature: _Optional[str] = ...) -> None: ...

class Counted(_message.Message):
    __slots__ = ["cardinality"]
    CARDINALITY_FIELD_NUMBER: _ClassVar[int]
    cardinality: int
    def __init__(self, cardinality: _Optional[int] = ...) -> None: ...

class Credit(_message.Message):
    __slots__ = ["batches"]
    BATCHES_FIELD_NUMBER: _ClassVar[int]
    batches: int
    def __init__(self, batches: _Optional[int] = ...) -> None: ...

class CursorInfo(_message.Message):
    __slots__ = ["behind", "committed_unix_ms", "consumed", "finished_unix_ms", "name", "options", "owner_uid", "shards", "state_bytes"]
    BEHIND_FIELD_NUMBER: _ClassVar[int]
    COMMITTED_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    CONSUMED_FIELD_NUMBER: _ClassVar[int]
    FINISHED_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    OWNER_UID_FIELD_NUMBER: _ClassVar[int]
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    STATE_BYTES_FIELD_NUMBER: _ClassVar[int]
    behind: int
    committed_unix_ms: int
    consumed: int
    finished_unix_ms: int
    name: str
    options: Selection
    owner_uid: int
    shards: int
    state_bytes: int
    def __init__(self, name: _Optional[str] = ..., owner_uid: _Optional[int] = ..., options: _Optional[_Union[Selection, _Mapping]] = ..., shards: _Optional[int] = ..., behind: _Optional[int] = ..., state_bytes: _Optional[int] = ..., committed_unix_ms: _Optional[int] = ..., finished_unix_ms: _Optional[int] = ..., consumed: _Optional[int] = ...) -> None: ...

class CursorList(_message.Message):
    __slots__ = ["cursors"]
    CURSORS_FIELD_NUMBER: _ClassVar[int]
    cursors: _containers.RepeatedCompositeFieldContainer[CursorInfo]
    def __init__(self, cursors: _Optional[_Iterable[_Union[CursorInfo, _Mapping]]] = ...) -> None: ...

class DaemonStatus(_message.Message):
    __slots__ = ["collections", "connections", "free_bytes", "pid", "records", "started_unix_ms", "state_dir", "store_bytes", "sysfs", "version"]
    COLLECTIONS_FIELD_NUMBER: _ClassVar[int]
    CONNECTIONS_FIELD_NUMBER: _ClassVar[int]
    FREE_BYTES_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    STARTED_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    STATE_DIR_FIELD_NUMBER: _ClassVar[int]
    STORE_BYTES_FIELD_NUMBER: _ClassVar[int]
    SYSFS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    collections: int
    connections: int
    free_bytes: int
    pid: int
    records: int
    started_unix_ms: int
    state_dir: bytes
    store_bytes: int
    sysfs: bytes
    version: str
    def __init__(self, version: _Optional[str] = ..., pid: _Optional[int] = ..., started_unix_ms: _Optional[int] = ..., state_dir: _Optional[bytes] = ..., connections: _Optional[int] = ..., collections: _Optional[int] = ..., records: _Optional[int] = ..., store_bytes: _Optional[int] = ..., free_bytes: _Optional[int] = ..., sysfs: _Optional[bytes] = ...) -> None: ...

class DeleteCollection(_message.Message):
    __slots__ = ["collection"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    collection: str
    def __init__(self, collection: _Optional[str] = ...) -> None: ...

class DeleteCursor(_message.Message):
    __slots__ = ["collection", "cursor", "owner_uid"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    OWNER_UID_FIELD_NUMBER: _ClassVar[int]
    collection: str
    cursor: str
    owner_uid: int
    def __init__(self, collection: _Optional[str] = ..., cursor: _Optional[str] = ..., owner_uid: _Optional[int] = ...) -> None: ...

class Deleted(_message.Message):
    __slots__ = ["records"]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    records: int
    def __init__(self, records: _Optional[int] = ...) -> None: ...

class Describe(_message.Message):
    __slots__ = ["baseline", "collection", "selection"]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    baseline: Selection
    collection: str
    selection: Selection
    def __init__(self, collection: _Optional[str] = ..., selection: _Optional[_Union[Selection, _Mapping]] = ..., baseline: _Optional[_Union[Selection, _Mapping]] = ...) -> None: ...

class Description(_message.Message):
    __slots__ = ["json"]
    JSON_FIELD_NUMBER: _ClassVar[int]
    json: str
    def __init__(self, json: _Optional[str] = ...) -> None: ...

class Done(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class Draws(_message.Message):
    __slots__ = ["population", "probabilities", "schema"]
    POPULATION_FIELD_NUMBER: _ClassVar[int]
    PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    population: int
    probabilities: _containers.RepeatedScalarFieldContainer[float]
    schema: bytes
    def __init__(self, probabilities: _Optional[_Iterable[float]] = ..., population: _Optional[int] = ..., schema: _Optional[bytes] = ...) -> None: ...

class Erase(_message.Message):
    __slots__ = ["all", "collection", "dry_run", "selection", "tokens"]
    ALL_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    all: bool
    collection: str
    dry_run: bool
    selection: Selection
    tokens: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, collection: _Optional[str] = ..., selection: _Optional[_Union[Selection, _Mapping]] = ..., all: bool = ..., dry_run: bool = ..., tokens: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Error(_message.Message):
    __slots__ = ["code", "message", "refusal"]
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    refusal: Refusal
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ..., refusal: _Optional[_Union[Refusal, _Mapping]] = ...) -> None: ...

class Get(_message.Message):
    __slots__ = ["collection", "skip_missing", "tokens"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SKIP_MISSING_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    collection: str
    skip_missing: bool
    tokens: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, collection: _Optional[str] = ..., tokens: _Optional[_Iterable[bytes]] = ..., skip_missing: bool = ...) -> None: ...

class GetMetrics(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class GetSchema(_message.Message):
    __slots__ = ["collection", "with_kinds"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    WITH_KINDS_FIELD_NUMBER: _ClassVar[int]
    collection: str
    with_kinds: bool
    def __init__(self, collection: _Optional[str] = ..., with_kinds: bool = ...) -> None: ...

class GetStatus(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class Hello(_message.Message):
    __slots__ = ["knows_orderings", "version"]
    KNOWS_ORDERINGS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    knows_orderings: bool
    version: int
    def __init__(self, version: _Optional[int] = ..., knows_orderings: bool = ...) -> None: ...

class InferSchema(_message.Message):
    __slots__ = ["collection", "selection"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    collection: str
    selection: Selection
    def __init__(self, collection: _Optional[str] = ..., selection: _Optional[_Union[Selection, _Mapping]] = ...) -> None: ...

class ListCollections(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class ListCursors(_message.Message):
    __slots__ = ["collection"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    collection: str
    def __init__(self, collection: _Optional[str] = ...) -> None: ...

class ListWorkers(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class LoaderPosition(_message.Message):
    __slots__ = ["batch", "epoch", "epoch_records", "records", "token"]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    EPOCH_RECORDS_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    batch: int
    epoch: int
    epoch_records: int
    records: int
    token: bytes
    def __init__(self, token: _Optional[bytes] = ..., epoch: _Optional[int] = ..., batch: _Optional[int] = ..., epoch_records: _Optional[int] = ..., records: _Optional[int] = ...) -> None: ...

class LogEvents(_message.Message):
    __slots__ = ["events", "run"]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedScalarFieldContainer[bytes]
    run: str
    def __init__(self, run: _Optional[str] = ..., events: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Metrics(_message.Message):
    __slots__ = ["text"]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    text: str
    def __init__(self, text: _Optional[str] = ...) -> None: ...

class Moment(_message.Message):
    __slots__ = ["age_ms", "unix_ms"]
    AGE_MS_FIELD_NUMBER: _ClassVar[int]
    UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    age_ms: int
    unix_ms: int
    def __init__(self, unix_ms: _Optional[int] = ..., age_ms: _Optional[int] = ...) -> None: ...

class Notice(_message.Message):
    __slots__ = ["text"]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    text: str
    def __init__(self, text: _Optional[str] = ...) -> None: ...

class Ordering(_message.Message):
    __slots__ = ["balance", "rehearse", "weights", "window"]
    BALANCE_FIELD_NUMBER: _ClassVar[int]
    REHEARSE_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    balance: str
    rehearse: float
    weights: _containers.RepeatedCompositeFieldContainer[Weight]
    window: Window
    def __init__(self, balance: _Optional[str] = ..., weights: _Optional[_Iterable[_Union[Weight, _Mapping]]] = ..., window: _Optional[_Union[Window, _Mapping]] = ..., rehearse: _Optional[float] = ...) -> None: ...

class Pin(_message.Message):
    __slots__ = ["collection", "selection"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    collection: str
    selection: Selection
    def __init__(self, collection: _Optional[str] = ..., selection: _Optional[_Union[Selection, _Mapping]] = ...) -> None: ...

class Pinned(_message.Message):
    __slots__ = ["missed", "token"]
    MISSED_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    missed: int
    token: bytes
    def __init__(self, token: _Optional[bytes] = ..., missed: _Optional[int] = ...) -> None: ...

class PrioritiesSet(_message.Message):
    __slots__ = ["skipped"]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    skipped: int
    def __init__(self, skipped: _Optional[int] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ["done", "total"]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    done: int
    total: int
    def __init__(self, done: _Optional[int] = ..., total: _Optional[int] = ...) -> None: ...

class Read(_message.Message):
    __slots__ = ["batch_records", "collection", "credit", "limit", "min_records", "origin", "reconnect", "refresh", "selection", "state_delivery", "tensors"]
    class StateDelivery(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    BATCH_RECORDS_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    CREDIT_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    MIN_RECORDS_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    RECONNECT_FIELD_NUMBER: _ClassVar[int]
    REFRESH_FIELD_NUMBER: _ClassVar[int]
    SELECTION_FIELD_NUMBER: _ClassVar[int]
    STATE_DELIVERY_FIELD_NUMBER: _ClassVar[int]
    STATE_IN_PARTS: Read.StateDelivery
    STATE_NOT_WANTED: Read.StateDelivery
    STATE_WHOLE: Read.StateDelivery
    TENSORS_FIELD_NUMBER: _ClassVar[int]
    batch_records: int
    collection: str
    credit: int
    limit: int
    min_records: int
    origin: str
    reconnect: Reconnect
    refresh: bool
    selection: Selection
    state_delivery: Read.StateDelivery
    tensors: TensorOptions
    def __init__(self, collection: _Optional[str] = ..., selection: _Optional[_Union[Selection, _Mapping]] = ..., batch_records: _Optional[int] = ..., limit: _Optional[int] = ..., credit: _Optional[int] = ..., reconnect: _Optional[_Union[Reconnect, _Mapping]] = ..., tensors: _Optional[_Union[TensorOptions, _Mapping]] = ..., refresh: bool = ..., min_records: _Optional[int] = ..., state_delivery: _Optional[_Union[Read.StateDelivery, str]] = ..., origin: _Optional[str] = ...) -> None: ...

class ReadEnded(_message.Message):
    __slots__ = ["missed", "range_finished", "skipped", "token"]
    MISSED_FIELD_NUMBER: _ClassVar[int]
    RANGE_FINISHED_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    missed: int
    range_finished: bool
    skipped: int
    token: bytes
    def __init__(self, token: _Optional[bytes] = ..., range_finished: bool = ..., missed: _Optional[int] = ..., skipped: _Optional[int] = ...) -> None: ...

class ReadOpened(_message.Message):
    __slots__ = ["cardinality", "cursor_options", "cursor_state", "loader_position", "missed", "mix_credit", "range_end", "schema", "token", "window_length"]
    CARDINALITY_FIELD_NUMBER: _ClassVar[int]
    CURSOR_OPTIONS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_STATE_FIELD_NUMBER: _ClassVar[int]
    LOADER_POSITION_FIELD_NUMBER: _ClassVar[int]
    MISSED_FIELD_NUMBER: _ClassVar[int]
    MIX_CREDIT_FIELD_NUMBER: _ClassVar[int]
    RANGE_END_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    WINDOW_LENGTH_FIELD_NUMBER: _ClassVar[int]
    cardinality: int
    cursor_options: Selection
    cursor_state: bytes
    loader_position: LoaderPosition
    missed: int
    mix_credit: float
    range_end: int
    schema: bytes
    token: bytes
    window_length: int
    def __init__(self, token: _Optional[bytes] = ..., range_end: _Optional[int] = ..., cardinality: _Optional[int] = ..., cursor_state: _Optional[bytes] = ..., missed: _Optional[int] = ..., schema: _Optional[bytes] = ..., loader_position: _Optional[_Union[LoaderPosition, _Mapping]] = ..., cursor_options: _Optional[_Union[Selection, _Mapping]] = ..., window_length: _Optional[int] = ..., mix_credit: _Optional[float] = ...) -> None: ...

class Reconnect(_message.Message):
    __slots__ = ["range_end"]
    RANGE_END_FIELD_NUMBER: _ClassVar[int]
    range_end: int
    def __init__(self, range_end: _Optional[int] = ...) -> None: ...

class RecordBatch(_message.Message):
    __slots__ = ["draws", "missed", "producer_tokens", "records", "token", "tokens_answered"]
    DRAWS_FIELD_NUMBER: _ClassVar[int]
    MISSED_FIELD_NUMBER: _ClassVar[int]
    PRODUCER_TOKENS_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    TOKENS_ANSWERED_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    draws: Draws
    missed: int
    producer_tokens: _containers.RepeatedScalarFieldContainer[bytes]
    records: _containers.RepeatedCompositeFieldContainer[TrainingExampleRecord]
    token: bytes
    tokens_answered: int
    def __init__(self, records: _Optional[_Iterable[_Union[TrainingExampleRecord, _Mapping]]] = ..., token: _Optional[bytes] = ..., missed: _Optional[int] = ..., draws: _Optional[_Union[Draws, _Mapping]] = ..., tokens_answered: _Optional[int] = ..., producer_tokens: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Refusal(_message.Message):
    __slots__ = ["index", "reason"]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    index: int
    reason: str
    def __init__(self, index: _Optional[int] = ..., reason: _Optional[str] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ["appended", "backup_part", "batch", "checked", "collections", "counted", "cursors", "deleted", "description", "done", "ended", "error", "hello", "id", "metrics", "notice", "opened", "pinned", "priorities_set", "progress", "schema", "source_claimed", "state_part", "status", "tensors", "value_counts", "workers"]
    APPENDED_FIELD_NUMBER: _ClassVar[int]
    BACKUP_PART_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    CHECKED_FIELD_NUMBER: _ClassVar[int]
    COLLECTIONS_FIELD_NUMBER: _ClassVar[int]
    COUNTED_FIELD_NUMBER: _ClassVar[int]
    CURSORS_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    HELLO_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    NOTICE_FIELD_NUMBER: _ClassVar[int]
    OPENED_FIELD_NUMBER: _ClassVar[int]
    PINNED_FIELD_NUMBER: _ClassVar[int]
    PRIORITIES_SET_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    SOURCE_CLAIMED_FIELD_NUMBER: _ClassVar[int]
    STATE_PART_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    TENSORS_FIELD_NUMBER: _ClassVar[int]
    VALUE_COUNTS_FIELD_NUMBER: _ClassVar[int]
    WORKERS_FIELD_NUMBER: _ClassVar[int]
    appended: Appended
    backup_part: BackupPart
    batch: RecordBatch
    checked: Checked
    collections: CollectionList
    counted: Counted
    cursors: CursorList
    deleted: Deleted
    description: Description
    done: Done
    ended: ReadEnded
    error: Error
    hello: Hello
    id: int
    metrics: Metrics
    notice: Notice
    opened: ReadOpened
    pinned: Pinned
    priorities_set: PrioritiesSet
    progress: Progress
    schema: Schema
    source_claimed: SourceClaimed
    state_part: StatePart
    status: DaemonStatus
    tensors: TensorBatch
    value_counts: ValueCounts
    workers: WorkerList
    def __init__(self, id: _Optional[int] = ..., error: _Optional[_Union[Error, _Mapping]] = ..., hello: _Optional[_Union[Hello, _Mapping]] = ..., done: _Optional[_Union[Done, _Mapping]] = ..., appended: _Optional[_Union[Appended, _Mapping]] = ..., source_claimed: _Optional[_Union[SourceClaimed, _Mapping]] = ..., opened: _Optional[_Union[ReadOpened, _Mapping]] = ..., batch: _Optional[_Union[RecordBatch, _Mapping]] = ..., ended: _Optional[_Union[ReadEnded, _Mapping]] = ..., notice: _Optional[_Union[Notice, _Mapping]] = ..., counted: _Optional[_Union[Counted, _Mapping]] = ..., pinned: _Optional[_Union[Pinned, _Mapping]] = ..., description: _Optional[_Union[Description, _Mapping]] = ..., collections: _Optional[_Union[CollectionList, _Mapping]] = ..., status: _Optional[_Union[DaemonStatus, _Mapping]] = ..., deleted: _Optional[_Union[Deleted, _Mapping]] = ..., cursors: _Optional[_Union[CursorList, _Mapping]] = ..., tensors: _Optional[_Union[TensorBatch, _Mapping]] = ..., schema: _Optional[_Union[Schema, _Mapping]] = ..., workers: _Optional[_Union[WorkerList, _Mapping]] = ..., checked: _Optional[_Union[Checked, _Mapping]] = ..., backup_part: _Optional[_Union[BackupPart, _Mapping]] = ..., metrics: _Optional[_Union[Metrics, _Mapping]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ..., state_part: _Optional[_Union[StatePart, _Mapping]] = ..., value_counts: _Optional[_Union[ValueCounts, _Mapping]] = ..., priorities_set: _Optional[_Union[PrioritiesSet, _Mapping]] = ...) -> None: ...

class Request(_message.Message):
    __slots__ = ["append", "backup", "cancel", "check", "claim_source", "commit_cursor", "commit_cursors", "count", "count_by", "credit", "delete", "delete_cursor", "describe", "erase", "get", "get_schema", "hello", "id", "infer_schema", "list", "list_cursors", "list_workers", "log_events", "metrics", "pin", "progress", "read", "reset_worker", "run_worker", "sample", "set_priorities", "set_schema", "status", "upload_state"]
    APPEND_FIELD_NUMBER: _ClassVar[int]
    BACKUP_FIELD_NUMBER: _ClassVar[int]
    CANCEL_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    CLAIM_SOURCE_FIELD_NUMBER: _ClassVar[int]
    COMMIT_CURSORS_FIELD_NUMBER: _ClassVar[int]
    COMMIT_CURSOR_FIELD_NUMBER: _ClassVar[int]
    COUNT_BY_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    CREDIT_FIELD_NUMBER: _ClassVar[int]
    DELETE_CURSOR_FIELD_NUMBER: _ClassVar[int]
    DELETE_FIELD_NUMBER: _ClassVar[int]
    DESCRIBE_FIELD_NUMBER: _ClassVar[int]
    ERASE_FIELD_NUMBER: _ClassVar[int]
    GET_FIELD_NUMBER: _ClassVar[int]
    GET_SCHEMA_FIELD_NUMBER: _ClassVar[int]
    HELLO_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    INFER_SCHEMA_FIELD_NUMBER: _ClassVar[int]
    LIST_CURSORS_FIELD_NUMBER: _ClassVar[int]
    LIST_FIELD_NUMBER: _ClassVar[int]
    LIST_WORKERS_FIELD_NUMBER: _ClassVar[int]
    LOG_EVENTS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    PIN_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    READ_FIELD_NUMBER: _ClassVar[int]
    RESET_WORKER_FIELD_NUMBER: _ClassVar[int]
    RUN_WORKER_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_FIELD_NUMBER: _ClassVar[int]
    SET_PRIORITIES_FIELD_NUMBER: _ClassVar[int]
    SET_SCHEMA_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    UPLOAD_STATE_FIELD_NUMBER: _ClassVar[int]
    append: Append
    backup: Backup
    cancel: Cancel
    check: Check
    claim_source: ClaimSource
    commit_cursor: CommitCursor
    commit_cursors: CommitCursors
    count: Count
    count_by: CountBy
    credit: Credit
    delete: DeleteCollection
    delete_cursor: DeleteCursor
    describe: Describe
    erase: Erase
    get: Get
    get_schema: GetSchema
    hello: Hello
    id: int
    infer_schema: InferSchema
    list: ListCollections
    list_cursors: ListCursors
    list_workers: ListWorkers
    log_events: LogEvents
    metrics: GetMetrics
    pin: Pin
    progress: bool
    read: Read
    reset_worker: ResetWorker
    run_worker: RunWorker
    sample: Sample
    set_priorities: SetPriorities
    set_schema: SetSchema
    status: GetStatus
    upload_state: UploadState
    def __init__(self, id: _Optional[int] = ..., hello: _Optional[_Union[Hello, _Mapping]] = ..., append: _Optional[_Union[Append, _Mapping]] = ..., claim_source: _Optional[_Union[ClaimSource, _Mapping]] = ..., read: _Optional[_Union[Read, _Mapping]] = ..., credit: _Optional[_Union[Credit, _Mapping]] = ..., cancel: _Optional[_Union[Cancel, _Mapping]] = ..., count: _Optional[_Union[Count, _Mapping]] = ..., pin: _Optional[_Union[Pin, _Mapping]] = ..., get: _Optional[_Union[Get, _Mapping]] = ..., describe: _Optional[_Union[Describe, _Mapping]] = ..., list: _Optional[_Union[ListCollections, _Mapping]] = ..., status: _Optional[_Union[GetStatus, _Mapping]] = ..., delete: _Optional[_Union[DeleteCollection, _Mapping]] = ..., list_cursors: _Optional[_Union[ListCursors, _Mapping]] = ..., commit_cursor: _Optional[_Union[CommitCursor, _Mapping]] = ..., delete_cursor: _Optional[_Union[DeleteCursor, _Mapping]] = ..., set_schema: _Optional[_Union[SetSchema, _Mapping]] = ..., get_schema: _Optional[_Union[GetSchema, _Mapping]] = ..., infer_schema: _Optional[_Union[InferSchema, _Mapping]] = ..., list_workers: _Optional[_Union[ListWorkers, _Mapping]] = ..., run_worker: _Optional[_Union[RunWorker, _Mapping]] = ..., reset_worker: _Optional[_Union[ResetWorker, _Mapping]] = ..., erase: _Optional[_Union[Erase, _Mapping]] = ..., check: _Optional[_Union[Check, _Mapping]] = ..., backup: _Optional[_Union[Backup, _Mapping]] = ..., log_events: _Optional[_Union[LogEvents, _Mapping]] = ..., metrics: _Optional[_Union[GetMetrics, _Mapping]] = ..., upload_state: _Optional[_Union[UploadState, _Mapping]] = ..., commit_cursors: _Optional[_Union[CommitCursors, _Mapping]] = ..., count_by: _Optional[_Union[CountBy, _Mapping]] = ..., sample: _Optional[_Union[Sample, _Mapping]] = ..., set_priorities: _Optional[_Union[SetPriorities, _Mapping]] = ..., progress: bool = ...) -> None: ...

class ResetWorker(_message.Message):
    __slots__ = ["name"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class RunWorker(_message.Message):
    __slots__ = ["name"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class Sample(_message.Message):
    __slots__ = ["collection", "priority_exponent", "records", "seed", "tensors"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_EXPONENT_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TENSORS_FIELD_NUMBER: _ClassVar[int]
    collection: str
    priority_exponent: float
    records: int
    seed: int
    tensors: TensorOptions
    def __init__(self, collection: _Optional[str] = ..., records: _Optional[int] = ..., priority_exponent: _Optional[float] = ..., seed: _Optional[int] = ..., tensors: _Optional[_Union[TensorOptions, _Mapping]] = ...) -> None: ...

class SampledFeature(_message.Message):
    __slots__ = ["dtype", "key"]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    dtype: int
    key: str
    def __init__(self, key: _Optional[str] = ..., dtype: _Optional[int] = ...) -> None: ...

class Schema(_message.Message):
    __slots__ = ["kinds", "schema"]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    kinds: _containers.RepeatedCompositeFieldContainer[SampledFeature]
    schema: bytes
    def __init__(self, schema: _Optional[bytes] = ..., kinds: _Optional[_Iterable[_Union[SampledFeature, _Mapping]]] = ...) -> None: ...

class Selection(_message.Message):
    __slots__ = ["after", "cursor", "epochs", "follow", "loader_access", "ordering", "replay", "reshuffle", "shard", "shuffle", "since", "until", "where"]
    class LoaderAccess(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    AFTER_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    EPOCHS_FIELD_NUMBER: _ClassVar[int]
    FOLLOW_FIELD_NUMBER: _ClassVar[int]
    LOADER_ACCESS_FIELD_NUMBER: _ClassVar[int]
    LOADER_CLAIM: Selection.LoaderAccess
    LOADER_LOOK: Selection.LoaderAccess
    LOADER_NONE: Selection.LoaderAccess
    ORDERING_FIELD_NUMBER: _ClassVar[int]
    REPLAY_FIELD_NUMBER: _ClassVar[int]
    RESHUFFLE_FIELD_NUMBER: _ClassVar[int]
    SHARD_FIELD_NUMBER: _ClassVar[int]
    SHUFFLE_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    after: bytes
    cursor: str
    epochs: int
    follow: bool
    loader_access: Selection.LoaderAccess
    ordering: Ordering
    replay: bool
    reshuffle: bool
    shard: Shard
    shuffle: int
    since: Moment
    until: Moment
    where: str
    def __init__(self, after: _Optional[bytes] = ..., cursor: _Optional[str] = ..., follow: bool = ..., since: _Optional[_Union[Moment, _Mapping]] = ..., until: _Optional[_Union[Moment, _Mapping]] = ..., shuffle: _Optional[int] = ..., epochs: _Optional[int] = ..., replay: bool = ..., shard: _Optional[_Union[Shard, _Mapping]] = ..., where: _Optional[str] = ..., reshuffle: bool = ..., loader_access: _Optional[_Union[Selection.LoaderAccess, str]] = ..., ordering: _Optional[_Union[Ordering, _Mapping]] = ...) -> None: ...

class SetPriorities(_message.Message):
    __slots__ = ["collection", "priorities", "tokens"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    PRIORITIES_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    collection: str
    priorities: _containers.RepeatedScalarFieldContainer[float]
    tokens: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, collection: _Optional[str] = ..., tokens: _Optional[_Iterable[bytes]] = ..., priorities: _Optional[_Iterable[float]] = ...) -> None: ...

class SetSchema(_message.Message):
    __slots__ = ["collection", "force", "schema"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    collection: str
    force: bool
    schema: bytes
    def __init__(self, collection: _Optional[str] = ..., schema: _Optional[bytes] = ..., force: bool = ...) -> None: ...

class Shard(_message.Message):
    __slots__ = ["count", "index"]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    count: int
    index: int
    def __init__(self, index: _Optional[int] = ..., count: _Optional[int] = ...) -> None: ...

class Source(_message.Message):
    __slots__ = ["anonymous", "lease", "name", "position", "sequence"]
    ANONYMOUS_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    anonymous: bool
    lease: int
    name: bytes
    position: bytes
    sequence: int
    def __init__(self, name: _Optional[bytes] = ..., sequence: _Optional[int] = ..., position: _Optional[bytes] = ..., anonymous: bool = ..., lease: _Optional[int] = ...) -> None: ...

class SourceClaimed(_message.Message):
    __slots__ = ["counts", "lease", "position", "sequence"]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    counts: AppendCounts
    lease: int
    position: bytes
    sequence: int
    def __init__(self, lease: _Optional[int] = ..., sequence: _Optional[int] = ..., position: _Optional[bytes] = ..., counts: _Optional[_Union[AppendCounts, _Mapping]] = ...) -> None: ...

class StatePart(_message.Message):
    __slots__ = ["data", "id", "offset", "total_bytes"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    TOTAL_BYTES_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    id: int
    offset: int
    total_bytes: int
    def __init__(self, id: _Optional[int] = ..., total_bytes: _Optional[int] = ..., offset: _Optional[int] = ..., data: _Optional[bytes] = ...) -> None: ...

class Tensor(_message.Message):
    __slots__ = ["data_begin", "data_size", "dtype", "name", "offsets_begin", "shape"]
    DATA_BEGIN_FIELD_NUMBER: _ClassVar[int]
    DATA_SIZE_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OFFSETS_BEGIN_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    data_begin: int
    data_size: int
    dtype: int
    name: str
    offsets_begin: int
    shape: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., dtype: _Optional[int] = ..., shape: _Optional[_Iterable[int]] = ..., data_begin: _Optional[int] = ..., data_size: _Optional[int] = ..., offsets_begin: _Optional[int] = ...) -> None: ...

class TensorBatch(_message.Message):
    __slots__ = ["draws", "missed", "producer_token", "rows", "skipped", "tensors", "token"]
    DRAWS_FIELD_NUMBER: _ClassVar[int]
    MISSED_FIELD_NUMBER: _ClassVar[int]
    PRODUCER_TOKEN_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    TENSORS_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    draws: Draws
    missed: int
    producer_token: bytes
    rows: int
    skipped: int
    tensors: _containers.RepeatedCompositeFieldContainer[Tensor]
    token: bytes
    def __init__(self, rows: _Optional[int] = ..., tensors: _Optional[_Iterable[_Union[Tensor, _Mapping]]] = ..., token: _Optional[bytes] = ..., missed: _Optional[int] = ..., skipped: _Optional[int] = ..., producer_token: _Optional[bytes] = ..., draws: _Optional[_Union[Draws, _Mapping]] = ...) -> None: ...

class TensorOptions(_message.Message):
    __slots__ = ["columns", "row_arrivals", "row_tokens", "schema", "skip_invalid", "typed_arrays"]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    ROW_ARRIVALS_FIELD_NUMBER: _ClassVar[int]
    ROW_TOKENS_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    SKIP_INVALID_FIELD_NUMBER: _ClassVar[int]
    TYPED_ARRAYS_FIELD_NUMBER: _ClassVar[int]
    columns: bool
    row_arrivals: bool
    row_tokens: bool
    schema: bytes
    skip_invalid: bool
    typed_arrays: bool
    def __init__(self, schema: _Optional[bytes] = ..., skip_invalid: bool = ..., typed_arrays: bool = ..., row_tokens: bool = ..., row_arrivals: bool = ..., columns: bool = ...) -> None: ...

class TrainingExampleRecord(_message.Message):
    __slots__ = ["resumption_token", "training_example"]
    RESUMPTION_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TRAINING_EXAMPLE_FIELD_NUMBER: _ClassVar[int]
    resumption_token: bytes
    training_example: bytes
    def __init__(self, training_example: _Optional[bytes] = ..., resumption_token: _Optional[bytes] = ...) -> None: ...

class UploadState(_message.Message):
    __slots__ = ["collection", "cursor", "part", "token"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    collection: str
    cursor: str
    part: StatePart
    token: bytes
    def __init__(self, collection: _Optional[str] = ..., cursor: _Optional[str] = ..., token: _Optional[bytes] = ..., part: _Optional[_Union[StatePart, _Mapping]] = ...) -> None: ...

class ValueCounts(_message.Message):
    __slots__ = ["missing", "values"]
    class Value(_message.Message):
        __slots__ = ["example", "records"]
        EXAMPLE_FIELD_NUMBER: _ClassVar[int]
        RECORDS_FIELD_NUMBER: _ClassVar[int]
        example: bytes
        records: int
        def __init__(self, example: _Optional[bytes] = ..., records: _Optional[int] = ...) -> None: ...
    MISSING_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    missing: int
    values: _containers.RepeatedCompositeFieldContainer[ValueCounts.Value]
    def __init__(self, values: _Optional[_Iterable[_Union[ValueCounts.Value, _Mapping]]] = ..., missing: _Optional[int] = ...) -> None: ...

class Weight(_message.Message):
    __slots__ = ["value", "weight"]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    value: bytes
    weight: float
    def __init__(self, value: _Optional[bytes] = ..., weight: _Optional[float] = ...) -> None: ...

class Window(_message.Message):
    __slots__ = ["length", "stride", "within"]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    STRIDE_FIELD_NUMBER: _ClassVar[int]
    WITHIN_FIELD_NUMBER: _ClassVar[int]
    length: int
    stride: int
    within: str
    def __init__(self, length: _Optional[int] = ..., stride: _Optional[int] = ..., within: _Optional[str] = ...) -> None: ...

class WorkerInfo(_message.Message):
    __slots__ = ["collection", "counts", "enforced", "error", "finished_unix_ms", "name", "next_unix_ms", "not_enforced", "running", "waiting_for"]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    ENFORCED_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    FINISHED_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NEXT_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    NOT_ENFORCED_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    WAITING_FOR_FIELD_NUMBER: _ClassVar[int]
    collection: str
    counts: AppendCounts
    enforced: _containers.RepeatedScalarFieldContainer[str]
    error: str
    finished_unix_ms: int
    name: str
    next_unix_ms: int
    not_enforced: _containers.RepeatedScalarFieldContainer[str]
    running: bool
    waiting_for: str
    def __init__(self, name: _Optional[str] = ..., collection: _Optional[str] = ..., running: bool = ..., finished_unix_ms: _Optional[int] = ..., counts: _Optional[_Union[AppendCounts, _Mapping]] = ..., error: _Optional[str] = ..., next_unix_ms: _Optional[int] = ..., waiting_for: _Optional[str] = ..., enforced: _Optional[_Iterable[str]] = ..., not_enforced: _Optional[_Iterable[str]] = ...) -> None: ...

class WorkerList(_message.Message):
    __slots__ = ["workers"]
    WORKERS_FIELD_NUMBER: _ClassVar[int]
    workers: _containers.RepeatedCompositeFieldContainer[WorkerInfo]
    def __init__(self, workers: _Optional[_Iterable[_Union[WorkerInfo, _Mapping]]] = ...) -> None: ...
