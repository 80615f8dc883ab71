"""Clients that add records, in each of the ways there are."""

import shutil
import sys
import time
from pathlib import Path

from exampled import Selection, TrainingExampleRecord
from exampled.proto import protocol_pb2, worker_pb2
from history import Batch, Probe
from records import Maker, digests
from stage import Actor


class Writer(Actor):
    """`tokens` is the share of its records that have one."""

    def __init__(self, stage, name, pause, collection, tokens=0.3):
        super().__init__(stage, name, pause)
        self.collection = collection
        self._maker = Maker(name, self.random)
        self._tokens = tokens

    def begin_batch(self, at_most, tokens=None):
        """New records, and their entry in the history."""
        share = self._tokens if tokens is None else tokens
        count = self.random.randint(1, at_most)
        made = [self._maker.make(self.random.random() < share) for _ in range(count)]
        batch = Batch([sent for _, sent in made], time.monotonic())
        self.collection.batches.append(batch)
        records = [record for record, _ in made]
        tokens = sum(record.resumption_token is not None for record in records)
        self.stage.count(f"tokens of {self.collection.name}", tokens)
        return records, batch


class Producer(Writer):
    """Sees each batch through, by one of `ways` at random."""

    def __init__(self, *args, ways=("append", "pipeline", "resume", "resend"), **options):
        super().__init__(*args, **options)
        self._ways = [getattr(self, f"_{way}") for way in ways]
        self._position = 0

    def step(self):
        batch = self.random.choice(self._ways)()
        batch.acknowledged = time.monotonic()

    def _append(self):
        """The client sends it again by itself."""
        records, batch = self.begin_batch(20)
        with self.stage.call("append"):
            batch.counted = self.client.append(self.collection.name, records).stored
        return batch

    def _pipeline(self):
        """Many small batches are under way at once, and the client sends them again by itself."""
        records, batch = self.begin_batch(80)
        with self.stage.call("pipeline"):
            with self.client.writer(self.collection.name, max_delay=0) as writer:
                for record in records:
                    writer.append(record)
                    time.sleep(0)  # Lets the writer's thread take what is there.
        batch.counted = writer.counts.stored
        return batch

    def _resume(self):
        """As a producer that dies with the daemon: it asks its named source where to go on."""
        records, batch = self.begin_batch(80)
        first, self._position = self._position, self._position + len(records)

        def send_the_rest():
            writer = self.impatient.writer(self.collection.name, source=self.name, max_delay=0)
            with writer:
                start = int(writer.start_position or 0)
                assert first <= start <= self._position, "the source has lost its position"
                for position, record in enumerate(records[start - first :], start + 1):
                    writer.append(record, position=str(position))
                    time.sleep(0)

        self.stage.insist("pipeline", send_the_rest)
        return batch

    def _resend(self):
        """Each try is a new append, so that only the tokens keep out a second copy."""
        records, batch = self.begin_batch(20, tokens=1)

        def send():
            counts = self.impatient.append(self.collection.name, records)
            batch.counted = counts.stored + counts.duplicates

        self.stage.insist("append", send)
        return batch


class Gambler(Writer):
    """Sends each batch once, ending with a marker, and later resumes from the tokens in them."""

    def __init__(self, *args):
        super().__init__(*args)
        self._places = []

    def step(self):
        records, batch = self.begin_batch(30)
        marker = f"{self.name} marker {batch.records[0].digest}"
        sending = [*records, TrainingExampleRecord.of(None, marker)]
        name = self.collection.name
        if self.stage.attempt("one-off", lambda: self.impatient.append(name, sending)):
            batch.acknowledged = time.monotonic()
            self._places.append((marker, batch.records[-1].digest))
            if token := records[0].resumption_token:
                self._places.append((token, batch.records[0].digest))
            self._probe()

    def _probe(self):
        token, after = self.random.choice(self._places)
        selection, limit = Selection(after=token, follow=True), self.random.randint(1, 10)
        with self.stage.call("read"):
            with self.client.read(self.collection.name, selection, limit=limit) as reader:
                self.collection.probes.append(Probe(after, limit, digests(reader)))


class Application(Writer):
    """Adds to a log of its own, and has the daemon run the worker that reads it."""

    def __init__(self, *args, log):
        super().__init__(*args)
        self._log = log

    @staticmethod
    def settings(name, collection, log):
        # A copy, since a worker has no capabilities and may not be able to reach the checkout.
        script = shutil.copy(Path(__file__).with_name("log_worker.py"), log.parent)
        return f"""
            [workers.{name}]
            command = ["{sys.executable}", "-I", "-S", "{script}", "{log}"]
            collection = "{collection.name}"
            read_only = ["{log.parent}", "{sys.prefix}"]
            every = "1s"
            """

    def step(self):
        batches = [self._write_entry() for _ in range(self.random.randint(1, 8))]
        self.stage.insist("worker", lambda: self.stage.daemon.ctl("worker", "run", self.name))
        for batch in batches:
            batch.acknowledged = time.monotonic()
            self.stage.count("records from workers", len(batch.records))

    def _write_entry(self):
        """Records without tokens, so that nothing but the worker's position keeps out a repeat."""
        records, batch = self.begin_batch(20, tokens=0)
        wire = protocol_pb2.TrainingExampleRecord
        with self._log.open("ab") as log:
            marker = wire(resumption_token=f"{self.name} {log.tell()}".encode())
            examples = [wire(training_example=record.training_example) for record in records]
            entry = worker_pb2.TrainingExamplesOutput(records=[*examples, marker])
            log.write(entry.ByteSize().to_bytes(4, "little") + entry.SerializeToString())
        self.stage.count(f"tokens of {self.collection.name}")
        return batch
