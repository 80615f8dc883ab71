"""A model's update, and its weighted average over the hosts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
import torch.distributed as dist

# Updates are summed as integers with this many binary places. Unlike a sum of floats, that does not
# depend on the order of the hosts, which may change whenever they meet again.
_SCALE = 2.0**40
_LARGEST_CHANGE = 2.0**22


def snapshot(model: Any) -> dict[str, Any]:
    """Returns a copy of the model's parameters and buffers, on the CPU."""
    return {name: each.detach().cpu().clone() for name, each in model.state_dict().items()}


def update_since(start: Mapping[str, Any], model: Any, clip: float | None) -> Any:
    """Returns the model's changes as one vector, or None if training has diverged."""
    now = model.state_dict()
    changes = {name: now[name].cpu().double() - each.double() for name, each in start.items()}
    if clip is not None:
        # Buffers, such as the statistics of batch normalization, are not steps of the optimizer.
        trained = model.state_dict(keep_vars=True)
        steps = [each for name, each in changes.items() if trained[name].requires_grad]
        norm = sum(float(each.square().sum()) for each in steps) ** 0.5
        for each in steps if norm > clip else ():
            each *= clip / norm
    update = torch.cat([each.flatten() for each in changes.values()])
    return update if bool((update.abs() < _LARGEST_CHANGE).all()) else None


def averaged(start: Mapping[str, Any], update: Any, share: float, group: Any) -> dict[str, Any]:
    """Returns `start` plus every host's update times its share. An update may be None."""
    sizes = [each.numel() for each in start.values()]
    if update is None:
        total = torch.zeros(sum(sizes), dtype=torch.int64)
    else:
        total = (update * (share * _SCALE)).round().long()
    dist.all_reduce(total, group=group)
    result = {}
    for (name, each), part in zip(start.items(), total.split(sizes)):
        value = each.double() + part.view(each.shape).double() / _SCALE
        result[name] = (value if each.is_floating_point() else value.round()).to(each.dtype)
    return result
