"""Storing the rows of tables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._data.schema import Array, SchemaFeature
from .._errors import InvalidArgumentError, Refusal
from .._limits import MAX_BATCH_RECORDS, MAX_EXAMPLE_BYTES, MAX_TOKEN_BYTES
from .._reports import AppendCounts
from .._writing.record_queue import entry_header
from .._writing.writer import Writer
from . import wire_arrays as wire
from .column import Column
from .leaves import Leaf, leaves_of
from .read_column import FEATURE_LIST_MARK

if TYPE_CHECKING:
    from .._client import Client

# Rows are encoded in slices of about this size, while the writer sends the slice before.
_SLICE_BYTES = 2 << 20
_MAX_COLUMNS = 4096
_SKIPS_REPORTED = 10
_LIMITS = np.array([MAX_EXAMPLE_BYTES, MAX_TOKEN_BYTES])


class TableAppender:
    """The appender of one or more tables, in all of which each column has one kind."""

    def __init__(
        self, client: Client, collection: str, token_column: str | None, skip_invalid: bool
    ) -> None:
        self._client = client
        self._collection = collection
        self._token_column = token_column
        self._skip_invalid = skip_invalid
        self._encoder = client._encoder(collection, client._channel, afresh=True)
        self._columns: dict[str, Column] = {}
        self._skips_reported = 0

    def append_table(self, table: Any) -> AppendCounts:
        """Stores a table. Its kinds come from all of it, or from the start of a stream."""
        if hasattr(table, "iloc"):
            table = _from_pandas(table)
        if not hasattr(table, "__arrow_c_stream__"):
            raise TypeError(f"a {type(table).__name__} is no table; pyarrow.table() makes one")
        try:
            batches = pa.RecordBatchReader.from_stream(table)
        except pa.ArrowException as cause:
            raise InvalidArgumentError(f"Arrow cannot read this as a table: {cause}") from None
        start = list(islice(filter(len, batches), None if hasattr(table, "shape") else 1))
        self.observe(start)
        with self.writer() as writer:
            skipped = self.append(writer, chain(start, batches))
        if not writer.counts.stored:
            self._client.append(self._collection, [])  # An empty table still makes the collection.
        return replace(writer.counts, skipped=writer.counts.skipped + skipped)

    def writer(self, source: bytes | None = None) -> Writer:
        def report(refusal: Refusal) -> None:
            if self._skip_invalid:
                self._report_skip(f"row {row_in(refusal.position) - 1:,} {refusal.reason}")

        return self._client.writer(
            self._collection, source=source, skip_invalid=self._skip_invalid, on_refusal=report
        )

    def observe(self, batches: Iterable[Any]) -> None:
        """Shows the columns one table's values. It raises if they do not fit a fixed kind."""
        for first_row, rows in _slices(batches, 0):
            for column, leaf in self._leaves(rows):
                column.observe(leaf, first_row)

    def append(self, writer: Writer, batches: Iterable[Any], done: int = 0, stamp: int = 0) -> int:
        """Queues one table's rows after the first `done`, and returns how many were too large.

        The source's offset after a row is the number of rows so far, and then `stamp`.
        """
        skipped = 0
        for first_row, rows in _slices(batches, done):
            records, sizes = self._records(rows, first_row)
            offsets = np.full((len(rows), 2), stamp, "<u8")
            offsets[:, 0] = np.arange(first_row + 1, first_row + len(rows) + 1)
            too_large = np.flatnonzero((sizes > _LIMITS).any(axis=1))
            problems = (_too_large(first_row + row, *sizes[row]) for row in too_large)
            if len(too_large) and not self._skip_invalid:
                writer._queue.push(_entries(records[: too_large[0]], offsets[: too_large[0]]), True)
                writer.flush()
                raise InvalidArgumentError(f"{next(problems)}; the rows before it are stored")
            if len(too_large):
                for problem in islice(problems, _SKIPS_REPORTED + 1):
                    self._report_skip(problem)
                # An entry with no record still moves the source's offset.
                fits = pa.array((sizes <= _LIMITS).all(axis=1))
                records = pc.if_else(fits, records, pa.scalar(b"", pa.large_binary()))
                skipped += len(too_large)
            writer._queue.push(_entries(records, offsets), True)
        return skipped

    def _leaves(self, rows: Any) -> Iterator[tuple[Column, Leaf]]:
        names = rows.schema.names
        if self._token_column is not None and self._token_column not in names:
            raise InvalidArgumentError(f"the table has no column {self._token_column!r} for tokens")
        seen = set()
        for field, values in zip(rows.schema, rows.columns):
            name, metadata = field.name, field.metadata or {}
            if name in (self._token_column or "_token", "_arrived"):
                continue
            if "pandas.period" in f"{field.type}{metadata}":
                raise InvalidArgumentError(f"column {name!r} has periods; use .dt.to_timestamp()")
            if pa.types.is_floating(field.type) and _needs_nan(self._encoder.schema.get(name)):
                values = values.fill_null(np.nan)
            for leaf in leaves_of(name, values):
                if leaf.name in seen:
                    raise InvalidArgumentError(f"the table has two columns {leaf.name!r}")
                seen.add(leaf.name)
                if leaf.name not in self._columns:
                    if len(self._columns) == _MAX_COLUMNS:
                        raise InvalidArgumentError(f"a table may have {_MAX_COLUMNS:,} columns")
                    self._columns[leaf.name] = Column(
                        leaf.name, self._encoder, FEATURE_LIST_MARK in metadata
                    )
                yield self._columns[leaf.name], leaf

    def _records(self, rows: Any, first_row: int) -> tuple[wire.Binary, Any]:
        """Returns each row as a field of Append, and the sizes of its example and its token."""
        nothing = wire.binary(b"", np.zeros(len(rows) + 1, np.int64))
        features = [nothing]
        lists: list[wire.Binary] = []
        for column, leaf in self._leaves(rows):
            parts = column.encode(leaf, first_row)
            (lists if column.is_feature_list else features).extend(parts)
        examples = wire.fields(1, wire.joined(*features))
        if lists:
            examples = wire.joined(examples, wire.fields(2, wire.joined(*lists)))
        tokens, record = nothing, wire.fields(1, examples)
        if (name := self._token_column or "_token") in rows.schema.names:
            tokens = _tokens(name, rows.column(name))
            record = wire.joined(record, wire.fields(2, tokens))
        sizes = np.stack([wire.sizes_of(examples), wire.sizes_of(tokens)], axis=1)
        return wire.fields(1, record), sizes

    def _report_skip(self, problem: str) -> None:
        self._skips_reported += 1
        if self._skips_reported <= _SKIPS_REPORTED:
            self._encoder.notify(f"skipped {problem}")
        elif self._skips_reported == _SKIPS_REPORTED + 1:
            self._encoder.notify("further skipped rows are only counted")


def row_in(offset: bytes) -> int:
    """Returns the number of rows in an offset that `TableAppender.append` has made."""
    return int.from_bytes(offset[:8], "little")


def _needs_nan(declared: SchemaFeature | None) -> bool:
    """Returns whether a missing number must be NaN, because an array cannot be left out."""
    return isinstance(declared, Array) and "float" in declared.dtype and declared.default is None


def _slices(batches: Iterable[Any], done: int) -> Iterator[tuple[int, Any]]:
    """Yields the rows after the first `done` in slices, each with the number of its first row."""
    first_row = 0
    for batch in filter(len, batches):
        size = len(batch) * _SLICE_BYTES // max(batch.get_total_buffer_size(), 1)
        size = min(max(size, 64), MAX_BATCH_RECORDS)
        for begin in range(max(done - first_row, 0), len(batch), size):
            yield first_row + begin, batch.slice(begin, size)
        first_row += len(batch)


def _entries(records: wire.Binary, offsets: Any) -> memoryview:
    """Returns the entries of a writer's queue."""
    starts = wire.headers(wire.sizes_of(records), lambda size: entry_header(size, 16))
    entries = wire.joined(starts, records, wire.fixed_width(offsets.view("V16").ravel()))
    return wire.data_of(entries)[: wire.offsets_of(entries)[-1]]


def _tokens(name: str, column: Any) -> wire.Binary:
    try:
        if pa.types.is_dictionary(column.type) or pa.types.is_primitive(column.type):
            column = column.cast(pa.large_string())
        return column.cast(pa.large_binary()).fill_null(b"")
    except pa.ArrowNotImplementedError:
        raise InvalidArgumentError(f"column {name!r} is {column.type}, which is no token") from None


def _too_large(row: int, example: int, token: int) -> str:
    if example > MAX_EXAMPLE_BYTES:
        return f"row {row:,} is {example:,} bytes; the limit is {MAX_EXAMPLE_BYTES:,}"
    return f"row {row:,} has a token of {token:,} bytes; the limit is {MAX_TOKEN_BYTES:,}"


def _from_pandas(frame: Any) -> Any:
    """Converts a DataFrame. Its index becomes a column, unless it has no name and only integers."""
    frame = frame.to_frame() if frame.ndim == 1 else frame
    if any(name is not None for name in frame.index.names) or frame.index.dtype.kind not in "iu":
        # The index may be a copy of some columns.
        levels = [n for n, name in enumerate(frame.index.names) if name not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
    columns = []
    for name, series in frame.items():
        # Arrow takes only flat arrays in cells.
        if series.dtype == object and getattr(next(iter(series.dropna()), 0), "ndim", 0) > 1:
            series = series.map(lambda cell: np.asarray(cell).tolist(), na_action="ignore")
        try:
            columns.append(pa.array(series))
        except (pa.ArrowException, OverflowError) as cause:
            raise InvalidArgumentError(
                f"column {name!r} cannot be stored: {cause}; give it one type with astype()"
            ) from None
    paths = (name if isinstance(name, tuple) else (name,) for name in frame.columns)
    return pa.table(columns, ["/".join(filter(None, map(str, path))) for path in paths])
