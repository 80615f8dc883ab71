#!/usr/bin/env python3
"""Measures tensor batches of Fashion-MNIST in Python: the rate, and what Python's share allows.

Usage: python_tensors.py COLLECTION
"""

import sys
import time

import exampled

SCHEMA = {"image": exampled.FixedLen(bytes), "label": exampled.FixedLen(int)}


def measure(client: exampled.Client, collection: str, batch_size: int) -> None:
    selection = exampled.Selection(epochs=20)
    records, wall, processor = 0, time.perf_counter(), time.process_time()
    for batch in client.read_tensors(collection, selection, schema=SCHEMA, batch_size=batch_size):
        records += min(len(batch.uint8("image")), len(batch["label"]))
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(
        f"batches of {batch_size}: {records / wall:,.0f} records a second; "
        f"{records / processor:,.0f} for each second of Python's processor time"
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for size in (32, 256, 1024):
        measure(exampled.Client(), sys.argv[1], size)
