"""Federated rounds on real process groups, in which each host has a real daemon."""

import json
import multiprocessing
import os
from datetime import timedelta
from itertools import count

import pytest
import torch
import torch.distributed as dist

import exampled
from exampled import FixedLen, federated
from exampled._federated import journal

HOSTS = 3
# Host h has the records from h * EACH on.
EACH = 12
GROUPS = count()


@pytest.fixture
def daemons(daemon, private_folder):
    others = []
    for host in range(1, HOSTS):
        (private_folder / str(host)).mkdir()
        others.append(type(daemon)(private_folder / str(host)))
        others[-1].start()
    yield [daemon, *others]
    for other in others:
        other.stop()


def fill(daemon, begin, end, collection="c"):
    with exampled.Client(daemon.socket) as client:
        client.append(collection, [{"n": n} for n in range(begin, end)])


class Tally(torch.nn.Module):
    """A model in which each record leaves a mark of its own, whenever it is trained on."""

    def __init__(self):
        super().__init__()
        self.marks = torch.nn.Parameter(torch.zeros(HOSTS * EACH))
        self.register_buffer("steps", torch.tensor(0))

    def mark(self, batches):
        numbers = [n for batch in batches for n in batch["n"].tolist()]
        with torch.no_grad():
            for n in numbers:
                self.marks[n] += 1 / len(numbers)
        self.steps += len(batches)


def make_task(daemon, model, name="t", **options):
    options = {"records": 4, "batch_size": 2, "schema": {"n": FixedLen(int)}} | options
    return federated.Task(exampled.Client(daemon.socket), "c", name, model, **options)


def in_group(folder, daemons, work):
    """Runs `work(daemon, rank)` for each daemon in a process. A host that fails gives None."""
    name = f"group{next(GROUPS)}"

    def run(rank):
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        torch.set_num_threads(1)
        dist.init_process_group(
            "gloo",
            f"file://{folder}/{name}",
            timedelta(seconds=60),
            rank=rank,
            world_size=len(daemons),
        )
        (folder / f"{name}.{rank}").write_text(json.dumps(work(daemons[rank], rank)))
        dist.barrier()

    fork = multiprocessing.get_context("fork")
    processes = [fork.Process(target=run, args=[rank]) for rank in range(len(daemons))]
    for process in processes:
        process.start()
    for process in processes:
        process.join(90)
        hangs = process.is_alive()
        process.kill()
        assert not hangs
    files = [folder / f"{name}.{rank}" for rank in range(len(daemons))]
    return [json.loads(file.read_text()) if file.exists() else None for file in files]


def until_no_data(name, die_at=None, victim=None):
    """Returns work that trains on all records. The victim dies at one of its steps."""

    def work(daemon, rank):
        steps = count()

        def step():
            if rank == victim and next(steps) == die_at:
                os._exit(1)

        def fragile(function):
            def call(*arguments, **options):
                step()
                function(*arguments, **options)
                step()

            return call

        journal.commit = fragile(journal.commit)
        dist.all_reduce = fragile(dist.all_reduce)
        model = Tally()
        task = make_task(daemon, model, name)
        while task.run_round(model.mark).hosts:
            pass
        return task.finished_rounds, model.marks.tolist()

    return work


def ledger(daemon, task="t"):
    with exampled.Client(daemon.socket) as client:
        entries = client.read("c.ledger", exampled.Selection(where=f'task == "{task}"'))
        return [(each.features()["round"][0], each.features()["records"][0]) for each in entries]


def fill_all(daemons):
    for host, daemon in enumerate(daemons):
        fill(daemon, host * EACH, (host + 1) * EACH)


def test_a_kill_at_any_step_gives_the_weights_of_an_unbroken_run(daemons, private_folder):
    fill_all(daemons)
    unbroken = in_group(private_folder, daemons, until_no_data("t"))
    assert unbroken[0] == [3, pytest.approx([1 / 12] * 36)] and unbroken == unbroken[:1] * HOSTS
    for step in count():
        task, victim = f"t{step}", step % HOSTS
        if in_group(private_folder, daemons, until_no_data(task, step, victim))[victim]:
            break
        daemons[(step // HOSTS) % HOSTS].restart()
        # The hosts get other ranks, as they may from torchrun.
        assert in_group(private_folder, daemons[::-1], until_no_data(task)) == unbroken, step
        assert [ledger(each, task) for each in daemons] == [[(1, 4), (2, 4), (3, 4)]] * HOSTS
    assert step > 20


@pytest.mark.parametrize("finished", [[0], [1, 2]])
def test_hosts_go_on_while_one_is_away_and_no_record_is_used_twice_or_passed_over(
    daemons, private_folder, finished
):
    def first_round(daemon, rank):
        model = Tally()
        task = make_task(daemon, model)
        if rank not in finished:
            journal.Journal.settle = lambda *_: None  # As if it were killed just before.
        task.run_round(model.mark)

    fill_all(daemons)
    in_group(private_folder, daemons, first_round)
    in_group(private_folder, daemons[1:], until_no_data("t"))
    results = in_group(private_folder, daemons, until_no_data("t"))
    assert results == results[:1] * HOSTS
    # A record's mark is one over the number of records in its round.
    rounds, marks = results[0]
    assert min(marks) > 0 and sum(marks) == pytest.approx(rounds)
    sizes = sorted(round(1 / mark) for mark in marks)
    assert sizes == ([4] * 12 + [8] * 24 if finished == [0] else [4] * 8 + [8] * 16 + [12] * 12)


def test_the_average_is_weighted_and_hosts_that_decline_keep_their_records(daemons, private_folder):
    fill(daemons[0], 0, 4)
    fill(daemons[1], 12, 14)

    def work(daemon, rank):
        model, able = Tally(), [rank != 1]
        task = make_task(daemon, model, min_records=2, conditions=lambda: able[0])
        first = task.run_round(model.mark)
        able[0] = True
        if rank != 1:
            fill(daemon, rank * EACH + 4, rank * EACH + (8 if rank == 0 else 5))
        second = task.run_round(model.mark)
        rounds = [(each.hosts, each.records, each.declined) for each in (first, second)]
        return rounds, model.marks.tolist(), int(model.steps)

    results = in_group(private_folder, daemons, work)
    assert [rounds for rounds, *_ in results] == [
        [[1, 4, None], [2, 6, None]],
        [[1, 4, "conditions"], [2, 6, None]],
        [[1, 4, "too little data"], [2, 6, "too little data"]],
    ]
    marks = [1 / 4] * 4 + [1 / 6] * 4 + [0] * 4 + [1 / 6] * 2 + [0] * 22
    assert results[2][1:] == [pytest.approx(marks), 4]
    assert exampled.Client(daemons[0].socket).cursors("c")[0].behind == 0


def test_the_rest_of_a_range_joins_newer_records_and_the_filter_holds(daemon, private_folder):
    def work(daemon, _):
        model = Tally()
        task = make_task(daemon, model, where="n != 7")
        hosts = []
        for begin, end in ((0, 6), (6, 7), (7, 9), (9, 9)):
            fill(daemon, begin, end)
            hosts.append(task.run_round(model.mark).hosts)
        return hosts, model.marks.tolist()[:9]

    assert in_group(private_folder, [daemon], work) == [[[1, 0, 1, 0], [0.25] * 7 + [0, 0.25]]]


def test_updates_are_clipped_and_one_that_diverges_is_left_out(daemons, private_folder):
    fill_all(daemons)

    def work(daemon, rank):
        model = Tally()
        task = make_task(daemon, model, clip=2)
        outcome = task.run_round(lambda _: model.marks.data.fill_([100, 0.1, float("nan")][rank]))
        return outcome.declined, float(model.marks[0].detach())

    average = pytest.approx((2 / 6 + 0.1) / 2)
    expected = [[None, average], [None, average], ["diverged", average]]
    assert in_group(private_folder, daemons, work) == expected


def test_a_task_that_comes_too_soon_is_refused_even_after_an_erasure(daemon, private_folder):
    def work(daemon, _):
        model = Tally()
        model.marks.data[-1] = 1234.5
        task = make_task(daemon, model, min_interval=timedelta(hours=1))
        return task.finished_rounds, [task.run_round(model.mark).declined for _ in range(2)]

    def has_weights():
        weight = torch.tensor([0, 1234.5]).numpy().tobytes()
        return any(weight in file.read_bytes() for file in (private_folder / "state").glob("*.db*"))

    fill(daemon, 0, 12)
    assert in_group(private_folder, [daemon], work) == [[0, [None, "too soon"]]]
    assert has_weights()
    daemon.ctl("erase", "c", "--all", "--yes")
    assert not has_weights() and ledger(daemon) == [(1, 4)]
    fill(daemon, 0, 12)
    assert in_group(private_folder, [daemon], work) == [[0, ["too soon", "too soon"]]]


def test_a_failed_round_restores_the_model_and_uses_no_record(daemon, private_folder):
    def work(daemon, _):
        def erase_meanwhile(batches):
            model.mark(batches)
            daemon.ctl("erase", "c", "--all", "--yes")

        model = Tally()
        task = make_task(daemon, model)
        with pytest.raises(exampled.AbortedError):
            task.run_round(erase_meanwhile)
        with pytest.raises(exampled.FailedPreconditionError, match="new Task"):
            task.run_round(model.mark)
        return float(model.marks.detach().sum())

    fill(daemon, 0, 4)
    assert in_group(private_folder, [daemon], work) == [0]
    assert ledger(daemon) == []


def test_no_schema_a_bad_record_and_an_infinite_mask_stop_nobody(daemons, private_folder):
    fill(daemons[0], 0, 4)
    with exampled.Client(daemons[0].socket) as client:
        client.append("c", [{"other": 1}])
        client.set_schema("c", {"n": FixedLen(int)}, force=True)

    def work(daemon, _):
        model = Tally()
        model.register_buffer("mask", torch.tensor([0, -torch.inf]))
        outcome = make_task(daemon, model, schema=None).run_round(model.mark)
        return outcome.records, outcome.declined, bool(model.mask[1] == -torch.inf)

    results = in_group(private_folder, daemons[:2], work)
    assert results == [[4, None, True], [4, "too little data", True]]


def test_hosts_with_different_tasks_do_not_train_together(daemons, private_folder):
    def work(daemon, rank):
        with pytest.raises(exampled.FailedPreconditionError, match="another model, or a task"):
            make_task(daemon, Tally(), f"t{rank}")
        return True

    assert in_group(private_folder, daemons[:2], work) == [True, True]


@pytest.mark.parametrize("size", [1e-30, 1e30])
def test_changes_of_any_size_are_averaged(daemons, private_folder, size):
    def work(daemon, rank):
        model = Tally()
        make_task(daemon, model).run_round(lambda _: model.marks.data.fill_(size * rank))
        return float(model.marks[0].detach()) / size

    fill_all(daemons)
    assert in_group(private_folder, daemons, work) == [pytest.approx(1)] * HOSTS
