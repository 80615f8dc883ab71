"""Balance, rehearsal, windows and prioritized sampling, on one and ten million records."""

import time
from collections.abc import Callable

import numpy as np
from harness import Report, Server, Settings, fresh, repeating
from numpy.typing import NDArray

from exampled import FixedLen

BATCH = 256
SCHEMA = {
    "id": FixedLen(int),
    "label": FixedLen(int),
    "weight": FixedLen(float),
    "data": FixedLen(bytes),
}


class SumTree:
    """The usual replay buffer: arrays in memory, and a sum tree that takes a batch at once."""

    def __init__(self, records: int) -> None:
        self._leaves = 1 << (records - 1).bit_length()
        self._sums = np.zeros(2 * self._leaves)
        self._sums[self._leaves : self._leaves + records] = 1
        for width in 2 ** np.arange(self._leaves.bit_length() - 1)[::-1]:
            self._sums[width : 2 * width] = self._sums[2 * width : 4 * width].reshape(-1, 2).sum(1)
        self._data = np.ones((records, 100), np.uint8)
        self._random = np.random.default_rng(0)

    def sample(self) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        points, nodes = self._random.random(BATCH) * self._sums[1], np.ones(BATCH, np.int64)
        while nodes[0] < self._leaves:
            left = self._sums[2 * nodes]
            nodes = 2 * nodes + (points >= left)
            points -= left * (points >= left)
        rows = np.minimum(nodes - self._leaves, len(self._data) - 1)
        return rows, self._data[rows]

    def update(self, rows: NDArray[np.int64], priorities: NDArray[np.float64]) -> None:
        nodes = rows + self._leaves
        self._sums[nodes] = priorities**0.6
        while nodes[0] > 1:
            nodes //= 2
            self._sums[nodes] = self._sums[2 * nodes] + self._sums[2 * nodes + 1]


def rate(step: Callable[[], object], steps: int) -> float:
    start = time.perf_counter()
    for _ in range(steps):
        step()
    return steps / (time.perf_counter() - start)


def orders(settings: Settings, report: Report, server: Server, name: str, half: str) -> None:
    records = settings.count(500_000)
    draws: dict[str, dict[str, object]] = {
        "plain": {},
        "balanced": {"balance": "label"},
        "rehearsed": {"rehearse": 50, "after": half},
    }
    windows: dict[str, dict[str, object]] = {
        "windows of 128": {"window": 128},
        "ten recordings interleaved": {"window": 128, "within": "label"},
    }

    def stream(options: dict[str, object], limit: int) -> float:
        return server.load("stream", collection="c", shuffle=7, records=limit, **options)["rate"]

    report.add("indexing a feature", name, server.ctl("count", "c", "--by", "label"), "s")
    for system, options in (draws | windows).items():
        stream(options, 1)
        for _ in range(settings.repeats * 3):
            seconds = server.ctl("read", "c", "--shuffle", 7, "--limit", 1, *flags(options))
            report.add(f"opening with examplectl, {name}", system, seconds * 1000, "ms")
    # The orders take turns, so that a slow spell of the machine slows them alike.
    for _ in range(settings.repeats * 3):
        for system, options in draws.items():
            report.add(f"shuffled 100 B, {name}", system, stream(options, records))
    for _ in range(settings.repeats):
        in_order = server.load("stream", collection="c", records=2 * records)["rate"]
        report.add(f"windows of 100 B, {name}", "an ordered read", in_order)
        for system, options in windows.items():
            report.add(f"windows of 100 B, {name}", system, stream(options, records // 64))


def flags(options: dict[str, object]) -> list[str]:
    return [f"--{key}={0.5 if key == 'rehearse' else value}" for key, value in options.items()]


def sampling(settings: Settings, report: Report, server: Server, name: str, records: int) -> None:
    client, tree, random = server.client(), SumTree(records), np.random.default_rng(0)
    steps, work = max(20, int(2000 * settings.scale)), f"prioritized batches of 256, {name}"

    def with_sampler(count: int) -> float:
        with client.sampler("c", BATCH, schema=SCHEMA, priority_exponent=0.6) as sampler:

            def step() -> None:
                batch = next(sampler)
                batch["label"], batch.uint8("data")
                sampler.set_priorities(batch.tokens, random.random(BATCH))

            return rate(step, count)

    def with_calls() -> None:
        batch = client.sample_tensors("c", BATCH, schema=SCHEMA, priority_exponent=0.6)
        batch["label"], batch.uint8("data")
        client.set_priorities("c", batch.tokens, random.random(BATCH))

    def write() -> None:
        """Has another process append 200 records a second."""
        server.load("trickle", collection="c", size=100, records=100, delay_ms=10)

    with_calls()
    for _ in range(settings.repeats):
        with repeating(write):
            report.add(work, "a sampler, beside a writer", with_sampler(2 * steps), "batches/s")
            report.add(work, "calls that wait", rate(with_calls, steps), "batches/s")
        theirs = rate(lambda: tree.update(tree.sample()[0], random.random(BATCH)), steps)
        report.add(work, "NumPy sum tree", theirs, "batches/s")


def choosing(settings: Settings, report: Report) -> None:
    for name, full in (("1 million", 1_000_000), ("10 million", 10_000_000)):
        records = settings.count(full)
        with fresh(settings) as server:
            server.load("append", collection="c", size=100, records=records)
            half = server.token_at("--limit", records // 2)
            server.stop()
            server.start()
            with server.watching_memory(report, "those reads", name):
                orders(settings, report, server, name, half)
            with server.watching_memory(report, "priorities too", name):
                sampling(settings, report, server, name, records)
            for _ in range(settings.repeats):
                server.stop()
                server.start()
                seconds = server.ctl("read", "c", "--shuffle=7", "--balance=label", "--limit=1")
                report.add("the first balanced read after a start", name, seconds * 1000, "ms")
