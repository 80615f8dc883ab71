"""A worker that tries what its sandbox should allow and forbid, and stores what it found.

It speaks proto/worker.proto itself, so it needs only the standard library.
"""

import os
import socket
import struct
import sys


def field(number, payload):
    """A length-delimited protobuf field."""
    size, length = len(payload), b""
    while size >= 0x80:
        size, length = size >> 7, length + bytes([size & 0x7F | 0x80])
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


def outcome(attempt):
    try:
        attempt()
    except PermissionError:
        return "denied"
    except FileNotFoundError:
        return "absent"
    return "allowed"


# The unit alone allows all of these, so a denial is the sandbox's.
ATTEMPTS = {
    "input": lambda: open(sys.argv[1]).close(),
    "store": lambda: os.listdir("/var/lib/exampled"),
    "write": lambda: open("/tmp/written", "w").close(),
    "socket": lambda: socket.socket(socket.AF_UNIX).close(),
}

found = " ".join(f"{name}={outcome(attempt)}" for name, attempt in ATTEMPTS.items())
feature = field(1, field(1, found.encode()))
example = field(1, field(1, field(1, b"found") + field(2, feature)))
output = field(1, field(1, example) + field(2, b"done")) + field(2, b"")
os.write(int(os.environ["EXAMPLED_WORKER_FD"]), struct.pack("<I", len(output)) + output)
