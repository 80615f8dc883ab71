"""Fixtures for the Python suites: a real daemon, and no way to reach anybody else's.

These variables of the environment choose what is tested, and how strictly:

EXAMPLED_BUILD_DIR      The build folder with the programs. The default is build.
EXAMPLED_CTL_BUILD_DIR  Another build folder to take examplectl from.
EXAMPLED_PYTHON         The folder with the Python package. The default is client/python.
EXAMPLED_NO_SKIPS       If it is set, as it is in CI, a skipped test fails the run.
"""

import importlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / os.environ.get("EXAMPLED_BUILD_DIR", "build") / "bin"
EXAMPLECTL = ROOT / os.environ.get("EXAMPLED_CTL_BUILD_DIR", PROGRAMS.parent) / "bin/examplectl"
PACKAGE = ROOT / os.environ.get("EXAMPLED_PYTHON", "client/python")

sys.path.insert(0, str(PACKAGE))
exampled = importlib.import_module("exampled")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("EXAMPLED_NO_SKIPS") and reporter.stats.get("skipped"):
        reporter.write_line("\nEXAMPLED_NO_SKIPS is set, so the skipped tests fail the run.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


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
        self.wrapper = []
        """A command that runs the daemon in its own process, as nsenter does."""
        self._config = folder / "exampled.toml"
        self._config.touch()
        self._log = folder / "log"
        self.programs = PROGRAMS
        self.examplectl = EXAMPLECTL
        self._process = None

    @property
    def _command(self):
        paths = ["--config", self._config, "--socket", self.socket, "--state-dir", self.state_dir]
        return [self.programs / "exampled", *paths]

    @property
    def pid(self):
        return self._process.pid

    @property
    def log(self):
        return self._log.read_text()

    def await_log(self, text, start):
        """Waits until the log has this text after its first `start` characters."""
        _wait_until(lambda: text in self.log[start:])

    def configure(self, config):
        """Sets the configuration for its next start or reload."""
        self._config.write_text(config)

    def launch(self):
        """Starts it without waiting until it answers."""
        with self._log.open("ab") as log:
            command = [*self.wrapper, *self._command]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log)

    def start(self):
        assert self.try_to_start(), self.log

    def try_to_start(self):
        """Returns True once it answers, or False if it exits instead."""
        self.launch()
        _wait_until(lambda: self._process.poll() is not None or self._answers())
        if self._process.poll() is not None:
            self._process = None
        return self._process is not None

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

    def repair(self):
        """Runs `exampled --repair` while the daemon is stopped."""
        subprocess.run([*self._command, "--repair"], check=True)

    def ctl_command(self, *args):
        return [self.examplectl, "--socket", self.socket, *map(str, args)]

    def ctl(self, *args, input=b""):
        """Runs examplectl and returns its output. A failure raises, with the message."""
        command = self.ctl_command(*args)
        done = subprocess.run(command, input=input, capture_output=True, timeout=120)
        if done.returncode != 0:
            raise RuntimeError(f"examplectl ended with {done.returncode}: {done.stderr.decode()}")
        return done.stdout.decode()

    def _answers(self):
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
    """A folder for the home and every default path, in /tmp to keep socket paths short."""
    folder = Path(tempfile.mkdtemp(prefix="exampled-", dir="/tmp"))
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(folder / "home"))
    for name in ("EXAMPLED_WORKER_FD", "NOTIFY_SOCKET", "LISTEN_FDS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("EXAMPLED_SOCKET", str(folder / "socket"))
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE))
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
