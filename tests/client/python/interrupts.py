"""Raising KeyboardInterrupt at every bytecode of some code in turn, as Ctrl-C could."""

import ctypes
import sys
from collections import Counter
from pathlib import Path

import exampled

PACKAGE = str(Path(exampled.__file__).parent)


class Interrupts:
    """Runs a trial again and again, each time with an interrupt at a bytecode not yet tried.

        interrupts = Interrupts()
        for trial in interrupts:
            with interrupts:
                ...

    The loop ends after a trial that reaches no new bytecode. It covers the Python functions that
    the block calls, as far as `where` accepts their code, and each bytecode on each of its first
    `visits` executions.
    """

    def __init__(self, where=lambda code: True, visits=3):
        self._where = where
        self._visits = visits
        self._tried = set()
        self._trials = 0

    def __iter__(self):
        return self

    def __next__(self):
        # An interrupt in the last bytecodes of an `except` clause leaves its exception as the one
        # being handled. That would keep old frames alive, and show in later tests' failures.
        ctypes.pythonapi.PyErr_SetExcInfo(None, None, None)
        if len(self._tried) < self._trials:
            assert self._trials > 20, "the block ran hardly any code that could be interrupted"
            raise StopIteration
        self._trials += 1
        return self._trials - 1

    def __enter__(self):
        self._visited = Counter()
        self._block = sys._getframe(1)
        sys._getframe().f_trace_opcodes = True  # Python 3.12 needs this before settrace.
        sys.settrace(self._on_call)

    def __exit__(self, kind, *_):
        sys.settrace(None)
        interrupted = len(self._tried) == self._trials
        assert kind or not interrupted, "the interrupt was swallowed"
        return interrupted and kind is KeyboardInterrupt

    def _on_call(self, frame, *_):
        code = frame.f_code
        if code.co_filename == __file__ or not self._where(code) or self._in_finalizer(frame):
            return None
        frame.f_trace_opcodes = True
        return self._on_opcode

    def _on_opcode(self, frame, event, _):
        if event == "opcode":
            place = id(frame.f_code), frame.f_lasti
            visit = self._visited[place] = self._visited[place] + 1
            if visit <= self._visits and (place, visit) not in self._tried:
                self._tried.add((place, visit))
                raise KeyboardInterrupt  # This also turns tracing off.
        return self._on_opcode

    def _in_finalizer(self, frame):
        """Python discards the exceptions of finalizers."""
        while frame is not self._block:
            code = frame.f_code
            if code.co_name == "__del__" or "weakref" in code.co_filename:
                return True
            frame = frame.f_back
        return False
