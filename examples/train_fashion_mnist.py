#!/usr/bin/env python3
"""Trains a softmax classifier on Fashion-MNIST, and may be killed at any moment.

The weights are committed together with the cursor, so it ends with the same weights however often
it was killed and started again.

Usage: train_fashion_mnist.py COLLECTION NAME
"""

import hashlib
import io
import sys

import numpy as np
from numpy.typing import NDArray

import exampled
from exampled import FixedLen, Selection

Floats = NDArray[np.float32]

SCHEMA = {"image": FixedLen(bytes), "label": FixedLen(int)}
TRAINING = "bucket(100) < 90"
EPOCHS = 3
BATCH_SIZE = 100
STEPS_PER_COMMIT = 35
STEPS_PER_REPORT = 150


def inputs(batch: exampled.Batch) -> Floats:
    """Returns the pixels, scaled from 0 to 1, and a constant 1 for the bias."""
    pixels = batch.uint8("image") / np.float32(255)
    return np.hstack([pixels, np.ones((batch.rows, 1), np.float32)])


def learn(weights: Floats, batch: exampled.Batch, rate: float) -> float:
    """Takes one step of gradient descent, and returns the loss before it."""
    x, rows, labels = inputs(batch), np.arange(batch.rows), batch["label"]
    logits = x @ weights
    probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    loss = -np.log(probabilities[rows, labels]).mean()
    probabilities[rows, labels] -= 1
    weights -= rate / batch.rows * (x.T @ probabilities)
    return float(loss)


def save(step: int, weights: Floats) -> bytes:
    file = io.BytesIO()
    np.savez(file, step=step, weights=weights)
    return file.getvalue()


def load(state: bytes | None) -> tuple[int, Floats]:
    if state is None:
        return 0, np.zeros((28 * 28 + 1, 10), np.float32)
    saved = np.load(io.BytesIO(state))
    return int(saved["step"]), saved["weights"]


def train(client: exampled.Client, collection: str, name: str) -> Floats:
    selection = Selection(cursor=name, shuffle=7, epochs=EPOCHS, where=TRAINING)
    with client.read_tensors(collection, selection, schema=SCHEMA, batch_size=BATCH_SIZE) as reader:
        step, weights = load(reader.cursor_state)
        print(f"starting at step {step}", flush=True)
        with client.event_log(name, first_step=step) as events:
            for batch in reader:
                loss = learn(weights, batch, rate=0.2 / (1 + step / 500))
                events.scalar(step, "loss", loss)
                step += 1
                if step % STEPS_PER_COMMIT == 0:
                    reader.commit(save(step, weights))
                if step % STEPS_PER_REPORT == 0:
                    print(f"step {step}: loss {loss:.3f}", flush=True)
        reader.commit(save(step, weights))
    return weights


def accuracy(client: exampled.Client, collection: str, weights: Floats) -> float:
    held_out = Selection(where=f"not ({TRAINING})")
    right = 0
    for batch in client.read_tensors(collection, held_out, schema=SCHEMA):
        right += np.count_nonzero((inputs(batch) @ weights).argmax(axis=1) == batch["label"])
    return right / client.count(collection, held_out)


def main(collection: str, name: str) -> None:
    with exampled.Client() as client:
        weights = train(client, collection, name)
        print(f"held-out accuracy {accuracy(client, collection, weights):.4f}")
        print(f"weights {hashlib.sha256(weights.tobytes()).hexdigest()}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
