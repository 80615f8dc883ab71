"""Exports that carry identities, and exports into a folder, as TFRecord and as Parquet."""

import json
import os
import subprocess
import sys
from itertools import count, product

import pytest

import exampled
from exampled import Selection, TrainingExampleRecord

FORMATS = "tfrecord", "parquet"
RENAMES = "rename,renameat,renameat2"


@pytest.fixture(params=FORMATS)
def tool(request, daemon):
    """Runs the command line that has this format, and returns its result."""
    program = (
        [daemon.examplectl] if request.param == "tfrecord" else [sys.executable, "-m", "exampled"]
    )

    def run(*arguments, check=True, wrapper=()):
        done = subprocess.run(
            [*wrapper, *program, *map(str, arguments)], capture_output=True, text=True
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    return run


def numbers(client, collection):
    return sorted(each.features()["n"][0] for each in client.read(collection))


def finished_files(folder):
    return sorted(file for file in folder.iterdir() if not file.name.startswith("."))


def test_identities_differ_among_devices_and_are_the_same_in_every_export(
    tool, daemon, client, tmp_path
):
    for device, first in (("a", 0), ("b", 10)):
        client.append(device, [TrainingExampleRecord.of({"n": first}, "t1"), {"n": first + 1}])
    tool("export", "a", tmp_path / "1", "--origin", "a")
    daemon.restart()
    client.append("a", [{"n": 2}])
    client.erase("a", where="n == 1")
    tool("export", "a", tmp_path / "2", "--origin", "a", "--shuffle", 1, "--cursor", "k")
    tool("export", "b", tmp_path / "3", "--origin", "b")
    # A device that starts afresh uses the same tokens and positions for other records.
    client.delete("b")
    client.append("b", [TrainingExampleRecord.of({"n": 20}, "t1")])
    tool("export", "b", tmp_path / "4", "--origin", "b")
    report = json.loads(tool("import", "all", tmp_path, "--json").stdout)
    assert (report["stored"], report["duplicates"]) == (6, 1)
    assert numbers(client, "all") == [0, 1, 2, 10, 11, 20]
    assert all(list(each.features()) == ["n"] for each in client.read("all"))


def test_a_restored_device_gives_new_records_new_identities(daemon, fill, tmp_path):
    def identities():
        lines = daemon.ctl("read", "c", "--origin", "a").splitlines()
        return [json.loads(line)["token"] for line in lines]

    fill(0, 1)
    daemon.ctl("backup", tmp_path / "backup")
    fill(1, 2)
    before = identities()
    daemon.restore(tmp_path / "backup")
    daemon.ctl("append", "c", input=b'{"n":2}')
    assert identities()[0] == before[0] and identities()[1] != before[1]


@pytest.mark.parametrize("form", ["jsonl", "csv", "tfrecord"])
def test_each_format_of_read_carries_the_identities(daemon, client, fill, form):
    fill(0, 3)
    command = daemon.ctl_command("read", "c", "--origin", "robot-7", "--format", form)
    for _ in range(2):
        daemon.ctl("import", "all", "-", input=subprocess.check_output(command))
    assert daemon.ctl("read", "all") == daemon.ctl("read", "c", "--origin", "robot-7")
    assert daemon.ctl("read", "all", "--origin", "gateway") == daemon.ctl("read", "all")
    assert next(client.read("all")).resumption_token.startswith(b"robot-7/")


def test_the_largest_example_comes_back_with_the_same_bytes(daemon, client, tmp_path):
    example = exampled.encode_example({"pad": bytes(51_177)})
    example = exampled.encode_example({"pad": bytes(51_177 + 51_200 - len(example))})
    client.append("c", [example, b""])
    daemon.ctl("export", "c", tmp_path / "file", "--origin", "x" * 128)
    daemon.ctl("import", "all", tmp_path / "file")
    assert [each.training_example for each in client.read("all")] == [example, b""]
    assert len(example) == 51_200


def test_a_folder_gets_a_new_file_only_for_what_is_new(tool, client, fill, tmp_path):
    export = "export", "c", f"{tmp_path}/out/", "--cursor", "k", "--json"
    for begin, end, files in ((0, 0, 0), (0, 3, 1), (3, 3, 1), (3, 5, 2), (5, 6, 3)):
        fill(begin, end)
        report = json.loads(tool(*export).stdout)
        assert (report["records"], len(report["files"])) == (end - begin, int(end > begin))
        assert len(list((tmp_path / "out").iterdir())) == files
    tool("import", "all", tmp_path / "out")
    assert numbers(client, "all") == list(range(6))


def test_a_folder_refuses_what_would_lose_something(tool, client, fill, tmp_path):
    fill(0, 3)
    client.read("c", Selection(cursor="trainer")).commit(b"weights")
    for options, complaint in (
        ([], "needs --cursor"),
        (["--cursor", "k", "--shard", "0/2"], "--shard"),
        (["--cursor", "k", "--origin", "a/b"], "origin"),
        (["--cursor", "k", "--epochs", "2"], "repeats records"),
        (["--cursor", "trainer"], "holds a state"),
    ):
        assert complaint in tool("export", "c", tmp_path, *options, check=False).stderr
    assert not list(tmp_path.iterdir())
    assert client.read("c", Selection(cursor="trainer")).cursor_state == b"weights"


def test_a_full_disk_leaves_no_file_and_the_cursor_where_it_was(tool, client, tmp_path):
    client.append("c", [{"n": n, "pad": os.urandom(1000)} for n in range(50)])
    export = "export", "c", tmp_path, "--cursor", "k"
    limited = "sh", "-c", 'trap "" XFSZ; ulimit -f 8; exec "$@"', "sh"
    assert "too large" in tool(*export, check=False, wrapper=limited).stderr
    assert not list(tmp_path.iterdir())
    assert "50 records" in tool(*export).stdout


@pytest.mark.parametrize(
    "tool, calls",
    [*product(FORMATS, ["fsync", RENAMES]), ("tfrecord", "sendto")],
    indirect=["tool"],
)
def test_after_a_kill_at_any_step_each_record_is_in_one_finished_file(
    tool, client, tmp_path, calls
):
    for step in count(1):
        name, outbox, sent = f"c{step}", tmp_path / f"outbox{step}", tmp_path / f"sent{step}"
        sent.mkdir()
        export = "export", name, f"{outbox}/", "--cursor", "k"
        killer = "strace", "-o", os.devnull, "-e", f"inject={calls}:signal=KILL:when={step}"
        killed = False
        for n, wrapper in enumerate([(), killer, killer, ()]):
            client.append(name, [{"n": n}])
            killed |= tool(*export, check=not wrapper, wrapper=wrapper).returncode != 0
            for file in finished_files(outbox):  # An uploader takes them away at any time.
                file.rename(sent / file.name)
        tool("import", f"all{step}", sent)
        assert numbers(client, f"all{step}") == [0, 1, 2, 3] and not list(outbox.iterdir()), step
        if not killed:
            break
    assert step > 1


def test_an_export_that_was_cut_off_waits_for_its_folder(tool, client, fill, tmp_path):
    fill(0, 3)
    outbox = tmp_path / "outbox"
    export = "export", "c", f"{outbox}/", "--cursor", "k", "--origin", "_a"
    tool(*export, check=False, wrapper=("strace", "-e", f"inject={RENAMES}:signal=KILL"))
    outbox.rename(tmp_path / "away")
    assert "has been moved" in tool(*export, check=False).stderr
    (tmp_path / "away").replace(outbox)
    tool(*export)
    tool("import", "all", outbox)
    assert numbers(client, "all") == [0, 1, 2]


def test_a_record_is_a_duplicate_however_its_files_order_their_columns(daemon, client, tmp_path):
    daemon.ctl("append", "c", input=b'{"a":1,"b":2} {"b":3,"a":4}')
    for where in ("b > 0", "b > 2"):
        table = daemon.ctl("read", "c", "--origin", "r", "--format", "csv", "--where", where)
        daemon.ctl("import", "all", "-", input=table.encode())
    assert client.count("all") == 2
