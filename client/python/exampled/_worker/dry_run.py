"""Checking and printing the records of a worker that was started by hand."""

import hashlib
import sys

from google.protobuf.message import DecodeError

from .._errors import (
    AbortedError,
    AlreadyExistsError,
    FailedPreconditionError,
    InvalidArgumentError,
)
from .._limits import MAX_BATCH_RECORDS
from ..proto import protocol_pb2 as wire
from .record_json import record_to_json

_MINTED_PREFIX = b"ex1."
_MAX_WAITING_BYTES = 4 << 20


class DryRun:
    """A stand-in for the daemon, which makes the same checks and prints records as JSON Lines.

    Like the daemon, it holds records back until a token follows them. So the output is what a real
    run would store.
    """

    def __init__(self, *, ignore_tokens: bool) -> None:
        self._ignore_tokens = ignore_tokens
        self._index = -1
        self._digests: dict[bytes, bytes | None] = {}
        self._waiting: list[str] = []
        self._waiting_bytes = 0

    def add(self, record: wire.TrainingExampleRecord) -> None:
        self._index += 1
        example = record.training_example if record.HasField("training_example") else None
        token = record.resumption_token
        if self._ignore_tokens or token.startswith(_MINTED_PREFIX):
            token = b""
        if example is None and not token:
            if self._ignore_tokens:
                return
            raise InvalidArgumentError(f"record {self._index:,} has no example and no token")
        if not self._is_duplicate(example, token):
            try:
                self._waiting.append(record_to_json(example, token) + "\n")
            except DecodeError:
                raise InvalidArgumentError(
                    f"record {self._index:,} is not a valid tf.Example"
                ) from None
            self._waiting_bytes += len(example or b"")
        if token or self._ignore_tokens:
            sys.stdout.writelines(self._waiting)
            self._waiting, self._waiting_bytes = [], 0
        elif len(self._waiting) == MAX_BATCH_RECORDS or self._waiting_bytes > _MAX_WAITING_BYTES:
            raise FailedPreconditionError(
                f"at most {MAX_BATCH_RECORDS - 1:,} records and 4 MiB may wait for a token; send a "
                "token or a marker more often, or set replace = true"
            )

    def flush(self) -> None:
        sys.stdout.flush()

    def end(self, error_code: int | None) -> None:
        if error_code is not None:
            raise AbortedError(f"failed with error code {error_code}")
        if self._waiting:
            raise FailedPreconditionError(
                "the next run would repeat the records after the last token; end with a token or "
                "a marker, or set replace = true"
            )

    def _is_duplicate(self, example: bytes | None, token: bytes) -> bool:
        if not token:
            return False
        digest = None if example is None else hashlib.sha256(example).digest()
        seen = token in self._digests
        if self._digests.setdefault(token, digest) != digest:
            raise AlreadyExistsError(
                f"record {self._index:,} has the token {token!r}, as a different record does"
            )
        return seen
