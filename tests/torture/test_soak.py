"""A steady mixed load under quotas, for long enough that a leak would show."""

import json
import time

from clients.maintenance import BackupClient, Eraser, ShortConnections
from footprint import Footprint, is_sanitized
from checker.history import Collection
from clients.readers import PlainReader, Shuffler, TensorReader
from scenario import Scenario
from clients.trainer import Trainer
from clients.writers import Producer

MIB = 1 << 20
CEILING = Footprint(memory=64 * MIB, descriptors=100, threads=16, log=32 * MIB, database=48 * MIB)
# By how much the last quarter of the run may exceed the second; the first is for warming up.
# Connections and workers come and go, the log fills and empties, and expiry comes in steps.
TOLERANCE = Footprint(memory=4 * MIB, descriptors=12, threads=1, log=10 * MIB, database=2 * MIB)
# What the store remembers on purpose, as docs/limits.md says, and the most that each may weigh.
REMEMBERED_TOKENS = 100_000
TOKEN_BYTES = 100
ANONYMOUS_WRITER_BYTES = 150


def make_scenario(daemon, seed, seconds, backup):
    # A quota fills in a small part of the run, so that the rest sees expiry.
    quota = min(4 * MIB, seconds * 30_000)
    named = Collection("named", max_bytes=quota, erasable=True)
    plain = Collection("plain", max_bytes=quota)
    logged = Collection("logged", max_bytes=quota // 4, max_age=60)
    scenario = Scenario(daemon, seed, [named, plain, logged], {"worker": logged})
    scenario.start()

    scenario.add(Producer, "named-producer", 0.08, named, tokens=0.8)
    scenario.add(Producer, "plain-producer", 0.08, plain, tokens=0, ways=("append", "pipeline"))
    scenario.add_application("worker", 0.5)
    scenario.add(PlainReader, "named-follower", 0.1, named, follow=True, most_records=200)
    scenario.add(
        PlainReader, "logged-follower", 0.1, logged, follow=True, most_records=100, labels=(1, 2)
    )
    scenario.add(PlainReader, "slow-reader", 1, plain, most_records=50, shard=(1, 2))
    scenario.add(Shuffler, "shuffler", 0.3, named)
    scenario.add(TensorReader, "tensors", 0.3, plain)
    scenario.add(Trainer, "trainer", 0.5, plain)
    scenario.add(ShortConnections, "short-connections", 0.05, plain)
    # Both empty the log, so they leave it time to grow in between.
    scenario.add(Eraser, "eraser", max(0.5, seconds / 120), named)
    scenario.add(BackupClient, "backups", max(1, seconds / 60), backup)
    return scenario


def sample(scenario, seconds):
    samples, end = [], time.monotonic() + seconds
    while time.monotonic() < end or len(samples) < 10:
        scenario.driver.raise_failure()
        samples.append(Footprint.of(scenario.daemon))
        time.sleep(min(0.5, seconds / 50))
    return samples


def is_warm(scenario):
    """Whether every kind of work has been done, and each quota filled twice over."""
    work = ("append", "pipeline", "read", "tensors", "commit", "worker", "erase", "backups")
    return all(scenario.driver.counts[kind] for kind in work) and all(
        sum(each.size for batch in collection.batches for each in batch.records)
        > 2 * collection.max_bytes
        for collection in scenario.history.collections
    )


def remembered_bytes(scenario):
    counts = scenario.driver.counts
    tokens = min(counts["tokens of named"], REMEMBERED_TOKENS)
    tokens += min(counts["tokens of logged"], REMEMBERED_TOKENS)
    return tokens * TOKEN_BYTES + counts["pipeline"] * ANONYMOUS_WRITER_BYTES


def describe(name, early, late, peak):
    unit, scale = ("", 1) if name in ("descriptors", "threads") else (" MiB", MIB)
    return f"{name} " + "/".join(f"{value / scale:.3g}" for value in (early, late, peak)) + unit


def test_the_footprint_stays_flat_and_the_data_right(
    daemon, size, seed, report, wait_until, private_folder
):
    seconds, backup = size("SECONDS", brief=15, full=20 * 60), private_folder / "backup"
    daemon.stop()
    scenario = make_scenario(daemon, seed, seconds, backup)
    with scenario.running():
        warming = sample(scenario, seconds * 0.25)
        while not is_warm(scenario):
            assert len(warming) < 2000, "the load never got going"
            warming += sample(scenario, 1)
        remembered = remembered_bytes(scenario)
        first, middle, last = (sample(scenario, seconds * 0.25) for _ in range(3))
    remembered = remembered_bytes(scenario) - remembered

    early, late = Footprint.typical(first), Footprint.typical(last)
    peak = Footprint.peak(warming + first + middle + last)
    counts = scenario.driver.counts
    written = sum(len(b.records) for each in scenario.history.collections for b in each.batches)
    report(
        f"soak: {seconds:,} s, {written:,} records written, {counts['records read']:,} read, "
        f"{counts['commit']:,} commits, {counts['worker']:,} worker runs, {counts['erase']:,} "
        f"erasures, {counts['backups']:,} backups, {counts['connections']:,} short connections.",
        f"soak: early/late/peak {', '.join(map(describe, Footprint._fields, early, late, peak))}.",
    )
    tolerance = TOLERANCE._replace(database=TOLERANCE.database + remembered)
    for index, name in enumerate(Footprint._fields):
        if name != "memory" or not is_sanitized(daemon):
            assert late[index] <= early[index] + tolerance[index], f"{name} grows"
            assert peak[index] <= CEILING[index], f"{name} passed its ceiling"
    # Every client has left, so the daemon has one connection: the one that asks.
    wait_until(lambda: json.loads(daemon.ctl("status", "--json"))["connections"] == 1)

    scenario.verify(wait_until)
    daemon.restore(backup)
    assert json.loads(daemon.ctl("check", "--json"))["records"] > 0
