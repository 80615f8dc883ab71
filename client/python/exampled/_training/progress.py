"""What a sharded trainer has consumed, over all its ranks, and how that is saved."""

import re
import secrets
import weakref
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .._connection.channel import Channel, Endpoint
from .._errors import Error, FailedPreconditionError, InvalidArgumentError, UnavailableError
from .._reading.commit import commit
from ..proto import protocol_pb2 as wire
from .ranks import Ranks
from .shards import ResumePoint, count_batches, open_range
from .torch_ranks import RollCall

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


@dataclass
class _LatestLoop:
    """The loop that began last."""

    source: "weakref.ref[Any]"
    start: list[ResumePoint]
    taken_ahead: bool
    roll_call: RollCall | None
    batches: int | None = None


class Progress:
    """The resume points of a dataset's shards, which count only what the training loop received."""

    def __init__(
        self, endpoint: Endpoint, read: wire.Read, find_ranks: Callable[[], Ranks], workers: int
    ) -> None:
        self._endpoint = endpoint
        self._read = read
        self._find_ranks = find_ranks
        self._ranks = find_ranks()
        self._workers = workers
        self._loaded: Mapping[str, Any] | None = None
        self._latest: _LatestLoop | None = None
        self._explained = False
        start = Snapshot(read.selection.after, turns=[0] * self._ranks.count)
        # A batch on its way to the loop, and the snapshots from before and after it.
        self._pending: tuple[deque[Any], Snapshot, Snapshot] = deque(), start, start

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": None}

    @property
    def now(self) -> Snapshot:
        """The snapshot that includes a pending batch only if the loop has received it."""
        waiting, before, after = self._pending
        return before if waiting else after

    def cursor_state(self) -> bytes | None:
        self._open_once()
        return self.now.cursor_state

    def begin_loop(self, source: object, *, taken_ahead: bool) -> None:
        """Replaces any earlier loop, and opens the next range if this one is finished.

        The loop lasts as long as `source`. `taken_ahead` says that its batches go to a wrapper
        which holds some back.
        """
        self._notice_ranks()
        self._synchronize(in_loop=False)
        shards = self.now.shards
        if shards and all(shard.ended for shard in shards):
            if not self._read.selection.cursor:
                self._update(shards=[], after=shards[0].token)
            elif self.now.committed == shards:
                self._update(shards=[], after=b"")
            else:
                raise FailedPreconditionError(
                    "the last pass is not committed, and only a commit moves a cursor to its next "
                    "range; call commit() after each pass, or use exampled.torch.DataLoader for "
                    "epochs"
                )
        empty = self._open_once()
        ranks, roll_call = self._ranks, None
        if ranks.count > 1:
            roll_call = RollCall(ranks, ranks.on_rank_0(secrets.token_hex))
        self._update(loop=self.now.loop + 1)
        self._loaded = None
        self._latest = _LatestLoop(weakref.ref(source), self.unfinished(), taken_ahead, roll_call)
        if empty:
            self._explain_empty_loop()

    def end_loop(self, *, empty: bool) -> None:
        if self._latest is not None and self._latest.roll_call is not None:
            self._latest.roll_call.leave(self._mine())
        if empty:
            self._explain_empty_loop()

    def is_countable(self) -> bool:
        try:
            return self.count_batches() >= 0
        except TypeError:
            return False

    def count_batches(self) -> int:
        """Counts for this rank, without a collective call. Raises TypeError if it cannot."""
        endpoint, read, now = self._endpoint, self._read, self.now
        if (loop := self._running_loop()) is not None and self.unfinished():
            if loop.batches is None:
                loop.batches = count_batches(endpoint, read, loop.start)
            return loop.batches
        self._notice_ranks()
        if points := self.unfinished():
            return count_batches(endpoint, read, points)
        count = len(now.shards) or self._ranks.count * self._workers
        shards = [(index, count) for index in range(self._ranks.rank, count, self._ranks.count)]
        after = (
            now.after if not now.shards else b"" if read.selection.cursor else now.shards[0].token
        )
        return count_batches(endpoint, read, [], shards, after)

    def unfinished(self) -> list[ResumePoint]:
        """Returns this rank's unfinished shards, starting with the one whose turn it is."""
        now, ranks = self.now, self._ranks
        mine = [shard for shard in now.shards[ranks.rank :: ranks.count] if not shard.ended]
        return sorted(mine, key=lambda shard: shard.index < now.turns[ranks.rank])

    def advance(
        self, points: list[ResumePoint], missed: int, skipped: int, waiting: deque[Any]
    ) -> None:
        """Moves shards on, with effect from the moment at which `waiting` is empty."""
        now = self.now
        shards, turns = list(now.shards), list(now.turns)
        for shard in points:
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
        if self._latest is not None and self._latest.taken_ahead and self.unfinished():
            raise FailedPreconditionError(
                "the framework has taken a batch that it has not trained on, so a commit would "
                "skip records; use exampled.torch.DataLoader, or dataset.loader() with a "
                "selection that ends and without skip_invalid"
            )
        self._open_once()
        together = self._synchronize()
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
            if together:
                self._ranks.on_rank_0(send)
            elif self._ranks.rank == 0:
                send()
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
        self._loaded, self._latest = saved, None

    def _update(self, **changes: Any) -> None:
        snapshot = replace(self.now, **changes)
        self._pending = deque(), snapshot, snapshot

    def _notice_ranks(self) -> None:
        """Starts again as one of several ranks, if their group has begun since the last look."""
        if self._ranks.count > 1 or (ranks := self._find_ranks()).count == 1:
            return
        self._ranks, self._latest = ranks, None
        self._update(shards=[], turns=[0] * ranks.count)
        if self._loaded is not None:
            self.load(self._loaded)

    def _running_loop(self) -> _LatestLoop | None:
        return self._latest if self._latest and self._latest.source() is not None else None

    def _explain_empty_loop(self) -> None:
        if self._explained or self.now.loop < 2 or self._ranks.rank != 0:
            return
        self._explained = True
        self._endpoint.notify(
            "this loop found no records, because a Dataset goes on from where its last loop "
            "stopped; for a whole epoch in each loop, use exampled.torch.DataLoader"
        )

    def _open_once(self) -> bool:
        """Opens a range unless one is open, and returns whether it found that one empty."""
        self._notice_ranks()
        now, count = self.now, self._ranks.count * self._workers
        if now.shards:
            return False
        opened = self._ranks.on_rank_0(
            lambda: open_range(self._endpoint, self._read, count, now.after)
        )
        self._read.tensors.schema = opened.schema
        state, turns = _split_state(opened.cursor_state)
        self._update(
            shards=opened.points,
            turns=self._turns_or_default(turns),
            cursor_state=state,
            missed=now.missed + (opened.missed if self._ranks.rank == 0 else 0),
        )
        return opened.empty

    def _turns_or_default(self, turns: list[int]) -> list[int]:
        """Returns saved turns if the number of ranks is still the same, or else new ones."""
        return turns if len(turns) == self._ranks.count else [0] * self._ranks.count

    def _mine(self) -> tuple[list[ResumePoint], int]:
        now, ranks = self.now, self._ranks
        return now.shards[ranks.rank :: ranks.count], now.turns[ranks.rank]

    def _synchronize(self, *, in_loop: bool = True) -> bool:
        """Brings in what the other ranks have consumed, and returns whether all have called it.

        They all must, except that ranks within a loop do without those that have ended it.
        """
        ranks, apart = self._ranks, None
        if self._latest is not None and self._latest.roll_call is not None:
            in_loop = in_loop and self._running_loop() is not None
            apart = self._latest.roll_call.call(self._mine(), in_loop=in_loop)
        everyones = apart or ranks.gather(self._mine())
        shards, turns = list(self.now.shards), list(self.now.turns)
        for rank, (theirs, turn) in enumerate(everyones):
            shards[rank :: ranks.count], turns[rank] = theirs, turn
        if all(shard.ended for shard in shards):
            turns = [0] * ranks.count
        self._update(shards=shards, turns=turns)
        return apart is None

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
