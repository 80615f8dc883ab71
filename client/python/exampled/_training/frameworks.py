"""What it takes to pass through the wrappers that frameworks put around a loader."""

import inspect
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

LIGHTNING_FETCHERS = "lightning.pytorch.loops.fetchers", "pytorch_lightning.loops.fetchers"
ACCELERATE_WRAPPERS = ("accelerate.data_loader",)


def caller_in(modules: tuple[str, ...], functions: tuple[str, ...] = ()) -> FrameType | None:
    """Returns the nearest frame on the stack that is in one of these modules, and any functions.

    Nothing else tells a dataset that a wrapper is taking its batches ahead of the training step.
    """
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_globals.get("__name__") in modules:
            if not functions or frame.f_code.co_name in functions:
                return frame
        frame = frame.f_back
    return None


class ReadyForAccelerate:
    """A loader that `Accelerator.prepare` returns as it is.

    Accelerate would otherwise build a new loader, which shards again and takes a batch ahead. The
    rest of its wrapper's work is done here.
    """

    _accelerated = False
    # Accelerate reads these two to sync gradients at the end of an epoch, and to gather metrics.
    end_of_dataloader = False
    remainder = 0

    @property
    def _is_accelerate_prepared(self) -> bool:
        return True

    @_is_accelerate_prepared.setter
    def _is_accelerate_prepared(self, prepared: bool) -> None:
        self._accelerated = prepared

    def _for_accelerate(self, batches: Iterator[Any], at_end: Callable[[], bool]) -> Iterator[Any]:
        from accelerate.state import GradientState, PartialState
        from accelerate.utils import send_to_device

        gradients, device = GradientState(), PartialState().device
        gradients._add_dataloader(self)
        try:
            for batch in batches:
                self.end_of_dataloader = at_end()
                yield send_to_device(batch, device)
        finally:
            gradients._remove_dataloader(self)
