"""Reading records as a stream of Arrow batches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from .._data.batch import Batch
from .._errors import InvalidArgumentError
from .._limits import MAX_BATCH_RECORDS
from .._notices import RateLimitedNotice, missed_notice
from .._reading.read_buffer import ReadBuffer
from .._reading.reader import TensorReader
from .._reading.selection import Selection, selection_to_wire
from .._reading.stream import Stream
from ..proto import protocol_pb2, tensor_pb2
from . import wire_arrays as wire
from .read_column import FEATURE_LIST_MARK, Part, ReadColumn, is_text

if TYPE_CHECKING:
    from .._client import Client

_MAX_COLUMNS = 4096
_Key = tuple[str, bool]
"""A feature's key, and whether it is a feature list."""


class TableRead:
    """A read that goes through its range twice: for the columns' types, and then for the rows."""

    def __init__(
        self,
        client: Client,
        collection: str,
        selection: Selection,
        tokens: bool,
        limit: int | None,
        *,
        origin: str = "",
        with_state: bool = False,
    ) -> None:
        """With an `origin`, the table has the records' identities as its tokens."""
        tokens = tokens or bool(origin)
        delivery = (
            protocol_pb2.Read.STATE_IN_PARTS if with_state else protocol_pb2.Read.STATE_NOT_WANTED
        )
        read = protocol_pb2.Read(
            collection=collection,
            selection=selection_to_wire(selection),
            batch_records=MAX_BATCH_RECORDS,
            limit=limit,
            tensors=protocol_pb2.TensorOptions(
                columns=True, row_tokens=tokens, row_arrivals=tokens
            ),
            state_delivery=delivery,
            origin=origin,
        )
        if selection.follow:
            raise InvalidArgumentError("a table cannot follow, since its columns must be known")
        self._endpoint = client._endpoint
        buffer = client._open(read)
        self.reader = TensorReader(buffer)
        """The reader of the second pass, which can commit once the batches have been used."""
        if buffer.open().cardinality == -1:
            raise InvalidArgumentError("this selection is endless; give the table a limit")
        self._declared = client.get_schema(collection) or {}
        self._columns: dict[_Key, ReadColumn] = {}
        self._token_type = pa.string() if tokens else None
        same_range = Stream(self._endpoint, buffer.stream.remainder(buffer.delivered))
        for batch in TensorReader(ReadBuffer(same_range)):
            self._observe(batch)

    def batches(self) -> Any:
        schema = self._schema()
        return pa.RecordBatchReader.from_batches(schema, self._build(schema))

    def _observe(self, batch: Batch) -> None:
        for key, parts in _parts(batch).items():
            if key not in self._columns:
                if len(self._columns) == _MAX_COLUMNS:
                    raise InvalidArgumentError(f"a table may have {_MAX_COLUMNS:,} columns")
                self._columns[key] = ReadColumn(self._declared.get(key[0]), key[1])
            for part in parts:
                self._columns[key].observe(part)
        if self._token_type is not None and not is_text(_values(batch, ":token")):
            self._token_type = pa.binary()

    def _schema(self) -> Any:
        fields = [
            pa.field(
                f"{key}:steps" if is_list and (key, False) in self._columns else key,
                column.type,
                metadata={FEATURE_LIST_MARK: b""} if is_list else None,
            )
            for (key, is_list), column in self._columns.items()
        ]
        if self._token_type is not None:
            if {"_token", "_arrived"} & {field.name for field in fields}:
                raise InvalidArgumentError("a feature is called _token or _arrived; omit `tokens`")
            fields += [("_token", self._token_type), ("_arrived", pa.timestamp("ms", "UTC"))]
        return pa.schema(fields)

    def _build(self, schema: Any) -> Iterator[Any]:
        missed = RateLimitedNotice(self._endpoint.notify, missed_notice)
        for batch in self.reader:
            if not schema.names:
                raise InvalidArgumentError("the records have no features, so they make no table")
            parts = _parts(batch)
            cells = [each.build(parts[key], batch.rows) for key, each in self._columns.items()]
            if self._token_type is not None:
                cells.append(_values(batch, ":token").cast(self._token_type))
                cells.append(_values(batch, ":arrived").cast(schema.field("_arrived").type))
            missed.update(self.reader.missed)
            yield pa.RecordBatch.from_arrays(cells, schema=schema)
        missed.update(self.reader.missed, final=True)


def _values(batch: Batch, name: str) -> Any:
    tensor = batch._tensors[name]
    if tensor.dtype == tensor_pb2.DT_STRING:
        return wire.binary(batch._data(tensor), batch._offsets(tensor))
    return pa.array(batch._array(tensor))


def _parts(batch: Batch) -> dict[_Key, list[Part]]:
    parts: dict[_Key, list[Part]] = defaultdict(list)
    for name in batch._tensors:
        if not name.endswith(":rows"):
            continue
        stem = name.removesuffix(":rows")
        key, _, kind = stem.rpartition(":")
        rows, lengths, steps = (
            batch._tensors.get(f"{stem}:{count}") for count in ("rows", "lengths", "steps")
        )
        assert rows is not None and lengths is not None
        parts[key, steps is not None].append(
            Part(
                kind.removesuffix("_list"),
                batch._array(rows),
                batch._array(lengths),
                _values(batch, f"{stem}:values"),
                None if steps is None else batch._array(steps),
            )
        )
    return parts
