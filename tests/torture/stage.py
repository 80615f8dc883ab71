"""Runs clients on threads, and keeps track of their calls and of the daemon's outages."""

import random
import threading
import time
from collections import Counter
from contextlib import contextmanager

import exampled

# In seconds. Only a hang takes this long.
PATIENCE = 100


class Actor:
    """A client that takes steps, with `pause` seconds between them on average."""

    def __init__(self, stage, name, pause):
        self.stage, self.name, self.pause = stage, name, pause
        self.random = random.Random(f"{stage.seed} {name}")
        self.client = exampled.Client(stage.daemon.socket, retry_for=PATIENCE, on_notice=_ignore)
        self.impatient = exampled.Client(stage.daemon.socket, retry_for=0, on_notice=_ignore)

    def step(self):
        raise NotImplementedError

    def finish(self):
        """Called once nothing changes the collections any more."""

    def close(self):
        self.client.close()
        self.impatient.close()


def _ignore(notice):
    pass


class Stage:
    """Thread-safe."""

    def __init__(self, daemon, seed):
        self.daemon, self.seed = daemon, seed
        self.counts = Counter()
        """Calls that returned, by kind, and whatever else the actors count."""
        self.answered = 0
        self.durations = {}
        """By kind, of the last call that no outage disturbed."""
        self._changed = threading.Condition()
        self._under_way = Counter()  # Only calls that began since the last outage.
        self._outages = 0
        self._up = True
        self._failure = None

    @contextmanager
    def playing(self, actors):
        """They step for as long as the block lasts, and each then completes its last step."""
        ended = threading.Event()
        threads = [
            threading.Thread(target=self._play, args=(actor, ended), name=actor.name, daemon=True)
            for actor in actors
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            ended.set()
        for thread in threads:
            thread.join(PATIENCE)
            self.raise_failure()
            assert not thread.is_alive(), f"{thread.name} hangs"

    def count(self, what, more=1):
        with self._changed:
            self.counts[what] += more

    @contextmanager
    def call(self, kind):
        """Goes around a call, which begins once the daemon is up. Gives the outages so far."""
        with self._changed:
            self.wait(lambda: self._up)
            outages, begun = self._outages, time.monotonic()
            self._under_way[kind] += 1
            self._changed.notify_all()
        try:
            yield outages
        finally:
            with self._changed:
                if outages == self._outages:
                    self._under_way[kind] -= 1
                    self.durations[kind] = time.monotonic() - begun
                    self.counts[kind] += 1
                    self.answered += 1
                    self._changed.notify_all()

    def attempt(self, kind, action):
        """Whether `action` got its answer. It may fail only if the daemon was killed meanwhile."""
        with self.call(kind) as outages:
            try:
                action()
            except (exampled.UnavailableError, RuntimeError):
                if outages == self._outages:
                    raise
                return False
        return True

    def insist(self, kind, action):
        while not self.attempt(kind, action):
            pass

    def under_way(self, kind):
        return self._under_way[kind] > 0

    def kill(self):
        """Returns the calls that had begun with this daemon, and not returned, by kind."""
        with self._changed:
            cut, self._under_way = +self._under_way, Counter()
            self._outages += 1
            self._up = False
            self.daemon.kill()
        return cut

    def revive(self):
        self.daemon.start()
        with self._changed:
            self._up = True
            self._changed.notify_all()

    def wait(self, condition):
        """Tries `condition` whenever a call begins or returns."""
        with self._changed:
            met = self._changed.wait_for(lambda: self._failure or condition(), PATIENCE)
        self.raise_failure()
        assert met, "the clients make no progress"

    def raise_failure(self):
        if self._failure is not None:
            name, error = self._failure
            raise AssertionError(f"{name} failed: {error!r}") from error

    def _play(self, actor, ended):
        try:
            while not ended.wait(actor.random.uniform(0, 2 * actor.pause)):
                actor.step()
        except Exception as error:
            with self._changed:
                self._failure = self._failure or (actor.name, error)
                self._changed.notify_all()
