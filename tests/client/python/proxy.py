"""A proxy in front of a real daemon, which can delay, reorder, cut or drop its replies."""

import socket
import threading
from contextlib import suppress

from exampled.proto import protocol_pb2 as wire


class Proxy:
    """Passes each reply to `on_reply(reply, frame)`, and sends on the bytes that it returns.

    If it returns None, the connection is closed. Reads of tensors are not supported.
    """

    def __init__(self, daemon, on_reply):
        self.socket = daemon.socket + ".proxy"
        self.connections = 0
        self._target = daemon.socket
        self._on_reply = on_reply
        self._listener = socket.create_server(self.socket, family=socket.AF_UNIX)

    def __enter__(self):
        _start(self._accept)
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.connections += 1
                _start(self._serve, client)

    def _serve(self, client):
        with client, socket.socket(socket.AF_UNIX) as daemon, suppress(OSError):
            daemon.connect(self._target)
            _start(_copy, client, daemon)
            while header := daemon.recv(4, socket.MSG_WAITALL):
                body = daemon.recv(int.from_bytes(header, "little"), socket.MSG_WAITALL)
                if (data := self._on_reply(wire.Reply.FromString(body), header + body)) is None:
                    break
                client.sendall(data)
            client.shutdown(socket.SHUT_RDWR)


def _copy(source, target):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
        target.shutdown(socket.SHUT_RDWR)


def _start(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()
