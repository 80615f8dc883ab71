"""Trains on Fashion-MNIST with Lightning, and goes on exactly after a kill.

Usage: python train_with_lightning.py COLLECTION CURSOR
"""

import sys
from hashlib import sha256
from typing import Any

import lightning
import torch
from torch import nn

import exampled
import exampled.lightning
import exampled.torch
from exampled import Array, FixedLen, Selection

SCHEMA: dict[str, Array | FixedLen] = {"image": Array("uint8", (28, 28)), "label": FixedLen(int)}


class Classifier(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Flatten(), nn.Linear(784, 128), nn.ReLU(), nn.Dropout(0.2), nn.Linear(128, 10)
        )

    def training_step(self, batch: dict[str, Any]) -> Any:
        return nn.functional.cross_entropy(self.layers(batch["image"] / 255), batch["label"])

    def validation_step(self, batch: dict[str, Any]) -> None:
        right = self.layers(batch["image"] / 255).argmax(1) == batch["label"]
        self.log("accuracy", right.float().mean(), prog_bar=True, batch_size=len(right))

    def configure_optimizers(self) -> Any:
        return torch.optim.Adam(self.parameters())


def load(selection: Selection, shuffle: bool) -> exampled.torch.DataLoader:
    return exampled.torch.DataLoader(
        exampled.Client(), sys.argv[1], selection, schema=SCHEMA, batch_size=64, shuffle=shuffle
    )


lightning.seed_everything(0)
training = load(Selection(cursor=sys.argv[2], where="bucket(10) < 9"), shuffle=True)
validation = load(Selection(where="bucket(10) == 9"), shuffle=False)
model, checkpoint = Classifier(), exampled.lightning.Checkpoint(training, every_n_steps=20)
trainer = lightning.Trainer(
    max_epochs=3, callbacks=[checkpoint], logger=False, enable_checkpointing=False
)
trainer.fit(model, training, validation)
print(
    "weights",
    sha256(b"".join(p.detach().cpu().numpy().tobytes() for p in model.parameters())).hexdigest(),
)
