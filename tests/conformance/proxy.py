"""A proxy between a client and a real daemon, which can break or rewrite any frame."""

import select
import socket
import threading
import time
from contextlib import suppress
from itertools import islice

from exampled.proto import protocol_pb2 as wire

# Field 1000, with three bytes.
UNKNOWN_FIELD = b"\xc2\x3e\x03new"
PAUSE = 0.004
SWAP_SECONDS = 0.2
MODES = "newer", "older", "alien", "busy", "reorder", "forgetful"


def framed(body):
    return len(body).to_bytes(4, "little") + body


class Proxy:
    """Numbers the frames of all connections, and applies `fault` to the one numbered `at`.

    Its `mode` is one of these, or None:

    newer      Adds an unknown field to each reply, and sends an unknown reply before it.
    older      Says Hello as the first release did.
    alien      Says Hello with an unknown version.
    busy       Turns every other connection away, as a daemon that has too many does.
    reorder    Swaps replies to appends that come close together.
    forgetful  Loses the reply to a deletion.
    """

    def __init__(self, path, target, fault=None, at=None):
        assert fault in (None, "cut", "tear", "delay", "stall"), fault
        self.socket = path
        self.swaps = 0
        self.mode = None
        self.fired = False
        self.stalled = threading.Event()
        self.frames = 0
        self._target, self._fault, self._at = target, fault, at
        self._lock = threading.Lock()
        self._links = []
        self._listener = socket.create_server(path, family=socket.AF_UNIX)
        threading.Thread(target=self._accept, daemon=True).start()

    def recover(self):
        """Ends a stall. The connections that it has caught are closed."""
        for link in self._links:
            link.cut()
        self.stalled.clear()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.recover()

    def next_fault(self):
        with self._lock:
            self.frames += 1
            if self.frames - 1 != self._at:
                return None
            self.fired = True
            return self._fault

    def _accept(self):
        with suppress(OSError):
            while True:
                link = Link(self, self._listener.accept()[0])
                self._links.append(link)
                link.start(self._target, self.mode == "busy" and len(self._links) % 2 == 0)


class Link:
    """One connection of the client, and its counterpart to the daemon."""

    def __init__(self, proxy, client):
        self._proxy = proxy
        self._client = client
        self._daemon = socket.socket(socket.AF_UNIX)

    def start(self, target, busy):
        threading.Thread(target=self._serve, args=(target, busy), daemon=True).start()

    def cut(self):
        for end in (self._client, self._daemon):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _serve(self, target, busy):
        requests = threading.Thread(
            target=self._pump, args=(read_frames(self._client), self._daemon), daemon=True
        )
        with self._client, self._daemon, suppress(OSError):
            if busy:
                error = wire.Error(code=14, message="there are too many connections")
                self._client.sendall(framed(wire.Reply(error=error).SerializeToString()))
                return
            self._daemon.connect(target)
            requests.start()
            self._pump(self._replies(), self._client)
            requests.join()

    def _pump(self, bodies, to):
        with suppress(OSError):
            for body in bodies:
                frame, fault = framed(body), self._proxy.next_fault()
                if self._proxy.stalled.is_set():
                    continue
                if fault in ("tear", "stall"):
                    to.sendall(frame[: len(frame) // 2])
                if fault in ("cut", "tear"):
                    break
                if fault == "stall":
                    self._proxy.stalled.set()
                elif fault == "delay":
                    middle = max(2, len(frame) // 2)
                    for piece in (frame[:2], frame[2:middle], frame[middle:]):
                        time.sleep(PAUSE)
                        to.sendall(piece)
                else:
                    to.sendall(frame)
        self.cut()

    def _replies(self):
        frames = read_frames(self._daemon)
        for body in frames:
            reply, mode = wire.Reply.FromString(body), self._proxy.mode
            kind = reply.WhichOneof("body")
            if mode == "forgetful" and kind == "deleted":
                return
            if kind == "hello" and mode in ("older", "alien"):
                reply.hello.CopyFrom(wire.Hello(version=1 if mode == "older" else 99))
                body = reply.SerializeToString()
            if mode == "newer":
                if kind != "hello":
                    yield wire.Reply(id=reply.id).SerializeToString() + UNKNOWN_FIELD
                getattr(reply, kind).MergeFromString(UNKNOWN_FIELD)
                for record in reply.batch.records:
                    record.MergeFromString(UNKNOWN_FIELD)
                body = reply.SerializeToString() + UNKNOWN_FIELD
            if mode == "reorder" and kind == "appended" and self._daemon_says_more():
                self._proxy.swaps += 1
                yield from islice(frames, 1)
            yield body
            if kind == "tensors":
                yield from islice(frames, 1)

    def _daemon_says_more(self):
        return bool(select.select([self._daemon], [], [], SWAP_SECONDS)[0])


def read_frames(connection):
    while len(header := connection.recv(4, socket.MSG_WAITALL)) == 4:
        size = int.from_bytes(header, "little")
        body = connection.recv(size, socket.MSG_WAITALL) if size else b""
        if len(body) < size:
            return
        yield body
