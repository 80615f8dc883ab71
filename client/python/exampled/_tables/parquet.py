"""Importing Parquet files."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from .._errors import Error, FailedPreconditionError, InvalidArgumentError, NotFoundError
from .._reports import AppendCounts
from .appender import TableAppender, row_in
from .read_column import FEATURE_LIST_MARK

_BATCH_ROWS = 4096
# A file ends with its statistics and offsets, which any other content would change.
_STAMPED_BYTES = 64 << 10
_INT64 = re.compile(r"0|-?[1-9][0-9]{0,17}")
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class ParquetFile:
    path: Path
    partition: dict[str, Any]
    """The values that the names of its folders give, as in year=2026."""

    def batches(self) -> Iterator[Any]:
        with pq.ParquetFile(self.path, buffer_size=1 << 20, pre_buffer=False) as file:
            # pandas stores an index that is a range only as metadata.
            indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            ranges = [each for each in indexes if isinstance(each, dict) and each["name"]]
            schema, done = _with_marks_from_spark(file.schema_arrow), 0
            for batch in file.iter_batches(_BATCH_ROWS):
                batch = pa.RecordBatch.from_arrays(batch.columns, schema=schema)
                for each in ranges:
                    numbers = range(each["start"], each["stop"], each["step"])
                    if len(numbers) == file.metadata.num_rows:
                        column = pa.array(numbers[done : done + len(batch)], pa.int64())
                        batch = batch.append_column(str(each["name"]), column)
                done += len(batch)
                for name, value in self.partition.items():
                    if name not in batch.schema.names:
                        batch = batch.append_column(name, pa.repeat(value, len(batch)))
                # pandas stores an index with no name as a column, even if it only numbers the rows.
                if (index := "__index_level_0__") in batch.schema.names:
                    if pa.types.is_integer(batch.schema.field(index).type):
                        batch = batch.drop_columns(index)
                yield batch

    def stamp(self) -> int:
        with self.path.open("rb") as file:
            file.seek(max(self.path.stat().st_size - _STAMPED_BYTES, 0))
            return int.from_bytes(hashlib.sha256(file.read()).digest()[:8], "little")


def _with_marks_from_spark(schema: Any) -> Any:
    """Marks the feature lists. Spark keeps a column's metadata in a schema of its own."""
    of_spark = json.loads((schema.metadata or {}).get(_SPARK_SCHEMA, "{}")).get("fields", [])
    marked = {each["name"] for each in of_spark if FEATURE_LIST_MARK.decode() in each["metadata"]}
    return pa.schema(
        each.with_metadata({FEATURE_LIST_MARK: b""}) if each.name in marked else each
        for each in schema
    )


def find_files(path: Path) -> list[ParquetFile]:
    """Returns the file, or those below the folder but for Spark's and Hadoop's own."""
    if not path.is_dir():
        return [ParquetFile(path, {})]
    below = (each.relative_to(path) for each in path.rglob("*") if each.is_file())
    found = {
        path / each: _partition(each.parent)
        for each in below
        if not any(part.startswith((".", "_")) for part in each.parts)
    }
    texts = {
        name
        for partition in found.values()
        for name, value in partition.items()
        if not _INT64.fullmatch(value)
    }
    files = [
        ParquetFile(file, {name: v if name in texts else int(v) for name, v in partition.items()})
        for file, partition in found.items()
    ]
    if not files:
        raise NotFoundError(f"{str(path)!r} has no files to import")
    return sorted(files, key=lambda file: file.path)


def _partition(folder: Path) -> dict[str, str]:
    pairs = (part.split("=", 1) for part in folder.parts if "=" in part)
    return {unquote(name): unquote(value) for name, value in pairs if value != _NULL_PARTITION}


def import_files(appender: TableAppender, files: list[ParquetFile], again: bool) -> AppendCounts:
    """Stores what earlier imports have not. A file is known by its canonical path."""
    for file in files:
        with _naming(file.path):
            appender.observe(file.batches())
    total = AppendCounts()
    for file in files:
        source = os.fsencode(file.path.resolve())
        with _naming(file.path), appender.writer(source) as writer:
            stamp, offset = file.stamp(), b"" if again else writer.start_position
            if offset and offset[8:] != stamp.to_bytes(8, "little"):
                raise FailedPreconditionError(
                    "it is not the file that was imported from there before; use --again to import "
                    "all of it"
                )
            skipped = appender.append(writer, file.batches(), row_in(offset), stamp)
        counts = total, writer.counts, AppendCounts(skipped=skipped)
        total = AppendCounts(*map(sum, zip(*map(astuple, counts))))
    return total


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Puts the file's name in front of an error."""
    try:
        yield
    except pa.ArrowException as cause:
        raise InvalidArgumentError(
            f"{str(path)!r} cannot be read as Parquet: {cause} (`examplectl import` reads CSV, "
            "JSON and TFRecord)"
        ) from None
    except Error as error:
        raise type(error)(f"{str(path)!r}: {error}") from None
