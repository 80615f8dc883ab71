"""Trains one classifier on several hosts, each of which has its own part of Fashion-MNIST.

Usage, on each host: torchrun OPTIONS train_federated.py TASK ROUNDS [WEIGHTS_FILE]
"""

import sys
import time
from datetime import timedelta

import torch

import exampled
import exampled.federated

SCHEMA: dict[str, exampled.Array | exampled.FixedLen] = {
    "image": exampled.Array("uint8", (784,)),
    "label": exampled.FixedLen(int),
}


def make_model() -> torch.nn.Module:
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(784, 128), torch.nn.ReLU(), torch.nn.Linear(128, 10))


def train(model: torch.nn.Module, batches: list[exampled.Batch]) -> None:
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for batch in batches:
        scores = model(torch.from_numpy(batch["image"]) / 255)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(scores, torch.from_numpy(batch["label"])).backward()
        optimizer.step()


def main() -> None:
    name, rounds = sys.argv[1], int(sys.argv[2])
    torch.distributed.init_process_group("gloo", timeout=timedelta(seconds=60))
    model = make_model()
    task = exampled.federated.Task(
        exampled.Client(), "fashion", name, model, schema=SCHEMA, records=128, batch_size=32
    )
    while task.finished_rounds < rounds:
        if not task.run_round(lambda batches: train(model, batches)).hosts:
            time.sleep(10)  # No host has enough new records yet.
    if len(sys.argv) > 3:
        torch.save(model.state_dict(), sys.argv[3])
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
