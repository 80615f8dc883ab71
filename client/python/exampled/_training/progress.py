"""What a sharded trainer has consumed, over all its ranks, and how that is saved."""

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .._connection.channel import Channel, Endpoint
from .._errors import Error, FailedPreconditionError, InvalidArgumentError, UnavailableError
from .._reading.commit import commit
from ..proto import protocol_pb2 as wire
from .ranks import Ranks
from .shards import ResumePoint, open_range

# A rank takes batches from its shards in turn. A cursor stores each shard's token, but not whose
# turn it is, and the order of the batches depends on that. So the turns are appended to the
# trainer's state, after this separator.
_TURNS = b"\nexampled turns "
_TURNS_PATTERN = re.compile(rb"\d+(,\d+)*")


@dataclass(frozen=True)
class Snapshot:
    """Everything that a dataset knows of its progress. One assignment replaces all of it."""

    after: bytes
    """The token after which the next range opens, while `shards` is empty."""
    shards: list[ResumePoint] = field(default_factory=list)
    """Rank R of N consumes the shards R, R + N and so on. Other ranks' entries may be stale."""
    turns: list[int] = field(default_factory=list)
    """For each rank, the lowest index that the shard of its next batch may have."""
    committed: list[ResumePoint] = field(default_factory=list)
    """What `shards` was at the last commit."""
    cursor_state: bytes | None = None
    missed: int = 0
    skipped: int = 0
    loop: int = 0
    """The number of the only loop that may move the progress."""


class Progress:
    """The resume points of a dataset's shards, which count only what the training loop received."""

    def __init__(self, endpoint: Endpoint, read: wire.Read, ranks: Ranks, shards: int) -> None:
        self._endpoint = endpoint
        self._read = read
        self._ranks = ranks
        self._shard_count = shards
        start = Snapshot(read.selection.after, turns=[0] * ranks.count)
        # A batch on its way to the loop, and the snapshots from before and after it.
        self._pending: tuple[deque[Any], Snapshot, Snapshot] = deque(), start, start

    @property
    def now(self) -> Snapshot:
        """The snapshot that includes a pending batch only if the loop has received it."""
        waiting, before, after = self._pending
        return before if waiting else after

    def cursor_state(self) -> bytes | None:
        self._open_once()
        return self.now.cursor_state

    def begin_loop(self) -> None:
        """Replaces any earlier loop, and opens the next range if this one is finished."""
        self._synchronize()
        shards = self.now.shards
        if shards and all(shard.ended for shard in shards):
            if not self._read.selection.cursor:
                self._update(shards=[], after=shards[0].token)
            elif self.now.committed == shards:
                self._update(shards=[], after=b"")
            else:
                raise FailedPreconditionError(
                    "the last pass is not committed, and only a commit moves a cursor to its next "
                    "range; call commit() after each pass"
                )
        self._open_once()
        self._update(loop=self.now.loop + 1)

    def unfinished(self) -> list[ResumePoint]:
        """Returns this rank's unfinished shards, starting with the one whose turn it is."""
        now, ranks = self.now, self._ranks
        mine = [shard for shard in now.shards[ranks.rank :: ranks.count] if not shard.ended]
        return sorted(mine, key=lambda shard: shard.index < now.turns[ranks.rank])

    def advance(self, shard: ResumePoint, missed: int, skipped: int, waiting: deque[Any]) -> None:
        """Moves a shard on, with effect from the moment at which `waiting` is empty."""
        now = self.now
        shards, turns = list(now.shards), list(now.turns)
        shards[shard.index], turns[self._ranks.rank] = shard, shard.index + 1
        missed, skipped = now.missed + missed, now.skipped + skipped
        after = replace(now, shards=shards, turns=turns, missed=missed, skipped=skipped)
        self._pending = waiting, now, after

    def commit(self, state: bytes | None) -> None:
        read = self._read
        if not read.selection.cursor:
            raise FailedPreconditionError(
                "this dataset has no cursor; name one in its Selection, or use state_dict()"
            )
        self._open_once()
        self._synchronize()
        now = self.now
        kept = now.cursor_state if state is None else state
        stored = (kept or b"") + _TURNS + ",".join(map(str, now.turns)).encode()

        def send() -> None:
            tokens = [shard.token for shard in now.shards]
            cursor = read.collection, read.selection.cursor, tokens
            commit(Channel(self._endpoint), [cursor], stored)

        # A commit without a state sends the last one again. If this commit is interrupted or gets
        # no answer, it may have taken effect, and the older state must not come back over it.
        self._update(cursor_state=kept)
        try:
            self._ranks.on_rank_0(send)
        except Error as error:
            if not isinstance(error, UnavailableError):
                self._update(cursor_state=now.cursor_state)
            raise
        self._update(committed=now.shards)

    def save(self) -> dict[str, Any]:
        self._refuse_cursor()
        self._open_once()
        self._synchronize()
        shards = [
            {"token": each.token.decode(), "range_end": each.range_end, "ended": each.ended}
            for each in self.now.shards
        ]
        return {"shards": shards, "turns": list(self.now.turns)}

    def load(self, saved: Mapping[str, Any]) -> None:
        self._refuse_cursor()
        try:
            shards = [
                ResumePoint(index, shard["token"].encode(), shard["range_end"], shard["ended"])
                for index, shard in enumerate(saved["shards"])
            ]
            turns = self._turns_or_default(list(saved["turns"]))
        except (KeyError, TypeError, AttributeError):
            raise InvalidArgumentError("this is not the state_dict() of a dataset") from None
        self._update(shards=shards, turns=turns, loop=self.now.loop + 1)

    def _update(self, **changes: Any) -> None:
        snapshot = replace(self.now, **changes)
        self._pending = deque(), snapshot, snapshot

    def _open_once(self) -> None:
        now = self.now
        if now.shards:
            return
        opened = self._ranks.on_rank_0(
            lambda: open_range(self._endpoint, self._read, self._shard_count, now.after)
        )
        self._read.tensors.schema = opened.schema
        state, turns = _split_state(opened.cursor_state)
        self._update(
            shards=opened.points,
            turns=self._turns_or_default(turns),
            cursor_state=state,
            missed=now.missed + (opened.missed if self._ranks.rank == 0 else 0),
        )

    def _turns_or_default(self, turns: list[int]) -> list[int]:
        """Returns saved turns if the number of ranks is still the same, or else new ones."""
        return turns if len(turns) == self._ranks.count else [0] * self._ranks.count

    def _synchronize(self) -> None:
        """Brings in what the other ranks have consumed. Every rank must call it."""
        ranks = self._ranks
        shards, turns = list(self.now.shards), list(self.now.turns)
        mine = shards[ranks.rank :: ranks.count], turns[ranks.rank]
        for rank, (theirs, turn) in enumerate(ranks.gather(mine)):
            shards[rank :: ranks.count], turns[rank] = theirs, turn
        if all(shard.ended for shard in shards):
            turns = [0] * ranks.count
        self._update(shards=shards, turns=turns)

    def _refuse_cursor(self) -> None:
        if self._read.selection.cursor:
            raise FailedPreconditionError(
                "a cursor keeps this dataset's resume point; use commit() and cursor_state"
            )


def _split_state(stored: bytes | None) -> tuple[bytes | None, list[int]]:
    """Separates a cursor's state into the trainer's own part and the turns."""
    state, found, turns = (stored or b"").rpartition(_TURNS)
    if found and _TURNS_PATTERN.fullmatch(turns):
        return state or None, [int(turn) for turn in turns.split(b",")]
    return stored, []
