"""Trains on Fashion-MNIST with PyTorch and workers, and goes on exactly after a kill.

Usage: python train_with_pytorch.py COLLECTION CURSOR
"""

import io
import sys
from hashlib import sha256

import torch
from torch import nn

import exampled
import exampled.torch
from exampled import Array, FixedLen, Selection

SCHEMA: dict[str, Array | FixedLen] = {"image": Array("uint8", (28, 28)), "label": FixedLen(int)}

torch.manual_seed(0)
loader = exampled.torch.DataLoader(
    exampled.Client(),
    sys.argv[1],
    Selection(cursor=sys.argv[2]),
    schema=SCHEMA,
    batch_size=64,
    shuffle=True,
    num_workers=2,
)
model = nn.Sequential(
    nn.Flatten(), nn.Linear(784, 128), nn.ReLU(), nn.Dropout(0.2), nn.Linear(128, 10)
)
optimizer = torch.optim.Adam(model.parameters())
if loader.cursor_state:
    weights, moments, random_state = torch.load(io.BytesIO(loader.cursor_state))
    model.load_state_dict(weights)
    optimizer.load_state_dict(moments)
    torch.set_rng_state(random_state)


def commit() -> None:
    file = io.BytesIO()
    torch.save((model.state_dict(), optimizer.state_dict(), torch.get_rng_state()), file)
    loader.commit(file.getvalue())


for epoch in range(loader.epoch, 3):
    for step, batch in enumerate(loader, 1):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(batch["image"] / 255), batch["label"]).backward()
        optimizer.step()
        if step % 20 == 0:
            commit()
    commit()
print(
    "weights",
    sha256(b"".join(p.detach().cpu().numpy().tobytes() for p in model.parameters())).hexdigest(),
)
