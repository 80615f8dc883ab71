"""A model's update, and its weighted average over the hosts."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import torch
import torch.distributed as dist

# Updates are summed as integers, in units that give each tensor's largest change this many bits.
# Unlike a sum of floats, that does not depend on the order of the hosts, which may change whenever
# they meet again.
_BITS = 60


def snapshot(model: Any) -> dict[str, Any]:
    """Returns a copy of the model's parameters and buffers, on the CPU."""
    return {name: each.detach().cpu().clone() for name, each in model.state_dict().items()}


def update_since(start: Mapping[str, Any], model: Any, clip: float | None) -> list[Any] | None:
    """Returns the change of each tensor, or None if training has diverged."""
    now, changes = model.state_dict(keep_vars=True), {}
    for name, before in start.items():
        after = now[name].detach().cpu()
        # A mask may be infinite, and must not count as diverged.
        changes[name] = (after.double() - before.double()).masked_fill(after == before, 0)
    if clip is not None:
        # Buffers, such as the statistics of batch normalization, are not steps of the optimizer.
        steps = {name: changes[name] for name in start if isinstance(now[name], torch.nn.Parameter)}
        # Tied weights have several names, and count once.
        distinct = {id(now[name]): each for name, each in steps.items()}.values()
        norm = sum(float(each.square().sum()) for each in distinct) ** 0.5
        for each in steps.values() if norm > clip else ():
            each *= clip / norm
    update = [each.flatten() for each in changes.values()]
    return update if all(bool(each.isfinite().all()) for each in update) else None


def averaged(start: Mapping[str, Any], update: Any, share: float, group: Any) -> dict[str, Any]:
    """Returns `start` plus every host's update times its share. An update may be None."""
    sizes = [each.numel() for each in start.values()]
    update = update or [torch.zeros(size, dtype=torch.float64) for size in sizes]
    largest = torch.tensor(
        [float(each.abs().max()) if len(each) else 0 for each in update], dtype=torch.float64
    )
    dist.all_reduce(largest, dist.ReduceOp.MAX, group=group)
    units = [math.ldexp(1, max(math.frexp(each)[1] - _BITS, -1000)) for each in largest.tolist()]
    total = torch.cat([(each * share / unit).round().long() for each, unit in zip(update, units)])
    dist.all_reduce(total, group=group)
    result = {}
    for (name, each), part, unit in zip(start.items(), total.split(sizes), units):
        value = each.double() + part.view(each.shape).double() * unit
        result[name] = (value if each.is_floating_point() else value.round()).to(each.dtype)
    return result
