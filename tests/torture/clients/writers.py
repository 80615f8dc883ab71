"""Clients that add records, in each of the ways there are."""

import time

from exampled import Selection, TrainingExampleRecord
from exampled.proto import protocol_pb2, worker_pb2
from checker.history import Batch, Probe
from records import RecordGenerator, digests, frame
from driver import LoopingClient


class Writer(LoopingClient):
    """The base of the writers. `tokens` is the share of its records that have a token."""

    def __init__(self, driver, name, pause, collection, tokens=0.3):
        super().__init__(driver, name, pause)
        self.collection = collection
        self._generator = RecordGenerator(name, self.random)
        self._tokens = tokens

    def begin_batch(self, at_most, tokens=None):
        """Returns new records, and their entry in the history."""
        share = self._tokens if tokens is None else tokens
        count = self.random.randint(1, at_most)
        made = [self._generator.make(self.random.random() < share) for _ in range(count)]
        batch = Batch([sent for _, sent in made], time.monotonic())
        self.collection.batches.append(batch)
        records = [record for record, _ in made]
        tokens = sum(record.resumption_token is not None for record in records)
        self.driver.count(f"tokens of {self.collection.name}", tokens)
        return records, batch


class Producer(Writer):
    """Retries each batch until it is stored, in one of `ways` chosen at random."""

    feeds_others = True

    def __init__(self, *args, ways=("append", "pipeline", "resume", "resend"), **options):
        super().__init__(*args, **options)
        self._ways = [getattr(self, f"_{way}") for way in ways]
        self._offset = 0

    def step(self):
        batch = self.random.choice(self._ways)()
        batch.acknowledged = time.monotonic()

    def _append(self):
        """Makes one call, which the client library retries."""
        records, batch = self.begin_batch(20)
        with self.driver.call("append"):
            batch.counted = self.client.append(self.collection.name, records).stored
        return batch

    def _pipeline(self):
        """Keeps many small batches in flight, which the client library retries."""
        records, batch = self.begin_batch(80)
        with self.driver.call("pipeline"):
            with self.client.writer(self.collection.name, max_delay=0) as writer:
                for record in records:
                    writer.append(record)
                    time.sleep(0)  # Lets the writer's thread take what is there.
        batch.counted = writer.counts.stored
        return batch

    def _resume(self):
        """Acts as a producer that dies with the daemon, and resumes at its source's offset."""
        records, batch = self.begin_batch(80)
        first, self._offset = self._offset, self._offset + len(records)

        def send_the_rest():
            client = self.client_without_retries
            with client.writer(self.collection.name, source=self.name, max_delay=0) as writer:
                start = int(writer.start_position or 0)
                assert first <= start <= self._offset, "the source has lost its offset"
                for offset, record in enumerate(records[start - first :], start + 1):
                    writer.append(record, position=str(offset))
                    time.sleep(0)

        self.driver.retry("pipeline", send_the_rest)
        return batch

    def _resend(self):
        """Each try is a new append, so that only the tokens keep out a second copy."""
        records, batch = self.begin_batch(20, tokens=1)

        def send():
            counts = self.client_without_retries.append(self.collection.name, records)
            batch.counted = counts.stored + counts.duplicates

        self.driver.retry("append", send)
        return batch


class OneShotWriter(Writer):
    """Sends each batch once, ending with a marker, and later resumes from the tokens in them."""

    def __init__(self, *args):
        super().__init__(*args)
        self._resume_points = []

    def step(self):
        records, batch = self.begin_batch(30)
        marker = f"{self.name} marker {batch.records[0].digest}"
        sending = [*records, TrainingExampleRecord.of(None, marker)]
        client, name = self.client_without_retries, self.collection.name
        if self.driver.attempt("one-off", lambda: client.append(name, sending)):
            batch.acknowledged = time.monotonic()
            self._resume_points.append((marker, batch.records[-1].digest))
            if token := records[0].resumption_token:
                self._resume_points.append((token, batch.records[0].digest))
            self._probe()

    def _probe(self):
        token, after = self.random.choice(self._resume_points)
        selection, limit = Selection(after=token, follow=True), self.random.randint(1, 10)
        with self.driver.call("read"):
            with self.client.read(self.collection.name, selection, limit=limit) as reader:
                self.collection.probes.append(Probe(after, limit, digests(reader)))


class Application(Writer):
    """Adds to a log of its own, and has the daemon run the worker that reads it."""

    feeds_others = True

    def __init__(self, *args, log):
        super().__init__(*args)
        self._log = log

    def step(self):
        batches = [self._write_entry() for _ in range(self.random.randint(1, 8))]
        self.driver.retry("worker", lambda: self.driver.daemon.ctl("worker", "run", self.name))
        for batch in batches:
            batch.acknowledged = time.monotonic()
            self.driver.count("records from workers", len(batch.records))

    def _write_entry(self):
        """Its records have no tokens, so only the worker's last token prevents a repeat."""
        records, batch = self.begin_batch(20, tokens=0)
        wire = protocol_pb2.TrainingExampleRecord
        with self._log.open("ab") as log:
            marker = wire(resumption_token=f"{self.name} {log.tell()}".encode())
            examples = [wire(training_example=record.training_example) for record in records]
            entry = worker_pb2.TrainingExamplesOutput(records=[*examples, marker])
            log.write(frame(entry))
        self.driver.count(f"tokens of {self.collection.name}")
        return batch
