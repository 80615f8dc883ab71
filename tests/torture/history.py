"""What the clients saw, and what the store held at the end: all that the checker knows.

A record is known by a digest of its bytes and its producer's token, so one that comes back changed
is one that nobody sent. Times are time.monotonic(); NEVER stands for an answer that did not come.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

NEVER = math.inf


class Sent(NamedTuple):
    digest: int
    size: int
    label: int
    user: bytes
    """Erasure goes by user, and the example holds these bytes."""


@dataclass
class Batch:
    records: list[Sent]
    begun: float
    acknowledged: float = NEVER
    counted: int | None = None
    """How many the acknowledgements accounted for, where the writer can know."""


@dataclass
class Erasure:
    """Of a user for whom nobody writes any more."""

    user: bytes
    begun: float
    acknowledged: float = NEVER


@dataclass
class Leg:
    """What one opened read delivered."""

    begun: float
    records: Sequence[int]
    missed: int = 0


@dataclass(kw_only=True)
class Coverage:
    """A client that goes from a collection's very first record to its last."""

    name: str
    labels: tuple[int, ...] | None = None
    """Those that its filter lets through, if it has one."""
    epochs: int = 1


@dataclass(kw_only=True)
class Read(Coverage):
    """Each leg resumes from a token of the one before."""

    shuffled: bool = False
    shard: tuple[int, int] = (0, 1)
    legs: list[Leg] = field(default_factory=list)


@dataclass
class Opening:
    """A reader of a cursor was handed the state with this digest."""

    state: int | None


@dataclass
class Commit:
    """Of a state, and of what the shards had delivered since they were last committed."""

    state: int
    legs: list[Leg]
    acknowledged: bool


@dataclass(kw_only=True)
class Cursor(Coverage):
    events: list[Opening | Commit] = field(default_factory=list)


@dataclass
class Replay:
    """One shard of one shuffled range, read in legs, and again in one go at the end."""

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
    """One that can lose records has a single writer, who sees each batch through.

    So the order of its records is known, even of those that were removed before anyone read them.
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
class Inspection:
    """The users whose bytes were in the store's files while no daemon ran."""

    time: float
    users: set[bytes]


@dataclass
class History:
    collections: list[Collection]
    inspections: list[Inspection] = field(default_factory=list)
    """The last one comes after the read-out."""


@dataclass
class Contents:
    records: Sequence[int]
    record_counts: dict[str, int]
    """By the command that gave each."""
    listed_bytes: int


@dataclass
class Readout:
    """Taken with the writers finished and retention off."""

    time: float
    collections: dict[str, Contents]
    record_counts: dict[str, int]
    problems: list[str]
    """As `examplectl check` names them."""
