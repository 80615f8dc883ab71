"""The example trainers end with the same weights, however they and the daemon are killed.

They train on the first $EXAMPLED_TRAINER_RECORDS images of Fashion-MNIST, by default 10,001.
"""

import gzip
import os
import random
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import exampled.numpy
from exampled import Array, FixedLen, Selection

RECORDS = int(os.environ.get("EXAMPLED_TRAINER_RECORDS", 10_001))
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SCHEMA = {"image": Array("uint8", (28, 28)), "label": FixedLen(int)}


@pytest.fixture(autouse=True)
def fashion(client):
    folder = Path("/usr/share/datasets/fashion-mnist")
    images = gzip.open(folder / "train-images-idx3-ubyte.gz").read(16 + 784 * RECORDS)[16:]
    labels = gzip.open(folder / "train-labels-idx1-ubyte.gz").read(8 + RECORDS)[8:]
    with client.writer("fashion") as writer:
        for index, label in enumerate(labels):
            writer.append({"image": images[784 * index : 784 * (index + 1)], "label": label})


@pytest.fixture
def survives(daemon, client, wait_until, tmp_path, monkeypatch):
    """Runs an example unbroken, and then with kills. Returns the size of its checkpoint."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    started = []

    def start(name, cursor, arguments, ranks):
        command = [
            sys.executable,
            EXAMPLES / f"train_with_{name}.py",
            "fashion",
            cursor,
            *arguments,
        ]
        group = {"WORLD_SIZE": str(ranks), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
        for rank in range(ranks):
            environment = os.environ | (group | {"RANK": str(rank)} if ranks > 1 else {})
            with (tmp_path / f"output{rank}").open("w") as output:
                options = dict(env=environment, cwd=tmp_path, start_new_session=True)
                started.append(subprocess.Popen(command, stdout=output, **options))
        return started[-ranks:]

    def weights(processes):
        assert [process.wait(600) for process in processes] == [0] * len(processes)
        return re.search(r"^weights (\w+)$", (tmp_path / "output0").read_text(), re.M)[1]

    def kill(processes):
        for process in processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def cursor(name):
        return next((each for each in client.cursors("fashion") if each.name == name), None)

    def check(name, *arguments, ranks=1):
        expected, chance = weights(start(name, "unbroken", arguments, ranks)), random.Random(name)
        total, reached = cursor("unbroken").consumed, 0
        assert total > 2.5 * RECORDS
        for kills_daemon in (False, True):
            processes = start(name, "killed", arguments, ranks)
            goal = reached + chance.uniform(0.05, 0.25) * total
            wait_until(lambda: getattr(cursor("killed"), "consumed", 0) > goal, every=0.002)
            time.sleep(chance.uniform(0, 0.01))
            if kills_daemon:
                daemon.kill()
            kill(processes)
            if kills_daemon:
                daemon.start()
            reached = cursor("killed").consumed
            assert 0 < reached < total
        processes = start(name, "killed", arguments, ranks)
        wait_until(lambda: cursor("killed").consumed > reached)
        daemon.restart()
        assert weights(processes) == expected and cursor("killed").consumed == total
        return cursor("killed").state_bytes

    yield check
    kill(started)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def test_pytorch_with_workers(survives):
    survives("pytorch")


def test_two_ddp_ranks(survives):
    survives("ddp", ranks=2)


def test_lightning(survives):
    survives("lightning")


def test_accelerate_with_a_large_checkpoint(survives):
    assert survives("accelerate") > 30e6


def test_keras(survives):
    survives("keras")


def test_tflite(survives, tmp_path):
    subprocess.run(
        [sys.executable, EXAMPLES / "make_tflite_model.py", tmp_path / "model"], check=True
    )
    survives("tflite", tmp_path / "model")
    assert float(re.findall(r"loss (\S+)", (tmp_path / "output0").read_text())[-1]) < 1


def test_scikit_learn_and_jax_take_the_numpy_batches(client):
    import jax
    from sklearn.linear_model import SGDClassifier

    def load(where, **options):
        return exampled.numpy.DataLoader(
            client, "fashion", Selection(where=where), schema=SCHEMA, **options
        )

    model, training = SGDClassifier(random_state=0), load(
        "bucket(10) < 9", batch_size=64, shuffle=True
    )
    for _ in range(3):
        for batch in training:
            model.partial_fit(batch["image"].reshape(-1, 784) / 255, batch["label"], range(10))
    held_out = next(iter(load("bucket(10) == 9", batch_size=1000)))
    assert model.score(held_out["image"].reshape(-1, 784) / 255, held_out["label"]) > 0.6
    assert jax.jit(lambda batch: batch["label"].sum())(held_out) == np.sum(held_out["label"])
