"""exampled.torch under the real PyTorch."""

import json
import subprocess
import sys
from itertools import islice

import pytest
import torch
from interrupts import PACKAGE, Interrupts

import exampled
from exampled import FixedLen, Selection, VarLen
from exampled.torch import Dataset

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


@pytest.fixture
def make(client):
    def dataset(workers=0, batch_size=3, **selection):
        return Dataset(
            client,
            "c",
            Selection(**selection),
            schema={"n": FixedLen(int)},
            batch_size=batch_size,
            num_workers=workers,
        )

    return dataset


def take(batches, count=None):
    return [n for batch in islice(batches, count) for n in batch["n"].tolist()]


def resumed(dataset, earlier):
    dataset.load_state_dict(json.loads(json.dumps(earlier.state_dict())))
    return dataset


def test_batches_are_tensors_or_what_the_transform_makes(client):
    client.append("c", [{"x": 0.5, "v": [1, 2], "s": b"ab"}, {"x": 1.5, "s": b"cd"}])
    client.set_schema("c", {"x": FixedLen(float), "v": VarLen(int), "s": FixedLen(bytes)})
    (batch,) = torch.utils.data.DataLoader(Dataset(client, "c"), batch_size=None)
    assert torch.equal(batch["x"], torch.tensor([0.5, 1.5]))
    assert (batch["v"].tolist(), batch["s"]) == ([[1, 2], [0, 0]], [b"ab", b"cd"])
    dataset = Dataset(
        client, "c", transform=lambda batch: torch.from_numpy(batch.uint8("s")), num_workers=1
    )
    assert [images.tolist() for images in dataset.loader()] == [[[97, 98], [99, 100]]]


@pytest.mark.parametrize("cursor", [None, "k"])
@pytest.mark.parametrize("shuffle", [None, 1])
def test_workers_share_one_range_under_appends_and_a_kill(daemon, make, fill, cursor, shuffle):
    fill(0, 300)
    dataset = make(workers=2, batch_size=1, cursor=cursor, shuffle=shuffle)
    seen = []
    # Each worker appends as it starts, between the moments at which they begin to read.
    for batch in dataset.loader(worker_init_fn=lambda _: fill(1000, 1005)):
        seen += batch["n"].tolist()
        if len(seen) == 5:
            daemon.restart()
    assert sorted(seen) == list(range(300))
    if cursor:
        dataset.commit()
    assert sorted(take(dataset.loader())) == sorted([*range(1000, 1005)] * 2)


@pytest.mark.parametrize("workers", [0, 3])
def test_every_resume_point_of_a_shuffle_resumes_in_the_same_order(make, fill, workers):
    fill(0, 7)
    options = dict(workers=workers, batch_size=1, shuffle=2, epochs=2)
    unbroken = take(make(**options))
    assert sorted(unbroken) == sorted([*range(7)] * 2)
    for stop in range(15):
        first = make(**options)
        assert take(first, stop) + take(resumed(make(**options), first)) == unbroken
        first = make(cursor=f"k{stop}", **options)
        seen = take(first, stop)
        first.commit()
        assert seen + take(make(cursor=f"k{stop}", **options)) == unbroken


def test_resuming_twice_and_saving_at_once_counts_nothing_prefetched(make, fill):
    fill(0, 60)
    unbroken = take(make(workers=2, shuffle=1).loader())
    dataset, seen = make(workers=2, shuffle=1), []
    for batches in (3, 0, 4, None):
        seen += take(dataset.loader(prefetch_factor=8), batches) if batches != 0 else []
        dataset = resumed(make(workers=2, shuffle=1), dataset)
    assert seen == unbroken


def test_a_state_from_after_a_loop_resumes_with_a_whole_pass(make, fill):
    fill(0, 6)
    dataset = make(shuffle=1, replay=True)
    assert len(take(dataset, 2)) == 6
    at_last_batch = resumed(make(shuffle=1, replay=True), dataset)
    assert take(dataset) == take(at_last_batch) == []
    after_loop = resumed(make(shuffle=1, replay=True), dataset)
    assert sorted(take(after_loop)) == sorted(take(at_last_batch)) == list(range(6))


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_persistent_workers_do_not_keep_the_loaded_resume_point(make, fill, context):
    fill(0, 40)
    first = make(workers=2, shuffle=1, replay=True)
    seen = take(first, 5)
    dataset = resumed(make(workers=2, shuffle=1, replay=True), first)
    loader = dataset.loader(persistent_workers=True, multiprocessing_context=context)
    assert sorted(seen + take(loader, 3) + take(loader)) == list(range(40))
    assert sorted(take(loader)) == list(range(40))
    fill(40, 45)
    assert sorted(take(loader)) == list(range(45))


@pytest.mark.parametrize("where", [None, "n < 50"])
@pytest.mark.parametrize("cursor", [None, "k"])
def test_a_changed_worker_count_loses_and_repeats_nothing(make, fill, cursor, where):
    fill(0, 80)
    seen, earlier = [], None
    for workers, batches in ((2, 3), (3, 4), (0, 2), (1, None)):
        dataset = make(workers=workers, cursor=cursor, shuffle=4, where=where)
        if earlier is not None and not cursor:
            resumed(dataset, earlier)
        seen += take(dataset.loader(), batches)
        if cursor:
            dataset.commit()
        earlier = dataset
    assert sorted(seen) == list(range(50 if where else 80))


@pytest.mark.parametrize("cause", ["filter", "erasure", "empty shard"])
def test_a_range_finishes_without_a_record_to_finish_it(daemon, client, make, fill, cause):
    fill(0, 1 if cause == "empty shard" else 20)
    where = "n == 0 or n == 99" if cause == "filter" else None
    dataset = make(workers=2, cursor="k", shuffle=1, where=where)
    assert dataset.cursor_state is None
    if cause == "erasure":
        daemon.ctl("erase", "c", "--where", "n > 0", "--yes")
    assert take(dataset.loader()) == [0]
    assert dataset.missed == (19 if cause == "erasure" else 0)
    dataset.commit()
    assert client.cursors("c")[0].behind == 0
    fill(99, 100)
    assert take(dataset.loader()) == [99]


def test_a_resume_point_from_before_a_restore_is_refused(daemon, make, fill, tmp_path):
    fill(0, 5)
    daemon.ctl("backup", tmp_path / "backup")
    fill(5, 20)
    dataset = make()
    take(dataset, 4)
    daemon.restore(tmp_path / "backup")
    exampled.Client().append("c", [{"n": n} for n in range(100, 130)])
    with pytest.raises(exampled.Error, match="restore"):
        take(resumed(make(), dataset))


def test_the_weights_commit_with_every_shard_and_an_older_trainer_is_fenced_out(make, fill):
    fill(0, 30)
    old = make(workers=2, cursor="k")
    seen = take(old.loader(), 3)
    old.commit(b"weights")
    old.commit()
    new = make(workers=2, cursor="k")
    assert new.cursor_state == b"weights"
    with pytest.raises(exampled.AbortedError):
        old.commit(b"stale")
    with pytest.raises(exampled.AbortedError):
        take(old.loader())
    assert sorted(seen + take(new.loader())) == list(range(30))


def test_uses_that_would_repeat_records_say_what_to_do(make, fill):
    fill(0, 9)
    with pytest.raises(exampled.FailedPreconditionError, match=r"dataset\.loader\(\)"):
        take(torch.utils.data.DataLoader(make(), batch_size=None, num_workers=1))
    dataset = make(cursor="k")
    replaced = iter(dataset)
    take(dataset)
    with pytest.raises(exampled.FailedPreconditionError, match="newer loop"):
        next(replaced)
    with pytest.raises(exampled.FailedPreconditionError, match="commit"):
        take(dataset)
    with pytest.raises(exampled.FailedPreconditionError, match="commit"):
        dataset.state_dict()


def in_torch_layer(code):
    """The code above the readers, which tests/client/python interrupts."""
    return code.co_filename.startswith(PACKAGE) and code.co_filename.endswith(
        ("torch.py", "progress.py", "shards.py")
    )


@pytest.mark.parametrize("going_on", ["same iterator", "new loop"])
def test_after_an_interrupt_the_state_and_the_loop_go_on_exactly(make, fill, going_on):
    fill(0, 3)
    options = dict(workers=2, batch_size=1, shuffle=1)
    unbroken = take(make(**options))
    interrupts = Interrupts(in_torch_layer)
    for _ in interrupts:
        dataset, seen = make(**options), []
        batches = iter(dataset)
        with interrupts:
            for batch in batches:
                seen.append(batch)
        assert take(seen) + take(resumed(make(**options), dataset)) == unbroken
        assert take(seen) + take(batches if going_on == "same iterator" else dataset) == unbroken


def test_an_interrupt_in_opening_or_committing_keeps_the_weights_and_the_batches(
    client, make, fill
):
    fill(0, 2)
    interrupts = Interrupts(in_torch_layer, visits=1)
    for _ in interrupts:
        make(cursor="k").commit(b"old")
        dataset, seen = make(cursor="k", batch_size=1), []
        with interrupts:
            for batch in dataset:
                seen.append(batch)
                dataset.commit(b"new weights")
        stored_new = client.cursors("c")[0].state_bytes > len(b"new weights\nexampled turns")
        dataset.commit()
        successor = make(cursor="k")
        assert successor.cursor_state in ([b"new weights"] + [b"old"] * (not stored_new))
        assert take(seen) + take(successor) == [0, 1]
        client.delete_cursor("c", "k")


def test_after_an_interrupt_a_loader_with_workers_goes_on_exactly(make, fill):
    fill(0, 2)
    dataset = make(workers=1, batch_size=1, replay=True)
    loader, start = dataset.loader(persistent_workers=True), dataset.state_dict()
    interrupts = Interrupts(lambda code: code.co_filename == exampled.torch.__file__, visits=1)
    for _ in interrupts:
        dataset.load_state_dict(start)
        batches, seen = iter(loader), []
        with interrupts:
            for batch in batches:
                seen.append(batch)
        assert take(seen) + take(resumed(make(), dataset)) == [0, 1]
        assert take(seen) + take(batches) == [0, 1]


@pytest.mark.parametrize("workers", [0, 2])
def test_a_batch_whose_transform_raised_comes_again(client, fill, tmp_path, workers):
    fill(0, 6)
    (tmp_path / "fault").touch()

    def transform(batch):
        if batch["n"][0] == 3 and (tmp_path / "fault").exists():
            (tmp_path / "fault").unlink()
            raise ZeroDivisionError
        return int(batch["n"][0])

    options = dict(batch_size=1, transform=transform, num_workers=workers)
    batches, seen = iter(Dataset(client, "c", schema={"n": FixedLen(int)}, **options).loader()), []
    with pytest.raises(ZeroDivisionError):
        seen.extend(batches)
    assert (seen, list(batches)) == ([0, 1, 2], [3, 4, 5])


def test_a_filter_brings_no_warning(make, fill, caplog):
    fill(0, 6)
    assert take(make(where="n < 2")) == [0, 1]
    assert caplog.messages == []


@pytest.mark.parametrize("workers", [0, 2])
def test_an_endless_dataset_whose_records_are_all_gone_fails(daemon, make, fill, workers):
    fill(0, 6)
    batches = iter(make(workers=workers, epochs=exampled.FOREVER).loader())
    next(batches)
    daemon.ctl("erase", "c", "--where", "n >= 0", "--yes")
    for _ in range(2):
        with pytest.raises(exampled.NotFoundError):
            take(batches)


RANK = """
import itertools, json, sys, torch.distributed, exampled.torch
from exampled import Client, FixedLen, Selection

rank, meeting = int(sys.argv[1]), "file://" + sys.argv[2]
torch.distributed.init_process_group("gloo", init_method=meeting, rank=rank, world_size=2)
client, report = Client(), {}
for name, cursor in (("pinned", None), ("cursor", "k")):
    def make():
        selection = Selection(cursor=cursor, shuffle=1, where="n < 1000")
        return exampled.torch.Dataset(
            client, "c", selection, schema={"n": FixedLen(int)}, batch_size=4, num_workers=2
        )
    client.append("c", [{"n": 1000}])
    first, second = make(), make()
    batches = list(itertools.islice(first.loader(), 3 + rank))
    client.append("c", [{"n": 1000}])
    if cursor:
        first.commit(b"from %d" % rank)
        assert second.cursor_state == b"from 0"
    else:
        second.load_state_dict(first.state_dict())
    batches += second.loader()
    report[name] = [n for batch in batches for n in batch["n"].tolist()]
print(json.dumps(report))
"""


def test_ranks_share_one_range_one_state_and_one_commit(fill, tmp_path, monkeypatch):
    fill(0, 100)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    commands = [[sys.executable, "-c", RANK, rank, tmp_path / "meeting"] for rank in "01"]
    ranks = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    try:
        first, second = [json.loads(rank.communicate(timeout=120)[0]) for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    for name in ("pinned", "cursor"):
        assert first[name] and second[name]
        assert sorted(first[name] + second[name]) == list(range(100))


def test_tensors_are_stored_with_gradients_and_in_lists(client):
    output = torch.ones(2, requires_grad=True) * 2
    features = {"output": output, "half": output.bfloat16(), "list": list(torch.arange(2))}
    client.append("c", [features])
    stored = {key: value.tolist() for key, value in next(client.read("c")).features().items()}
    assert stored == {"output": [2, 2], "half": [2, 2], "list": [0, 1]}


def test_arrays_sequences_and_tokens_reach_the_loop(client):
    schema = {"frame": exampled.Array("uint8", (2, 2)), "words": exampled.Sequence(int)}
    client.set_schema("c", schema)
    frame = torch.tensor([[1, 2], [3, 4]], dtype=torch.uint8)
    client.append("c", [{"frame": frame, "words": torch.arange(n)} for n in (1, 2)])
    (batch,) = Dataset(client, "c", tokens=True, num_workers=1).loader()
    assert batch["frame"].dtype == torch.uint8 and batch["frame"].equal(frame.expand(2, 2, 2))
    assert batch["words"].tolist() == [[0, 0], [0, 1]] and batch["words:lengths"].tolist() == [1, 2]
    assert client.get("c", batch[":token"])[1].features()["words"][1] == 1


@pytest.mark.parametrize("cursor", [None, "k"])
def test_each_replay_has_a_new_order_which_resumes_exactly(client, make, fill, cursor):
    fill(0, 30)
    options = dict(workers=2, cursor=cursor, shuffle=7, replay=True)
    dataset, passes = make(**options), []
    for stop in (None, None, 3):
        passes.append(take(dataset, stop))
        dataset.commit() if cursor else None
    passes[2] += take(make(**options) if cursor else resumed(make(**options), dataset))
    assert all(sorted(each) == list(range(30)) for each in passes)
    assert len({tuple(each) for each in passes}) == 3
    assert passes[0] == take(make(workers=2, shuffle=7))


@pytest.mark.parametrize("cursor", [None, "k"])
def test_a_loader_has_the_length_of_its_loop(make, fill, cursor):
    fill(0, 30)
    dataset = make(workers=2, cursor=cursor, shuffle=1, where="n < 20 or n >= 30")
    loader = dataset.loader()
    length = len(loader)
    lengths = [len(loader) for _ in islice(loader, 3)]
    rest = len(loader)
    assert lengths == [length] * 3 and rest == length - 3 == sum(1 for _ in loader)
    dataset.commit() if cursor else None
    assert len(loader) == 0
    fill(30, 32)
    assert len(loader) == 2 == len(list(loader))
    with pytest.raises(TypeError, match="endless"):
        len(make(epochs=exampled.FOREVER).loader())


@pytest.mark.parametrize("where", [None, "n >= 0"])
def test_a_second_loop_that_finds_nothing_says_why_once(make, fill, caplog, where):
    fill(0, 6)
    dataset = make(where=where)
    assert [len(take(dataset)) for _ in range(3)] == [6, 0, 0]
    (message,) = caplog.messages
    assert "exampled.torch.DataLoader" in message
