"""A client that fills a small disk and empties it again."""

import re
import time

from checker.history import FullDisk
from driver import LoopingClient
from exampled import MAX_CURSOR_STATE_BYTES, Error, ResourceExhaustedError, Selection

_COLLECTION = "filler"
_CURSORS = [f"cursor-{number}" for number in range(5)]
# In seconds, for the daemon to finish in the background a removal that a kill interrupted.
_CLEANUP_TIMEOUT = 30


class DiskFiller(LoopingClient):
    """Fills the disk with records and then with cursors' states, and empties it in one of the ways.

    It does nothing more after a failure, since the disk is then still full.
    """

    def __init__(self, driver, name, pause, history):
        super().__init__(driver, name, pause)
        self._cycles = history.full_disks
        self._ways = [self._erase_all, self._delete, self._erase_and_delete_cursors]
        self.random.shuffle(self._ways)
        self._records = self._append(1, 100)

    def step(self):
        if self._cycles and self._cycles[-1].failure:
            return
        acknowledged = self._fill()
        with self.client.read(_COLLECTION) as reader:
            found = sum(map(len, reader.batches()))
        self._cycles.append(FullDisk(acknowledged, found, self._empty()))
        self.driver.count("full disks")

    def _fill(self):
        """Returns how many records the collection must have."""
        tokens = {}
        for cursor in _CURSORS:
            with self.client.read(_COLLECTION, Selection(cursor=cursor), limit=1) as reader:
                tokens[cursor] = next(reader).resumption_token
        size = self.random.choice((2_000, 40_000))
        # Smaller and smaller batches take up the last of the room.
        for batch_bytes in (2_000_000, 200_000, size):
            while stored := self._append_if_room(batch_bytes // size, size):
                self._records += stored
        for cursor, token in tokens.items():
            state = self.random.randbytes(MAX_CURSOR_STATE_BYTES)
            try:
                self.client.commit(_COLLECTION, cursor, [token], state)
            except ResourceExhaustedError:
                self.driver.count("refused commits")
        return self._records

    def _append(self, count, size):
        self.client.append(_COLLECTION, [{"n": 0, "padding": bytes(size)}] * count)
        return count

    def _append_if_room(self, count, size):
        with self.driver.call("fill"):
            try:
                return self._append(count, size)
            except ResourceExhaustedError:
                return 0

    def _empty(self):
        """Empties the disk and appends a megabyte. Returns the error, if either fails."""
        outages = self.driver.outages
        try:
            self._ways[len(self._cycles) % len(self._ways)]()
            interrupted = self.driver.outages != outages
            deadline = time.monotonic() + (_CLEANUP_TIMEOUT if interrupted else 0)
            while not self._append_if_room(100, 10_000):
                if time.monotonic() >= deadline:
                    return "an append is refused after the disk was emptied"
                time.sleep(0.05)
        except (Error, RuntimeError) as error:
            return str(error).strip()
        self._records = 100
        return None

    def _erase_all(self):
        self._remove("erase", _COLLECTION, "--all", "--yes")

    def _delete(self):
        self._remove("delete", _COLLECTION, "--yes")

    def _erase_and_delete_cursors(self):
        for cursor in _CURSORS:
            self._remove("cursor", "delete", _COLLECTION, cursor)
        self._remove("erase", _COLLECTION, "--where", "n == 0", "--yes")

    def _remove(self, *command):
        outages = self.driver.outages
        try:
            self.driver.retry("empty", lambda: self.driver.daemon.ctl(*command))
        except RuntimeError as error:
            # An attempt that lost its answer may have removed it.
            is_gone = re.search("there is no collection|you have no cursor", str(error))
            if self.driver.outages == outages or not is_gone:
                raise
