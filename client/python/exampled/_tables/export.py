"""Exporting a table as Parquet, to a file's path or into a folder."""

from __future__ import annotations

import fcntl
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .._errors import FailedPreconditionError
from .table_read import TableRead

_ROW_GROUP_BYTES = 32 << 20
_STATE_MARK = b"exampled export"


def export_file(read: TableRead, path: Path) -> int:
    """Writes the table, and returns its number of rows. The file is whole and synced, or absent."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        rows = _write(read, draft)
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
    _sync(path.parent)
    return rows


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder if need be, and keeps other exports out of it."""
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        _sync(folder.resolve().parent)
    with _opened(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


class FolderExport:
    """An export through a cursor, after which each record is in exactly one finished file.

    The file is written as a hidden draft. Then one commit moves the cursor and puts the file's path
    in the cursor's state, and only then is the draft renamed. `examplectl export` does the same,
    with the same state; see cli/export_folder.h.
    """

    def __init__(self, read: TableRead) -> None:
        """Finishes what the cursor's last export left undone."""
        self._read = read
        if not (state := read.reader.cursor_state):
            self._id = secrets.token_hex(8)
            self._commit("")
            return
        if not state.startswith(_STATE_MARK + b"\n"):
            raise FailedPreconditionError(
                "this cursor holds a state that an export into a folder would replace; name another"
            )
        _, self._id, unfinished = os.fsdecode(state).split("\n", 2)
        if unfinished:
            self._finish(Path(unfinished))

    def write(self, folder: Path, name: str) -> tuple[int, list[Path]]:
        """Returns the number of rows, and the new file unless there were none."""
        draft, rows = self._draft_in(folder), 0
        draft.unlink(missing_ok=True)
        self._marker_in(folder).unlink(missing_ok=True)
        try:
            rows = _write(self._read, draft)
        finally:
            if not rows:
                draft.unlink(missing_ok=True)
        if not rows:
            self._read.reader.commit()
            return 0, []
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        file = folder.resolve() / f"{now}-{name}-{secrets.token_hex(8)}.parquet"
        self._marker_in(folder).touch()
        _sync(folder)
        self._commit(str(file))
        self._finish(file)
        return rows, [file]

    def _draft_in(self, folder: Path) -> Path:
        return folder / f".exampled-{self._id}"

    def _marker_in(self, folder: Path) -> Path:
        return folder / f".exampled-{self._id}.pending"

    def _commit(self, unfinished: str) -> None:
        self._read.reader.commit(_STATE_MARK + os.fsencode(f"\n{self._id}\n{unfinished}"))

    def _finish(self, file: Path) -> None:
        if not (marker := self._marker_in(file.parent)).exists():
            raise FailedPreconditionError(
                "the last export was cut off, and its folder has been moved or emptied since. Put "
                "its hidden files back, or if they are gone for good, create the empty file "
                f"{str(marker)!r}"
            )
        # If the draft is gone, it has been renamed, and someone may have taken the file away since.
        with suppress(FileNotFoundError):
            self._draft_in(file.parent).rename(file)
        _sync(file.parent)
        self._commit("")
        marker.unlink(missing_ok=True)


def _write(read: TableRead, path: Path) -> int:
    batches, rows = read.batches(), 0
    with path.open("xb") as file:
        with pq.ParquetWriter(file, batches.schema) as writer:
            group: list[Any] = []
            group_bytes = 0
            for batch in batches:
                group.append(batch)
                rows, group_bytes = rows + len(batch), group_bytes + batch.nbytes
                if group_bytes >= _ROW_GROUP_BYTES:
                    writer.write_table(pa.Table.from_batches(group))
                    group, group_bytes = [], 0
            if group:
                writer.write_table(pa.Table.from_batches(group))
        file.flush()
        os.fsync(file.fileno())
    return rows


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _sync(folder: Path) -> None:
    with _opened(folder) as descriptor:
        os.fsync(descriptor)
