"""Large records that are encoded once, so that clients can make big inputs cheaply."""

from typing import NamedTuple

from exampled import Client, FixedLen, encode_example

SCHEMA = {"n": FixedLen(int), "text": FixedLen(bytes)}
_RECORDS = 400
_TEXT_BYTES = 16_000
_TFRECORD_OVERHEAD = 16


class Sample(NamedTuple):
    """One record, in each of the forms that writers take."""

    features: dict
    example: bytes
    tfrecord: bytes

    @property
    def text(self):
        return self.features["text"]

    @property
    def valid(self):
        return "n" in self.features


class Samples:
    """Records that fit SCHEMA and all differ, one record that does not, and a folder for files."""

    def __init__(self, daemon, folder, random):
        self.folder = folder
        rows = [{"n": n, "text": random.randbytes(_TEXT_BYTES // 2).hex()} for n in range(_RECORDS)]
        rows.append({"text": "without n"})
        examples = [encode_example(row) for row in rows]
        # examplectl adds TFRecord's checksums, which would take Python seconds.
        with Client(daemon.socket) as client:
            with client.writer("samples") as writer:
                for example in examples:
                    writer.append(example)
            daemon.ctl("export", "samples", folder / "samples")
            client.delete("samples")
        with (folder / "samples").open("rb") as file:
            frames = [file.read(len(example) + _TFRECORD_OVERHEAD) for example in examples]
        *self.valid, self.invalid = map(Sample, rows, examples, frames)
