"""Clients that send inputs with invalid records through a pipelined writer, and then resume."""

import json
import re
import subprocess
import time
from contextlib import suppress
from itertools import count

from checker.history import Upload
from driver import TIMEOUT, LoopingClient
from exampled import InvalidArgumentError, NotFoundError
from records import digest
from sample_input import SCHEMA


class Uploader(LoopingClient):
    """The base of the uploaders. Each upload goes to a new collection, which is then deleted.

    An input has several megabytes, so that batches are in flight behind the refused one.
    """

    def __init__(self, driver, name, pause, history, samples):
        super().__init__(driver, name, pause)
        self._history, self._samples = history, samples
        self._numbers = count()

    def send(self, collection, records):
        """Returns how many records the refusal says are stored, or None without a refusal."""
        raise NotImplementedError

    def resume(self, collection, records):
        """Sends the same input again, skipping invalid records."""
        raise NotImplementedError

    def step(self):
        collection, records = f"{self.name}-{next(self._numbers)}", self._make_input()
        self.client.set_schema(collection, SCHEMA)
        self.driver.wait(lambda: self.driver.under_way("bulk import"))
        reported = self.driver.retry("upload", lambda: self.send(collection, records))
        after_refusal = self._read(collection)
        self.driver.retry("resume", lambda: self.resume(collection, records))
        sent = [digest(record.text.encode()) if record.valid else None for record in records]
        upload = Upload(self.name, sent, reported, after_refusal, self._read(collection))
        self._history.uploads.append(upload)
        self.driver.count(f"uploads by {self.name}")
        with suppress(NotFoundError):  # An attempt that lost its answer had deleted it.
            self.driver.retry("delete", lambda: self.client.delete(collection))

    def _make_input(self):
        valid = self._samples.valid
        records = self.random.sample(valid, self.random.randint(len(valid) // 2, len(valid)))
        # The valid records before an early refusal make a small batch, which travels fastest.
        early = self.random.random() < 0.75
        first = self.random.randint(1, 3) if early else self.random.randrange(len(records))
        for index in (first, self.random.randint(first, len(records))):
            records.insert(index, self._samples.invalid)
        return records

    def _read(self, collection):
        with self.client.read(collection) as reader:
            return [digest(record.features()["text"][0]) for record in reader]


class PythonUploader(Uploader):
    """Uses the Python package's Writer, with a named source."""

    def send(self, collection, records):
        try:
            with self.client.writer(collection, source="input", max_delay=1) as writer:
                self._append_the_rest(writer, records)
        except InvalidArgumentError:
            return writer.counts.stored
        return None

    def resume(self, collection, records):
        with self.client.writer(collection, source="input", skip_invalid=True) as writer:
            self._append_the_rest(writer, records)

    def _append_the_rest(self, writer, records):
        start = int(writer.start_position or 0)
        for offset, record in enumerate(records[start:], start + 1):
            writer.append(record.example, position=str(offset))


class CommandUploader(Uploader):
    """Uses examplectl, which it sometimes kills while it resumes."""

    command = None

    def encode(self, records):
        raise NotImplementedError

    def send(self, collection, records):
        self._path.write_bytes(self.encode(records))
        try:
            self.driver.daemon.ctl(*self._arguments(collection))
        except RuntimeError as error:
            if said := re.search(r"before it are stored \(([\d,]+) new", str(error)):
                return int(said[1].replace(",", ""))
            raise
        return None

    def resume(self, collection, records):
        daemon, arguments = self.driver.daemon, [*self._arguments(collection), "--skip-invalid"]
        if self.random.random() < 0.5:
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(daemon.ctl_command(*arguments), **quiet) as process:
                time.sleep(self.random.uniform(0, self.driver.durations.get("resume", 0)))
                process.kill()
            self.driver.count("killed clients", process.returncode < 0)
        daemon.ctl(*arguments)

    @property
    def _path(self):
        return self._samples.folder / self.name

    def _arguments(self, collection):
        return ["--retry-for", f"{TIMEOUT}s", self.command, collection, self._path]


class ImportUploader(CommandUploader):
    """Uses `examplectl import`, which resumes at the file's offset."""

    command = "import"

    def encode(self, records):
        return b"".join(record.tfrecord for record in records)


class AppendUploader(CommandUploader):
    """Uses `examplectl append`, which starts again and relies on tokens to drop duplicates."""

    command = "append"

    def encode(self, records):
        lines = (
            json.dumps({"token": f"line {number}", "features": record.features}) + "\n"
            for number, record in enumerate(records)
        )
        return "".join(lines).encode()
