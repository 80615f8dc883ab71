"""Clients that each change a collection of their own in rounds, and read it after each round."""

import socket
from contextlib import suppress
from itertools import chain, count, islice

from checker.history import Change, ChangeLog, Round, Sent
from driver import TIMEOUT, LoopingClient
from exampled import NotFoundError, encode_example
from exampled.proto import protocol_pb2 as wire
from exampled.proto import schema_pb2, worker_pb2
from google.protobuf import text_format
from records import digest, digests, frame

_SCHEMA = text_format.Parse(
    'feature_map { key: "label" value { fixed_len_feature { dtype: DT_INT64 shape {} } } }',
    schema_pb2.ExampleParserConfiguration(),
).SerializeToString()


class Changer(LoopingClient):
    """The base of these clients. Its collection has its name."""

    def __init__(self, driver, name, pause, history):
        super().__init__(driver, name, pause)
        self._log = ChangeLog(name)
        history.change_logs.append(self._log)
        self._made = 0

    def make_round(self):
        """Sends some changes, and returns them with the answers that came."""
        raise NotImplementedError

    def step(self):
        changes, records = self.make_round(), []
        with suppress(NotFoundError), self.client.read(self.name) as reader:
            records = digests(reader)
        has_schema = self.client.get_schema(self.name) is not None
        self._log.rounds.append(Round(changes, records, has_schema))
        for change in changes:
            self.driver.count(f"{change.kind} by {self.name}", change.succeeded is not None)

    def choose_user(self):
        """Each round has two users of its own, and shares two with the round before it."""
        number = 2 * len(self._log.rounds) + self.random.randrange(4)
        return f"<user {self.name} {number}>".encode()

    def make_records(self, number, padding, fits=True):
        """Returns records for the wire, and their entries for the history."""
        records, entries = [], []
        for self._made in range(self._made + 1, self._made + number + 1):
            user = self.choose_user()
            features = {"n": self._made, "user": user, "padding": bytes(padding)}
            example = encode_example(features | ({"label": 0} if fits else {}))
            records.append(wire.TrainingExampleRecord(training_example=example))
            entries.append(Sent(digest(example), len(example), 0, user))
        return records, entries


class PipelinedChanger(Changer):
    """Sends each round's requests on a raw connection, all at once."""

    _KINDS = ["set schema", "set schema", "drop schema", "erase", "erase", "erase all", "delete"]

    def __init__(self, *args):
        super().__init__(*args)
        # One shuffle of the list after another, so that a short run has every kind.
        shuffles = (self.random.sample(self._KINDS, len(self._KINDS)) for _ in count())
        self._kinds = chain.from_iterable(shuffles)

    def make_round(self):
        # An append makes the collection, so there is one before every other change.
        pairs = [self._append(fits=True)]
        for kind in islice(self._kinds, self.random.randint(1, 3)):
            fits = kind != "set schema" and self.random.random() < 0.5
            pairs += [self._change(kind), self._append(fits)]
        changes, requests = map(list, zip(*pairs))
        self.driver.attempt("pipelined changes", lambda: self._exchange(changes, requests))
        return changes

    def _append(self, fits):
        padding = self.random.choice((10, 10, 20_000))
        records, entries = self.make_records(self.random.randint(1, 8), padding, fits)
        request = wire.Request(append=wire.Append(collection=self.name, records=records))
        return Change("append", entries, valid=fits), request

    def _change(self, kind):
        user, collection = self.choose_user(), self.name
        selection = wire.Selection(where=f'user == "{user.decode()}"')
        body = {
            "set schema": {"set_schema": {"collection": collection, "schema": _SCHEMA, "force": 1}},
            "drop schema": {"set_schema": {"collection": collection}},
            "erase": {"erase": {"collection": collection, "selection": selection}},
            "erase all": {"erase": {"collection": collection, "all": True}},
            "delete": {"delete": {"collection": collection}},
        }[kind]
        return Change(kind, user=user), wire.Request(**body)

    def _exchange(self, changes, requests):
        unanswered = dict(enumerate(changes, 2))
        requests = [wire.Request(hello=wire.Hello(version=1)), *requests]
        for number, request in enumerate(requests, 1):
            request.id = number
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
            connection.settimeout(TIMEOUT)
            connection.connect(self.driver.daemon.socket)
            connection.sendall(b"".join(map(frame, requests)))
            while unanswered:
                size = int.from_bytes(_read_exactly(replies, 4), "little")
                reply = wire.Reply.FromString(_read_exactly(replies, size))
                if reply.id in unanswered and not reply.HasField("notice"):
                    unanswered.pop(reply.id).succeeded = not reply.HasField("error")


def _read_exactly(file, size):
    data = file.read(size)
    if len(data) < size:
        raise ConnectionError("the daemon closed the connection")
    return data


class Replacer(Changer):
    """Runs a worker with `replace = true`, which sometimes fails, and erases or deletes between."""

    def __init__(self, *args, log):
        super().__init__(*args)
        self._worker_log = log

    def make_round(self):
        rounds = self._log.rounds
        if rounds and rounds[-1].records and self.random.random() < 0.4:
            kind, command = self.random.choice(
                (("erase all", ["erase", "--all"]), ("delete", ["delete"]))
            )
            return [self._run(Change(kind), *command, self.name, "--yes")]
        change, output = Change("replace", [], valid=self.random.random() < 0.75), b""
        for _ in range(self.random.randint(1, 4)):
            records, entries = self.make_records(self.random.randint(1, 40), 10_000)
            change.records += entries
            output += frame(worker_pb2.TrainingExamplesOutput(records=records))
        if not change.valid:
            output += frame(worker_pb2.TrainingExamplesOutput(end={"error_code": 7}))
        self._worker_log.write_bytes(output)
        return [self._run(change, "worker", "run", self.name)]

    def _run(self, change, *command):
        def run():
            try:
                self.driver.daemon.ctl("--retry-for", "0s", *command)
                change.succeeded = True
            except RuntimeError as error:
                if "code 7" not in str(error):
                    raise
                change.succeeded = False

        self.driver.attempt(change.kind, run)
        return change
