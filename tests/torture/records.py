"""Records that all differ, and the digests by which a history knows them."""

import hashlib
import re
from array import array
from contextlib import suppress

import zstandard

from exampled import MAX_EXAMPLE_BYTES, FixedLen, TrainingExampleRecord, encode_example
from checker.history import NEVER, Sent

LABELS = range(5)
SCHEMA = {
    "n": FixedLen(int),
    "label": FixedLen(int),
    "user": FixedLen(bytes),
    "data": FixedLen(bytes),
}
USER = re.compile(rb"<user [a-z-]+ \d+>")

# Each run of records has users of its own, mixed, so that an erasure leaves scattered holes.
_RUN = 64
_USERS_IN_A_RUN = 4


def digest(data, token=None):
    hashed = hashlib.blake2b(data, digest_size=8)
    hashed.update(token or b"")
    return int.from_bytes(hashed.digest(), "little", signed=True)


def digests(records):
    """Returns the digests of records that were read."""
    return array("q", (digest(each.training_example, _producers_token(each)) for each in records))


def digests_of_rows(batch):
    """Returns the digests of the examples behind these tensors, which must have had no tokens."""
    rows = zip(*(batch[key].tolist() for key in SCHEMA))
    return array("q", (digest(encode_example(dict(zip(SCHEMA, row)))) for row in rows))


def frame(message):
    """Returns a protobuf message with its length in front, as it goes on a socket."""
    return message.ByteSize().to_bytes(4, "little") + message.SerializeToString()


def _pages(name, file):
    """Yields the number and the content of each page in the store's file or its write-ahead log."""
    if name.endswith("-wal"):
        for at in range(32, len(file) - 24, 24 + 8192):
            yield int.from_bytes(file[at : at + 4], "big"), file[at + 24 : at + 24 + 8192]
    else:
        yield from enumerate((file[at : at + 8192] for at in range(0, len(file), 8192)), 1)


def decompressed_frames(files):
    """Yields what each Zstandard frame decompresses to, given the store's files by their names."""
    pages = [page for name in sorted(files) for page in _pages(name, files[name])]
    newest = dict(pages)
    for _, page in pages:
        # A frame may go on in the overflow pages that this one links to, past their checksums.
        data = page[4:-4]
        for _ in range(8):
            page = newest.get(int.from_bytes(page[:4], "big"), b"")
            data += page[4:-4]
        for start in re.finditer(re.escape(zstandard.FRAME_HEADER), data[: 8184 + 3]):
            with suppress(zstandard.ZstdError):
                yield zstandard.ZstdDecompressor().decompressobj().decompress(data[start.start() :])


def where(labels):
    return labels and f"label in ({', '.join(map(str, labels))})"


def _producers_token(record):
    minted = record.resumption_token.startswith(b"ex1.")
    return record.producer_token if minted else record.resumption_token


class RecordGenerator:
    """Makes one writer's records."""

    def __init__(self, name, random):
        self._name, self._random = name, random
        self._made = 0

    def make(self, with_token):
        """Returns a record, and its entry for the history."""
        n, random = self._made, self._random
        self._made += 1
        number = n // _RUN * _USERS_IN_A_RUN + random.randrange(_USERS_IN_A_RUN)
        user, label = f"<user {self._name} {number}>".encode(), random.choice(LABELS)
        # The user is in it twice, since the end of a page may cut one copy.
        data = user + self._data()
        features = {"n": n, "label": label, "user": user, "data": data}
        example = encode_example(features)
        if (excess := len(example) - MAX_EXAMPLE_BYTES) > 0:
            example = encode_example(features | {"data": data[:-excess]})
        token = f"{self._name} {n}".encode() if with_token else None
        sent = Sent(digest(example, token), len(example), label, user)
        return TrainingExampleRecord(example, token), sent

    def _data(self):
        """Returns bytes that can be compressed half of the time."""
        (largest,) = self._random.choices((200, 4_000, 60_000), weights=(86, 12, 2))
        size = self._random.randrange(largest)
        return self._random.randbytes(size) if size % 2 else self._random.randbytes(2) * (size // 2)


def finished_users(batches):
    """Returns the users of one writer's newest acknowledged records who will get no more."""
    newest = []
    for batch in reversed(batches):
        if len(newest) >= 8 * _RUN:
            break
        if batch.acknowledged != NEVER:
            newest += reversed(batch.records)
    users = {each.user for each in newest[_RUN:]} - {each.user for each in newest[:_RUN]}
    return sorted(users)
