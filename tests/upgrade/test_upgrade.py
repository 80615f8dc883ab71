"""Every release must open, resume and answer what the earlier ones left."""

import base64
import json
import os
import socket

import pytest
from google.protobuf.json_format import MessageToDict

from exampled import Selection
from exampled.proto import protocol_pb2
from frozen import FOLDER, Frozen, receive_frame, run

pytestmark = [
    pytest.mark.parametrize(
        "frozen", [Frozen(path) for path in FOLDER.glob("format-*")], ids=lambda f: f.folder.name
    ),
    pytest.mark.skipif(os.geteuid() != 0, reason="the stored cursors and sources are root's"),
]

# Minted tokens are opaque, and those of a cursor random. Old ones are tested by being given.
MINTED = ("ex1.", base64.b64encode(b"ex1").decode())


def still_says(old, new):
    """A later release may add fields, and reword messages."""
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
    """As dictionaries, without notices. The data after a batch of tensors stays as it is."""
    for frame in frames:
        reply = protocol_pb2.Reply.FromString(frame[4:])
        if not reply.HasField("notice"):
            yield {**MessageToDict(reply), "data": reply.HasField("tensors") and next(frames)}


def test_commands_print_what_they_did(frozen, daemon, programs):
    frozen.thaw(daemon, programs)
    for command in frozen.commands():
        check_command(command, daemon, programs)


def test_the_recorded_requests_get_the_recorded_replies(frozen, daemon, programs):
    frozen.thaw(daemon, programs)
    compared = 0
    for command in frozen.commands():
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


def test_a_cursors_state_and_a_sources_position_are_kept(frozen, daemon, client, programs):
    frozen.thaw(daemon, programs)
    with client.read("c", Selection(cursor="trained")) as reader:
        assert reader.cursor_state == b"weights"
    with client.writer("sourced", source="log") as writer:
        assert writer.start_position == b"line 1"


def test_the_backup_is_restored_and_its_tokens_resume(frozen, daemon, programs):
    daemon.restore(frozen.thaw(daemon, programs))
    for command in frozen.commands():
        if command["arguments"][0] == "append":
            break
        # The backup is from before the store's last collection.
        if command["arguments"][0] not in ("list", "check"):
            check_command(command, daemon, programs)
