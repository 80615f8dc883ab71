"""Trains on Fashion-MNIST with Keras on any back end, and goes on exactly after a kill.

Usage: python train_with_keras.py COLLECTION CURSOR
"""

import sys
from hashlib import sha256

import keras
from keras import layers

import exampled
import exampled.keras
from exampled import Array, FixedLen, Selection

SCHEMA: dict[str, Array | FixedLen] = {"image": Array("uint8", (28, 28)), "label": FixedLen(int)}


def load(selection: Selection, shuffle: bool) -> exampled.keras.Dataset:
    return exampled.keras.Dataset(
        exampled.Client(),
        sys.argv[1],
        selection,
        schema=SCHEMA,
        x="image",
        y="label",
        batch_size=64,
        shuffle=shuffle,
    )


keras.utils.set_random_seed(0)
training = load(Selection(cursor=sys.argv[2], where="bucket(10) < 9"), shuffle=True)
validation = load(Selection(where="bucket(10) == 9"), shuffle=False)
model = keras.Sequential([keras.Input((28, 28)), layers.Rescaling(1 / 255), layers.Flatten()])
for layer in (layers.Dense(128, "relu"), layers.Dropout(0.2), layers.Dense(10, "softmax")):
    model.add(layer)
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
checkpoint = exampled.keras.Checkpoint(training, every_n_steps=20)
model.fit(training, validation_data=validation, epochs=3, callbacks=[checkpoint], verbose=2)
print("weights", sha256(b"".join(array.tobytes() for array in model.get_weights())).hexdigest())
