"""What the clients saw, and what the store held at the end: all that the checker knows.

A record is identified by a digest of its bytes and its producer's token, so a changed record looks
like one that nobody sent. Times come from time.monotonic(). NEVER is the time of a lost answer.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

NEVER = math.inf


class Violation(NamedTuple):
    """A broken promise, which is the checker's result."""

    kind: str
    detail: str


class Sent(NamedTuple):
    """A record that a client sent."""

    digest: int
    size: int
    label: int
    user: bytes
    """The example holds these bytes, and erasures select records by them."""


@dataclass
class Batch:
    """Records that were sent together."""

    records: list[Sent]
    begun: float
    acknowledged: float = NEVER
    counted: int | None = None
    """How many the acknowledgements accounted for, where the writer can know."""


@dataclass
class Erasure:
    """The erasure of one user's records. Nobody writes records of that user afterwards."""

    user: bytes
    begun: float
    acknowledged: float = NEVER


@dataclass
class Segment:
    """The part of a long read that one reader delivered before it was closed."""

    begun: float
    records: Sequence[int]
    missed: int = 0


@dataclass(kw_only=True)
class Coverage:
    """A client that reads a collection from its very first record to its last."""

    name: str
    labels: tuple[int, ...] | None = None
    """The labels that its filter lets through, if it has one."""
    epochs: int = 1


@dataclass(kw_only=True)
class Read(Coverage):
    """A read in segments, each of which resumes from a token of the one before."""

    shuffled: bool = False
    shard: tuple[int, int] = (0, 1)
    segments: list[Segment] = field(default_factory=list)


@dataclass
class Opening:
    """A reader of a cursor was handed the state with this digest."""

    state: int | None


@dataclass
class Commit:
    """A commit of a state, and of what the shards had delivered since their last commit."""

    state: int
    segments: list[Segment]
    acknowledged: bool


@dataclass(kw_only=True)
class Cursor(Coverage):
    """A read through a cursor, with its openings and commits in the order they happened."""

    events: list[Opening | Commit] = field(default_factory=list)


@dataclass
class Replay:
    """One shard of one shuffled range, read in segments, and again in one go at the end."""

    resumed: Sequence[int]
    unbroken: Sequence[int]


@dataclass
class Probe:
    """A read with a limit, after the token of this record or of a marker right behind it."""

    after: int
    limit: int
    records: Sequence[int]


@dataclass
class Collection:
    """A collection's settings, and everything that clients did with it.

    A collection that can lose records has a single writer, which retries each batch until it is
    stored. So the order of its records is known, even of those removed before anyone read them.
    """

    name: str
    max_bytes: int | None = None
    max_age: float | None = None
    erasable: bool = False
    batches: list[Batch] = field(default_factory=list)
    erasures: list[Erasure] = field(default_factory=list)
    reads: list[Read] = field(default_factory=list)
    cursors: list[Cursor] = field(default_factory=list)
    replays: list[Replay] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)

    @property
    def lossy(self):
        return self.erasable or self.max_bytes is not None or self.max_age is not None


@dataclass
class Upload:
    """An input with invalid records, which a pipelined writer sent to an empty collection.

    The writer stopped at the first invalid record, and was then run again to skip them all.
    """

    client: str
    records: Sequence[int | None]
    """None stands for an invalid record."""
    reported: int | None
    """How many records the refusal said were stored, or None if there was no refusal."""
    after_refusal: Sequence[int]
    after_resuming: Sequence[int]


@dataclass
class BulkImport:
    """An import of valid records, with the number that it said it had stored."""

    sent: int
    reported: int


@dataclass
class Change:
    """A request that changes a collection."""

    kind: Literal["append", "set schema", "drop schema", "erase", "erase all", "delete", "replace"]
    records: Sequence[Sent] = ()
    """The records to append, or to replace the others with."""
    valid: bool = True
    """False for records that do not fit the schema, and for a worker's run that fails."""
    user: bytes | None = None
    """The user whose records to erase."""
    succeeded: bool | None = None
    """None if no answer came."""


@dataclass
class Round:
    """Changes that were sent on one connection without waiting, and the collection afterwards."""

    changes: list[Change]
    records: Sequence[int]
    has_schema: bool


@dataclass
class ChangeLog:
    """All the changes to a collection that starts empty and has a single client."""

    name: str
    rounds: list[Round] = field(default_factory=list)


@dataclass
class TrainerRun:
    """One reader of a cursor. It commits, as its state, how many records all runs have had."""

    state: int
    """The state that it was given when it opened, or 0 if there was none."""
    count: int
    """How many records it was handed."""
    first: int
    last: int
    """The positions of the first and the last of them."""
    acknowledged: bool = False
    """Whether its commit was answered."""


@dataclass
class Training:
    """The runs of one cursor, which reads a collection of `size` records in order, repeatedly."""

    name: str
    size: int
    runs: list[TrainerRun] = field(default_factory=list)


@dataclass
class Resumption:
    """What a cursor had left at its last commit, and what its next reader then got.

    Each entry has the numbers of one record, or of a window's records.
    """

    cursor: str
    expected: list[tuple[int, ...]]
    delivered: list[tuple[int, ...]]
    still_stored: frozenset[int]
    """The records that the collection had after that read."""


@dataclass
class Quota:
    """A collection's max_bytes, and samples of the bytes that it held."""

    name: str
    max_bytes: int
    samples: list[int] = field(default_factory=list)


@dataclass
class FullDisk:
    """The disk was filled until appends were refused, then emptied, then appended to."""

    acknowledged: int
    found: int
    """How many records were acknowledged, and how many could be read while the disk was full."""
    failure: str | None
    """The error from emptying the disk or from the append after it, if there was one."""


@dataclass
class Inspection:
    """The users whose bytes were in the store's files while no daemon ran."""

    time: float
    users: set[bytes]


@dataclass
class History:
    """Everything that the clients of one store saw."""

    collections: list[Collection]
    inspections: list[Inspection] = field(default_factory=list)
    """The last one is made after the final state was read."""
    uploads: list[Upload] = field(default_factory=list)
    bulk_imports: list[BulkImport] = field(default_factory=list)
    change_logs: list[ChangeLog] = field(default_factory=list)
    trainings: list[Training] = field(default_factory=list)
    resumptions: list[Resumption] = field(default_factory=list)
    quotas: list[Quota] = field(default_factory=list)
    full_disks: list[FullDisk] = field(default_factory=list)


@dataclass
class Contents:
    """What a collection held at the end."""

    records: Sequence[int]
    record_counts: dict[str, int]
    """The number of records, by the command that gave it."""
    listed_bytes: int


@dataclass
class FinalState:
    """What the store held once the writers had finished and retention was off."""

    time: float
    collections: dict[str, Contents]
    record_counts: dict[str, int]
    problems: list[str]
    """The damage that `examplectl check` reported."""
