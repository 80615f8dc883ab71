"""Trains on Fashion-MNIST with Accelerate, and goes on exactly after a kill.

With its optimizer, the checkpoint has 38 MB.

Usage: python train_with_accelerate.py COLLECTION CURSOR
"""

import io
import sys
from hashlib import sha256

import torch
from accelerate import Accelerator
from torch import nn

import exampled
import exampled.torch
from exampled import Array, FixedLen, Selection

SCHEMA: dict[str, Array | FixedLen] = {"image": Array("uint8", (28, 28)), "label": FixedLen(int)}

accelerator = Accelerator()
torch.manual_seed(0)
loader = exampled.torch.DataLoader(
    exampled.Client(),
    sys.argv[1],
    Selection(cursor=sys.argv[2]),
    schema=SCHEMA,
    batch_size=128,
    shuffle=True,
)
model = nn.Sequential(nn.Flatten(), nn.Linear(784, 4000), nn.ReLU(), nn.Linear(4000, 10))
model, optimizer, loader = accelerator.prepare(model, torch.optim.Adam(model.parameters()), loader)
if loader.cursor_state:
    weights, moments = torch.load(io.BytesIO(loader.cursor_state))
    model.load_state_dict(weights)
    optimizer.load_state_dict(moments)


def commit() -> None:
    file = io.BytesIO()
    torch.save((model.state_dict(), optimizer.state_dict()), file)
    loader.commit(file.getvalue())


for epoch in range(loader.epoch, 3):
    for step, batch in enumerate(loader, 1):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(batch["image"] / 255), batch["label"])
        accelerator.backward(loss)
        optimizer.step()
        if step % 20 == 0:
            commit()
    commit()
print(
    "weights",
    sha256(b"".join(p.detach().cpu().numpy().tobytes() for p in model.parameters())).hexdigest(),
)
