"""Waking a thread that is waiting on a socket."""

import os
import select
import weakref
from contextlib import suppress


class Bell:
    """Its descriptor is readable from `ring` until `reset`."""

    def __init__(self) -> None:
        self.descriptor, self._button = os.pipe2(os.O_CLOEXEC | os.O_NONBLOCK)
        for descriptor in (self.descriptor, self._button):
            # Not at exit, when a writer that was left open still has to flush.
            weakref.finalize(self, os.close, descriptor).atexit = False

    def ring(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._button, b"!")

    def wait(self, timeout: float | None) -> None:
        poll = select.poll()
        poll.register(self.descriptor, select.POLLIN)
        poll.poll(None if timeout is None else timeout * 1000)

    def reset(self) -> None:
        with suppress(BlockingIOError):
            os.read(self.descriptor, 1 << 16)
