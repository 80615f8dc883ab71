"""How long to wait for a daemon that says nothing."""

import math
import select
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import NoReturn

from .._errors import Error, UnavailableError

# In seconds. The system call takes its milliseconds as a 32-bit number.
_LONGEST_POLL = 1_000_000


def poll(events: Mapping[int, int], deadline: float) -> list[int]:
    """Waits for an event on any of these descriptors, and returns those that have one.

    `deadline` is a value of `time.monotonic()`. The list is empty if it passes first.
    """
    poller = select.poll()
    for descriptor, event in events.items():
        poller.register(descriptor, event)
    while True:
        left = max(deadline - time.monotonic(), 0)
        ready = poller.poll(min(left, _LONGEST_POLL) * 1000)
        if ready or left <= _LONGEST_POLL:
            return [descriptor for descriptor, _ in ready]


class Timeout:
    """A limit on how long the daemon may be silent. The default is no limit."""

    def __init__(self, seconds: float = math.inf) -> None:
        self.expired = False
        self._seconds = seconds
        self.restart()

    def restart(self) -> None:
        self.deadline = time.monotonic() + self._seconds

    def wait(self, descriptor: int, event: int) -> None:
        """Returns once the event has come, and raises UnavailableError if the time runs out."""
        if not poll({descriptor: event}, self.deadline):
            self._expire()
        self.restart()

    def _expire(self) -> NoReturn:
        self.expired = True
        raise UnavailableError(f"the daemon has not answered for {self._seconds:.3g} s")


class ProbingTimeout(Timeout):
    """A timeout for requests that may take any time, as long as the daemon is alive.

    Halfway through a silence it calls `probe`, which opens a second connection, says Hello and
    gives that connection's descriptor. An answer there starts the time afresh.
    """

    def __init__(self, seconds: float, probe: Callable[[], AbstractContextManager[int]]) -> None:
        super().__init__(seconds)
        self._probe = probe

    def wait(self, descriptor: int, event: int) -> None:
        half = self._seconds / 2
        while not poll({descriptor: event}, time.monotonic() + half):
            events = {descriptor: event}
            with ExitStack() as stack:
                with suppress(Error):  # A probe that cannot connect is one that gets no answer.
                    events[stack.enter_context(self._probe())] = select.POLLIN
                if not poll(events, time.monotonic() + half):
                    self._expire()
