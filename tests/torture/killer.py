"""Sends the daemon SIGKILL at random moments, most of them amid some chosen kind of work."""

import os
import random
import time
from collections import Counter
from pathlib import Path

TARGETS = ("append", "one-off", "pipeline", "read", "open", "commit", "worker", "erase")


class Killer:
    """Times the kills by how long the daemon's calls take, so it works on a slow machine too."""

    def __init__(self, seed, wait_until):
        self.kills = Counter()
        """By what the daemon was doing: "loading", "recovering" or "serving"."""
        self.cut = Counter()
        """Calls that were under way at a kill, by kind."""
        self._random = random.Random(seed)
        self._wait_until = wait_until
        self._recovery = 0.002

    def kill_while_serving(self, driver):
        enough = driver.answered + self._random.randint(1, 60)
        driver.wait(lambda: driver.answered >= enough)
        if self._random.random() < 0.75:
            kind = self._random.choice(TARGETS)
            driver.wait(lambda: driver.under_way(kind))
            time.sleep(self._random.uniform(0, driver.durations.get(kind, 0)))
        else:
            time.sleep(self._random.uniform(0, 0.05))
        self.cut += driver.kill()
        self.kills["serving"] += 1

    def kill_at_start(self, daemon):
        """Launches the daemon, and kills it at about the time when it opens its store."""
        logged = len(daemon.log)
        daemon.launch()
        if self._random.random() < 0.8:
            self._wait_until(lambda: _has_store_open(daemon), every=0)
        time.sleep(self._random.uniform(0, self._recovery))
        opened = _has_store_open(daemon)
        daemon.kill()
        ready = "listening" in daemon.log[logged:]
        self.kills["serving" if ready else "recovering" if opened else "loading"] += 1
        # The delays settle where they cover the recovery, and now and then pass its end.
        self._recovery *= 0.5 if ready else 1.2


def _has_store_open(daemon):
    try:
        descriptors = Path(f"/proc/{daemon.pid}/fd").iterdir()
        return any(os.readlink(each).startswith(daemon.state_dir) for each in descriptors)
    except FileNotFoundError:  # It closed one meanwhile.
        return False
