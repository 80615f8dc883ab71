"""Stores and tokens mean the same on x86-64, arm64 and armhf. scripts/test-ports runs these."""

import filecmp
import itertools
import json
import os
import shutil
import subprocess

import pytest

BUILDS = ["build", "build-arm64", "build-armhf"]
RECORDS = 3000
SELECTIONS = [
    [],
    ["--shuffle", 7],
    ["--shuffle", 2**64 - 1, "--epochs", 3],
    ["--shard", "2/3"],
    ["--where", "bucket(10) < 3 and x > 0.25"],
]


@pytest.fixture
def run_on(daemon, root):
    """Restarts the daemon on its store with one build's programs, which its ctl then uses too."""

    def switch(build):
        daemon.stop()
        daemon.programs = root / build / "bin"
        daemon.examplectl = daemon.programs / "examplectl"
        daemon.start()

    return switch


def lines(first, end):
    def line(n):
        record = {"n": n * 3**31, "x": n % 97 / 97, "text": "é" * (n % 700)}
        return json.dumps({"token": f"t{n}", **record} if n % 3 else record) + "\n"

    return "".join(map(line, range(first, end))).encode()


def answers(daemon, pin):
    """Returns all that a reader can see, with the tokens and where some of them resume."""
    seen = [daemon.ctl("check"), daemon.ctl("describe", "c", "--json")]
    seen.append([line["features"] for line in read(daemon, "--cursor", "k")])
    seen.append(read(daemon, "--after", pin, "--shard", "1/4"))
    for selection in SELECTIONS:
        whole = read(daemon, *selection)
        where = selection if "--where" in selection else []
        assert len(whole) > 500
        assert read(daemon, "--after", whole[499]["token"], *where) == whole[500:]
        seen.append(whole)
    return seen


def read(daemon, *options):
    return [json.loads(line) for line in daemon.ctl("read", "c", *options).splitlines()]


@pytest.mark.parametrize("writer, reader", itertools.permutations(BUILDS, 2))
def test_a_store_with_its_tokens_and_shuffles_moves_to_another_architecture(
    daemon, run_on, private_folder, writer, reader
):
    run_on(writer)
    daemon.ctl("append", "c", input=lines(0, RECORDS))
    daemon.ctl("erase", "c", "--where", "bucket(20) == 7", "--yes")
    daemon.ctl("read", "c", "--cursor", "k", "--shuffle", 5, "--limit", 1000, "--commit")
    pin = daemon.ctl("pin", "c", "--shuffle", 11).strip()
    expected = answers(daemon, pin)
    daemon.ctl("backup", private_folder / "backup")
    daemon.ctl("export", "c", private_folder / "first.tfrecord")

    # The kill leaves the other architecture a write-ahead log to recover.
    daemon.ctl("append", "other", input=lines(0, 10))
    daemon.ctl("delete", "other", "--yes")
    daemon.ctl("read", "c", "--cursor", "k", "--limit", 1)
    daemon.kill()
    run_on(reader)
    assert answers(daemon, pin) == expected
    daemon.restore(private_folder / "backup")
    assert answers(daemon, pin) == expected
    daemon.ctl("export", "c", private_folder / "second.tfrecord")
    assert filecmp.cmp(private_folder / "first.tfrecord", private_folder / "second.tfrecord", False)

    counts = json.loads(daemon.ctl("append", "c", "--json", input=lines(RECORDS - 3, RECORDS + 3)))
    assert counts == {"stored": 4, "duplicates": 2, "skipped": 0}
    expected = answers(daemon, pin)
    run_on(writer)
    assert answers(daemon, pin) == expected


def test_files_and_stores_pass_four_gibibytes_on_32_bits(daemon, client, run_on, private_folder):
    def ctl(*args):
        command = daemon.ctl_command(*args)
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def part(name, numbers):
        client.append(name, [{"n": n, "noise": os.urandom(50_000)} for n in numbers])
        ctl("export", name, private_folder / name)
        return (private_folder / name).read_bytes()

    body, tail = part("body", range(64)), part("tail", range(1000, 1010))
    copies = 2**32 // len(body) + 2
    large = private_folder / "large.tfrecord"
    with large.open("wb") as file:
        for _ in range(copies):
            file.write(body)

    run_on("build-armhf")
    assert json.loads(ctl("import", "c", large, "--json"))["stored"] == 64 * copies
    with large.open("ab") as file:
        file.write(tail)
    # The import resumes at an offset that needs more than 32 bits.
    assert json.loads(ctl("import", "c", large, "--json"))["stored"] == 10
    assert json.loads(ctl("status", "--json"))["store_bytes"] > 2**32
    ctl("export", "c", private_folder / "exported")
    assert filecmp.cmp(large, private_folder / "exported", False)
    large.unlink()
    (private_folder / "exported").unlink()
    shuffled = ctl("read", "c", "--shuffle", 3, "--limit", 200)
    ctl("backup", private_folder / "backup")

    run_on("build")
    assert ctl("read", "c", "--shuffle", 3, "--limit", 200) == shuffled
    daemon.stop()
    shutil.rmtree(daemon.state_dir)
    daemon.restore(private_folder / "backup")
    assert json.loads(ctl("check", "--json"))["records"] == 64 * copies + 10 + 64 + 10
