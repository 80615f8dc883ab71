"""Trains a TensorFlow Lite model on Fashion-MNIST, and goes on exactly after a kill.

Usage: python train_with_tflite.py COLLECTION CURSOR MODEL, where make_tflite_model.py made MODEL
"""

import sys
from hashlib import sha256

import numpy as np
import tensorflow as tf

import exampled
import exampled.numpy
from exampled import Array, FixedLen, Selection

SCHEMA: dict[str, Array | FixedLen] = {"image": Array("uint8", (28, 28)), "label": FixedLen(int)}

loader = exampled.numpy.DataLoader(
    exampled.Client(),
    sys.argv[1],
    Selection(cursor=sys.argv[2]),
    schema=SCHEMA,
    batch_size=64,
    shuffle=True,
)
interpreter = tf.lite.Interpreter(sys.argv[3])
train, save, restore = map(interpreter.get_signature_runner, ("train", "save", "restore"))
if loader.cursor_state:
    restore(state=np.frombuffer(loader.cursor_state, np.float32))


def state() -> bytes:
    return bytes(save(unused=np.zeros((), np.float32))["state"].tobytes())


for epoch in range(loader.epoch, 3):
    for step, batch in enumerate(loader, 1):
        loss = train(image=batch["image"], label=batch["label"])["loss"]
        if step % 20 == 0:
            loader.commit(state())
    loader.commit(state())
    print(f"epoch {epoch}: loss {loss:.3f}")
print("weights", sha256(state()).hexdigest())
