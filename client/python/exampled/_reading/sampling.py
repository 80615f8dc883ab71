"""Live sampling: draws from what a collection has now, and the priorities that weigh them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._connection.channel import Channel
from .._data.batch import Batch
from .._data.record import Token, TrainingExampleRecord, records_from_wire
from .._data.schema import SchemaLike, schema_from_wire
from .._errors import InvalidArgumentError
from .._limits import MAX_BATCH_RECORDS
from ..proto import protocol_pb2 as wire
from .commit import token_list
from .tensor_options import tensor_options

_MAX_PRIORITY = 1e9

# A trainer samples with one schema, up to a thousand times a second.
_decoded_schema = lru_cache(8)(schema_from_wire)


class Sample(NamedTuple):
    """The draws of `Client.sample`."""

    records: list[TrainingExampleRecord]
    probabilities: NDArray[np.float64]
    """For each record, the probability that a draw would give it."""
    population: int
    """How many records there were to draw from."""

    @property
    def tokens(self) -> list[bytes]:
        return [record.resumption_token or b"" for record in self.records]


class SampledBatch(Batch):
    """The draws of `Client.sample_tensors`: a Batch with the other attributes of a Sample."""

    def __init__(self, message: wire.TensorBatch, buffer: NDArray[np.uint8], schema: bytes) -> None:
        super().__init__(message, buffer, _decoded_schema(schema or message.draws.schema))
        self.probabilities = np.array(message.draws.probabilities[:], np.float64)
        self.population: int = message.draws.population


def sample_request(collection: str, draws: int, exponent: float, seed: int | None) -> wire.Request:
    if not 1 <= draws <= MAX_BATCH_RECORDS:
        raise InvalidArgumentError(f"a sample must have 1 to {MAX_BATCH_RECORDS:,} records")
    sample = wire.Sample(collection=collection, records=draws, priority_exponent=exponent)
    if seed is not None:
        sample.seed = seed % 2**64
    return wire.Request(sample=sample)


def tensor_sample_request(
    collection: str, draws: int, schema: SchemaLike | None, exponent: float, seed: int | None
) -> wire.Request:
    request = sample_request(collection, draws, exponent, seed)
    request.sample.tensors.CopyFrom(tensor_options(schema, skip_invalid=False, tokens=True))
    return request


def draw_records(channel: Channel, request: wire.Request) -> Sample:
    records: list[TrainingExampleRecord] = []
    probabilities: list[float] = []
    sample = request.sample
    while True:
        batch = channel.call(request).batch
        records += records_from_wire(batch)
        probabilities += batch.draws.probabilities
        sample.records -= len(batch.records)
        if not sample.records:
            return Sample(records, np.array(probabilities), batch.draws.population)
        if sample.HasField("seed"):
            sample.seed = (sample.seed + len(batch.records)) % 2**64


def priority_requests(
    collection: str, tokens: Iterable[Token], priorities: ArrayLike
) -> Iterator[wire.Request]:
    """Gives as many requests as it takes to set these priorities."""
    names = token_list(tokens)
    given: Any = priorities
    if hasattr(given, "detach"):
        given = given.detach().cpu().double()
    numbers = np.asarray(given, np.float64).ravel()
    if len(numbers) != len(names):
        raise InvalidArgumentError(
            f"each token needs one priority, but there are {len(numbers):,} for {len(names):,}"
        )
    # The daemon checks this too, but a sampler would hear of it only a step later.
    if not (valid := (numbers >= 0) & (numbers <= _MAX_PRIORITY)).all():
        index = int(valid.argmin())
        raise InvalidArgumentError(
            f"a priority must be from 0 to 1e9, but number {index:,} is {numbers[index]}; "
            "none was set"
        )
    for first in range(0, len(names), MAX_BATCH_RECORDS):
        request, some = wire.Request(), slice(first, first + MAX_BATCH_RECORDS)
        request.set_priorities.collection = collection
        request.set_priorities.tokens.extend(names[some])
        request.set_priorities.priorities.extend(numbers[some].tolist())
        yield request
