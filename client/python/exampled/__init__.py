"""The client of exampled, which keeps training examples for trainers that get killed.

    with exampled.Client() as client:
        client.append("clicks", [{"label": 1, "score": 0.5}])
        for record in client.read("clicks"):
            print(record.features(), record.resumption_token)

`exampled.worker`, `exampled.tensorflow` and `exampled.torch` are imported on their own.
"""

from ._batch import Batch, Sparse
from ._client import Client
from ._errors import (
    AbortedError,
    AlreadyExistsError,
    CancelledError,
    DataLossError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    Refusal,
    ResourceExhaustedError,
    UnavailableError,
)
from ._events import EventLog
from ._example import decode_example, encode_example
from ._limits import MAX_CURSOR_STATE_BYTES, MAX_EXAMPLE_BYTES, MAX_TOKEN_BYTES
from ._reader import Reader, TensorReader
from ._record import TrainingExampleRecord
from ._reports import AppendCounts, CollectionInfo, CursorInfo, DaemonStatus
from ._schema import FixedLen, VarLen
from ._selection import FOREVER, Selection
from ._writer import Writer

__all__ = [
    "FOREVER",
    "MAX_CURSOR_STATE_BYTES",
    "MAX_EXAMPLE_BYTES",
    "MAX_TOKEN_BYTES",
    "AbortedError",
    "AlreadyExistsError",
    "AppendCounts",
    "Batch",
    "CancelledError",
    "Client",
    "CollectionInfo",
    "CursorInfo",
    "DaemonStatus",
    "DataLossError",
    "Error",
    "EventLog",
    "FailedPreconditionError",
    "FixedLen",
    "InvalidArgumentError",
    "NotFoundError",
    "PermissionDeniedError",
    "Reader",
    "Refusal",
    "ResourceExhaustedError",
    "Selection",
    "Sparse",
    "TensorReader",
    "TrainingExampleRecord",
    "UnavailableError",
    "VarLen",
    "Writer",
    "decode_example",
    "encode_example",
]
