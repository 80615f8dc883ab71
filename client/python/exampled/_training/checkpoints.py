"""What the frameworks' checkpoint callbacks share: when to save, and the random state."""

import random
import signal
import sys
import threading
import time
from types import FrameType
from typing import Any

import numpy as np

from .._errors import InvalidArgumentError

# The exit status of a trainer that has saved after SIGTERM, as a shell would report that signal.
TERMINATED = 128 + signal.SIGTERM


class SaveSchedule:
    """Says when a checkpoint is due: every so many steps or seconds, and after SIGTERM."""

    def __init__(self, every_n_steps: int | None, every_n_seconds: float | None) -> None:
        if any(every is not None and every <= 0 for every in (every_n_steps, every_n_seconds)):
            raise InvalidArgumentError("every_n_steps and every_n_seconds must be positive")
        self._every_n_steps = every_n_steps
        self._every_n_seconds = every_n_seconds
        self._last_step, self._last_time = 0, 0.0
        self._handler_before: Any = None
        self.terminated = False

    def start(self, step: int, other_handler: Any) -> None:
        """Starts counting, and catches SIGTERM. The signal also goes to `other_handler`."""

        def note(number: int, frame: FrameType | None) -> None:
            self.terminated = True
            if callable(other_handler):
                other_handler(number, frame)

        self.note_save(step)
        self.terminated = False
        if threading.current_thread() is threading.main_thread():
            self._handler_before = signal.signal(signal.SIGTERM, note)

    def stop(self) -> None:
        if self._handler_before is not None:
            signal.signal(signal.SIGTERM, self._handler_before)
            self._handler_before = None

    def is_due(self, step: int) -> bool:
        steps, seconds = self._every_n_steps, self._every_n_seconds
        return (steps is not None and step // steps > self._last_step // steps) or (
            seconds is not None and time.monotonic() >= self._last_time + seconds
        )

    def note_save(self, step: int) -> None:
        self._last_step, self._last_time = step, time.monotonic()


def random_state() -> dict[str, Any]:
    """Returns the state of the global generators of Python, NumPy, and PyTorch if it is in use."""
    state: dict[str, Any] = {"python": random.getstate(), "numpy": np.random.get_state()}
    if torch := sys.modules.get("torch"):
        state["torch"] = torch.get_rng_state().numpy()
        if torch.cuda.is_initialized():
            state["cuda"] = torch.cuda.get_rng_state().numpy()
    return state


def set_random_state(state: dict[str, Any]) -> None:
    random.setstate(state["python"])
    np.random.set_state(state["numpy"])
    if "torch" in state and (torch := sys.modules.get("torch")):
        torch.set_rng_state(torch.tensor(state["torch"]))
        if "cuda" in state and torch.cuda.is_available():
            torch.cuda.set_rng_state(torch.tensor(state["cuda"]))
