"""Running a loader's transform in PyTorch's worker processes."""

import hashlib
import multiprocessing
import os
import random
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.utils.data

from .._data.batch import Batch
from .epochs import Step
from .position import Position

# A step's batch, if it has one, and the seed for transforming it.
_Job = tuple[Sequence[Batch], int]


class Workers:
    """A plain DataLoader whose "indexes" are the batches that this process has read.

    The batches and their order are therefore the same with any number of workers.
    """

    def __init__(self, transform: Callable[[Batch], Any], options: dict[str, Any]) -> None:
        self._jobs = _Jobs()
        init = partial(_start_worker, options.get("worker_init_fn"))
        self._loader = torch.utils.data.DataLoader(
            _Transformed(transform),
            batch_size=None,
            sampler=self._jobs,
            collate_fn=_unchanged,
            # Without a generator, each loop would draw from the model's random numbers.
            generator=torch.Generator(),
            **options | {"worker_init_fn": init},
        )
        self._interrupted = False

    def convert(self, steps: Iterator[Step], seed: object) -> Iterator[tuple[list[Any], Position]]:
        positions: deque[Position] = deque()

        def jobs() -> Iterator[_Job]:
            for batches, position in steps:
                positions.append(position)
                name = repr((seed, position.epoch, position.batch)).encode()
                yield batches, int.from_bytes(hashlib.sha256(name).digest()[:8], "little")

        if self._interrupted:
            # An exception may have left half a message in the queues of persistent workers.
            self._loader._iterator = None
        self._interrupted, self._jobs.current = True, jobs()
        for values in self._loader:
            self._interrupted = False
            yield values, positions.popleft()
            self._interrupted = True


class _Jobs:
    """A sampler that may be asked for its iterator more than once in a loop."""

    current: Iterator[_Job] = iter(())

    def __iter__(self) -> Iterator[_Job]:
        return self.current


class _Transformed:
    def __init__(self, transform: Callable[[Batch], Any]) -> None:
        self._transform = transform

    def __getitem__(self, job: _Job) -> list[Any]:
        batches, seed = job
        # A checkpoint has no worker's random state, so each batch gets a seed of its own.
        if torch.utils.data.get_worker_info() is not None:
            random.seed(seed)
            np.random.seed(divmod(seed, 2**32))
            torch.default_generator.manual_seed(seed)
        return [self._transform(batch) for batch in batches]


def _unchanged(values: list[Any]) -> list[Any]:
    return values


def _start_worker(init: Callable[[int], None] | None, worker: int) -> None:
    """Makes the worker heed only its parent's SIGTERM, so that the trainer has time to save."""
    parent: Any = multiprocessing.parent_process()

    def await_parent() -> None:
        while signal.sigwaitinfo([signal.SIGTERM]).si_pid != parent.pid:
            pass
        os._exit(0)

    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    threading.Thread(target=await_parent, daemon=True).start()
    if init is not None:
        init(worker)
