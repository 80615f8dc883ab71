"""The servers under test, and the report that the figures go into."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import pathlib
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator

import exampled


@dataclasses.dataclass(frozen=True)
class Settings:
    scratch: pathlib.Path
    repeats: int
    scale: float
    tensorflow: str | None
    tables: str
    pytorch: str

    def count(self, full: int) -> int:
        return max(512, int(full * self.scale))


def run_json(*command: object) -> dict[str, float]:
    output = subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE)
    # Gloo prints lines of its own before them.
    figures: dict[str, float] = json.loads(output.stdout.splitlines()[-1])
    return figures


def load(name: str, **arguments: object) -> dict[str, float]:
    return run_json("bench_load", name, *(f"{key}={value}" for key, value in arguments.items()))


@contextlib.contextmanager
def repeating(work: Callable[[], object], pause: float = 0) -> Iterator[None]:
    """Keeps doing the work on another thread until the block ends."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(pause):
            work()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@dataclasses.dataclass(frozen=True)
class Cost:
    """The bytes that a daemon has written to disk, and its processor time."""

    written: int
    seconds: float


class Server:
    """exampled or Redis, on a socket and in a folder of its own."""

    def __init__(self, folder: pathlib.Path, redis: bool, config: str) -> None:
        self.folder = folder
        self.socket = folder / "socket"
        self.written_bytes = 0
        (folder / "exampled.toml").write_text(config)
        self._command: list[str | pathlib.Path] = [
            "exampled",
            "--config",
            folder / "exampled.toml",
            "--socket",
            self.socket,
            "--state-dir",
            folder,
        ]
        if redis:
            # With no snapshots and no rewriting of its log, which would only slow it.
            self._command = [
                "redis-server",
                "--port",
                "0",
                "--unixsocket",
                self.socket,
                "--dir",
                folder,
                "--appendonly",
                "yes",
                "--appendfsync",
                "always",
                "--save",
                "",
                "--auto-aof-rewrite-percentage",
                "0",
            ]
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with open(self.folder / "log", "ab") as log:
            self._process = subprocess.Popen(self._command, stdout=log, stderr=log)
        while True:
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(str(self.socket)) == 0:
                    return
            if self._process.poll() is not None:
                raise RuntimeError((self.folder / "log").read_text())
            time.sleep(0.0005)

    def stop(self) -> None:
        """Also adds up what it wrote to disk, its last checkpoint included."""
        if self._process is not None:
            self._process.terminate()
            _, self._process.returncode, usage = os.wait4(self._process.pid, 0)
            self.written_bytes += usage.ru_oublock * 512
            self._process = None

    def load(self, name: str, **arguments: object) -> dict[str, float]:
        return load(name, socket=self.socket, **arguments)

    def ctl(self, *arguments: object) -> float:
        """Runs examplectl, and returns how many seconds it took."""
        start = time.perf_counter()
        subprocess.run(
            ["examplectl", "--socket", str(self.socket), *map(str, arguments)],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        return time.perf_counter() - start

    def token_at(self, *selection: object) -> str:
        """Returns the token after this read of the collection "c"."""
        path = self.folder / "token"
        self.ctl("read", "c", "--format", "tfrecord", "--save-token", path, *selection)
        return path.read_text()

    def client(self) -> exampled.Client:
        return exampled.Client(self.socket)

    def cost(self, work: Callable[[], object]) -> Cost:
        before = self._cost_so_far()
        work()
        after = self._cost_so_far()
        return Cost(after.written - before.written, after.seconds - before.seconds)

    def await_quiet(self) -> None:
        """Returns once the daemon has done nothing for a while."""
        while self.cost(lambda: time.sleep(0.5)).seconds:
            pass

    def expire_down_to(self, collection: str, max_bytes: int) -> None:
        assert self._process is not None
        setting = f"[collections.{collection}]\nmax_bytes = {max_bytes}"
        (self.folder / "exampled.toml").write_text(setting)
        self._process.send_signal(signal.SIGHUP)
        self.await_quiet()

    def file_bytes(self) -> int:
        """Restarts the daemon, which empties its log, and returns the size of the store."""
        self.stop()
        size = (self.folder / "store.db").stat().st_size
        self.start()
        return size

    def _cost_so_far(self) -> Cost:
        assert self._process is not None
        process = pathlib.Path(f"/proc/{self._process.pid}")
        written = (process / "io").read_text().split("\nwrite_bytes:")[1].split()[0]
        threads = (path.read_text().split()[0] for path in process.glob("task/*/schedstat"))
        return Cost(int(written), sum(map(int, threads)) / 1e9)

    @contextlib.contextmanager
    def watching_memory(self, report: Report, work: str, system: str) -> Iterator[None]:
        """Reports the most anonymous memory that it has in the block, looking every 10 ms."""
        samples = [self.megabytes("RssAnon")]
        with repeating(lambda: samples.append(self.megabytes("RssAnon")), 0.01):
            yield
        report.add(f"anonymous memory, {work}", system, max(samples), "MB")

    def megabytes(self, field: str) -> float:
        assert self._process is not None
        status = pathlib.Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.split(field + ":")[1].split()[0]) * 1024 / 1e6


@contextlib.contextmanager
def fresh(settings: Settings, redis: bool = False, config: str = "") -> Iterator[Server]:
    folder = pathlib.Path(tempfile.mkdtemp(dir=settings.scratch))
    server = Server(folder, redis, config)
    try:
        server.start()
        yield server
    finally:
        server.stop()
        shutil.rmtree(folder)


class Report:
    """Samples by work and by system. Each work's first system is the one that ratios are of."""

    def __init__(self) -> None:
        self._samples: dict[tuple[str, str], dict[str, list[float]]] = {}

    def add(self, work: str, system: str, value: float, unit: str = "records/s") -> None:
        if (work, unit) not in self._samples:
            print(work, file=sys.stderr)
        self._samples.setdefault((work, unit), {}).setdefault(system, []).append(value)

    def rows(self) -> Iterator[tuple[str, str, str, float, float, float, float]]:
        for (work, unit), systems in self._samples.items():
            first = statistics.median(next(iter(systems.values())))
            for system, samples in systems.items():
                median = statistics.median(samples)
                ratio = first / median if median else 0
                yield work, system, unit, median, min(samples), max(samples), ratio

    def as_json(self) -> str:
        keys = ("work", "system", "unit", "median", "min", "max", "ratio")
        return json.dumps([dict(zip(keys, row)) for row in self.rows()], indent=1)

    def as_table(self) -> str:
        lines = [f"{'WORK':46}{'SYSTEM':28}{'MEDIAN':>12} {'':10}{'SPREAD':>7}{'RATIO':>8}"]
        previous = None
        for work, system, unit, median, least, most, ratio in self.rows():
            first = (work, unit) != previous
            compared = not first and not unit.startswith("x")
            previous = (work, unit)
            figure = f"{median:,.0f}" if median >= 100 else f"{median:.2f}"
            spread = f"{(most - least) / median:.0%}" if most != least else ""
            lines.append(
                f"{work if first else '':46}{system:28}{figure:>12} {unit:10}{spread:>7}"
                + (f"{ratio:7.2f}x" if compared else "")
            )
        return "\n".join(lines)
