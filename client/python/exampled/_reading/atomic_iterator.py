"""An iterator that always knows which items its caller has received."""

from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

_T = TypeVar("_T")
_Self = TypeVar("_Self", bound="AtomicIterator[Any]")


class AtomicIterator(map, Iterator[_T]):  # type: ignore[type-arg]
    """An iterator that takes an item from a queue and returns it in one uninterruptible step.

    KeyboardInterrupt can arrive between any two bytecodes, so a `__next__` written in Python can
    count an item as delivered and then fail to return it. This class inherits `__next__` from
    `map`, which is written in C. For each item it asks `queues` for a deque that is not empty, and
    pops the first item. An item has therefore been delivered exactly if it has left its deque.

    An exception from `queues` does not end the iteration, as it would end a generator.
    """

    def __new__(cls: type[_Self], queues: Iterator[deque[Any]]) -> _Self:
        return map.__new__(cls, deque.popleft, queues)  # type: ignore[call-arg]

    if TYPE_CHECKING:

        def __iter__(self: _Self) -> _Self:
            ...

        def __next__(self) -> _T:
            ...
