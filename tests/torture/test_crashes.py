"""Every kind of client at once, with the daemon killed again and again."""

import random
import shutil
from collections import Counter

from chores import Eraser
from history import NEVER, Collection, Commit
from killer import TARGETS, Killer
from readers import PlainReader, Shuffler, TensorReader
from scene import Scene
from trainer import Trainer
from writers import Gambler, Producer

# Then a new store begins, which bounds the disk and the histories, and is itself made under fire.
KILLS_FOR_A_STORE = 200


def set_scene(daemon, seed, killer):
    shared = Collection("shared")
    erased = Collection("erased", erasable=True)
    capped = Collection("capped", max_bytes=300_000)
    aged = Collection("aged", max_age=1)
    logged = Collection("logged", erasable=True, max_bytes=1_000_000)
    workers = {"shared-worker": shared, "logged-worker": logged}
    scene = Scene(daemon, seed, [shared, erased, capped, aged, logged], workers)
    killer.kill_at_start(daemon)
    scene.open()

    scene.cast(Producer, "first", 0.1, shared)
    scene.cast(Producer, "second", 0.1, shared)
    scene.cast(Gambler, "gambler", 0.03, shared)
    scene.cast_application("shared-worker", 0.3)
    scene.cast(PlainReader, "plain", 0.15, shared)
    scene.cast(PlainReader, "follower", 0.05, shared, follow=True)
    scene.cast(PlainReader, "filtered-shard", 0.15, shared, shard=(1, 3), labels=(0, 3))
    scene.cast(Shuffler, "shuffler", 0.15, shared, epochs=2, labels=(1, 2))
    scene.cast(Trainer, "trainer", 0.15, shared)
    scene.cast(Trainer, "shuffling-trainer", 0.15, shared, shuffle=3, epochs=2, labels=(2, 4))

    scene.cast(Producer, "erased-producer", 0.1, erased)
    scene.cast(Eraser, "eraser", 0.15, erased)
    scene.cast(PlainReader, "erased-reader", 0.3, erased, stride=100)
    scene.cast(Shuffler, "erased-shuffler", 0.3, erased, stride=200)
    scene.cast(Trainer, "erased-trainer", 0.3, erased, shuffle=5)

    scene.cast(Producer, "capped-producer", 0.1, capped)
    scene.cast(PlainReader, "capped-laggard", 0.3, capped, stride=20, shard=(0, 2))
    scene.cast(Shuffler, "capped-shuffler", 0.3, capped, stride=100)
    scene.cast(Trainer, "capped-trainer", 0.5, capped, shuffle=1)

    scene.cast(Producer, "aged-producer", 0.2, aged)
    scene.cast(PlainReader, "aged-laggard", 0.3, aged, stride=10, follow=True, labels=(0, 1, 2))

    scene.cast_application("logged-worker", 0.3)
    scene.cast(Eraser, "logged-eraser", 0.5, logged)
    scene.cast(TensorReader, "tensors", 0.3, logged, stride=200)
    return scene


def untried(killer):
    """The kinds of work that no kill has cut yet."""
    missing = [kind for kind in TARGETS if not killer.cut[kind]]
    return missing + ([] if killer.kills["recovering"] else ["recovery"])


def await_counts(stage, *wanted):
    stage.wait(lambda: all(stage.counts[what] for what in wanted))


def kill_repeatedly(scene, killer, until, chance):
    """Goes on past `until` kills for as long as something is untried."""
    # The killer learns from these how long each call takes.
    await_counts(scene.stage, *TARGETS)
    while killer.kills.total() < until or untried(killer):
        assert killer.kills.total() < until + 300, f"no kill lands amid {untried(killer)}"
        killer.kill_at_work(scene.stage)
        if chance.random() < 0.05:
            scene.inspect_files()
        while chance.random() < 0.25:
            killer.kill_at_start(scene.daemon)
        scene.stage.revive()
    await_counts(scene.stage, "tensors", "records missed", "changes of shard count")


def tally(scene, readout):
    counts = Counter(scene.stage.counts)
    for collection in scene.history.collections:
        kept = set(readout.collections[collection.name].records)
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
        scene = set_scene(daemon, f"{seed} {so_far}", killer)
        with scene.playing():
            kill_repeatedly(scene, killer, min(kills, so_far + KILLS_FOR_A_STORE), chance)
        counts += tally(scene, scene.judge(wait_until))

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
