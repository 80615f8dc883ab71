"""The epochs that all loaders share, through the one for NumPy."""

import json
from itertools import islice

import pytest
from interrupts import PACKAGE, Interrupts

import exampled
from exampled import FixedLen, Selection
from exampled._training.position import Position
from exampled.numpy import DataLoader


@pytest.fixture
def make(client):
    def loader(cursor=None, where=None, **options):
        options = {"batch_size": 3, "shuffle": True} | options
        selection = Selection(cursor=cursor, where=where)
        return DataLoader(client, "c", selection, schema={"n": FixedLen(int)}, **options)

    return loader


def take(batches, count=None):
    return [n for batch in islice(batches, count) for n in batch["n"].tolist()]


def up_to_epoch(end, loader):
    for _ in range(loader.epoch, end):
        yield from loader


def test_each_loop_is_a_whole_epoch_of_what_is_there_in_a_new_order(make, fill):
    fill(0, 20)
    loader = make()
    first, second = take(loader), take(loader)
    assert sorted(first) == sorted(second) == list(range(20)) and first != second
    assert take(make()) == first != take(make(seed=1))
    batches = iter(loader)
    fill(20, 25)
    assert sorted(take(batches)) == list(range(20))
    assert sorted(take(loader)) == list(range(25)) and loader.epoch == 4
    assert take(make(shuffle=False)) == list(range(25))


def test_a_loop_that_is_left_early_is_forgotten(make, fill):
    fill(0, 20)
    loader = make()
    start, whole = take(loader, 2), take(loader)
    assert sorted(whole) == list(range(20)) and whole[:6] != start


def test_a_loop_inside_another_disturbs_neither(make, fill):
    fill(0, 9)
    loader, outer = make(), []
    for batch in loader:
        outer += batch["n"].tolist()
        assert sorted(take(loader)) == list(range(9))
    assert outer == take(make())


@pytest.mark.parametrize("drop_last", [False, True])
@pytest.mark.parametrize("records", [0, 2, 3, 5, 6, 7, 20])
def test_the_length_is_the_number_of_batches(daemon, make, fill, records, drop_last):
    fill(0, 40)
    daemon.ctl("erase", "c", "--where", "n >= 30 and n < 35", "--yes")
    loader = make(where=f"n < {records}", drop_last=drop_last)
    sizes = [3] * (records // 3) + [records % 3] * (records % 3 > 0 and not drop_last)
    assert len(loader) == len(sizes)
    assert [len(batch["n"]) for batch in loader] == sizes and loader.epoch == 1


def test_the_length_follows_the_collection_but_not_within_a_loop(daemon, make, fill):
    fill(0, 9)
    loader = make(where="n != 0")
    batches = iter(loader)
    next(batches)
    fill(9, 19)
    assert len(loader) == 3
    del batches
    assert len(loader) == 6
    daemon.ctl("erase", "c", "--where", "n > 3", "--yes")
    assert len(loader) == 1


@pytest.mark.parametrize("options", [{}, {"shuffle": False}, {"drop_last": True}])
def test_every_position_of_three_epochs_resumes_exactly(make, fill, options):
    fill(0, 8)
    unbroken = take(up_to_epoch(3, make(**options)))
    for stop in range(10):
        first = make(f"k{stop}", **options)
        seen = take(up_to_epoch(3, first), stop)
        first.commit(b"weights")
        second, third = make(**options), make(**options)
        second.load_state_dict(json.loads(json.dumps(first.state_dict())))
        third.load_state_dict(second.state_dict())
        assert seen + take(up_to_epoch(3, third)) == unbroken
        make(f"k{stop}", **options).commit()
        successor = make(f"k{stop}", **options)
        assert successor.cursor_state == b"weights"
        assert seen + take(up_to_epoch(3, successor)) == unbroken


def test_a_resumed_epoch_keeps_its_range_and_takes_another_batch_size(daemon, make, fill):
    fill(0, 10)
    first = make("k")
    seen = take(first, 2)
    first.commit()
    fill(10, 14)
    daemon.restart()
    second = make("k", batch_size=2)
    assert len(second) == 5
    assert sorted(seen + take(second)) == list(range(10))
    assert sorted(take(second)) == list(range(14))


def test_only_a_commit_moves_the_cursor_which_shows_the_progress(client, make, fill):
    fill(0, 10)
    loader = make("k", where="n < 9")
    take(loader), take(loader)
    (cursor,) = client.cursors("c")
    assert (cursor.behind, cursor.consumed, cursor.finished) == (10, 0, None)
    assert make("k", where="n < 9").epoch == 0
    loader = make("k", where="n < 9")
    take(loader), take(loader)
    loader.commit()
    fill(10, 12)
    assert make("k", where="n < 9").epoch == 2
    (cursor,) = client.cursors("c")
    assert (cursor.behind, cursor.consumed) == (2, 18) and cursor.finished == cursor.committed


def test_a_loader_takes_the_filter_and_the_shuffle_that_its_cursor_remembers(make, fill):
    fill(0, 10)
    first = make("k", where="n < 9", seed=5)
    seen = take(first, 1)
    first.commit()
    unbroken = take(up_to_epoch(2, make(where="n < 9", seed=5)))
    assert seen + take(up_to_epoch(2, make("k", shuffle=False))) == unbroken
    with pytest.raises(exampled.FailedPreconditionError, match="another `where`"):
        take(make("k", where="n < 5", seed=5))


def test_another_reader_of_the_cursor_gets_the_rest_of_the_epoch(client, make, fill):
    fill(0, 10)
    loader = make("k")
    take(loader)
    seen = take(loader, 2)
    loader.commit()
    rest = [record.features()["n"][0] for record in client.read("c", Selection(cursor="k"))]
    assert sorted(seen + rest) == list(range(10))


def test_an_older_trainer_and_one_whose_records_were_erased_cannot_commit(daemon, make, fill):
    fill(0, 10)
    old, new = make("k"), make("k")
    take(old, 1), take(new, 1)
    with pytest.raises(exampled.AbortedError):
        old.commit(b"stale")
    new.commit(b"x" * (5 << 20))
    daemon.ctl("erase", "c", "--all", "--yes")
    with pytest.raises(exampled.AbortedError):
        new.commit(b"weights")
    assert (make("k").cursor_state, make("k").state_dict()["batch"]) == (None, 0)


def test_an_epoch_that_loses_records_says_so_and_ends(daemon, make, fill, caplog):
    fill(0, 30)
    first = make("k")
    seen = take(first, 2)
    first.commit()
    daemon.ctl("erase", "c", "--where", "n >= 10", "--yes")
    second = make("k")
    assert sorted(take(second)) == sorted(set(range(10)) - set(seen)) and second.epoch == 1
    assert "instead of 10, because records expired or were erased" in caplog.text


@pytest.mark.parametrize("ranks", [2, 3])
@pytest.mark.parametrize("size", [1, 2, 3])
def test_any_number_of_records_is_dealt_out_evenly_or_refused(make, fill, ranks, size):
    fill(0, 40)
    for records in range(3 * ranks * size + 2):
        epochs = make(where=f"n < {records}", batch_size=size)._loader.epochs
        if 0 < records < ranks or (size == 1 and records % ranks):
            with pytest.raises(exampled.FailedPreconditionError, match="drop_last"):
                next(epochs.steps(Position(), ranks))
            continue
        steps = [step for step in epochs.steps(Position(), ranks) if step.batches]
        dealt = [[batch["n"].tolist() for batch in step.batches] for step in steps]
        assert len(steps) == epochs.length(records, ranks) == -(-records // (ranks * size))
        assert all(len(step) == ranks and all(0 < len(b) <= size for b in step) for step in dealt)
        assert sorted(n for step in dealt for batch in step for n in batch) == list(range(records))
        for done, step in enumerate(steps[:-1], 1):
            rest = epochs.steps(step.position, ranks)
            assert [[b["n"].tolist() for b in each.batches] for each in rest] == dealt[done:]


def test_after_an_interrupt_the_state_and_the_loop_go_on_exactly(make, fill):
    fill(0, 3)
    unbroken = take(make(batch_size=1))
    interrupts = Interrupts(lambda code: code.co_filename.startswith(PACKAGE + "/_training"), 1)
    for _ in interrupts:
        loader, other, seen = make(batch_size=1), make(batch_size=1), []
        batches = iter(loader)
        with interrupts:
            for batch in batches:
                seen.append(batch)
        other.load_state_dict(loader.state_dict())
        assert take(seen) + take(up_to_epoch(1, other)) == unbroken
        assert take(seen) + take(batches) == unbroken


def test_mistakes_say_what_to_do(client, make, fill):
    fill(0, 3)
    with pytest.raises(exampled.InvalidArgumentError, match="one epoch"):
        DataLoader(client, "c", Selection(epochs=3))
    with pytest.raises(exampled.FailedPreconditionError, match="no cursor"):
        make().commit(b"weights")
    with pytest.raises(exampled.InvalidArgumentError, match="state_dict"):
        make().load_state_dict({"shards": []})
