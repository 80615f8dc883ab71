"""Measures exampled beside Redis Streams, LMDB, tf.data and the bare machine. See scripts/bench."""

import argparse
import concurrent.futures
import contextlib
import os
import pathlib
import subprocess
import sys
import tempfile
import time

import chart
from choosing import choosing
from costs import compression, costs, daily_writes
from harness import Report, Server, Settings, fresh, load, run_json
from shuffles import evict, shuffles

# A name, the examples' size, and how many of them to move.
SIZES = [("100 B", 100, 1_000_000), ("1 KB", 1000, 200_000), ("50 KB", 50_000, 5000)]
FASHION = pathlib.Path("/usr/share/datasets/fashion-mnist")


def streams(settings: Settings, report: Report) -> None:
    for name, size, full in SIZES:
        work = {"collection": "c", "size": size, "records": settings.count(full)}
        with fresh(settings) as ours, fresh(settings, redis=True) as redis:
            ours.load("append", **work)
            redis.load("redis-append", pipeline=1024, **work)
            for _ in range(settings.repeats):
                in_order = redis.load("redis-stream", **work)["rate"]
                stream = f"stream {name}"
                report.add(stream, "exampled", ours.load("stream", **work)["rate"])
                report.add(stream, "Redis", in_order)
                report.add(stream, "bare socket", load("socket", **work)["rate"])
                seconds = ours.ctl("read", "c", "--format", "tfrecord")
                report.add(stream, "examplectl read", settings.count(full) / seconds)


def appends(settings: Settings, report: Report) -> None:
    for name, size, full in SIZES:
        records = settings.count(full // 2)
        work: dict[str, object] = {"collection": "c", "size": size, "records": records}
        plain, tokens = f"durable append {name}", f"durable append {name}, counting tokens"
        file = settings.scratch / "records.tfrecord"
        for _ in range(settings.repeats):
            with fresh(settings) as ours:
                report.add(plain, "exampled", ours.load("append", **work)["rate"])
                ours.ctl("export", "c", file)
            with fresh(settings) as ours:
                report.add(
                    tokens, "exampled", ours.load("append", tokens="counting", **work)["rate"]
                )
            with fresh(settings, redis=True) as redis:
                rate = redis.load("redis-append", **work)["rate"]
                report.add(plain, "Redis", rate)
                report.add(tokens, "Redis", rate)
            with fresh(settings, redis=True) as redis:
                # As many as a Writer has on their way, up to its queue's 8 MiB.
                deep = redis.load(
                    "redis-append", pipeline=max(256, min(4096, 2**23 // size)), **work
                )
                report.add(plain, "Redis, deep pipeline", deep["rate"])
            bare = load("sync", file=settings.scratch / "bare", **work)
            report.add(plain, "bare write and fdatasync", bare["rate"])
            with fresh(settings) as ours:
                report.add(plain, "examplectl import", records / ours.ctl("import", "c", file))
            with fresh(settings) as ours:
                random = ours.load("append", tokens="random", **work)
                report.add(tokens, "exampled, random tokens", random["rate"])


def small_appends(settings: Settings, report: Report) -> None:
    work = {"collection": "c", "size": 1000, "clients": 32, "records": settings.count(16_000)}
    name = "32 clients, one 1 KB record an append"
    for _ in range(settings.repeats):
        with fresh(settings) as ours, fresh(settings, redis=True) as redis:
            report.add(name, "exampled", ours.load("append-singly", **work)["rate"])
            report.add(name, "Redis", redis.load("redis-append", pipeline=1, **work)["rate"])


def java(settings: Settings, report: Report) -> None:
    program, records = pathlib.Path(__file__).with_name("JavaLoads.java"), settings.count(1_000_000)
    for _ in range(settings.repeats):
        with fresh(settings) as ours:
            rates = run_json("java", program, ours.socket, records)
        with fresh(settings) as ours:
            for work in ("append", "stream"):
                name = f"{work} 1 KB from Java"
                report.add(name, "Java", rates[work])
                report.add(
                    name, "C++", ours.load(work, collection="c", size=1000, records=records)["rate"]
                )
                report.add(name, "Java, in a new JVM", rates[f"first {work}"])


def federated(settings: Settings, report: Report) -> None:
    script = settings.pytorch, pathlib.Path(__file__).with_name("federated.py")
    for hosts in (2, 4, 8):
        with contextlib.ExitStack() as stack:
            sockets = [stack.enter_context(fresh(settings)).socket for _ in range(hosts)]
            for part, time_ms in run_json(*script, 3 * settings.repeats, *sockets).items():
                report.add(f"a federated round, {hosts} hosts", part, time_ms, "ms")


def store_fashion_mnist(server: Server) -> None:
    files = FASHION / "train-images-idx3-ubyte.gz", FASHION / "train-labels-idx1-ubyte.gz"
    subprocess.run(
        ["example_load_fashion_mnist", "fashion", *files],
        check=True,
        stdout=subprocess.DEVNULL,
        env={**os.environ, "EXAMPLED_SOCKET": str(server.socket)},
    )


def loader(settings: Settings, report: Report) -> None:
    script = settings.pytorch, pathlib.Path(__file__).with_name("loader.py")
    with fresh(settings) as ours:
        store_fashion_mnist(ours)
        for _ in range(settings.repeats):
            for name, rate in run_json(*script, ours.socket).items():
                report.add("PyTorch loader, shuffled Fashion-MNIST", name, rate)


def tensors(settings: Settings, report: Report) -> None:
    python = settings.tensorflow or sys.executable
    script = pathlib.Path(__file__).with_name("tensors.py")
    with fresh(settings) as ours:
        store_fashion_mnist(ours)
        run_json(python, script, "store", ours.socket, settings.count(60_000))
        for collection in ("fashion", "mixed"):
            ours.ctl("export", collection, ours.folder / collection)
        for _ in range(settings.repeats):
            figures = run_json(python, script, "exampled", ours.socket)
            figures["Fashion-MNIST, raw batches"] = ours.load("stream", collection="fashion")[
                "rate"
            ]
            for work, rate in figures.items():
                report.add(work, "exampled", rate)
        for _ in range(settings.repeats if settings.tensorflow else 0):
            for work, rate in run_json(python, script, "tf.data", ours.folder).items():
                report.add(work, "tf.data", rate)


def tables(settings: Settings, report: Report) -> None:
    script = settings.tables, pathlib.Path(__file__).with_name("tables.py")
    file, rows = settings.scratch / "log.csv", settings.count(1_000_000)
    run_json(*script, "write", file, rows)
    for _ in range(settings.repeats):
        with fresh(settings) as ours:
            report.add("import CSV", "exampled", rows / ours.ctl("import", "c", file))
        with fresh(settings) as ours:
            rates = run_json(*script, "measure", file, ours.socket)
        report.add("import CSV", "pandas.read_csv", rates["read_csv"])
        for work in ("append", "read"):
            report.add(f"{work}_table", "exampled", rates[f"{work}_table"])
            report.add(f"{work}_table", "a loop over rows", rates[f"{work}_rows"])


def disk(settings: Settings, report: Report) -> None:
    with fresh(settings) as empty:
        empty.stop()
        empty_file = (empty.folder / "store.db").stat().st_size
    for size in (1000, 2100, 9000, 17_000, 33_000, 50_000):
        records = settings.count(100_000_000 // size)
        with fresh(settings) as ours:
            ours.load("append", collection="c", size=size, records=records)
            ours.stop()
            stored = (ours.folder / "store.db").stat().st_size - empty_file
            report.add(
                "store's size for its payload", f"{size:,} B", stored / (size * records), "x"
            )
            written = (ours.written_bytes - empty.written_bytes) / (size * records)
            report.add("bytes written for each appended, in bulk", f"{size:,} B", written, "x")
    with fresh(settings) as ours:
        records = max(50, int(2400 * settings.scale))
        ours.load("trickle", collection="c", delay_ms=1000, size=1000, records=records)
        ours.stop()
        written = (ours.written_bytes - empty.written_bytes) / (1000 * records)
        report.add("bytes written for each appended, 200 a second", "1,000 B", written, "x")


def memory(settings: Settings, report: Report) -> None:
    with fresh(settings) as ours:
        ours.load("append", collection="c", size=20_000, records=settings.count(150_000))
        ours.stop()
        evict(ours.folder / "store.db")
        ours.start()
        ours.ctl("status")
        report.add("resident memory, idle", "exampled", ours.megabytes("VmRSS"), "MB")
        report.add("anonymous memory, idle", "exampled", ours.megabytes("RssAnon"), "MB")
        work = {"collection": "c", "records": settings.count(20_000)}
        report.add("stream 20 KB", "cold cache", ours.load("stream", **work)["rate"])
        report.add("stream 20 KB", "warm cache", ours.load("stream", **work)["rate"])
        watching = ours.watching_memory(report, "8 readers and 8 writers", "peak")
        with watching, concurrent.futures.ThreadPoolExecutor(16) as pool:
            jobs = [pool.submit(ours.load, "stream", shuffle=i % 2, **work) for i in range(8)]
            jobs += [
                pool.submit(
                    ours.load,
                    "append",
                    collection="c",
                    size=size,
                    records=settings.count(30_000_000 // size),
                )
                for size in (1000, 20_000) * 4
            ]
        for job in jobs:
            job.result()


def growth(settings: Settings, report: Report) -> None:
    step = settings.count(1_000_000)
    with fresh(settings) as ours:
        for name, stored, total in (("1 million", 0, step), ("10 million", 2 * step, 10 * step)):
            ours.load("append", collection="c", size=100, records=total - stored)
            tokens = {
                "in order": ours.token_at("--limit", total - 256),
                "shuffled": ours.token_at("--shuffle", 7, "--limit", 256),
            }
            for _ in range(settings.repeats * 3):
                ours.stop()
                start = time.perf_counter()
                ours.start()
                ours.ctl("status")
                report.add(
                    "start-up, and a first status", name, (time.perf_counter() - start) * 1000, "ms"
                )
                for order, token in tokens.items():
                    first = ours.load("stream", collection="c", after=token, records=256)
                    report.add(
                        f"first batch after a resume, {order}", name, 256_000 / first["rate"], "ms"
                    )
                report.add("count", name, 1000 / ours.load("count", collection="c")["rate"], "ms")
            for _ in range(4):
                more = ours.load("append", collection="c", size=100, records=step // 4)
                report.add("durable append 100 B, to a store of", name, more["rate"])


def latency(settings: Settings, report: Report) -> None:
    records = max(20, int(500 * settings.scale))
    with fresh(settings) as ours:
        results = {"alone": ours.load("latency", size=1000, records=records)}
        with subprocess.Popen(
            [
                "bench_load",
                "append",
                f"socket={ours.socket}",
                "collection=bulk",
                "size=1000",
                f"records={10**9}",
            ]
        ) as bulk:
            try:
                results["beside a bulk import"] = ours.load("latency", size=1000, records=records)
            finally:
                bulk.kill()
    for name, figures in results.items():
        for statistic, value in figures.items():
            report.add(f"append to follower, {statistic}", name, value, "ms")


PARTS = {
    part.__name__: part
    for part in (streams, appends, small_appends, tensors, loader, tables, disk, memory, growth)
    + (shuffles, choosing, java, federated, latency, costs, daily_writes, compression)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument("--chart", type=pathlib.Path, help="also draw the ratios in this SVG file")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1, help="of every count of records")
    parser.add_argument("--dir", default="/var/tmp", help="on the disk to measure; needs 10 GB")
    parser.add_argument("--tensorflow", metavar="PYTHON", help="without it, tf.data is left out")
    parser.add_argument("--tables", metavar="PYTHON", default=sys.executable, help="has pandas")
    parser.add_argument("--pytorch", metavar="PYTHON", default=sys.executable, help="has PyTorch")
    options = parser.parse_args()
    report = Report()
    with tempfile.TemporaryDirectory(dir=options.dir) as scratch:
        settings = Settings(
            pathlib.Path(scratch),
            options.repeats,
            options.scale,
            options.tensorflow,
            options.tables,
            options.pytorch,
        )
        for name in options.only:
            PARTS[name](settings, report)
    print(report.as_json() if options.json else report.as_table())
    if options.chart:
        options.chart.write_text(chart.draw(report))


if __name__ == "__main__":
    main()
