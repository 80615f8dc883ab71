"""The collective calls of `torch.distributed` that a dataset needs."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch.distributed as distributed

from .._errors import Error

_T = TypeVar("_T")


class Ranks:
    """A process group, or this process alone. All ranks must make the same calls in one order."""

    def __init__(self, group: Any, *, alone: bool) -> None:
        alone = alone or not (distributed.is_available() and distributed.is_initialized())
        self._group = group
        self.rank: int = 0 if alone else distributed.get_rank(group)
        self.count: int = 1 if alone else distributed.get_world_size(group)

    def gather(self, value: _T) -> list[_T]:
        """Returns every rank's value, in the order of the ranks."""
        values = [value] * self.count
        if self.count > 1:
            distributed.all_gather_object(values, value, group=self._group)
        return values

    def on_rank_0(self, work: Callable[[], _T]) -> _T:
        """Runs `work` on rank 0, and gives every rank its result or its error."""
        outcome: list[_T] | Error = []
        try:
            if self.rank == 0:
                outcome = [work()]
        except Error as error:
            outcome = error
        outcome = self.gather(outcome)[0]
        if isinstance(outcome, Error):
            raise outcome
        return outcome[0]
