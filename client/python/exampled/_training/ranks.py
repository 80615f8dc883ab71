"""The processes that train together."""

from collections.abc import Callable
from typing import TypeVar

from .._errors import Error

_T = TypeVar("_T")


class Ranks:
    """This process alone. In a subclass, all ranks must make the same calls in one order."""

    rank = 0
    count = 1

    def gather(self, value: _T) -> list[_T]:
        """Returns every rank's value, in the order of the ranks."""
        return [value]

    def agree(self, key: str, number: int) -> int:
        """Returns the first number that any rank gave for `key`. The others need not call it."""
        return number

    def scatter(self, work: Callable[[], list[_T]]) -> _T:
        """Runs `work` on rank 0, and gives each rank its own item of the result, or the error."""
        outcomes: list[_T | Error] = []
        try:
            if self.rank == 0:
                outcomes += work()
        except Error as error:
            outcomes = [error] * self.count
        outcome = self._scatter(outcomes)
        if isinstance(outcome, Error):
            raise outcome
        return outcome

    def on_rank_0(self, work: Callable[[], _T]) -> _T:
        """Runs `work` on rank 0, and gives every rank its result or its error."""
        return self.scatter(lambda: [work()] * self.count)

    def _scatter(self, values: list[_T]) -> _T:
        return values[0]
