"""The conformance driver of the Python client. ../README.md has its commands."""

import sys
from contextlib import suppress
from itertools import islice

import exampled
from exampled import FixedLen, Selection, TrainingExampleRecord, Window

CODES = {
    exampled.InvalidArgumentError: 3,
    exampled.NotFoundError: 5,
    exampled.AlreadyExistsError: 6,
    exampled.FailedPreconditionError: 9,
    exampled.AbortedError: 10,
    exampled.UnavailableError: 14,
}


def record(word, pad):
    if word == "bad":
        return TrainingExampleRecord(b"\xff")
    n, _, token = word.partition(":")
    return TrainingExampleRecord.of({"n": int(n), "pad": bytes(int(pad))}, token or None)


def values(item):
    if isinstance(item, exampled.Batch):
        return item["n"].tolist()
    return [each.features()["n"][0] for each in (item if isinstance(item, list) else [item])]


def pattern(size):
    return (bytes(range(251)) * (size // 251 + 1))[:size]


class Driver:
    """Each method is a command, and returns or yields the words of its result."""

    def __init__(self):
        self._open = []
        self._named = {}
        self._refusals = {}
        self._notices = []

    def connect(self, socket, seconds):
        while self._open:
            with suppress(exampled.Error):
                self._open.pop().close()
        self._notices.clear()
        self._client = exampled.Client(
            socket, retry_for=float(seconds), on_notice=self._notices.append
        )
        self._open.append(self._client)

    def append(self, collection, *words, pad=0):
        counts = self._client.append(collection, [record(word, pad) for word in words])
        return counts.stored, counts.duplicates

    def writer(self, name, collection, source=None, skip=False):
        refusals = self._refusals[name] = []
        writer = self._client.writer(
            collection, source=source, skip_invalid=bool(skip), on_refusal=refusals.append
        )
        self._keep(name, writer)
        return [writer.start_position.decode()]

    def write(self, name, *words, pad=0):
        for word in words:
            self._named[name].append(record(word, pad), position=word)

    def flush(self, name):
        self._named[name].flush()
        counts = self._named[name].counts
        return counts.stored, counts.duplicates, counts.skipped

    def refusals(self, name):
        return [refusal.index for refusal in self._refusals[name]]

    def read(self, name, collection, batch=256, limit=None, tensors=False, **options):
        parsers = {
            "shuffle": int,
            "epochs": int,
            "follow": bool,
            "shard": lambda text: tuple(map(int, text.split("/"))),
            "window": lambda text: Window(int(text)),
        }
        selection = Selection(**{key: parsers.get(key, str)(text) for key, text in options.items()})
        read = self._client.read_tensors if tensors else self._client.read
        more = {"schema": {"n": FixedLen(int)}} if tensors else {}
        limit = limit and int(limit)
        self._keep(name, read(collection, selection, batch_size=int(batch), limit=limit, **more))

    def take(self, name, count=None):
        for item in islice(self._named[name], count and int(count)):
            yield from values(item)

    def token(self, name):
        return [self._named[name].token.decode()]

    def missed(self, name):
        return [self._named[name].missed]

    def commit(self, name, state=None):
        self._named[name].commit(state and pattern(int(state)))

    def state(self, name):
        state = self._named[name].cursor_state
        return [
            "none" if state is None else len(state) if state == pattern(len(state)) else "wrong"
        ]

    def count(self, collection):
        return [self._client.count(collection)]

    def get(self, collection, *tokens):
        return values(self._client.get(collection, tokens))

    def erase(self, collection, *tokens):
        return [self._client.erase(collection, tokens)]

    def delete(self, collection):
        return [self._client.delete(collection)]

    def notices(self):
        yield "some" if self._notices else "none"
        self._notices.clear()

    def _keep(self, name, opened):
        self._named[name] = opened
        self._open.append(opened)


def main():
    driver = Driver()
    for line in sys.stdin:
        command, *words = line.split()
        options = dict(word.split("=", 1) for word in words if "=" in word)
        status, result = "ok", []
        try:
            plain = [word for word in words if "=" not in word]
            result.extend(getattr(driver, command)(*plain, **options) or ())
        except exampled.Error as error:
            print(error, file=sys.stderr)
            status = f"error {CODES.get(type(error), 2)}"
        print(status, *result, flush=True)


if __name__ == "__main__":
    main()
