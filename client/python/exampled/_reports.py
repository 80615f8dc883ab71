"""What the daemon reports about appends, collections, cursors and itself."""

import os
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ._data.example import decode_example
from ._reading.selection import Selection, options_from_wire, time_from_wire
from .proto import protocol_pb2 as wire


@dataclass(frozen=True)
class AppendCounts:
    """What became of the records of an append or a writer."""

    stored: int = 0
    duplicates: int = 0
    """Records that were not stored, because the collection already had their token."""
    skipped: int = 0
    """Invalid records that a writer with `skip_invalid` left out."""
    removed: int = field(default=0, compare=False)
    """Those of the duplicates whose token belongs to a record that was erased or has expired.

    They may be corrections, and were not stored. `==` ignores this field.
    """


@dataclass(frozen=True)
class CollectionInfo:
    """The size of a collection, and when its oldest and newest records arrived."""

    name: str
    records: int
    bytes: int
    oldest: datetime | None
    newest: datetime | None


@dataclass(frozen=True)
class CursorInfo:
    """A cursor, the options that it remembers, and how far behind it is."""

    name: str
    owner_uid: int
    options: Selection
    shards: int
    behind: int | None
    """How many records are not committed yet, ignoring any filter. None for endless epochs."""
    state_bytes: int
    committed: datetime | None
    finished: datetime | None = field(default=None, compare=False)
    """When a commit last finished a range, or a loader's epoch."""
    consumed: int = field(default=0, compare=False)
    """How many records have been committed in all. Only a loader leaves out those of a filter."""


@dataclass(frozen=True)
class DaemonStatus:
    """The daemon and its store. The counts cover the collections that the caller may use."""

    version: str
    pid: int
    started: datetime | None
    state_dir: str
    connections: int
    collections: int
    records: int
    store_bytes: int
    free_bytes: int


def counts_between(before: wire.AppendCounts, after: wire.AppendCounts) -> AppendCounts:
    return AppendCounts(
        after.stored - before.stored,
        after.duplicates - before.duplicates,
        after.skipped - before.skipped,
        after.removed - before.removed,
    )


def collection_from_wire(info: wire.CollectionInfo) -> CollectionInfo:
    return CollectionInfo(
        name=info.name,
        records=info.records,
        bytes=info.bytes,
        oldest=time_from_wire(info.oldest_unix_ms),
        newest=time_from_wire(info.newest_unix_ms),
    )


def cursor_from_wire(info: wire.CursorInfo) -> CursorInfo:
    return CursorInfo(
        name=info.name,
        owner_uid=info.owner_uid,
        options=options_from_wire(info.options),
        shards=info.shards,
        behind=info.behind if info.behind >= 0 else None,
        state_bytes=info.state_bytes,
        committed=time_from_wire(info.committed_unix_ms),
        finished=time_from_wire(info.finished_unix_ms),
        consumed=info.consumed,
    )


def status_from_wire(status: wire.DaemonStatus) -> DaemonStatus:
    return DaemonStatus(
        version=status.version,
        pid=status.pid,
        started=time_from_wire(status.started_unix_ms),
        state_dir=os.fsdecode(status.state_dir),
        connections=status.connections,
        collections=status.collections,
        records=status.records,
        store_bytes=status.store_bytes,
        free_bytes=status.free_bytes,
    )


def value_counts_from_wire(message: wire.ValueCounts, feature: str) -> dict[Any, int]:
    counts: dict[Any, int] = {}
    for each in message.values:
        values = decode_example(each.example)[feature]
        listed = () if values is None else tuple(values.tolist())
        # Python takes the integer 1 and the float 1.0 for the same key.
        key = listed[0] if len(listed) == 1 else listed
        counts[key] = counts.get(key, 0) + each.records
    return counts | {None: message.missing} if message.missing else counts
