"""Taking from several reads in proportion to their weights."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import repeat, starmap
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from .._errors import InvalidArgumentError
from .commit import commit
from .reader import BaseReader

Sources = Mapping[str, tuple[BaseReader[Any], float]]


class _Turn(NamedTuple):
    """The credits before and after an item, which has been delivered once it has left its queue."""

    before: dict[str, float]
    after: dict[str, float]
    queue: deque[Any] = deque()
    length: int = 0

    @property
    def credits(self) -> dict[str, float]:
        return self.before if len(self.queue) == self.length else self.after


class _Schedule(Iterator[Iterator[tuple[str, Any]]]):
    """A smooth weighted round robin.

    Each turn credits every source with its share, and goes to the source that has most. It is an
    iterator, written in C, that takes that source's next item. See AtomicIterator for why.
    """

    def __init__(self, sources: Sources, carry_on: bool) -> None:
        self.readers = {name: reader for name, (reader, _) in sources.items()}
        self.ran_out: list[str] = []
        self._weights = {name: float(weight) for name, (_, weight) in sorted(sources.items())}
        self._carry_on = carry_on
        opened = {name: reader._buffer.fetched.opened for name, reader in self.readers.items()}
        credits = {name: each.mix_credit if each else 0.0 for name, each in opened.items()}
        self.turn = _Turn(credits, credits)

    def __next__(self) -> Iterator[tuple[str, Any]]:
        before = self.turn.credits
        self.turn = _Turn(before, before)
        while self._carry_on or not self.ran_out:
            weights = {n: w for n, w in self._weights.items() if w and n not in self.ran_out}
            if not weights:
                break
            total = sum(weights.values())
            after = before | {name: before[name] + each / total for name, each in weights.items()}
            name = max(weights, key=after.__getitem__)
            after[name] -= 1
            queue = next(self.readers[name]._buffer, None)
            if queue is None:
                self.ran_out.append(name)
                continue
            self.turn = _Turn(before, after, queue, len(queue))
            return zip(repeat(name), starmap(queue.popleft, repeat(())))
        raise StopIteration


class Mix(map, Iterator[tuple[str, Any]]):  # type: ignore[type-arg]
    """An iterator over the names and items of several readers. `mix` makes one.

    Like a reader, it goes on right after the last item that it returned, whatever was raised.
    """

    _schedule: _Schedule

    def __new__(cls, schedule: _Schedule) -> "Mix":
        made: Mix = map.__new__(cls, next, schedule)  # type: ignore[call-arg]
        made._schedule = schedule
        return made

    @property
    def ran_out(self) -> list[str]:
        """The names of the readers that have ended, in that order."""
        return list(self._schedule.ran_out)

    @property
    def cursor_state(self) -> bytes | None:
        """The state of the last commit that had one. The cursor of the first name keeps it."""
        return self._readers()[0].cursor_state

    def commit(self, state: bytes | None = None) -> None:
        """Moves all the readers' cursors, together with `state`, in one transaction."""
        readers, credits = self._readers(), self._schedule.turn.credits.values()
        cursors = [reader._cursor_tokens() for reader in readers]
        commit(readers[0]._commits, cursors, state, None, credits)

    def close(self) -> None:
        for reader in self._readers():
            reader.close()

    def __enter__(self) -> "Mix":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _readers(self) -> list[BaseReader[Any]]:
        return list(self._schedule.readers.values())

    if TYPE_CHECKING:

        def __iter__(self) -> "Mix":
            ...

        def __next__(self) -> tuple[str, Any]:
            ...


def mix(sources: Sources, *, when_one_ends: Literal["stop", "continue"] = "stop") -> Mix:
    """Takes items from readers in proportion to their weights, and yields `(name, item)`.

    `sources` maps each name to `(reader, weight)`. The order is fixed by the weights, and a mix
    that is made again from the same cursors goes on exactly where `commit` left it.

    When it is the turn of a reader that has ended, the mix stops, so that the proportions hold.
    With "continue", the others go on among themselves. To repeat a small source, give it endless
    epochs.
    """
    if when_one_ends not in ("stop", "continue"):
        raise InvalidArgumentError('when_one_ends must be "stop" or "continue"')
    for name, source in sources.items():
        if not (
            isinstance(source, tuple) and len(source) == 2 and isinstance(source[0], BaseReader)
        ):
            raise TypeError(f"give {name!r} a pair of a reader and its weight")
        if not 0 <= source[1] < math.inf:
            raise InvalidArgumentError(f"the weight of {name!r} must be 0 or more, not {source[1]}")
    if not any(weight for _, weight in sources.values()):
        raise InvalidArgumentError("a mix needs a reader whose weight is more than 0")
    if len({id(reader) for reader, _ in sources.values()}) < len(sources):
        raise InvalidArgumentError("each name of a mix needs a reader of its own")
    if len({reader._commits.endpoint.socket for reader, _ in sources.values()}) > 1:
        raise InvalidArgumentError("the readers of a mix must all be of one daemon")
    return Mix(_Schedule(sources, when_one_ends == "continue"))
