"""exampled.torch.DataLoader under the real PyTorch, and both kinds of data among ranks."""

import os
import signal
from itertools import islice

import pytest
import torch
from ranks import on_two_ranks

import exampled
from exampled import FixedLen, Selection
from exampled.torch import DataLoader, Dataset

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*fork")

SCHEMA = {"n": FixedLen(int)}


def make(cursor=None, where=None, **options):
    options = {"batch_size": 3, "shuffle": True, "schema": SCHEMA} | options
    return DataLoader(exampled.Client(), "c", Selection(cursor=cursor, where=where), **options)


def take(batches, count=None):
    return [n for batch in islice(batches, count) for n in batch["n"].tolist()]


def noisy(batch):
    return {"n": torch.from_numpy(batch["n"]) + torch.rand(batch.rows)}


@pytest.mark.filterwarnings("ignore:.*pin_memory")
@pytest.mark.parametrize(
    "options",
    [
        {"num_workers": 2},
        {"num_workers": 1, "persistent_workers": True, "multiprocessing_context": "spawn"},
        {"num_workers": 1, "multiprocessing_context": "forkserver"},
        {"pin_memory": True},
    ],
)
def test_workers_change_neither_the_batches_nor_the_position(daemon, fill, options):
    fill(0, 40)
    plain, loader = make(), make("k", **options)
    random_state = torch.get_rng_state()
    assert (len(loader), len(loader.dataset), loader.batch_size) == (14, 40, 3)
    assert take(loader) == take(plain) and take(loader, 2) == take(plain, 2)
    daemon.restart()
    seen = take(loader, 4)
    loader.commit()
    assert seen + take(make("k")) == take(plain)
    assert torch.equal(torch.get_rng_state(), random_state)


def test_a_random_transform_in_workers_resumes_exactly(fill):
    fill(0, 20)
    first = make("k", num_workers=2, transform=noisy)
    seen = take(first, 3)
    first.commit()
    unbroken = take(make(num_workers=1, transform=noisy))
    assert seen + take(make("k", num_workers=2, transform=noisy)) == unbroken
    assert len({round(n % 1, 3) for n in unbroken}) > 10


def test_a_batch_whose_transform_raised_comes_again(fill, tmp_path):
    fill(0, 6)
    (tmp_path / "fault").touch()

    def transform(batch):
        if batch["n"][0] == 3 and (tmp_path / "fault").exists():
            (tmp_path / "fault").unlink()
            raise ZeroDivisionError
        return int(batch["n"][0])

    options = dict(num_workers=2, persistent_workers=True, transform=transform)
    batches, seen = iter(make(batch_size=1, shuffle=False, **options)), []
    with pytest.raises(ZeroDivisionError):
        seen.extend(batches)
    assert (seen, list(batches)) == ([0, 1, 2], [3, 4, 5])


def test_workers_outlast_a_sigterm_for_the_whole_process_group(fill):
    fill(0, 9)

    def transform(batch):
        os.kill(os.getpid(), signal.SIGTERM)
        return batch

    assert sorted(take(make(num_workers=1, transform=transform))) == list(range(9))


def test_set_epoch_chooses_the_order_and_keeps_a_loaded_position(fill):
    fill(0, 20)
    plain, loader, resumed = make(), make(), make()
    second = [take(plain), take(plain)][1]
    loader.sampler.set_epoch(1)
    seen = take(loader, 2)
    resumed.load_state_dict(loader.state_dict())
    resumed.sampler.set_epoch(1)
    assert seen + take(resumed) == second


def test_what_cannot_work_says_what_to_use(fill):
    fill(0, 3)
    with pytest.raises(exampled.InvalidArgumentError, match="transform"):
        make(collate_fn=list)
    with pytest.raises(exampled.FailedPreconditionError, match="num_workers"):
        list(torch.utils.data.DataLoader(make(), batch_size=None, num_workers=1))


@pytest.mark.parametrize("workers", [0, 1])
def test_ranks_need_no_join_and_resume_as_one_process(fill, tmp_path, workers):
    fill(0, 100)

    def train(rank, join):
        loader = make("k", where="n < 37", num_workers=workers)
        assert loader.cursor_state is None
        join()
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))
        epochs = []
        for stop in (None, 2):
            assert rank == 1 or len(loader) == 7
            epochs.append([])
            for batch in islice(loader, stop):
                model(batch["n"].float()[:, None]).sum().backward()
                epochs[-1].append(batch["n"].tolist())
                if rank == 0:
                    loader.commit(b"weights")
        return epochs

    first, second = on_two_ranks(tmp_path, train)
    assert len(first[0]) == len(second[0]) == 7
    assert sorted(sum(first[0] + second[0], [])) == list(range(37))
    assert sorted(sum(first[1] + second[1], take(make("k", where="n < 37")))) == list(range(37))


def test_ranks_stay_in_step_while_records_come_and_go(daemon, fill, tmp_path):
    fill(0, 3000)

    def train(rank, join):
        join()
        loader, seen = make(batch_size=7), []
        length = len(loader) if rank == 0 else None
        torch.distributed.barrier()
        if rank == 1:
            fill(3000, 3100)
        torch.distributed.barrier()
        length = length or len(loader)
        for batch in loader:
            seen.append(batch["n"].tolist())
            if rank == 1 and len(seen) == 3:
                daemon.ctl("erase", "c", "--where", "n < 1500", "--yes")
        with pytest.raises(exampled.FailedPreconditionError, match="2 ranks cannot share 1 record"):
            take(make(where="n == 2000"))
        dropped = [len(batch["n"]) for batch in make(where="n > 3088", drop_last=True)]
        return length, seen, dropped

    (length, first, dropped), (other_length, second, other_dropped) = on_two_ranks(tmp_path, train)
    assert length == other_length and len(first) == len(second) and dropped == other_dropped == [3]
    numbers = sum(first + second, [])
    assert len(set(numbers)) == len(numbers) < 3100 and set(range(1500, 3100)) <= set(numbers)


@pytest.mark.parametrize("where", ["n < 41", "n < 9 or bucket(n, 2) == 0 or n in (11, 13, 15, 17)"])
def test_an_early_dataset_is_sharded_and_commits_inside_join(client, fill, tmp_path, where):
    fill(0, 60)
    selection = Selection(cursor="k", where=where)

    def train(rank, join):
        data = Dataset(exampled.Client(), "c", selection, schema=SCHEMA, batch_size=2)
        assert data.cursor_state is None
        join()
        model, seen = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1)), []
        with model.join():
            for batch in data:
                model(batch["n"].float()[:, None]).sum().backward()
                seen += batch["n"].tolist()
                data.commit(b"weights")
        left = exampled.Client().count("c", Selection(cursor="k"))
        data.commit(b"final weights")
        return seen, left

    (first, left), (second, _) = on_two_ranks(tmp_path, train)
    assert -(-len(first) // 2) != -(-len(second) // 2)
    # Commits go on for as long as rank 0 does, whose state they keep.
    assert left == max(0, len(second) - len(first))
    assert (
        len(set(first + second)) == len(first + second) == client.count("c", Selection(where=where))
    )
    assert client.cursors("c")[0].behind == 0


@pytest.mark.parametrize("where", ["n < 5", "n in (0, 1, 3, 5, 7)"])
def test_a_datasets_ranks_may_stop_together_when_the_first_runs_out(client, fill, tmp_path, where):
    fill(0, 9)

    def train(rank, join):
        join()
        selection = Selection(cursor="k", where=where)
        data = Dataset(exampled.Client(), "c", selection, schema=SCHEMA, batch_size=1)
        batches, seen, done = iter(data), [], torch.zeros(1)
        while not done:
            batch = next(batches, None)
            seen += batch["n"].tolist() if batch else []
            done += batch is None
            torch.distributed.all_reduce(done)
        data.commit(b"from %d" % rank)
        return seen

    seen = sum(on_two_ranks(tmp_path, train), [])
    rest = Dataset(client, "c", Selection(cursor="k"), schema=SCHEMA)
    assert rest.cursor_state == b"from 0" and len(set(seen + take(rest))) == 5 == len(
        seen
    ) + client.count("c", Selection(cursor="k"))


def test_a_look_at_one_batch_is_warned_of_where_it_would_spoil_a_resumption(fill, caplog):
    fill(0, 9)
    for loader in (make(), make("k")):
        take(loader, 1), take(loader)
    (message,) = caplog.messages
    assert "used up epoch 0" in message
