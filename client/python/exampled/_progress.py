"""What a sharded trainer has consumed, over all its ranks, and how that is saved."""

import re
from collections.abc import Mapping
from typing import Any

from ._channel import Channel, Endpoint
from ._errors import FailedPreconditionError, InvalidArgumentError
from ._ranks import Ranks
from ._shards import Position, open_range
from ._stream import commit_request
from .proto import protocol_pb2 as wire

# A cursor knows where each shard stands, but not whose turn it is, and the order of the batches
# depends on that. So it follows the trainer's own state.
_TURNS = b"\nexampled turns "
_TURNS_PATTERN = re.compile(rb"\d+(,\d+)*")


class Progress:
    """Rank R of N consumes the shards R, R + N and so on. Other ranks' positions may be stale."""

    def __init__(self, endpoint: Endpoint, read: wire.Read, ranks: Ranks, shards: int) -> None:
        self.missed = 0
        self.skipped = 0
        self._endpoint = endpoint
        self._read = read
        self._ranks = ranks
        self._shards = shards
        self._positions: list[Position] = []
        # For each rank, the lowest index of the shard that gives its next batch.
        self._turns = [0] * ranks.count
        self._state: bytes | None = None
        self._committed: list[Position] = []

    def cursor_state(self) -> bytes | None:
        self._open_once()
        return self._state

    def begin_pass(self) -> list[Position]:
        """This rank's unfinished shards, in turn. Opens the next range after a finished one."""
        self._share()
        if self._positions and all(position.ended for position in self._positions):
            if not self._read.selection.cursor:
                self._open(self._positions[0].token)
            elif self._committed == self._positions:
                self._open(b"")
            else:
                raise FailedPreconditionError(
                    "the last pass is not committed, and only a commit moves a cursor to its next "
                    "range; call commit() after each pass"
                )
        self._open_once()
        rank, turn = self._ranks.rank, self._turns[self._ranks.rank]
        mine = [each for each in self._positions[rank :: self._ranks.count] if not each.ended]
        return sorted(mine, key=lambda position: position.index < turn)

    def advance(self, position: Position, missed: int, skipped: int) -> None:
        self._positions[position.index] = position
        self._turns[self._ranks.rank] = position.index + 1
        self.missed += missed
        self.skipped += skipped

    def commit(self, state: bytes | None) -> None:
        if not self._read.selection.cursor:
            raise FailedPreconditionError(
                "this dataset has no cursor; name one in its Selection, or use state_dict()"
            )
        self._open_once()
        self._share()
        kept = self._state if state is None else state

        def send() -> None:
            turns = ",".join(map(str, self._turns)).encode()
            tokens = [position.token for position in self._positions]
            stored = (kept or b"") + _TURNS + turns
            read = self._read
            Channel(self._endpoint).call(
                commit_request(read.collection, read.selection.cursor, tokens, stored)
            )

        self._ranks.on_first(send)
        self._state, self._committed = kept, list(self._positions)

    def save(self) -> dict[str, Any]:
        self._refuse_cursor()
        self._open_once()
        self._share()
        shards = [
            {"token": each.token.decode(), "range_end": each.range_end, "ended": each.ended}
            for each in self._positions
        ]
        return {"shards": shards, "turns": list(self._turns)}

    def load(self, saved: Mapping[str, Any]) -> None:
        self._refuse_cursor()
        try:
            positions = [
                Position(index, shard["token"].encode(), shard["range_end"], shard["ended"])
                for index, shard in enumerate(saved["shards"])
            ]
            self._take_turns(list(saved["turns"]))
        except (KeyError, TypeError, AttributeError):
            raise InvalidArgumentError("this is not the state_dict() of a dataset") from None
        self._positions = positions

    def _open_once(self) -> None:
        if not self._positions:
            self._open(self._read.selection.after)

    def _open(self, after: bytes) -> None:
        opened = self._ranks.on_first(
            lambda: open_range(self._endpoint, self._read, self._shards, after)
        )
        self._positions = opened.positions
        self._read.tensors.schema = opened.schema
        self.missed += opened.missed if self._ranks.rank == 0 else 0
        self._state, self._turns = opened.cursor_state, [0] * self._ranks.count
        state, found, turns = (opened.cursor_state or b"").rpartition(_TURNS)
        if found and _TURNS_PATTERN.fullmatch(turns):
            self._state = state or None
            self._take_turns([int(turn) for turn in turns.split(b",")])

    def _take_turns(self, turns: list[int]) -> None:
        self._turns = turns if len(turns) == self._ranks.count else [0] * self._ranks.count

    def _share(self) -> None:
        ranks = self._ranks
        mine = self._positions[ranks.rank :: ranks.count], self._turns[ranks.rank]
        for rank, (positions, turn) in enumerate(ranks.gather(mine)):
            self._positions[rank :: ranks.count] = positions
            self._turns[rank] = turn
        if all(position.ended for position in self._positions):
            self._turns = [0] * ranks.count

    def _refuse_cursor(self) -> None:
        if self._read.selection.cursor:
            raise FailedPreconditionError(
                "a cursor keeps this dataset's position; use commit() and cursor_state"
            )
