"""The ranks of `torch.distributed`."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import torch.distributed as distributed

from .._errors import Error
from .ranks import Ranks

_T = TypeVar("_T")


def find_ranks(group: Any = None, *, alone: bool = False) -> Ranks:
    """Returns the ranks of `group` or of the default group, or this process if there are none."""
    if alone or not (distributed.is_available() and distributed.is_initialized()):
        return Ranks()
    return _Group(group) if distributed.get_world_size(group) > 1 else Ranks()


def _store() -> Any:
    """Returns the key-value store through which the ranks met. Using it is no collective call."""
    return distributed.PrefixStore("exampled", distributed.distributed_c10d._get_default_store())


@cache
def _gloo_group_beside(world: Any) -> Any:
    return distributed.new_group(backend="gloo")


class _Group(Ranks):
    def __init__(self, group: Any) -> None:
        self._group = group
        self.rank = distributed.get_rank(group)
        self.count = distributed.get_world_size(group)

    def gather(self, value: _T) -> list[_T]:
        values = [value] * self.count
        distributed.all_gather_object(values, value, group=self._group)
        return values

    def agree(self, key: str, number: int) -> int:
        return int(_store().compare_set(key, "", str(number)))

    def _scatter(self, values: list[_T]) -> _T:
        group = self._group
        if group is None and "gloo" not in distributed.get_backend():
            # Other back ends would take each batch through a GPU, and wait for that.
            group = _gloo_group_beside(distributed.group.WORLD)
        elif "gloo" not in distributed.get_backend(group):
            return self.gather(values)[0][self.rank]
        source = 0 if self._group is None else distributed.get_global_rank(group, 0)
        received: list[Any] = [None]
        distributed.scatter_object_list(received, values or None, src=source, group=group)
        mine: _T = received[0]
        return mine


class RollCall:
    """Finds out which ranks are still in a loop, and lets those work without the others.

    Inside `DistributedDataParallel.join()`, a rank that has run out of batches answers only the
    model's collective calls. So it leaves its last value in the store instead.
    """

    def __init__(self, ranks: Ranks, name: str) -> None:
        self._ranks = ranks
        self._name = name
        self._round = 0
        self.absent: dict[int, Any] = {}
        """The last values of the ranks that are known to have left the loop."""

    def answer(self, value: Any, *, leaving: bool = False) -> None:
        rank = self._ranks.rank
        if rank in self.absent:
            return
        self._round += 1
        _store().set(self._key(rank), pickle.dumps((leaving, value)))
        if leaving:
            self.absent[rank] = value
        else:
            with suppress(RuntimeError):  # Not every kind of store can delete.
                _store().delete_key(self._key(rank, rounds_ago=2))

    def collect(self) -> list[Any]:
        """Waits for this round's answers, and returns every rank's value."""
        values = dict(self.absent)
        for rank in set(range(self._ranks.count)) - set(self.absent):
            left, values[rank] = pickle.loads(_store().get(self._key(rank)))
            if left:
                self.absent[rank] = values[rank]
        return [values[rank] for rank in range(self._ranks.count)]

    def on_first_present(self, work: Callable[[], None]) -> None:
        """Runs `work` on the first rank that is still in the loop, and tells the rest its error."""
        if all(rank in self.absent for rank in range(self._ranks.rank)):
            error = None
            try:
                work()
            except Error as cause:
                error = cause
            _store().set(self._key("outcome"), pickle.dumps(error))
        if error := pickle.loads(_store().get(self._key("outcome"))):
            raise error

    def _key(self, owner: int | str, rounds_ago: int = 0) -> str:
        return f"{self._name}/{self._round - rounds_ago}/{owner}"
