"""One store under test: its configuration, its clients, and the check at the end."""

import json
import shutil
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import exampled
from checker import check
from checker.history import Contents, FinalState, History, Inspection
from clients.readers import START
from clients.writers import Application
from driver import Driver
from records import USER, decompressed_frames, digests


class Scenario:
    """Configures a daemon that is not running yet, runs clients against it, and checks the result.

    `workers` maps each scheduled worker's name to its collection, and `settings` maps a
    collection's name to more lines for its table.
    """

    def __init__(self, daemon, seed, collections=(), workers=None, settings=None):
        self.daemon, self.driver = daemon, Driver(daemon, seed)
        self.history = History(list(collections))
        self.settings = ""
        self._workers = workers or {}
        self._logs = Path(daemon.state_dir).with_name("logs")
        self._logs.mkdir(exist_ok=True)
        self._clients = []
        for collection in collections:
            more = (settings or {}).get(collection.name)
            self.configure_retention(
                collection.name, collection.max_bytes, collection.max_age, more
            )
        for name, collection in self._workers.items():
            self.configure_worker(name, collection.name, 'every = "1s"')

    def configure_retention(self, collection, max_bytes, max_age=None, more=None):
        self._configure(f"[collections.{collection}]")
        if max_bytes is not None:
            self._configure(f'max_bytes = "{max_bytes}B"')
        if max_age is not None:
            self._configure(f'max_age = "{max_age}s"')
        if more is not None:
            self._configure(more)

    def configure_worker(self, name, collection, setting):
        """Adds a worker that sends the entries of a log, and returns the log's path."""
        log = self._logs / name
        log.write_bytes(b"")
        # A copy, since a worker has no capabilities and may not be able to reach the checkout.
        script = shutil.copy(Path(__file__).with_name("programs") / "log_worker.py", self._logs)
        self._configure(
            f"[workers.{name}]",
            f'command = ["{sys.executable}", "-I", "-S", "{script}", "{log}"]',
            f'collection = "{collection}"',
            f'read_only = ["{self._logs}", "{sys.prefix}"]',
            setting,
        )
        return log

    def start(self):
        self.daemon.start()
        with exampled.Client(self.daemon.socket) as client:
            for collection in self.history.collections:
                client.append(collection.name, [exampled.TrainingExampleRecord.of(None, START)])

    def add(self, kind, name, pause, *args, **options):
        """Adds a client, whose class is `kind`."""
        self._clients.append(kind(self.driver, name, pause, *args, **options))

    def add_application(self, name, pause):
        self.add(Application, name, pause, self._workers[name], log=self._logs / name)

    @contextmanager
    def running(self):
        try:
            with self.driver.running([each for each in self._clients if each.feeds_others]):
                with self.driver.running([each for each in self._clients if not each.feeds_others]):
                    yield
        finally:
            self._disconnect()

    def inspect_files(self):
        """Notes whose records are in the store's files. The daemon must not be running."""
        inspection = Inspection(time.monotonic(), set())
        paths = Path(self.daemon.state_dir).rglob("*")
        files = {str(path): path.read_bytes() for path in paths if path.is_file()}
        for data in (*files.values(), *decompressed_frames(files)):
            inspection.users.update(USER.findall(data))
        self.history.inspections.append(inspection)

    def verify(self, wait_until):
        """Lets the readers catch up, stops the daemon, and runs the checker on what they saw.

        Returns the final state if no promise was broken.
        """
        with exampled.Client(self.daemon.socket) as client:
            wait_until(lambda: self._within_quotas(client))
            # Inspects the files as a crash leaves them, since a clean stop would checkpoint.
            self.daemon.kill()
            self.inspect_files()
            self.daemon.configure("")
            self.daemon.start()
            for each in self._clients:
                each.finish()
            final = self._read_final_state(client)
        self._disconnect()
        self.daemon.stop()
        self.inspect_files()
        if violations := check(self.history, final):
            raise AssertionError("\n".join(["promises were broken:", *_summarize(violations)]))
        return final

    def _configure(self, *lines):
        self.settings += "".join(f"{line}\n" for line in lines)
        self.daemon.configure(self.settings)

    def _disconnect(self):
        for each in self._clients:
            each.close()

    def _within_quotas(self, client):
        sizes = {info.name: info.bytes for info in client.collections()}
        collections = self.history.collections
        return all(sizes[each.name] <= each.max_bytes for each in collections if each.max_bytes)

    def _read_final_state(self, client):
        now, collections = time.monotonic(), {}
        for info in client.collections():
            counts = {
                "list": info.records,
                "count": client.count(info.name),
                "count --scan": client.count(info.name, exampled.Selection(where="has(n)")),
            }
            collections[info.name] = Contents(digests(client.read(info.name)), counts, info.bytes)
        checked = json.loads(self.daemon.ctl("check", "--json"))
        counts = {"status": client.status().records, "check": checked["records"]}
        return FinalState(now, collections, counts, checked["problems"])


def _summarize(violations):
    """Returns a line for each kind of violation of each client, with its first case."""
    cases = defaultdict(list)
    for kind, detail in violations:
        cases[kind, detail.partition(":")[0]].append(detail)
    return [f"[{kind}] {each[0]} ({len(each)} in all)" for (kind, _), each in cases.items()]
