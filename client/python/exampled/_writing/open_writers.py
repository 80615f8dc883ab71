"""Storing the records of writers that were dropped, or are still open when the process exits."""

import atexit
import multiprocessing
import multiprocessing.util
import os
import sys
import threading
from collections.abc import Callable

from .._connection.channel import log
from .record_queue import RecordQueue

# multiprocessing runs the finalizers with the lowest priority last.
_LAST = -1000


def log_loss(failure: BaseException) -> None:
    log.error("a writer was closed with records that are not stored: %s", failure)


class OpenWriters:
    """The queues and sender threads of this process's writers."""

    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(after_in_child=self._reset)
        atexit.register(self._close_all)
        # A child of multiprocessing may run no atexit handler. It does run multiprocessing's own
        # finalizers, but drops those that it has inherited.
        self._add_finalizer()
        multiprocessing.util.register_after_fork(self, OpenWriters._add_finalizer)

    def start(self, queue: RecordQueue, send: Callable[[], None]) -> threading.Thread:
        """Runs a writer's sender on a new thread."""

        def run() -> None:
            try:
                send()
            finally:
                self._threads.pop(queue, None)

        thread = threading.Thread(target=run, name="exampled writer", daemon=True)
        thread.start()
        self._threads[queue] = thread
        return thread

    def abandon(self, queue: RecordQueue) -> None:
        """Has a writer flush and end on its own thread. It never blocks, so `__del__` may call it.

        There is no caller to raise a failure to, so a failure is logged.
        """

        def finish(failure: BaseException | None) -> None:
            if failure is not None and not queue.closed:
                self._lost_records = True
                log_loss(failure)
            queue.close()

        if queue in self._threads:
            queue.closing = True
            queue.start_flush(finish)

    def _reset(self) -> None:
        self._threads: dict[RecordQueue, threading.Thread] = {}
        self._lost_records = False

    def _close_all(self) -> None:
        # They flush side by side, so a daemon that does not answer costs one timeout in all.
        threads = self._threads.copy()
        for queue in threads:
            self.abandon(queue)
        for thread in threads.values():
            thread.join()

    def _add_finalizer(self) -> None:
        multiprocessing.util.Finalize(None, self._on_child_exit, exitpriority=_LAST)

    def _on_child_exit(self) -> None:
        if multiprocessing.parent_process() is None:
            return
        # Before Python 3.12.4, finalizers run before the child has waited for its threads. Those
        # may still be appending, so the work goes to one more thread, which waits for them.
        if not threading.main_thread().is_alive():
            self._finish_child()
        elif self._threads or self._lost_records or _other_threads():
            threading.Thread(target=self._finish_child, name="exampled exit", daemon=False).start()

    def _finish_child(self) -> None:
        while others := _other_threads():
            others[0].join()
        self._close_all()
        if self._lost_records:
            # The child's exit status is settled by now, and only leaving at once can change it.
            try:
                sys.stdout.flush()
                sys.stderr.flush()
            finally:
                os._exit(1)


def _other_threads() -> list[threading.Thread]:
    """Returns the threads, apart from this one, that the process waits for before it exits."""
    current = threading.current_thread()
    return [
        thread
        for thread in threading.enumerate()
        if thread is not current and not thread.daemon and thread.is_alive()
    ]


open_writers = OpenWriters()
