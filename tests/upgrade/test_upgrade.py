"""Every release must open, resume and answer what the earlier ones left."""

import base64
import json
import os
import socket
import subprocess
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict

from exampled import Selection
from exampled.proto import protocol_pb2
from saved_store import FOLDER, LARGE_STATE, SavedStore, receive_frame, run

pytestmark = [
    pytest.mark.parametrize(
        "saved", [SavedStore(path) for path in FOLDER.glob("format-*")], ids=lambda f: f.folder.name
    ),
    pytest.mark.skipif(os.geteuid() != 0, reason="the stored cursors and sources are root's"),
]

# Minted tokens are opaque, and those of a cursor random. Old ones are tested by being given.
MINTED = ("ex1.", base64.b64encode(b"ex1").decode())


def still_says(old, new):
    """Whether `new` has all that `old` has. A later release may add fields and reword messages."""
    if isinstance(old, dict):
        return all(key == "message" or key in new and still_says(old[key], new[key]) for key in old)
    if isinstance(old, list):
        return len(old) == len(new) and all(map(still_says, old, new))
    return old == new or all(str(each).startswith(MINTED) for each in (old, new))


def parsed(output):
    return [json.loads(line) if line[:1] in tuple("[{") else line for line in output.splitlines()]


def check_command(command, daemon, programs):
    status, output = run(programs, daemon.socket, command["arguments"], command["input"])
    assert status == command["status"], command["arguments"]
    assert still_says(parsed(command["output"]), parsed(output)), (command["arguments"], output)


def replies(frames):
    """Yields replies as dictionaries, without notices. A batch of tensors keeps its raw data."""
    for frame in frames:
        reply = protocol_pb2.Reply.FromString(frame[4:])
        if not reply.HasField("notice"):
            yield {**MessageToDict(reply), "data": reply.HasField("tensors") and next(frames)}


def commands_about_the_backup(saved):
    for command in saved.commands():
        if command["arguments"][0] == "append":
            break
        # The backup is from before the store's last collection.
        if command["arguments"][0] not in ("list", "check"):
            yield command


def flip_a_bit(data):
    """Flips a bit in the table of collections, which every command needs."""
    data[data.index(b"sourced")] ^= 1


def zero_the_first_page(data):
    page_size = int.from_bytes(data[16:18], "big")
    data[:page_size] = bytes(page_size)


def finds_damage(daemon):
    """Whether the daemon refuses to start because of damage, or starts and then fails `check`."""
    if not daemon.try_to_start():
        return "--repair" in daemon.log
    checked = subprocess.run(daemon.ctl_command("check"), capture_output=True)
    daemon.stop()
    return checked.returncode == 1


def test_commands_print_what_they_did(saved, daemon, programs):
    saved.serve(daemon, programs)
    for command in saved.commands():
        check_command(command, daemon, programs)


def test_the_recorded_requests_get_the_recorded_replies(saved, daemon, programs):
    saved.serve(daemon, programs)
    compared = 0
    for command in saved.commands():
        for frames in command["connections"]:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.connect(daemon.socket)
                for frame in frames:
                    connection.sendall(base64.b64decode(frame.get("request", "")))
                old = (base64.b64decode(frame["reply"]) for frame in frames if "reply" in frame)
                new = replies(iter(lambda: receive_frame(connection), b""))
                for expected in replies(old):
                    assert still_says(expected, reply := next(new)), (command["arguments"], reply)
                    compared += 1
    assert compared > 100


def test_a_cursors_state_and_a_sources_position_are_kept(saved, daemon, client, programs):
    saved.serve(daemon, programs)
    with client.read("c", Selection(cursor="trained")) as reader:
        assert reader.cursor_state == b"weights"
    if saved.format >= 2:
        with client.read("large", Selection(cursor="trained")) as reader:
            assert reader.cursor_state == LARGE_STATE
    with client.writer("sourced", source="log") as writer:
        assert writer.start_position == b"line 1"


@pytest.mark.parametrize("start_first", [False, True], ids=["at once", "after a start"])
@pytest.mark.parametrize("damage", [flip_a_bit, zero_the_first_page])
def test_a_damaged_store_is_repaired_with_nothing_lost(
    saved, daemon, programs, damage, start_first
):
    saved.unpack(daemon, programs)
    database = Path(daemon.state_dir) / "store.db"
    # The write-ahead log has newer copies of these pages, which would hide the damage. Without it,
    # the store holds what its backup does.
    database.with_name("store.db-wal").unlink()
    data = bytearray(database.read_bytes())
    damage(data)
    database.write_bytes(data)
    if start_first:
        assert finds_damage(daemon)
    daemon.repair()
    daemon.start()
    assert json.loads(daemon.ctl("check", "--json"))["problems"] == []
    for command in commands_about_the_backup(saved):
        check_command(command, daemon, programs)


def test_the_backup_is_restored_and_its_tokens_resume(saved, daemon, programs):
    daemon.restore(saved.serve(daemon, programs))
    for command in commands_about_the_backup(saved):
        check_command(command, daemon, programs)
