"""Rates of PyTorch loaders over shuffled Fashion-MNIST, as JSON. Usage: loader.py SOCKET"""

import json
import sys
import time
from typing import Any

import torch

import exampled
import exampled.torch
from exampled import Array, FixedLen

BATCH = 64
SCHEMA: dict[str, Array | FixedLen] = {"image": Array("uint8", (28, 28)), "label": FixedLen(int)}


def rate(loader: Any, label: int | str) -> float:
    start = time.perf_counter()
    return sum(len(batch[label]) for batch in loader) / (time.perf_counter() - start)


def measure(client: exampled.Client) -> dict[str, float]:
    ours = exampled.torch.DataLoader(
        client, "fashion", schema=SCHEMA, batch_size=BATCH, shuffle=True
    )
    batches = list(ours)
    tensors = [torch.cat([batch[key] for batch in batches]) for key in SCHEMA]
    theirs = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(*tensors), BATCH, True)
    rate(theirs, 1)  # Each loader has now had one epoch to warm up.
    return {"exampled": rate(ours, "label"), "TensorDataset": rate(theirs, 1)}


if __name__ == "__main__":
    print(json.dumps(measure(exampled.Client(sys.argv[1]))))
