"""Measures the resources that a running daemon uses."""

import os
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Footprint(NamedTuple):
    """One sample of the daemon's use of memory, descriptors, threads and disk."""

    memory: int
    """Resident, in bytes."""
    descriptors: int
    threads: int
    log: int
    """The write-ahead log, in bytes."""
    database: int
    """All the store's other files, in bytes."""

    @classmethod
    def of(cls, daemon):
        process = Path(f"/proc/{daemon.pid}")
        sizes = {path.name: path.stat().st_size for path in Path(daemon.state_dir).iterdir()}
        log = sum(size for name, size in sizes.items() if name.endswith("-wal"))
        return cls(
            memory=int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE"),
            descriptors=len(os.listdir(process / "fd")),
            threads=len(os.listdir(process / "task")),
            log=log,
            database=sum(sizes.values()) - log,
        )

    @classmethod
    def typical(cls, samples):
        """Returns medians, but the minimum of descriptors and threads, which come in bursts."""
        medians, least = cls(*map(median, zip(*samples))), cls(*map(min, zip(*samples)))
        return medians._replace(descriptors=least.descriptors, threads=least.threads)

    @classmethod
    def peak(cls, samples):
        return cls(*map(max, zip(*samples)))


def is_sanitized(daemon):
    """A sanitizer holds on to freed memory, and has much of its own."""
    program = Path(f"/proc/{daemon.pid}/exe").read_bytes()
    return b"__asan_init" in program or b"__tsan_init" in program
