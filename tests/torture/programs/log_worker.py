"""A worker that sends an application's log, whose entries are ready-made frames.

Each entry ends with a marker, "NAME OFFSET", that says where the entry begins. It speaks
proto/worker.proto itself, because importing the package would outlast most lives of the daemon.
"""

import os
import sys

_DAEMON = int(os.environ["EXAMPLED_WORKER_FD"])
_RESUMPTION_TOKEN = 4 << 3 | 2
_SUCCESS = b"\x02\x00\x00\x00\x12\x00"


def next_frame(file):
    """With its length. Empty at the end, and where the application is still writing."""
    header = file.read(4)
    length = int.from_bytes(header, "little")
    body = file.read(length)
    return header + body if len(header) == 4 and len(body) == length else b""


def resumption_token(message):
    """Every field of the input is a short string here."""
    while message and message[0] != _RESUMPTION_TOKEN:
        message = message[2 + message[1] :]
    return message and message[2 : 2 + message[1]]


with open(_DAEMON, "rb", closefd=False) as question:
    token = resumption_token(next_frame(question)[4:])
with open(sys.argv[1], "rb") as log, open(_DAEMON, "wb") as answer:
    if token:
        log.seek(int(token.split()[-1]))
        next_frame(log)
    while frame := next_frame(log):
        answer.write(frame)
    answer.write(_SUCCESS)
