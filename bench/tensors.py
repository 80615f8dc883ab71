"""The loads that run in Python. Each prints its rates as a JSON object.

Usage: tensors.py store SOCKET RECORDS | exampled SOCKET | tf.data FOLDER
"""

import importlib
import json
import os
import random
import sys
import time
from collections.abc import Iterable
from typing import Any

import exampled

BATCH = 256
EPOCHS = 5
FLOATS = [f"float{i}" for i in range(13)]
LISTS = [f"list{i}" for i in range(7)]
RAW = "Fashion-MNIST, raw batches"
FASHION = "tensors into Python, Fashion-MNIST"
MIXED = "tensors into Python, 13 floats and 7 lists"


def rate(batch_sizes: Iterable[int]) -> float:
    start = time.perf_counter()
    return sum(batch_sizes) / (time.perf_counter() - start)


def store(socket: str, records: int) -> dict[str, float]:
    draw = random.Random(1)
    with exampled.Client(socket).writer("mixed") as writer:
        for _ in range(records):
            example: dict[str, Any] = {name: draw.random() for name in FLOATS}
            for name in LISTS:
                example[name] = [draw.randrange(100_000) for _ in range(draw.randint(1, 5))]
            writer.append(example)
    return {}


def from_exampled(socket: str) -> dict[str, float]:
    client = exampled.Client(socket)
    every = exampled.Selection(epochs=EPOCHS)
    fashion = {"image": exampled.FixedLen(bytes), "label": exampled.FixedLen(int)}
    mixed: dict[str, exampled.FixedLen | exampled.VarLen] = {}
    mixed.update({name: exampled.FixedLen(float) for name in FLOATS})
    mixed.update({name: exampled.VarLen(int) for name in LISTS})
    images = client.read_tensors("fashion", every, schema=fashion, batch_size=BATCH)
    rates = {FASHION: rate(min(len(b.uint8("image")), len(b["label"])) for b in images)}
    rows = client.read_tensors("mixed", every, schema=mixed, batch_size=BATCH)
    rates[MIXED] = rate(len(batch.tensors()["float0:values"]) for batch in rows)
    return rates


def from_tf_data(folder: str) -> dict[str, float]:
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    tf: Any = importlib.import_module("tensorflow")

    def batches(name: str, features: dict[str, Any] | None = None) -> Any:
        data = tf.data.TFRecordDataset(os.path.join(folder, name)).repeat(EPOCHS).batch(BATCH)
        if features:
            data = data.map(lambda batch: tf.io.parse_example(batch, features), tf.data.AUTOTUNE)
        data = data.prefetch(tf.data.AUTOTUNE)
        next(iter(data))  # Its start-up is not counted.
        return data

    fashion = {
        "image": tf.io.FixedLenFeature([], tf.string),
        "label": tf.io.FixedLenFeature([], tf.int64),
    }
    mixed = {name: tf.io.FixedLenFeature([], tf.float32) for name in FLOATS}
    mixed.update({name: tf.io.VarLenFeature(tf.int64) for name in LISTS})
    # Its tensors stay tensors: turning them into NumPy arrays would only slow it.
    return {
        RAW: rate(batch.shape[0] for batch in batches("fashion")),
        FASHION: rate(batch["label"].shape[0] for batch in batches("fashion", fashion)),
        MIXED: rate(batch["float0"].shape[0] for batch in batches("mixed", mixed)),
    }


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["store", socket, records]:
            print(json.dumps(store(socket, int(records))))
        case ["exampled", socket]:
            print(json.dumps(from_exampled(socket)))
        case ["tf.data", folder]:
            print(json.dumps(from_tf_data(folder)))
        case _:
            sys.exit(__doc__)
