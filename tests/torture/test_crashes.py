"""Every kind of client at once, with the daemon killed again and again."""

import random
import shutil
from collections import Counter

from clients.maintenance import Eraser
from checker.history import NEVER, Collection, Commit
from killer import TARGETS, Killer
from clients.readers import PlainReader, Shuffler, TensorReader
from scenario import Scenario
from clients.trainer import Trainer
from clients.writers import OneShotWriter, Producer

# Then a new store begins, which bounds the disk and the histories. Its first start is killed too.
KILLS_FOR_A_STORE = 200


def make_scenario(daemon, seed, killer):
    shared = Collection("shared")
    erased = Collection("erased", erasable=True)
    capped = Collection("capped", max_bytes=300_000)
    aged = Collection("aged", max_age=1)
    logged = Collection("logged", erasable=True, max_bytes=1_000_000)
    workers = {"shared-worker": shared, "logged-worker": logged}
    settings = {
        "shared": 'commit_delay = "5ms"',
        "erased": "compress = true",
        "capped": "compress = true",
    }
    scenario = Scenario(daemon, seed, [shared, erased, capped, aged, logged], workers, settings)
    killer.kill_at_start(daemon)
    scenario.start()

    scenario.add(Producer, "first", 0.1, shared)
    scenario.add(Producer, "second", 0.1, shared)
    scenario.add(OneShotWriter, "one-shot", 0.03, shared)
    scenario.add_application("shared-worker", 0.3)
    scenario.add(PlainReader, "plain", 0.15, shared)
    scenario.add(PlainReader, "follower", 0.05, shared, follow=True)
    scenario.add(PlainReader, "filtered-shard", 0.15, shared, shard=(1, 3), labels=(0, 3))
    scenario.add(Shuffler, "shuffler", 0.15, shared, epochs=2, labels=(1, 2))
    scenario.add(Trainer, "trainer", 0.15, shared)
    scenario.add(Trainer, "shuffling-trainer", 0.15, shared, shuffle=3, epochs=2, labels=(2, 4))
    scenario.add(Trainer, "large-trainer", 1, shared, state_sizes=(16, 4_200_000, 5_300_000))

    scenario.add(Producer, "erased-producer", 0.1, erased)
    scenario.add(Eraser, "eraser", 0.15, erased)
    scenario.add(PlainReader, "erased-reader", 0.3, erased, most_records=100)
    scenario.add(Shuffler, "erased-shuffler", 0.3, erased, most_records=200)
    scenario.add(Trainer, "erased-trainer", 0.3, erased, shuffle=5)

    scenario.add(Producer, "capped-producer", 0.1, capped)
    scenario.add(PlainReader, "capped-slow-reader", 0.3, capped, most_records=20, shard=(0, 2))
    scenario.add(Shuffler, "capped-shuffler", 0.3, capped, most_records=100)
    scenario.add(Trainer, "capped-trainer", 0.5, capped, shuffle=1)

    scenario.add(Producer, "aged-producer", 0.2, aged)
    scenario.add(
        PlainReader, "aged-slow-reader", 0.3, aged, most_records=10, follow=True, labels=(0, 1, 2)
    )

    scenario.add_application("logged-worker", 0.3)
    scenario.add(Eraser, "logged-eraser", 0.5, logged)
    scenario.add(TensorReader, "tensors", 0.3, logged, most_records=200)
    return scenario


def untried(killer):
    """Returns the kinds of work that no kill has cut yet."""
    missing = [kind for kind in TARGETS if not killer.cut[kind]]
    return missing + ([] if killer.kills["recovering"] else ["recovery"])


def await_counts(driver, *wanted):
    driver.wait(lambda: all(driver.counts[what] for what in wanted))


def kill_repeatedly(scenario, killer, until, chance):
    """Goes on past `until` kills for as long as something is untried."""
    # The killer learns from these how long each call takes.
    await_counts(scenario.driver, *TARGETS)
    while killer.kills.total() < until or untried(killer):
        assert killer.kills.total() < until + 300, f"no kill lands amid {untried(killer)}"
        killer.kill_while_serving(scenario.driver)
        if chance.random() < 0.05:
            scenario.inspect_files()
        while chance.random() < 0.25:
            killer.kill_at_start(scenario.daemon)
        scenario.driver.restart()
    await_counts(scenario.driver, "tensors", "records missed", "changes of shard count")


def tally(scenario, final):
    counts = Counter(scenario.driver.counts)
    for collection in scenario.history.collections:
        kept = set(final.collections[collection.name].records)
        counts["erasures"] += len(collection.erasures)
        for cursor in collection.cursors:
            counts["commits"] += sum(isinstance(event, Commit) for event in cursor.events)
        for batch in collection.batches:
            if batch.acknowledged == NEVER:
                counts["whole" if batch.records[0].digest in kept else "absent"] += 1
            else:
                counts["acknowledged"] += len(batch.records)
    return counts


def test_every_promise_holds_through_kills_at_any_moment(daemon, size, seed, report, wait_until):
    kills = size("KILLS", brief=100, full=1000)
    killer, chance, counts = Killer(seed, wait_until), random.Random(f"{seed} chance"), Counter()
    daemon.stop()
    while (so_far := killer.kills.total()) < kills:
        shutil.rmtree(daemon.state_dir)
        scenario = make_scenario(daemon, f"{seed} {so_far}", killer)
        with scenario.running():
            kill_repeatedly(scenario, killer, min(kills, so_far + KILLS_FOR_A_STORE), chance)
        counts += tally(scenario, scenario.verify(wait_until))

    cut = ", ".join(f"{killer.cut[kind]:,} {kind}" for kind in TARGETS)
    report(
        f"crashes: {killer.kills.total():,} kills ({killer.kills['loading']:,} loading, "
        f"{killer.kills['recovering']:,} recovering) cut these calls: {cut}. Batches never "
        f"acknowledged: {counts['whole']:,} whole, {counts['absent']:,} absent.",
        f"crashes: {counts['acknowledged']:,} records acknowledged "
        f"({counts['records from workers']:,} from workers), {counts['records read']:,} read, "
        f"{counts['records missed']:,} reported missed; {counts['commits']:,} commits, "
        f"{counts['changes of shard count']:,} changes of shard count, "
        f"{counts['erasures']:,} erasures; no violation.",
    )
    if kills >= KILLS_FOR_A_STORE:
        assert counts["whole"] and counts["absent"], "the kills missed one side of the commit"
