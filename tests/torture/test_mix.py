"""Clients that fail, compete and get signals, all at once, while the daemon is killed."""

import random
import subprocess
import time

import pytest

import exampled
from checker.history import Collection, Quota
from clients.bulk import BulkImporter, QuotaSampler
from clients.changers import PipelinedChanger, Replacer
from clients.choosers import Chooser
from clients.disk_filler import DiskFiller
from clients.maintenance import Eraser, Reloader
from clients.readers import PlainReader
from clients.resuming_trainers import NotifiedTrainer, SignalledTrainer
from clients.trainer import Trainer
from clients.uploaders import AppendUploader, ImportUploader, PythonUploader
from clients.writers import Producer
from sample_input import Samples
from scenario import Scenario

# The first release's Python package, which runs this test too, has none.
HAS_ORDERINGS = hasattr(exampled, "Window")
# A run goes on until it has done this much, so a slow machine takes longer and tests no less.
LEAST_WORK = {
    "uploads by python": 4,
    "uploads by import": 4,
    "uploads by append": 4,
    "set schema by pipelined": 2,
    "erase by pipelined": 2,
    "erase all by pipelined": 1,
    "delete by pipelined": 1,
    "replace by replacer": 3,
    "trainings with notices": 2,
    "notices to notified": 2,
    "resumed orderings": 20 * HAS_ORDERINGS,
    "killed clients": 1,
    "reload": 2,
}
LEAST_INTERRUPTS = 30
LEAST_KILLS = 5
# Each kill waits until one of these calls has returned, so that kills cannot starve slow work.
SLOW_CALLS = ("pipelined changes", "upload", "resume", "replace")
# In seconds. A run that has not done that work by then is stuck.
OVERTIME = 600


def make_scenario(daemon, seed, folder, with_sigint):
    steady = Collection("steady", erasable=True, max_bytes=1_000_000)
    scenario = Scenario(daemon, seed, [steady])
    history = scenario.history
    # One may be exceeded by 16 MB, and the other by its own size.
    history.quotas += [Quota("small", 2_000_000), Quota("large", 20_000_000)]
    for quota in history.quotas:
        scenario.configure_retention(quota.name, quota.max_bytes)
    scenario.configure_retention("chooser", None, more=Chooser.SETTINGS)
    log = scenario.configure_worker("replacer", "replacer", "replace = true")
    scenario.start()
    samples = Samples(daemon, folder, random.Random(seed))

    scenario.add(PythonUploader, "python", 0.1, history, samples)
    scenario.add(ImportUploader, "import", 0.1, history, samples)
    scenario.add(AppendUploader, "append", 0.1, history, samples)
    for name, collection in (("bulk-1", "small"), ("bulk-2", "large"), ("bulk-3", "large")):
        scenario.add(BulkImporter, name, 0.2, history, samples, collection)
    scenario.add(QuotaSampler, "sampler", 0.01, history.quotas)
    scenario.add(PipelinedChanger, "pipelined", 0.2, history)
    scenario.add(Replacer, "replacer", 0.3, history, log=log)
    scenario.add(NotifiedTrainer, "notified", 0.5, history)
    if with_sigint:
        scenario.add(SignalledTrainer, "signalled", 0.02, history)
    if HAS_ORDERINGS:
        scenario.add(Chooser, "chooser", 0.05, history)
    scenario.add(Reloader, "reloader", 0.5, scenario.settings)

    scenario.add(Producer, "producer", 0.2, steady)
    scenario.add(Eraser, "eraser", 1, steady)
    scenario.add(PlainReader, "reader", 0.3, steady)
    scenario.add(Trainer, "trainer", 0.5, steady, shuffle=1)
    return scenario


def run_with_kills(scenario, seconds, is_done, await_moment):
    """Runs for at least `seconds`, and until `is_done`. Returns the number of kills."""
    driver, end, kills = scenario.driver, time.monotonic() + seconds, 0
    with scenario.running():
        while time.monotonic() < end or kills < LEAST_KILLS or not is_done():
            assert time.monotonic() < end + OVERTIME, f"too little was done: {driver.counts}"
            await_moment()
            driver.kill()
            driver.restart()
            kills += 1
    return kills


def test_every_promise_holds_in_a_mix_of_failures(
    daemon, size, seed, report, wait_until, private_folder
):
    # The first release's Python package loses records at SIGINT, so its tests set this to 0.
    with_sigint = size("SIGINT", brief=1, full=1)
    least = LEAST_WORK | {"interrupts": LEAST_INTERRUPTS * with_sigint}
    daemon.stop()
    scenario = make_scenario(daemon, seed, private_folder, with_sigint)
    driver, history, chance = scenario.driver, scenario.history, random.Random(f"{seed} kills")
    counts = driver.counts

    def await_moment():
        kind = chance.choice(SLOW_CALLS)
        before = counts[kind]
        driver.wait(lambda: counts[kind] > before)
        time.sleep(chance.uniform(0, 0.5))

    kills = run_with_kills(
        scenario,
        size("SECONDS", brief=15, full=5 * 60),
        lambda: all(counts[work] >= times for work, times in least.items()),
        await_moment,
    )
    scenario.verify(wait_until)

    changes = sum(len(each.changes) for log in history.change_logs for each in log.rounds)
    peaks = " and ".join(f"{max(quota.samples) / 1e6:.1f}" for quota in history.quotas)
    report(
        f"mix: {kills:,} kills, {counts['reload']:,} reloads, {len(history.uploads):,} refused "
        f"uploads, {len(history.bulk_imports):,} bulk imports, {changes:,} ordered changes.",
        f"mix: {counts['interrupts']:,} interrupted trainers, {counts['killed clients']:,} killed "
        f"clients, {counts['notices to notified']:,} notices to trainers.",
        f"mix: {len(history.resumptions):,} resumptions of balanced, windowed and rehearsed reads.",
        f"mix: quotas of 2 and 20 MB peaked at {peaks} MB in "
        f"{len(history.quotas[0].samples):,} samples; no violation.",
    )
    assert all(max(quota.samples) > quota.max_bytes / 2 for quota in history.quotas)


@pytest.fixture
def small_disk(daemon):
    """Gives the daemon a tmpfs of 64 MiB for its store, which lasts through its restarts."""
    daemon.stop()
    script = 'mount -t tmpfs -o size=64m,mode=700 tmpfs "$0" && echo mounted && read -r _'
    command = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, daemon.state_dir]
    # The shell keeps the namespace alive until its input is closed.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        if not shell.stdout.readline():
            pytest.skip("it takes a mount namespace")
        daemon.wrapper = f"nsenter -t {shell.pid} --user --mount --preserve-credentials".split()
        yield


def test_a_full_disk_can_always_be_emptied(daemon, small_disk, size, seed, report, wait_until):
    scenario = Scenario(daemon, seed)
    scenario.start()
    scenario.add(DiskFiller, "filler", 0.01, scenario.history)
    driver, cycles, chance = scenario.driver, scenario.history.full_disks, random.Random(seed)

    def is_stuck():
        return bool(cycles and cycles[-1].failure)

    def await_moment():
        """Sometimes lets a cycle finish first, and then waits for a moment amid a call."""
        enough, kind = len(cycles) + chance.randint(0, 1), chance.choice(("fill", "empty", "empty"))
        driver.wait(lambda: is_stuck() or len(cycles) >= enough and driver.under_way(kind))
        time.sleep(chance.uniform(0, driver.durations.get(kind, 0)))

    least = size("FULL_DISKS", brief=3, full=100)
    kills = run_with_kills(scenario, 0, lambda: is_stuck() or len(cycles) >= least, await_moment)
    scenario.verify(wait_until)
    report(
        f"mix: a disk of 64 MiB was filled and emptied {len(cycles):,} times, with {kills:,} kills "
        f"and {driver.counts['refused commits']:,} refused commits; no violation."
    )
