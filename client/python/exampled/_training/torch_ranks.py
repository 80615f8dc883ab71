"""The ranks of `torch.distributed`."""

import pickle
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import torch.distributed as distributed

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
    """Tells the ranks whether some have ended a loop while others are still in it.

    Inside `DistributedDataParallel.join()`, a rank that has run out of batches answers only the
    model's collective calls. So it leaves its last value in the store, where the others find it.
    """

    def __init__(self, ranks: Ranks, name: str) -> None:
        self._ranks = ranks
        self._name = name
        self._round = 0
        self._gone: dict[int, Any] = {}

    def leave(self, value: Any) -> None:
        """Says that this rank has ended the loop, in answer to the next round and all after it."""
        rank, store = self._ranks.rank, _store()
        self._gone[rank] = value
        store.set(f"{self._name}/last/{rank}", pickle.dumps(value))
        store.add(f"{self._name}/gone/{rank}", 1)
        store.set(self._key(rank, self._round + 1), pickle.dumps(None))

    def call(self, value: Any, *, in_loop: bool) -> list[Any] | None:
        """Returns every rank's value if the ranks are apart, and else None: all will then come."""
        me, store = self._ranks.rank, _store()
        self._round += 1
        if me not in self._gone:
            store.set(self._key(me, self._round), pickle.dumps((in_loop, value)))
        if not self._gone:
            with suppress(RuntimeError):  # Not every kind of store can delete.
                store.delete_key(self._key(me, self._round - 2))
        present = {}
        for rank in set(range(self._ranks.count)) - set(self._gone):
            # A rank that is gone may have missed rounds, so it asks who else has gone by now.
            gone = me in self._gone and store.add(f"{self._name}/gone/{rank}", 0)
            if answer := not gone and pickle.loads(store.get(self._key(rank, self._round))):
                present[rank] = answer
            else:
                self._gone[rank] = pickle.loads(store.get(f"{self._name}/last/{rank}"))
        if not self._gone or not any(in_loop for in_loop, _ in present.values()):
            return None
        values = self._gone | {rank: value for rank, (_, value) in present.items()}
        return [values[rank] for rank in range(self._ranks.count)]

    def _key(self, rank: int, round: int) -> str:
        return f"{self._name}/{round}/{rank}"
