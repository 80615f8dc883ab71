"""Clients that work in the background: erasure, backups, reloads and short connections."""

import os
import signal
import socket
import time

from exampled import Client, Selection
from checker.history import Erasure
from records import finished_users
from driver import LoopingClient


class Eraser(LoopingClient):
    """Erases one user at a time, but never the first record's, which only retention removes."""

    def __init__(self, driver, name, pause, collection):
        super().__init__(driver, name, pause)
        self._collection = collection

    def step(self):
        collection = self._collection
        users = finished_users(collection.batches[:])
        if not users:
            return
        user, spared = self.random.choice(users), collection.batches[0].records[0].user
        if user == spared or any(erasure.user == user for erasure in collection.erasures):
            return
        erasure = Erasure(user, time.monotonic())
        collection.erasures.append(erasure)
        command = ["erase", collection.name, "--yes", "--where", f'user == "{user.decode()}"']
        self.driver.retry("erase", lambda: self.driver.daemon.ctl(*command))
        erasure.acknowledged = time.monotonic()


class BackupClient(LoopingClient):
    """Makes backups at `path`. A backup may fail only because of an erasure."""

    def __init__(self, driver, name, pause, path):
        super().__init__(driver, name, pause)
        self._path = path

    def step(self):
        try:
            self.driver.daemon.ctl("backup", self._path)
        except RuntimeError as error:
            if "overtaken" not in str(error):
                raise
        else:
            self.driver.count("backups")


class Reloader(LoopingClient):
    """Has the daemon load a changed configuration, or a broken one that it must refuse."""

    def __init__(self, driver, name, pause, settings):
        super().__init__(driver, name, pause)
        self._settings = settings

    def step(self):
        unused = f'[collections.unused]\nmax_age = "{self.random.randint(1, 99)}d"'
        addition, answer = self.random.choice(((unused, "reloaded"), ("[", "keeping the old")))
        daemon = self.driver.daemon
        with self.driver.without_kills(), self.driver.call("reload"):
            logged = len(daemon.log)
            daemon.configure(f"{self._settings}\n{addition}")
            os.kill(daemon.pid, signal.SIGHUP)
            daemon.await_log(answer, logged)
            daemon.configure(self._settings)


class ShortConnections(LoopingClient):
    """Connects and soon disconnects, sometimes in the middle of a request."""

    def __init__(self, driver, name, pause, collection):
        super().__init__(driver, name, pause)
        self._collection = collection.name

    def step(self):
        ways = self._ask, self._abandon_a_read, self._abandon_a_wait, self._send_half_a_frame
        self.random.choice(ways)()
        self.driver.count("connections")

    def _ask(self):
        with Client(self.driver.daemon.socket) as client:
            client.status()
            client.count(self._collection)

    def _abandon_a_read(self):
        with self.client.read(self._collection, Selection(follow=True)) as reader:
            next(reader)

    def _abandon_a_wait(self):
        """Follows a collection that never comes, under a name that the daemon has not seen."""
        self.client.read(f"absent-{self.random.getrandbits(64)}", Selection(follow=True)).close()

    def _send_half_a_frame(self):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(self.driver.daemon.socket)
            connection.sendall((40).to_bytes(4, "little") + bytes(20))
