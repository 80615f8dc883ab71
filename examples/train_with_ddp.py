"""Trains on Fashion-MNIST with two ranks, and goes on exactly after a kill.

Usage: torchrun --nproc-per-node 2 train_with_ddp.py COLLECTION CURSOR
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

torch.distributed.init_process_group("gloo")
torch.manual_seed(0)
loader = exampled.torch.DataLoader(
    exampled.Client(),
    sys.argv[1],
    Selection(cursor=sys.argv[2]),
    schema=SCHEMA,
    batch_size=64,
    shuffle=True,
)
layers = nn.Sequential(nn.Flatten(), nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10))
model = nn.parallel.DistributedDataParallel(layers)
optimizer = torch.optim.Adam(model.parameters())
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
        nn.functional.cross_entropy(model(batch["image"] / 255), batch["label"]).backward()
        optimizer.step()
        if step % 10 == 0:
            commit()
    commit()
print(
    "weights",
    sha256(b"".join(p.detach().cpu().numpy().tobytes() for p in model.parameters())).hexdigest(),
)
torch.distributed.destroy_process_group()
