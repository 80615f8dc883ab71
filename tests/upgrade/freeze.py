"""Saves a store of a new format, with its answers. A saved one must never be made again.

First make `fill` and `questions` use what the new format adds. Then, for format 3:

    EXAMPLED_FREEZE=format-3 python3 -m pytest tests/upgrade/freeze.py
"""

import base64
import json
import os
import select
import socket
import tarfile
import threading
from pathlib import Path

from exampled import Selection
from saved_store import FOLDER, LARGE_STATE, SavedStore, configure, receive_frame, run

SCHEMA = "feature_map { key: 'n' value { fixed_len_feature { dtype: DT_INT64 shape {} } } }"


def lines(numbers, padding=0):
    """Returns JSON Lines. Every third has a producer's token."""
    features = ({"n": n, "text": ["é" * (n % 5) + "." * padding], "x": n / 4} for n in numbers)
    return "".join(
        json.dumps({"token": f"t{each['n']}" if each["n"] % 3 == 0 else None, "features": each})
        + "\n"
        for each in features
    )


def labelled(numbers):
    """Returns JSON Lines with tokens in no order, three unequal classes and two recordings."""
    return "".join(
        json.dumps(
            {
                "token": f"k{n * 7919 % 10007}",
                "features": {"n": n, "label": "aaaaaabbbc"[n % 10], "recording": n % 2},
            }
        )
        + "\n"
        for n in numbers
    )


def fill(daemon, programs, wait_until):
    """Uses every table, and returns tokens of every kind."""

    def ctl(line, text=""):
        return daemon.ctl(*line.split(), input=text.encode())

    def token_after(line):
        return json.loads(ctl(line).splitlines()[-1])["token"]

    configure(daemon, programs, upto=5)
    daemon.restart()
    ctl("append gone", lines(range(3)))
    tokens = {"deleted": token_after("read gone")}
    ctl("delete gone --yes")
    ctl("append c", lines(range(600)))
    ctl("append c", '{"token":"marker"}\n')
    ctl("append large", lines(range(4), padding=30_000))
    ctl("append expired", lines(range(12)))
    wait_until(lambda: int(ctl("count expired")) < 12)
    ctl("schema set c -", SCHEMA)
    ctl("worker run counter")
    daemon.ctl("erase", "c", "--where", "n >= 6 and n < 11", "--yes")
    tokens["plain"] = token_after("read c --limit 588")
    tokens["shuffled"] = token_after("read c --shuffle 7 --epochs 2 --limit 590")
    tokens["small shuffle"] = token_after("read worked --shuffle 7 --limit 2")
    tokens["shard"] = token_after("read c --shard 1/3 --limit 190")
    tokens["pin"] = ctl("pin c").strip()
    ctl("read c --cursor dealt --shuffle 3 --shard 0/2 --limit 290 --commit")
    ctl("read c --cursor dealt --shard 1/3 --limit 95 --commit")
    ctl("read c --cursor filtered --where bucket(n,10)<2 --limit 110 --commit")
    tokens["uncommitted"] = token_after("read c --cursor pending --limit 585")

    ctl("append packed", labelled(range(2000)))
    ctl("erase packed --where bucket(n,10)<9 --yes")
    ctl("append reservoir", labelled(range(500)))
    wait_until(lambda: int(ctl("count reservoir")) <= 64)
    ctl("append chosen", labelled(range(300)))
    ctl("read chosen --cursor rehearsing --rehearse 0.5 --shuffle 1 --commit")
    ctl("read chosen --cursor balancing --balance label --shuffle 2 --limit 280 --commit")
    tokens["balanced"] = token_after("read chosen --balance label --weight c=3 --limit 40")
    windows = "--window 4 --within recording --shuffle 5"
    tokens["window"] = token_after(f"read chosen {windows} --limit 9")
    # The orders that have begun must still find their records after these changes.
    ctl("erase chosen --token k7919 --yes")
    ctl("append chosen --replace", '{"token":"k0","features":{"n":0,"label":"c","recording":0}}')
    ctl("append chosen", labelled(range(300, 310)))
    ctl("read chosen --cursor rehearsing --limit 5 --commit")
    tokens["rehearsed"] = token_after("read chosen --after k5831 --rehearse 0.25 --limit 20")
    return tokens


def questions(tokens):
    """Yields command lines with their input. None of them changes what an earlier one prints."""
    for name in ("plain", "shuffled", "shard"):
        yield ["read", "c", "--after", tokens[name], "--limit", "12", "--batch", "5"], ""
    for name in ("balanced", "window", "rehearsed"):
        yield ["read", "chosen", "--after", tokens[name], "--limit", "12"], ""
    yield ["read", "worked", "--after", tokens["small shuffle"]], ""
    yield ["read", "c", "--after", tokens["pin"], "--shuffle", "9", "--shard", "2/100"], ""
    yield ["read", "gone", "--after", tokens["deleted"]], ""
    yield ["get", "c", "t3", tokens["plain"]], ""
    yield ["cursor", "commit", "c", "pending", tokens["uncommitted"]], ""
    for line in (
        "list --json",
        "check --json",
        "count c --json",
        "count c --scan --where bucket(100)<50",
        "read c --after t3 --limit 4",
        "read c --after t9 --limit 1",
        "read c --after marker",
        "read c --after unknown",
        "read expired --after t0",
        "read large --where n==2",
        "read c --tensors --batch 3 --limit 5",
        "read c --cursor dealt --shard 1/3",
        "read c --cursor filtered",
        "read c --cursor pending",
        "read c --cursor trained --limit 2",
        "schema show c",
        "describe expired --json",
        "worker run counter --json",
        "read worked",
        "read packed --shuffle 4 --limit 12",
        "read packed --after k7919 --limit 2",
        "count packed --by label --json",
        "read reservoir",
        "count chosen --by label --json",
        "get chosen k0",
        "read chosen --after k0 --limit 1",
        "read chosen --cursor balancing",
        "read chosen --cursor rehearsing",
        "sample chosen 12 --priority-exponent 1 --seed 6",
    ):
        yield line.split(), ""
    yield ["append", "c", "--json"], lines([3, 9, 600, 601])
    yield ["append", "c", "--json"], '{"token":"t3","features":{"other":1}}'
    yield ["erase", "c", "--where", "n < 2", "--yes", "--json"], ""
    yield ["read", "c", "--after", "marker"], ""
    yield ["read", "c", "--limit", "1"], ""


class RecordingProxy:
    """A socket that passes frames on to the daemon's, and notes them."""

    def __init__(self, path, daemon_path):
        self.connections = []
        self._daemon_path = daemon_path
        self._listener = socket.create_server(path, family=socket.AF_UNIX)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while True:
            client = self._listener.accept()[0]
            self.connections.append([])
            threading.Thread(target=self._relay, args=(client, self.connections[-1])).start()

    def _relay(self, client, frames):
        with client, socket.socket(socket.AF_UNIX) as server:
            server.connect(self._daemon_path)
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (frame := receive_frame(source)):
                    return
                kind = "request" if source is client else "reply"
                frames.append({kind: base64.b64encode(frame).decode()})
                (server if source is client else client).sendall(frame)


def test_freeze(daemon, client, programs, private_folder, wait_until):
    saved = SavedStore(FOLDER / os.environ["EXAMPLED_FREEZE"])
    saved.folder.mkdir()
    tokens = fill(daemon, programs, wait_until)
    with client.read("c", Selection(cursor="trained"), limit=300) as reader:
        assert len(list(reader)) == 300
        reader.commit(b"weights")
    with client.read("large", Selection(cursor="trained"), limit=1) as reader:
        assert len(list(reader)) == 1
        reader.commit(LARGE_STATE)
    client.set_priorities("chosen", ["k0", "k5831"], [500, 250])
    with client.writer("sourced", source="log") as writer:
        writer.append({"n": 1}, position="line 1")
    daemon.ctl("backup", Path(daemon.state_dir) / "backup")
    # Killed with a commit in its log, which a later release must recover.
    daemon.ctl("append", "logged", input=lines([1]).encode())
    daemon.kill()
    with tarfile.open(saved.archive, "w:xz") as archive:
        for name in ("store.db", "store.db-wal", "backup"):
            archive.add(Path(daemon.state_dir) / name, name)

    daemon.start()
    saved.serve(daemon, programs)
    proxy = RecordingProxy(str(private_folder / "proxy"), daemon.socket)
    with saved.answers.open("w") as answers:
        for arguments, text in questions(tokens):
            status, output = run(programs, private_folder / "proxy", arguments, text)
            connections, proxy.connections = proxy.connections, []
            command = {"arguments": arguments, "input": text, "status": status, "output": output}
            print(json.dumps({**command, "connections": connections}), file=answers)
