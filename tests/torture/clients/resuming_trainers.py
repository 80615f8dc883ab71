"""Trainers whose state says how many records they have had, so each resumption can be checked."""

import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

from checker.history import TrainerRun, Training
from driver import TIMEOUT, LoopingClient
from exampled import NotFoundError, Selection

_PROGRAM = Path(__file__).parent.with_name("programs") / "interruptible_trainer.py"


class SignalledTrainer(LoopingClient):
    """Sends SIGINT to a trainer's process while it reads, and sometimes SIGKILL as it commits."""

    _RECORDS = 10_007

    def __init__(self, driver, name, pause, history):
        super().__init__(driver, name, pause)
        self._training = Training(name, self._RECORDS)
        history.trainings.append(self._training)
        self.client.append(name, [{"n": n} for n in range(self._RECORDS)])
        self._process = None

    def step(self):
        if self._process is None:
            self._start()
        self._process.stdin.write(b"\n")
        assert self._next_line() == "reading"
        time.sleep(self.random.uniform(0, 0.02))
        self._process.send_signal(signal.SIGINT)
        run = TrainerRun(*map(int, self._next_line().split()))
        self._training.runs.append(run)
        self.driver.count("interrupts")
        if self.random.random() < 0.1:
            time.sleep(self.random.uniform(0, 0.02))
            self._kill()
            self.driver.count("killed clients")
        else:
            run.acknowledged = self._next_line() == "committed"

    def close(self):
        super().close()
        self._kill()

    def _start(self):
        command = [sys.executable, _PROGRAM, self.driver.daemon.socket, self.name]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        # A client's first connection is not retried.
        with self.driver.without_kills(), self.driver.call("start a trainer"):
            self._process = subprocess.Popen(command, bufsize=0, **pipes)
            assert self._next_line() == "connected"

    def _next_line(self):
        assert select.select([self._process.stdout], [], [], TIMEOUT)[0], "the trainer hangs"
        line = self._process.stdout.readline()
        assert line, f"the trainer ended with status {self._process.wait()}"
        return line.decode().strip()

    def _kill(self):
        process, self._process = self._process, None
        if process is not None:
            with process:
                process.kill()


class NotifiedTrainer(LoopingClient):
    """Opens its cursor in the ways that make the daemon send a notice.

    It follows a collection that does not exist yet, and then asks for a refresh although the
    collection has no worker.
    """

    _RECORDS = 100

    def __init__(self, driver, name, pause, history):
        super().__init__(driver, name, pause)
        self._history, self._numbers = history, count()

    def step(self):
        collection = f"{self.name}-{next(self._numbers)}"
        training, selection = Training(self.name, self._RECORDS), Selection(cursor="m", follow=True)
        with self.client.read(collection, selection) as reader:
            self.client.append(collection, [{"n": n} for n in range(self._RECORDS)])
            training.runs.append(self._train(reader, state=0))
        for _ in range(2):
            with self.client.read(collection, selection, refresh=True) as reader:
                training.runs.append(self._train(reader, int(reader.cursor_state or 0)))
        self._history.trainings.append(training)
        self.driver.count("trainings with notices")
        with suppress(NotFoundError):  # An attempt that lost its answer had deleted it.
            self.driver.retry("delete", lambda: self.client.delete(collection))

    def _train(self, reader, state):
        records = list(islice(reader, self.random.randint(1, self._RECORDS // 3)))
        reader.commit(str(state + len(records)).encode())
        first, last = (int(records[index].features()["n"][0]) for index in (0, -1))
        return TrainerRun(state, len(records), first, last, acknowledged=True)
