"""One store from its first record to the verdict on it."""

import json
import time
from contextlib import contextmanager
from pathlib import Path

import exampled
from checker import check
from history import Contents, History, Inspection, Readout
from readers import START
from records import USER, digests
from stage import Stage
from writers import Application, Producer


class Scene:
    """`workers` gives each worker's collection by its name. The daemon must not be running."""

    def __init__(self, daemon, seed, collections, workers):
        self.daemon, self.stage = daemon, Stage(daemon, seed)
        self.history = History(collections)
        self._workers = workers
        self._logs = Path(daemon.state_dir).with_name("logs")
        self._logs.mkdir(exist_ok=True)
        self._actors = []
        settings = [_retention(collection) for collection in collections]
        for name, collection in workers.items():
            (self._logs / name).write_bytes(b"")
            settings.append(Application.settings(name, collection, self._logs / name))
        daemon.configure("\n".join(settings))

    def open(self):
        self.daemon.start()
        with exampled.Client(self.daemon.socket) as client:
            for collection in self.history.collections:
                client.append(collection.name, [exampled.TrainingExampleRecord.of(None, START)])

    def cast(self, kind, name, pause, *args, **options):
        self._actors.append(kind(self.stage, name, pause, *args, **options))

    def cast_application(self, name, pause):
        self.cast(Application, name, pause, self._workers[name], log=self._logs / name)

    @contextmanager
    def playing(self):
        # A follower needs new records to complete its step, so those that feed it stop last.
        feeding = [actor for actor in self._actors if isinstance(actor, (Producer, Application))]
        with self.stage.playing(feeding):
            with self.stage.playing([actor for actor in self._actors if actor not in feeding]):
                yield
        self._disconnect()

    def inspect_files(self):
        """While no daemon runs."""
        inspection = Inspection(time.monotonic(), set())
        for path in Path(self.daemon.state_dir).rglob("*"):
            if path.is_file():
                inspection.users.update(USER.findall(path.read_bytes()))
        self.history.inspections.append(inspection)

    def judge(self, wait_until):
        """Lets the readers catch up, stops the daemon, and returns the read-out if all is well."""
        with exampled.Client(self.daemon.socket) as client:
            wait_until(lambda: self._within_quotas(client))
            # The files as a crash leaves them, since a clean stop would tidy up.
            self.daemon.kill()
            self.inspect_files()
            self.daemon.configure("")
            self.daemon.start()
            for actor in self._actors:
                actor.finish()
            readout = self._read_out(client)
        self._disconnect()
        self.daemon.stop()
        self.inspect_files()
        violations = check(self.history, readout)
        assert not violations, "\n".join(f"{kind}: {detail}" for kind, detail in violations)
        return readout

    def _disconnect(self):
        for actor in self._actors:
            actor.close()

    def _within_quotas(self, client):
        sizes = {info.name: info.bytes for info in client.collections()}
        collections = self.history.collections
        return all(sizes[each.name] <= each.max_bytes for each in collections if each.max_bytes)

    def _read_out(self, client):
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
        return Readout(now, collections, counts, checked["problems"])


def _retention(collection):
    lines = [f"[collections.{collection.name}]"]
    if collection.max_bytes is not None:
        lines.append(f'max_bytes = "{collection.max_bytes}B"')
    if collection.max_age is not None:
        lines.append(f'max_age = "{collection.max_age}s"')
    return "\n".join(lines)
