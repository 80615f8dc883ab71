"""Fixtures for the Python suites: a real daemon, and no way to reach anybody else's."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

import exampled

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / os.environ.get("EXAMPLED_BUILD_DIR", "build") / "bin"


def _wait_until(condition, every=0.005):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(every)


class Daemon:
    """An exampled with its socket, store and configuration in a folder of its own."""

    def __init__(self, folder):
        self.socket = str(folder / "socket")
        self.state_dir = str(folder / "state")
        self._config = folder / "exampled.toml"
        self._config.touch()
        self._log = folder / "log"
        self._command = [PROGRAMS / "exampled", "--config", self._config]
        self._command += ["--socket", self.socket, "--state-dir", self.state_dir]
        self._process = None

    @property
    def pid(self):
        return self._process.pid

    @property
    def log(self):
        return self._log.read_text()

    def configure(self, config):
        """For its next start."""
        self._config.write_text(config)

    def launch(self):
        """Starts it without waiting until it answers."""
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, stderr=log)

    def start(self):
        self.launch()
        _wait_until(self._answers)

    def kill(self):
        self._end(signal.SIGKILL, -signal.SIGKILL)

    def stop(self):
        if self._process is not None:
            self._end(signal.SIGTERM, 0)

    def restart(self, config=None):
        """Kills it with SIGKILL and starts it again, with new settings if any are given."""
        self.kill()
        if config is not None:
            self.configure(config)
        self.start()

    def restore(self, backup):
        self.stop()
        subprocess.run([*self._command, "--restore", backup], check=True)
        self.start()

    def ctl(self, *args, input=b""):
        """Runs examplectl and returns its output. A failure raises, with the message."""
        command = [PROGRAMS / "examplectl", "--socket", self.socket, *map(str, args)]
        done = subprocess.run(command, input=input, capture_output=True, timeout=120)
        if done.returncode != 0:
            raise RuntimeError(f"examplectl ended with {done.returncode}: {done.stderr.decode()}")
        return done.stdout.decode()

    def _answers(self):
        assert self._process.poll() is None, self.log
        try:
            exampled.Client(self.socket).close()
        except exampled.UnavailableError:
            return False
        return True

    def _end(self, how, expected_status):
        process, self._process = self._process, None
        process.send_signal(how)
        assert process.wait(60) == expected_status, self.log


@pytest.fixture(autouse=True)
def private_folder(monkeypatch):
    """Becomes the home and every default. Under /tmp, since a socket's path must be short."""
    folder = Path(tempfile.mkdtemp(prefix="exampled-", dir="/tmp"))
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(folder / "home"))
    for name in ("EXAMPLED_WORKER_FD", "NOTIFY_SOCKET", "LISTEN_FDS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("EXAMPLED_SOCKET", str(folder / "socket"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "client" / "python"))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def daemon(private_folder):
    started = Daemon(private_folder)
    try:
        started.start()
        yield started
    finally:
        started.stop()


@pytest.fixture
def client(daemon):
    with exampled.Client(daemon.socket) as connected:
        yield connected


@pytest.fixture
def fill(client):
    """Appends to the collection "c" an example {"n": n} for each n in range(begin, end)."""
    return lambda begin, end: client.append("c", [{"n": n} for n in range(begin, end)])


@pytest.fixture
def wait_until():
    return _wait_until


@pytest.fixture
def programs():
    return PROGRAMS


@pytest.fixture
def root():
    return ROOT
