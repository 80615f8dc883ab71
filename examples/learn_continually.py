"""Learns Fashion-MNIST as it arrives, two classes at a time, in a collection that has a quota.

Usage: python learn_continually.py COLLECTION [--rehearse SHARE] [--images N]

The daemon's configuration gives the collection `max_records = 2000`, and says what it keeps.
"""

import argparse
import gzip
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import exampled
from exampled import Array, FixedLen, Selection

FOLDER = Path("/usr/share/datasets/fashion-mnist")
SCHEMA: dict[str, Array | FixedLen] = {"image": Array("uint8", (784,)), "label": FixedLen(int)}
QUOTA = 2000
ARRIVING_AT_ONCE = 1000


def load(part: str) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    images = gzip.decompress((FOLDER / f"{part}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((FOLDER / f"{part}-labels-idx1-ubyte.gz").read_bytes())
    return np.frombuffer(images[16:], np.uint8).reshape(-1, 784), np.frombuffer(
        labels[8:], np.uint8
    )


class Network:
    """A perceptron with one hidden layer."""

    def __init__(self) -> None:
        random = np.random.default_rng(0)
        self.first = random.normal(0, 0.05, (784, 128)).astype(np.float32)
        self.second = random.normal(0, 0.05, (128, 10)).astype(np.float32)

    def accuracy(self, images: NDArray[np.uint8], labels: NDArray[np.uint8]) -> float:
        scores = np.maximum(images / np.float32(255) @ self.first, 0) @ self.second
        return float(np.mean(scores.argmax(1) == labels))

    def train(self, batch: exampled.Batch) -> None:
        inputs = batch["image"] / np.float32(255)
        hidden = np.maximum(inputs @ self.first, 0)
        scores = hidden @ self.second
        errors = np.exp(scores - scores.max(1, keepdims=True))
        errors /= errors.sum(1, keepdims=True)
        errors[np.arange(batch.rows), batch["label"]] -= 1
        errors *= 0.05 / 32
        self.first -= inputs.T @ (errors @ self.second.T * (hidden > 0))
        self.second -= hidden.T @ errors


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("collection")
    parser.add_argument("--rehearse", type=float)
    parser.add_argument("--images", type=int, default=60_000)
    options = parser.parse_args()
    client, name, network = exampled.Client(), options.collection, Network()
    images, labels = (each[: options.images] for each in load("train"))
    arrival = np.argsort(labels // 2, kind="stable")
    selection = Selection(cursor="learner", shuffle=0, rehearse=options.rehearse)

    client.set_schema(name, SCHEMA)
    for first in range(0, len(arrival), ARRIVING_AT_ONCE):
        new = arrival[first : first + ARRIVING_AT_ONCE]
        client.append(name, [{"image": images[i], "label": labels[i]} for i in new])
        with client.read_tensors(name, selection, batch_size=32) as reader:
            for batch in reader:
                network.train(batch)
            reader.commit()
        # On a device, hours pass here. Retention needs a second.
        while client.count(name) > QUOTA:
            time.sleep(0.05)
    print(f"accuracy {network.accuracy(*load('t10k')):.1%}")


if __name__ == "__main__":
    main()
