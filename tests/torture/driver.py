"""Runs clients on threads, and keeps track of their calls and of the daemon's outages."""

import random
import threading
import time
from collections import Counter
from contextlib import contextmanager

import exampled

# In seconds. Only a hang takes this long.
TIMEOUT = 100


class LoopingClient:
    """The base of the clients. Its `step` is called in a loop, `pause` seconds apart on average."""

    feeds_others = False
    """Whether other clients wait for its work, so that it must stop after them."""

    def __init__(self, driver, name, pause):
        self.driver, self.name, self.pause = driver, name, pause
        self.random = random.Random(f"{driver.seed} {name}")
        self.client = self._connect(retry_for=TIMEOUT)
        self.client_without_retries = self._connect(retry_for=0)

    def step(self):
        raise NotImplementedError

    def finish(self):
        """Called once nothing changes the collections any more."""

    def close(self):
        self.client.close()
        self.client_without_retries.close()

    def _connect(self, retry_for):
        def count(notice):
            self.driver.count(f"notices to {self.name}")

        return exampled.Client(self.driver.daemon.socket, retry_for=retry_for, on_notice=count)


class Driver:
    """Runs the clients, counts their calls, and kills and restarts the daemon. Thread-safe."""

    def __init__(self, daemon, seed):
        self.daemon, self.seed = daemon, seed
        self.counts = Counter()
        """Calls that returned, by kind, and whatever else the clients count."""
        self.answered = 0
        self.durations = {}
        """By kind, how long the last call took that no outage disturbed."""
        self._changed = threading.Condition()
        self._under_way = Counter()  # Only calls that began since the last outage.
        self.outages = 0
        self._up = True
        self._failure = None
        self._may_kill = threading.Lock()

    @contextmanager
    def running(self, clients):
        """Runs these clients for as long as the block lasts. Each then completes its last step."""
        ended = threading.Event()
        threads = [
            threading.Thread(target=self._run, args=(each, ended), name=each.name, daemon=True)
            for each in clients
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            ended.set()
        for thread in threads:
            thread.join(TIMEOUT)
            self.raise_failure()
            assert not thread.is_alive(), f"{thread.name} hangs"

    def count(self, what, more=1):
        with self._changed:
            self.counts[what] += more

    @contextmanager
    def call(self, kind):
        """Wraps a call, which begins once the daemon is up. Yields the number of outages so far."""
        with self._changed:
            self.wait(lambda: self._up)
            outages, begun = self.outages, time.monotonic()
            self._under_way[kind] += 1
            self._changed.notify_all()
        try:
            yield outages
        finally:
            with self._changed:
                if outages == self.outages:
                    self._under_way[kind] -= 1
                    self.durations[kind] = time.monotonic() - begun
                    self.counts[kind] += 1
                    self.answered += 1
                    self._changed.notify_all()

    def attempt(self, kind, action):
        """Returns whether `action` succeeded. It may fail only if the daemon gets killed."""
        with self.call(kind) as outages:
            try:
                action()
            except (exampled.UnavailableError, RuntimeError, ConnectionError):
                if outages == self.outages:
                    raise
                return False
        return True

    def retry(self, kind, action):
        """Attempts `action` until it succeeds, and returns its result."""
        results = []
        while not self.attempt(kind, lambda: results.append(action())):
            pass
        return results[0]

    def under_way(self, kind):
        return self._under_way[kind] > 0

    @contextmanager
    def without_kills(self):
        with self._may_kill:
            yield

    def kill(self):
        """Kills the daemon. Returns the number of calls that were under way, by kind."""
        with self._may_kill, self._changed:
            cut, self._under_way = +self._under_way, Counter()
            self.outages += 1
            self._up = False
            self.daemon.kill()
        return cut

    def restart(self):
        self.daemon.start()
        with self._changed:
            self._up = True
            self._changed.notify_all()

    def wait(self, condition):
        """Tries `condition` whenever a call begins or returns."""
        with self._changed:
            met = self._changed.wait_for(lambda: self._failure or condition(), TIMEOUT)
        self.raise_failure()
        assert met, "the clients make no progress"

    def raise_failure(self):
        if self._failure is not None:
            name, error = self._failure
            raise AssertionError(f"{name} failed: {error!r}") from error

    def _run(self, client, ended):
        try:
            while not ended.wait(client.random.uniform(0, 2 * client.pause)):
                client.step()
        except Exception as error:
            with self._changed:
                self._failure = self._failure or (client.name, error)
                self._changed.notify_all()
