"""A store that an earlier release made, and the answers that it gave about that store."""

import json
import shutil
import socket
import struct
import subprocess
import tarfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent

# PROGRAMS stands for the folder of the built programs.
CONFIG = """
[collections.expired]
max_bytes = 200

[collections.packed]
compress = true

[collections.reservoir]
max_records = 64
keep = "reservoir"
keep_by = "label"

[workers.counter]
command = ["PROGRAMS/test_worker", "upto", "UPTO"]
collection = "worked"
population = "people"
task = "counting"
"""

# From format 2 on, a store has a cursor with this state, which is stored in several parts.
LARGE_STATE = bytes(range(251)) * 20_000


class SavedStore:
    """One of the format-N folders."""

    def __init__(self, folder):
        self.folder = folder
        self.format = int(folder.name.removeprefix("format-"))
        self.archive = folder / "store.tar.xz"
        self.answers = folder / "answers.jsonl"

    def commands(self):
        """Returns each command's arguments, input, exit status, output and frames."""
        return [json.loads(line) for line in self.answers.read_text().splitlines()]

    def unpack(self, daemon, programs):
        """Stops the daemon, and puts the store in place of its own."""
        daemon.stop()
        shutil.rmtree(daemon.state_dir)
        with tarfile.open(self.archive) as archive:
            archive.extractall(daemon.state_dir)
        configure(daemon, programs, upto=8)

    def serve(self, daemon, programs):
        """Starts the daemon on the store, and returns the path of the store's backup."""
        self.unpack(daemon, programs)
        daemon.start()
        return Path(daemon.state_dir) / "backup"


def configure(daemon, programs, upto):
    daemon.configure(CONFIG.replace("PROGRAMS", str(programs)).replace("UPTO", str(upto)))


def run(programs, socket_path, arguments, text):
    """Returns the exit status and the output of examplectl."""
    command = [programs / "examplectl", "--socket", socket_path, *arguments]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout


def receive_frame(connection):
    """Returns the next frame with its length, or nothing at the end."""
    header = connection.recv(4, socket.MSG_WAITALL)
    size = struct.unpack("<I", header)[0] if header else 0
    return header + (connection.recv(size, socket.MSG_WAITALL) if size else b"")
