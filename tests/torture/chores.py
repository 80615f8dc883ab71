"""Clients that neither write nor read for the record: erasure, backups, and passing visits."""

import socket
import time

from exampled import Client, Selection
from history import Erasure
from records import finished_users
from stage import Actor


class Eraser(Actor):
    """Erases one user at a time, but never the first record's, so that it leaves only holes."""

    def __init__(self, stage, name, pause, collection):
        super().__init__(stage, name, pause)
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
        self.stage.insist("erase", lambda: self.stage.daemon.ctl(*command))
        erasure.acknowledged = time.monotonic()


class Archivist(Actor):
    """Keeps the newest backup that no erasure overtook."""

    def __init__(self, stage, name, pause, path):
        super().__init__(stage, name, pause)
        self._path = path

    def step(self):
        try:
            self.stage.daemon.ctl("backup", self._path)
        except RuntimeError as error:
            if "overtaken" not in str(error):
                raise
        else:
            self.stage.count("backups")


class Visitor(Actor):
    """Connects and leaves, politely or not."""

    def __init__(self, stage, name, pause, collection):
        super().__init__(stage, name, pause)
        self._collection = collection.name

    def step(self):
        self.random.choice((self._ask, self._leave_a_read, self._leave_a_wait, self._mumble))()
        self.stage.count("visits")

    def _ask(self):
        with Client(self.stage.daemon.socket) as client:
            client.status()
            client.count(self._collection)

    def _leave_a_read(self):
        with self.client.read(self._collection, Selection(follow=True)) as reader:
            next(reader)

    def _leave_a_wait(self):
        """For a collection that never comes, under a name that the daemon has not seen."""
        self.client.read(f"absent-{self.random.getrandbits(64)}", Selection(follow=True)).close()

    def _mumble(self):
        """Half a frame."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(self.stage.daemon.socket)
            connection.sendall((40).to_bytes(4, "little") + bytes(20))
