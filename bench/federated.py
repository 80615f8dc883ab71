"""Measures a federated round's training time and its overhead, with a process for each host.

Usage: python federated.py ROUNDS SOCKET...   Each socket's daemon gets a collection of images.
"""

import json
import multiprocessing
import os
import statistics
import sys
import tempfile
import time

import numpy as np
import torch

import exampled
import exampled.federated

RECORDS = 512
SCHEMA: dict[str, exampled.Array | exampled.FixedLen] = {
    "image": exampled.Array("uint8", (1, 28, 28)),
    "label": exampled.FixedLen(int),
}


def host(rank: int, rounds: int, sockets: list[str], meeting: str) -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    client, random = exampled.Client(sockets[rank]), np.random.default_rng(rank)
    client.set_schema("c", SCHEMA)
    with client.writer("c") as writer:
        for n in range(rounds * RECORDS):
            writer.append(
                {"image": random.integers(256, size=(1, 28, 28), dtype=np.uint8), "label": n % 10}
            )
    torch.distributed.init_process_group("gloo", meeting, rank=rank, world_size=len(sockets))
    nn = torch.nn
    model = nn.Sequential(
        *(nn.Conv2d(1, 32, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(1600, 128), nn.ReLU(), nn.Linear(128, 10)),
    )
    training: list[float] = []
    overhead: list[float] = []

    def train(batches: list[exampled.Batch]) -> None:
        # The barriers keep the wait for hosts that share the cores out of the overhead.
        torch.distributed.barrier()
        start, optimizer = time.perf_counter(), torch.optim.SGD(model.parameters(), lr=0.01)
        for batch in batches:
            scores = model(torch.from_numpy(batch["image"]) / 255)
            optimizer.zero_grad()
            nn.functional.cross_entropy(scores, torch.from_numpy(batch["label"])).backward()
            optimizer.step()
        torch.distributed.barrier()
        training.append(time.perf_counter() - start)

    task = exampled.federated.Task(client, "c", "t", model, records=RECORDS, batch_size=32)
    for _ in range(rounds):
        start = time.perf_counter()
        task.run_round(train)
        overhead.append(time.perf_counter() - start - training[-1])
    if rank == 0:
        times = {"training": training, "overhead": overhead}
        print(
            json.dumps({name: statistics.median(each) * 1000 for name, each in times.items()}),
            flush=True,
        )
    torch.distributed.barrier()


def main() -> None:
    rounds, sockets = int(sys.argv[1]), sys.argv[2:]
    with tempfile.TemporaryDirectory() as folder:
        hosts = [
            multiprocessing.get_context("fork").Process(
                target=host, args=(rank, rounds, sockets, f"file://{folder}/meeting")
            )
            for rank in range(len(sockets))
        ]
        for each in hosts:
            each.start()
        for each in hosts:
            each.join()


if __name__ == "__main__":
    main()
