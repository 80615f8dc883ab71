"""The Python client of exampled, a daemon that stores training examples and streams them back.

    with exampled.Client() as client:
        client.append("clicks", [{"label": 1, "score": 0.5}])
        for record in client.read("clicks"):
            print(record.features(), record.resumption_token)

Start with `Client`. The modules `worker`, `torch`, `lightning`, `keras`, `tensorflow` and `numpy`
must be imported separately, as in `import exampled.torch`.
"""

import sys as _sys

from ._client import Client
from ._data.batch import Batch, Sparse
from ._data.encoder import encode_example
from ._data.example import decode_example
from ._data.record import TrainingExampleRecord
from ._data.schema import Array, FixedLen, VarLen
from ._data.schema import Sequence as Sequence  # noqa: F401
from ._errors import (
    AbortedError,
    AlreadyExistsError,
    CancelledError,
    DataLossError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    OutOfRangeError,
    PermissionDeniedError,
    Refusal,
    ResourceExhaustedError,
    UnavailableError,
)
from ._limits import MAX_CURSOR_STATE_BYTES, MAX_EXAMPLE_BYTES, MAX_TOKEN_BYTES
from ._reading.mix import Mix, mix
from ._reading.reader import Reader, TensorReader
from ._reading.sampler import Sampler
from ._reading.sampling import Sample, SampledBatch
from ._reading.selection import FOREVER, Selection, Window
from ._reports import AppendCounts, CollectionInfo, CursorInfo, DaemonStatus
from ._writing.event_log import EventLog
from ._writing.writer import Writer

# Sequence is not in this list, so that `import *` does not hide the one from `typing`.
__all__ = [
    "FOREVER",
    "MAX_CURSOR_STATE_BYTES",
    "MAX_EXAMPLE_BYTES",
    "MAX_TOKEN_BYTES",
    "AbortedError",
    "AlreadyExistsError",
    "AppendCounts",
    "Array",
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
    "Mix",
    "NotFoundError",
    "OutOfRangeError",
    "PermissionDeniedError",
    "Reader",
    "Refusal",
    "ResourceExhaustedError",
    "Sample",
    "SampledBatch",
    "Sampler",
    "Selection",
    "Sparse",
    "TensorReader",
    "TrainingExampleRecord",
    "UnavailableError",
    "VarLen",
    "Window",
    "Writer",
    "decode_example",
    "encode_example",
    "mix",
]

# A pickle names the module that defined its class, and release 0.1.0 had these modules.
for _name in ("_batch", "_record", "_schema", "_selection"):
    _sys.modules[f"{__name__}.{_name}"] = _sys.modules[__name__]
