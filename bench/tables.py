"""Rates of tables in Python, as JSON. bench/run.py runs this where pandas and pyarrow are."""

import json
import sys
import time
from collections.abc import Callable
from itertools import islice

import numpy as np
import pandas as pd

import exampled

# A loop over rows is so slow that it gets only this share of them.
LOOP_SHARE = 10


def sensor_log(rows: int) -> pd.DataFrame:
    chance = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "time": 1_767_225_600_000 + 20 * np.arange(rows),
            "device": chance.choice(["pump-1", "pump-2", "fan", "compressor"], rows),
            **{axis: chance.normal(0, 3, rows).round(4) for axis in ("x", "y", "z")},
            "celsius": chance.normal(40, 5, rows).round(1),
            "label": chance.integers(0, 10, rows),
        }
    )


def rate(rows: int, work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return rows / (time.perf_counter() - start)


def measure(client: exampled.Client, path: str) -> dict[str, float]:
    frame = pd.read_csv(path)
    rows, some = len(frame), len(frame) // LOOP_SHARE

    def append_rows() -> None:
        with client.writer("rows") as writer:
            for row in frame[:some].to_dict("records"):
                writer.append(row)

    def read_rows() -> None:
        for record in islice(client.read("table"), some):
            record.features()

    return {
        "read_csv": rate(rows, lambda: pd.read_csv(path)),
        "append_table": rate(rows, lambda: client.append_table("table", frame)),
        "append_rows": rate(some, append_rows),
        "read_table": rate(rows, lambda: client.read_table("table").read_all()),
        "read_rows": rate(some, read_rows),
    }


if __name__ == "__main__":
    if sys.argv[1] == "write":
        sensor_log(int(sys.argv[3])).to_csv(sys.argv[2], index=False)
        print("{}")
    else:
        print(json.dumps(measure(exampled.Client(sys.argv[3]), sys.argv[2])))
