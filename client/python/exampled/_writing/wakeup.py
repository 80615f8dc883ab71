"""Waking a thread that is waiting on a socket."""

import os
import weakref
from contextlib import suppress


class Wakeup:
    """An event that `poll` can wait for. Its descriptor is readable from `set` until `clear`."""

    def __init__(self) -> None:
        self.descriptor, self._write_end = os.pipe2(os.O_CLOEXEC | os.O_NONBLOCK)
        for descriptor in (self.descriptor, self._write_end):
            # It must stay open at exit, when a writer that was left open still has to flush.
            weakref.finalize(self, os.close, descriptor).atexit = False

    def set(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._write_end, b"!")

    def clear(self) -> None:
        with suppress(BlockingIOError):
            os.read(self.descriptor, 1 << 16)
