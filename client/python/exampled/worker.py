"""Writing a worker: a script that the daemon runs in a sandbox to get examples from it.

    def examples(call: worker.Input) -> Iterator[TrainingExampleRecord]:
        for n in range(int(call.resumption_token or 0), 10):
            yield TrainingExampleRecord.of({"n": n}, token=str(n + 1))

    worker.run(examples)
"""

import argparse
import base64
import os
import socket
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import NoReturn

from ._connection.frame_socket import FrameSocket
from ._data.record import Appendable, record_to_wire
from ._errors import Error
from ._reading.selection import time_from_wire
from ._worker.dry_run import DryRun
from .proto import protocol_pb2 as wire
from .proto import worker_pb2

__all__ = ["FLUSH", "Failure", "Input", "run"]

_FRAME_BYTES = 128 << 10
# A frame is also sent once it is this many seconds old, so that a slow worker whose run times out
# has still made progress.
_FRAME_DELAY = 0.1


@dataclass(frozen=True)
class Input:
    """The daemon's request to a worker: which examples it wants, and where to resume."""

    population_name: str = ""
    task_name: str = ""
    collection_name: str = ""
    resumption_token: bytes | None = None
    """The worker's last token. Go on right after it. It is None in the first run."""
    erased_at: datetime | None = None
    """When the collection was last wholly erased or deleted. Make no examples of older data."""
    arguments: tuple[str, ...] = ()
    """The script's command-line arguments."""


class Failure(Exception):
    """An exception that fails the run with a code. Records up to the last token are kept."""

    def __init__(self, error_code: int, message: str = "") -> None:
        super().__init__(message)
        self.error_code = error_code


class _Flush:
    """The type of FLUSH."""


FLUSH = _Flush()
"""Records travel in batches. Yield this before a long pause, so that they commit meanwhile."""

_Worker = Callable[[Input], Iterable[Appendable | _Flush]]


def run(worker: _Worker) -> NoReturn:
    """Sends the examples or records that `worker` gives, and exits.

    Started by hand, it takes the input from its options (see --help), checks the records as the
    daemon would, and prints them as JSON Lines.
    """
    descriptor = os.environ.get("EXAMPLED_WORKER_FD")
    call, receiver = _call_by_hand() if descriptor is None else _call_from_daemon(int(descriptor))
    try:
        _send_records(worker, call, receiver)
    except Error as error:
        sys.exit(f"{os.path.basename(sys.argv[0])}: {error}")
    sys.exit(0)


class _DaemonOutput:
    """The sender of a worker's records to the daemon, which checks them and reports mistakes."""

    def __init__(self, connection: FrameSocket) -> None:
        self._connection = connection
        self._start_frame()

    def add(self, record: wire.TrainingExampleRecord) -> None:
        self._output.records.append(record)
        self._size += record.ByteSize() + 2
        if self._size >= _FRAME_BYTES or time.monotonic() >= self._due:
            self.flush()

    def flush(self) -> None:
        if frame := self._output.SerializeToString():
            self._connection.send(frame)
        self._start_frame()

    def end(self, error_code: int | None) -> None:
        # The daemon shows what was printed, and may kill this process soon after this message.
        sys.stdout.flush()
        self._output.end.CopyFrom(worker_pb2.WorkerEnd(error_code=error_code))
        self.flush()

    def _start_frame(self) -> None:
        self._output = worker_pb2.TrainingExamplesOutput()
        self._size = 0
        self._due = time.monotonic() + _FRAME_DELAY


def _send_records(worker: _Worker, call: Input, receiver: _DaemonOutput | DryRun) -> None:
    try:
        for item in worker(call):
            if isinstance(item, _Flush):
                receiver.flush()
            else:
                receiver.add(record_to_wire(item))
    except Failure as failure:
        if str(failure):
            print(failure, file=sys.stderr)
        receiver.end(failure.error_code)
    except Exception:
        receiver.flush()
        raise
    else:
        receiver.end(None)


def _call_from_daemon(descriptor: int) -> tuple[Input, _DaemonOutput | DryRun]:
    connection = FrameSocket(socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor))
    message = worker_pb2.TrainingExamplesInput()
    message.ParseFromString(connection.receive())
    call = Input(
        message.population_name,
        message.task_name,
        message.collection_name,
        message.resumption_token if message.HasField("resumption_token") else None,
        time_from_wire(message.erased_unix_ms),
        tuple(sys.argv[1:]),
    )
    return call, _DaemonOutput(connection)


def _call_by_hand() -> tuple[Input, _DaemonOutput | DryRun]:
    def base64_token(text: str) -> bytes:
        return base64.b64decode(text, validate=True)

    def unix_time(text: str) -> datetime:
        return datetime.fromtimestamp(int(text), timezone.utc)

    parser = argparse.ArgumentParser(
        description="A worker for exampled. Run by hand, it prints its records as JSON Lines.",
        epilog="Other arguments are the worker's own.",
        allow_abbrev=False,
    )
    for name in ("--population", "--task", "--collection"):
        parser.add_argument(name, metavar="NAME", default="")
    parser.add_argument("--after", metavar="TOKEN", type=os.fsencode, help="resume after this")
    parser.add_argument("--after-b64", metavar="TOKEN", type=base64_token, dest="after")
    parser.add_argument(
        "--erased-at", metavar="SECONDS", type=unix_time, help="when `erase --all` last ran"
    )
    parser.add_argument("--replace", action="store_true", help="as with replace = true")
    given, own = parser.parse_known_args()
    call = Input(
        given.population, given.task, given.collection, given.after, given.erased_at, tuple(own)
    )
    return call, DryRun(ignore_tokens=given.replace)
