"""The record type, and its conversion to and from the protocol."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import starmap
from operator import attrgetter

from .._errors import FailedPreconditionError, InvalidArgumentError
from .._limits import MAX_EXAMPLE_BYTES, MAX_TOKEN_BYTES, check_size
from ..proto import protocol_pb2 as wire
from .encoder import Encoder, default_encoder
from .example import Example, Features, as_bytes, decode_example, encode_field

Token = bytes | str

_WIRE_FIELDS = attrgetter("training_example", "resumption_token")


@dataclass(slots=True)
class TrainingExampleRecord:
    """A serialized tf.Example and the token that resumes after it, as in Android's class.

    A record with a token and no example is a marker. A read can resume after it, but it is never
    delivered.
    """

    training_example: bytes | None = None
    resumption_token: bytes | None = None
    producer_token: bytes | None = None
    """The producer's token, if the daemon made `resumption_token` instead. Appends ignore it."""

    @classmethod
    def of(cls, example: Example | None, token: Token | None = None) -> TrainingExampleRecord:
        """Encodes the example, and raises if it is over 51,200 bytes or the token over 4,096."""
        return cls(*_encoded(example, token, default_encoder))

    def features(self) -> Features:
        """Returns the example, as `decode_example` gives it."""
        return decode_example(self.training_example or b"")

    class Builder:
        """A builder of one record, like Android's. `TrainingExampleRecord.of` is shorter."""

        def __init__(self) -> None:
            self._example: Example | None = None
            self._token: Token | None = None
            self._used = False

        def set_training_example(self, example: Example | None) -> TrainingExampleRecord.Builder:
            self._check_unused()
            self._example = example
            return self

        def set_resumption_token(self, token: Token | None) -> TrainingExampleRecord.Builder:
            self._check_unused()
            self._token = token
            return self

        def build(self) -> TrainingExampleRecord:
            self._check_unused()
            self._used = True
            return TrainingExampleRecord.of(self._example, self._token)

        def _check_unused(self) -> None:
            if self._used:
                raise FailedPreconditionError(
                    "this builder has been used; make a new one for each record"
                )


Appendable = TrainingExampleRecord | Example


def record_to_wire(
    item: Appendable, encoder: Encoder = default_encoder, token: Token | None = None
) -> wire.TrainingExampleRecord:
    example, token = _encoded(item, token, encoder)
    return wire.TrainingExampleRecord(training_example=example, resumption_token=token)


def serialize_record(item: Appendable, token: Token | None, encoder: Encoder) -> bytes:
    """Encodes a record as a field of Append, in less time than protobuf takes to make a message."""
    example, token = _encoded(item, token, encoder)
    fields = b"" if example is None else encode_field(1, example)
    if token is not None:
        fields += encode_field(2, token)
    return encode_field(1, fields)


def _encoded(
    item: Appendable | None, token: Token | None, encoder: Encoder
) -> tuple[bytes | None, bytes | None]:
    """Returns the example and the token as bytes, and checks their sizes."""
    if isinstance(item, TrainingExampleRecord):
        if token is not None:
            raise InvalidArgumentError("a record brings its own token; do not give another")
        token, item = item.resumption_token, item.training_example
    example = None if item is None else encoder.encode(item)
    token = None if token is None else as_bytes(token)
    check_size("the example", len(example or b""), MAX_EXAMPLE_BYTES)
    check_size("the token", len(token or b""), MAX_TOKEN_BYTES)
    return example, token


def records_from_wire(batch: wire.RecordBatch) -> list[TrainingExampleRecord]:
    records = list(starmap(TrainingExampleRecord, map(_WIRE_FIELDS, batch.records)))
    for record, token in zip(records, batch.producer_tokens):
        record.producer_token = token or None
    return records
