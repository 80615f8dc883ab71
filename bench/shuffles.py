"""Shuffled and ordered reads of 1 KB records beside LMDB's, with a warm and a cold cache."""

import os
import pathlib

from harness import Report, Server, Settings, fresh, load


def evict(file: pathlib.Path) -> None:
    """Drops the file from the page cache."""
    descriptor = os.open(file, os.O_RDONLY)
    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
    os.close(descriptor)


def compare(report: Report, ours: Server, work: str, stored: int, shuffle: int, limit: int) -> None:
    order = ("--shuffle", shuffle) if shuffle else ()
    seconds = ours.ctl("read", "c", "--format", "tfrecord", "--limit", limit, *order)
    report.add(work, "examplectl read", limit / seconds)
    lmdb = {"folder": ours.folder, "size": 1000, "records": stored}
    report.add(work, "LMDB", load("lmdb-read", shuffle=shuffle, limit=limit, **lmdb)["rate"])


def shuffles(settings: Settings, report: Report) -> None:
    for name, full in (("400 MB", 400_000), ("4 GB", 4_000_000)):
        records = settings.count(full)
        with fresh(settings) as ours:
            ours.load("append", collection="c", size=1000, records=records)
            load("lmdb-fill", folder=ours.folder, size=1000, records=records)
            for _ in range(settings.repeats):
                for order, seed in (("shuffled", 7), ("ordered", 0)):
                    work = f"{order} 1 KB, {name}"
                    compare(report, ours, work, records, seed, records)
                    rate = ours.load("stream", collection="c", shuffle=seed)["rate"]
                    report.add(work, "C++ client", rate)
            for _ in range(settings.repeats if full > 400_000 else 0):
                ours.stop()
                for file in ("store.db", "data.mdb"):
                    evict(ours.folder / file)
                ours.start()
                work = f"shuffled 1 KB, {name}, cold cache"
                compare(report, ours, work, records, 7, settings.count(20_000))
