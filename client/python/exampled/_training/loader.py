"""The loops of a loader, and the position that they have brought it to."""

import weakref
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from .._data.batch import Batch
from .._errors import FailedPreconditionError
from .._reading.atomic_iterator import AtomicIterator
from .epochs import Epochs, Step
from .loader_cursor import LoaderCursor
from .position import Position
from .ranks import Ranks

Converter = Callable[[Iterator[Step]], Iterator[tuple[list[Any], Position]]]
"""Turns the batch of each step, if it has one, into what the training loop gets."""

# How many loaders this process has made for each selection.
_made: Counter[str] = Counter()


def converter(transform: Callable[[Batch], Any]) -> Converter:
    return lambda steps: (([*map(transform, batches)], position) for batches, position in steps)


class _Delivery(NamedTuple):
    """A batch on its way to the training loop, and the positions before and after it."""

    waiting: deque[Any]
    before: Position
    after: Position

    @property
    def position(self) -> Position:
        return self.before if self.waiting else self.after


class Loader:
    """What the loaders for all frameworks share. Rank 0 reads, and deals the batches out.

    So all ranks agree on the position without asking each other, and on the number of batches even
    while records expire.
    """

    def __init__(self, epochs: Epochs, find_ranks: Callable[[], Ranks] = Ranks) -> None:
        self.epochs = epochs
        self.find_ranks = find_ranks
        # This names the loader among the ranks, which all make their loaders in the same order.
        kind = f"{epochs.collection}/{epochs.selection.where}"
        _made[kind] += 1
        self._name = f"{kind}/{_made[kind]}"
        self._cursor: LoaderCursor | None = None
        self._claimed_among = 1
        self._delivery: _Delivery | None = None
        # The position that was loaded. Until a batch follows it, a loop starts there.
        self._loaded: Position | None = None
        self._loop: weakref.ref[_Loop] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_loop": None}

    @property
    def position(self) -> Position:
        if self._delivery is None:
            self.load(self.cursor().position if self.epochs.selection.cursor else Position())
        assert self._delivery is not None
        return self._delivery.position

    def load(self, position: Position) -> None:
        self._loaded = position
        self._delivery = _Delivery(deque(), position, position)

    def skip_to(self, epoch: int) -> None:
        if epoch > self.position.epoch:
            self.load(self.position.start_of(epoch))

    def pass_over_empty_rest(self) -> None:
        """Goes on to the next epoch if all records that this one had left are gone."""
        if self.position.batch != 0:
            batches, after = next(self.epochs.steps(self.position, 1))
            if not batches:
                self.load(after)

    def cursor(self) -> LoaderCursor:
        if not self.epochs.selection.cursor:
            raise FailedPreconditionError(
                "this loader has no cursor; give it Selection(cursor=NAME), or use state_dict()"
            )
        ranks = self.find_ranks()
        if self._cursor is None:
            self._cursor = LoaderCursor(self.epochs, claim=ranks.rank == 0)
        elif ranks.rank == 0 and ranks.count > self._claimed_among:
            self._cursor.claim_again()
        self._claimed_among = ranks.count
        return self._cursor

    def commit(self, position: Position, state: bytes | None) -> None:
        cursor = self.cursor()
        if self.find_ranks().rank == 0:
            cursor.commit(position, state)
        if state is not None:
            cursor.state = state

    def records(self) -> int:
        """Returns the size of the epoch that is going on, or else of one that would start now."""
        position = self._open()
        looping = self._loop is not None and self._loop() is not None
        if position.batch != 0 and (looping or position is self._loaded):
            return position.epoch_records
        epoch = position.epoch + (position.batch != 0)
        records = self.epochs.count(self.epochs.pin(), epoch)
        return self.find_ranks().agree(f"{self._name}/{epoch}", records)

    def length(self) -> int:
        return self.epochs.length(self.records(), self.find_ranks().count)

    def loop(self, convert: Converter) -> Iterator[Any]:
        position, ranks = self._open(), self.find_ranks()
        if position.batch != 0 and position is not self._loaded:
            self._warn_of_a_look()
            self.skip_to(position.epoch + 1)
        loop = _Loop(self, ranks, convert)
        self._loop = weakref.ref(loop)
        return AtomicIterator(loop)

    def _warn_of_a_look(self) -> None:
        """Warns if a loop only looked at the batch after the last commit."""
        delivery = self._delivery
        if self._cursor and delivery and self._cursor.position == delivery.before:
            self.epochs.endpoint.notify(
                f"a loop that was left after one batch has used up epoch {delivery.before.epoch}, "
                "so a resumed run will differ; to look at a batch, use a loader without a cursor"
            )

    def _open(self) -> Position:
        if self.epochs.selection.cursor:
            self.cursor()
        return self.position


class _Loop(Iterator[deque[Any]]):
    """One epoch, as the source of an AtomicIterator. After an exception it reads on exactly."""

    def __init__(self, loader: Loader, ranks: Ranks, convert: Converter) -> None:
        self._loader = loader
        self._ranks = ranks
        self._convert = convert
        starts_anew = ranks.rank == 0 and loader.position.batch == 0
        self._pinned: bytes | None = loader.epochs.pin() if starts_anew else None
        self._delivery: _Delivery | None = None
        self._items: Iterator[tuple[list[Any], Position]] | None = None

    def __next__(self) -> deque[Any]:
        last = self._delivery
        if last is not None and last.waiting:
            self._loader._delivery = last
            return last.waiting
        if last is not None and last.after.batch == 0:
            self._loader._delivery = last
            next(self._items or iter(()), None)  # This ends any workers.
            raise StopIteration
        # The start is chosen this late because Lightning sets the epoch after it has called iter().
        position = self._loader.position if last is None else last.after
        items, self._items = self._items, None  # It is put back only if all goes well.
        items = items or self._convert(self._steps(position))
        values, after = next(items)
        self._delivery = self._loader._delivery = _Delivery(deque(values), position, after)
        self._items = items
        return self._delivery.waiting or next(self)

    def _steps(self, position: Position) -> Iterator[Step]:
        ranks = self._ranks
        steps = self._loader.epochs.steps(position, ranks.count, self._pinned)
        return steps if ranks.count == 1 else _deal(steps, ranks)


def _deal(steps: Iterator[Step], ranks: Ranks) -> Iterator[Step]:
    def shares() -> list[Step]:
        batches, position = next(steps)
        return [Step(batches[rank : rank + 1], position) for rank in range(ranks.count)]

    while True:
        step = ranks.scatter(shares)
        yield step
        if step.position.batch == 0:
            return


class Resumable:
    """The public methods with which a loader is saved and resumed."""

    _loader: Loader

    @property
    def epoch(self) -> int:
        """The epoch of the next batch, counted from 0. It goes up with an epoch's last batch."""
        return self._loader.position.epoch

    @property
    def cursor_state(self) -> bytes | None:
        """The state of the cursor's last commit that had one."""
        return self._loader.cursor().state

    def commit(self, state: bytes | None = None) -> None:
        """Saves the position after the last batch received, together with `state`, in the cursor.

        Among several ranks it is rank 0's call that counts, and the others need not make it.
        """
        self._loader.commit(self._loader.position, state)

    def state_dict(self) -> dict[str, Any]:
        """Returns the position as JSON values. It is the same on every rank."""
        return self._loader.position.to_json()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop go on from a saved position, with any batch size and ranks."""
        self._loader.load(Position.from_json(state))
