"""What work costs in bytes written and in processor time, at its usual size and at ten times it."""

import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import exampled
from harness import Report, Server, Settings, fresh

# Each measurement takes its size as a multiple of the usual one, and returns these.
Figures = list[tuple[str, float, str]]


def append_lines(server: Server, count: int, line: Callable[[int], str]) -> None:
    path = server.folder / "input"
    with path.open("w") as file:
        file.writelines(line(n) + "\n" for n in range(count))
    server.ctl("append", "c", path)
    path.unlink()


def user_line(n: int) -> str:
    return f'{{"u":{n * 7919 % 1000},"p":"{random.randbytes(30).hex()}"}}'


def trickle(server: Server, count: int, pause: float, collection: str = "c") -> None:
    with server.client() as client:
        for n in range(count):
            client.append(collection, [{"i": n, "pad": random.randbytes(160)}])
            time.sleep(pause)


def lone_appends(settings: Settings, times: int) -> Figures:
    count = settings.count(1500 * times)
    with fresh(settings) as ours:
        cost = ours.cost(partial(trickle, ours, count, 0))
    return [("a lone append of 200 B", cost.written / count / 1024, "KiB")]


def appends_at_a_limit(settings: Settings, times: int) -> Figures:
    figures = []
    count, records = max(2, int(60 * settings.scale)), settings.count(5000 * times)
    for limit, value in (("max_bytes", records * 150), ("max_age", '"3s"')):
        with fresh(settings, config=f"[collections.c]\n{limit} = {value}") as ours:
            ours.load("append", collection="c", size=200, records=records)
            trickle(ours, min(count, 4), 1.05)
            cost = ours.cost(partial(trickle, ours, count, 1.05))
        figures.append((f"a record a second at {limit}", cost.written / count / 1024, "KiB"))
    return figures


def states(settings: Settings, times: int) -> Figures:
    state = random.randbytes(settings.count((4 << 20) * times))
    with fresh(settings) as ours, ours.client() as client:
        client.append("c", [{"n": 1}])
        with client.read("c", exampled.Selection(cursor="k")) as reader:

            def commit_all() -> None:
                for n in range(20):
                    reader.commit(n.to_bytes(1) + state[1:])

            cost = ours.cost(commit_all)
    return [("written for a state of 4 MiB", cost.written / 20 / len(state), "x")]


def random_tokens(settings: Settings, times: int) -> Figures:
    def line(_: int) -> str:
        return f'{{"token":"{random.randbytes(16).hex()}","p":"{random.randbytes(40).hex()}"}}'

    with fresh(settings) as ours:
        appending = ours.cost(lambda: append_lines(ours, settings.count(400_000 * times), line))
        size = ours.file_bytes()
        erasing = ours.cost(lambda: ours.ctl("erase", "c", "--all", "--yes"))
    return [
        ("written to append 400,000 random tokens", appending.written / size, "x store"),
        ("written to erase them all", erasing.written / size, "x store"),
    ]


def erasure_after_retention(settings: Settings, times: int) -> Figures:
    records = settings.count(20_000 * times)
    with fresh(settings) as ours:
        with ours.client() as client:
            client.append("other", [{"n": 1}, {"n": 2}])
        ours.load("append", collection="c", size=20_000, records=records)
        ours.expire_down_to("c", 20_000 * (records - records // (10 * times)))
        one = ours.cost(lambda: ours.ctl("erase", "other", "--where", "n == 1", "--yes"))
        ours.expire_down_to("c", 20_000 * records // 2)
        everything = ours.cost(lambda: ours.ctl("erase", "c", "--all", "--yes"))
    return [
        ("written to erase one record beside 400 MB", one.written / 1e6, "MB"),
        ("erase --all after retention halved 400 MB", everything.seconds, "s"),
    ]


def sparse(settings: Settings, times: int) -> Figures:
    with fresh(settings) as ours:
        append_lines(ours, settings.count(1_000_000 * times), user_line)
        counts = [
            ours.cost(partial(ours.ctl, "count", "c", "--scan", "--where", "u < 5", *order)).seconds
            for order in (("--shuffle", "1", "--epochs", "10"), ())
        ]
        ours.ctl("erase", "c", "--where", "u >= 10", "--yes")
        ours.await_quiet()
        with ours.client() as client:
            ratio = ours.file_bytes() / client.collections()[0].bytes
        ours.ctl("export", "c", ours.folder / "copy")
        ours.ctl("import", "copy", ours.folder / "copy")
        shuffle = "--shuffle", "1", "--epochs", "3", "--format", "tfrecord"
        old, new = (ours.cost(partial(ours.ctl, "read", c, *shuffle)) for c in ("c", "copy"))
    return [
        ("count --scan of 10 shuffled epochs", counts[0] / counts[1], "x a pass"),
        ("the store after 99% of a million are erased", ratio, "x live"),
        ("a shuffle of those", old.seconds / new.seconds, "x fresh"),
    ]


def many_collections(settings: Settings, times: int) -> Figures:
    count, samples = settings.count(2000 * times), 200
    with fresh(settings, config="[collections.c]\nmax_bytes = 1") as ours, ours.client() as client:
        for n in range(count):
            client.append(f"user-{n}", [{"n": n}])
        client.status()
        made = ours.cost(lambda: [client.append(f"new-{n}", [{"n": n}]) for n in range(samples)])
        status = ours.cost(lambda: [client.status() for _ in range(samples)])
        trickle(ours, 1, 1.2)
        ours.await_quiet()
        steps = max(1, int(5 * settings.scale))
        expiry = ours.cost(partial(trickle, ours, steps, 1.2))
    return [
        ("making one of 2,000 collections", made.seconds / samples * 1000, "ms"),
        ("status among them", status.seconds / samples * 1000, "ms"),
        ("an append and its retention among them", expiry.seconds / steps * 1000, "ms"),
    ]


def costs(settings: Settings, report: Report) -> None:
    random.seed(1)
    for measure in (
        lone_appends,
        appends_at_a_limit,
        states,
        random_tokens,
        erasure_after_retention,
        sparse,
        many_collections,
    ):
        for times, size in ((1, "as named"), (10, "ten times the size")):
            for work, value, unit in measure(settings, times):
                report.add(work, size, value, unit)


def daily_writes(settings: Settings, report: Report) -> None:
    """Measures steady loads for a minute each, and scales them up to a day."""
    seconds = max(1, int(60 * settings.scale))
    for name, setting, producers in (
        ("one record a second", "", 1),
        ("ten producers of a record a second each", "", 10),
        ("the same, with a commit_delay of 1s", 'commit_delay = "1s"', 10),
    ):
        with fresh(settings, config=f"[collections.c]\n{setting}") as ours:

            def produce(index: int) -> None:
                with ours.client() as client:
                    for n in range(seconds):
                        time.sleep(max(0, start + n + index / producers - time.monotonic()))
                        client.append("c", [{"i": n, "pad": random.randbytes(160)}])

            start = time.monotonic()
            with ThreadPoolExecutor(producers) as pool:
                cost = ours.cost(lambda: list(pool.map(produce, range(producers))))
        report.add(
            "written in a day, in records of 200 B", name, cost.written / seconds * 0.0864, "MB"
        )


def compression(settings: Settings, report: Report) -> None:
    """Compares a compressed collection with a plain one, on rows of a table."""
    chance = random.Random(1)
    words = [chance.randbytes(5).hex() for _ in range(64)]
    records = settings.count(200_000)

    def line(_: int) -> str:
        texts = (f'"category_{i}":"{chance.choice(words[i : 2 * i + 2])}"' for i in range(9))
        numbers = (f'"measure_{i}":{chance.randrange(10**i)}' for i in range(1, 7))
        return "{" + ",".join((*texts, *numbers)) + "}"

    file = settings.scratch / "rows.tfrecord"
    with fresh(settings) as ours:
        append_lines(ours, records, line)
        ours.ctl("export", "c", file)
    for _ in range(settings.repeats):
        for name, setting in (("plain", "false"), ("compressed", "true")):
            with fresh(settings, config=f"[collections.c]\ncompress = {setting}") as ours:
                report.add("import rows of a table", name, records / ours.ctl("import", "c", file))
                report.add("their store", name, ours.file_bytes() / 1e6, "MB")
                for work, seed in (("stream them", 0), ("stream them, shuffled", 7)):
                    report.add(
                        work, name, ours.load("stream", collection="c", shuffle=seed)["rate"]
                    )
