"""The checker passes a sound history, and names each kind of violation that is planted in it."""

import subprocess
import sys
from pathlib import Path

import pytest

from checker import check
from history import (
    Batch,
    Collection,
    Commit,
    Contents,
    Cursor,
    Erasure,
    History,
    Inspection,
    Leg,
    Opening,
    Probe,
    Read,
    Readout,
    Replay,
    Sent,
)


def sent(*numbers):
    """Record n has 10 bytes, the label n % 2, and a user of its own."""
    return [Sent(n, 10, n % 2, b"user %d" % n) for n in numbers]


class Case:
    """A collection that is sent records 0 to 5, acknowledged at times 2 and 4, and keeps them."""

    def __init__(self, **rules):
        batches = [Batch(sent(0, 1, 2), 1, 2, counted=3), Batch(sent(3, 4, 5), 3, 4)]
        self.collection = Collection("c", batches=batches, **rules)
        self.stored = [0, 1, 2, 3, 4, 5]

    def erase(self, number):
        """Acknowledged at time 6."""
        self.collection.erasures.append(Erasure(b"user %d" % number, 5, 6))
        self.stored.remove(number)

    def read(self, *legs, **options):
        self.collection.reads = [Read(name="r", legs=list(legs), **options)]
        return self.verdict()

    def train(self, *events, **options):
        self.collection.cursors = [Cursor(name="t", events=[Opening(None), *events], **options)]
        return self.verdict()

    def verdict(self, count=0, size=0, total=0, problems=(), in_files=None):
        """The kinds of violation, with the counters off by so much."""
        records = len(self.stored)
        contents = Contents(self.stored, {"count": records + count}, 10 * records + size)
        readout = Readout(10, {"c": contents}, {"status": records + total}, list(problems))
        users = {each.user for each in sent(*(self.stored if in_files is None else in_files))}
        history = History([self.collection], [Inspection(11, users)])
        return {violation.kind for violation in check(history, readout)}


def leg(*records, missed=0, begun=7):
    return Leg(begun, records, missed)


def commit(state, *records, acknowledged=True):
    return Commit(state, [leg(*records)], acknowledged)


@pytest.fixture
def case():
    return Case()


@pytest.fixture
def erased():
    """Record 2 is erased."""
    case = Case(erasable=True)
    case.erase(2)
    return case


def test_the_checker_imports_nothing_of_the_product():
    script = "import sys, checker; sys.exit('exampled' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent).returncode == 0


@pytest.mark.parametrize(
    "stored, kinds",
    [
        ([0, 1, 2, 3, 4, 5], set()),
        ([0, 1, 2, 3, 4], {"lost"}),
        ([0, 1, 2], {"lost"}),
        ([0, 1, 2, 3, 4, 5, 5], {"repeated"}),
        ([0, 1, 2, 3, 4, 5, 99], {"invented"}),
        ([0, 2, 1, 3, 4, 5], {"disordered"}),
        ([3, 4, 5, 0, 1, 2], {"disordered"}),
    ],
)
def test_acknowledged_records_must_be_stored_once_and_in_order(case, stored, kinds):
    case.stored = stored
    assert case.verdict() == kinds


def test_batches_that_overlap_in_time_may_be_stored_in_either_order(case):
    case.collection.batches[1].begun = 1.5
    case.stored = [3, 4, 5, 0, 1, 2]
    assert case.verdict() == set()


@pytest.mark.parametrize("stored, kinds", [([], set()), ([6, 7], set()), ([6], {"torn"})])
def test_an_unacknowledged_batch_must_be_whole_or_absent(case, stored, kinds):
    case.collection.batches.append(Batch(sent(6, 7), 5))
    case.stored += stored
    assert case.verdict() == kinds


def test_an_acknowledgement_must_count_its_records(case):
    case.collection.batches[0].counted = 2
    assert case.verdict() == {"miscounted"}


@pytest.mark.parametrize("counter", ["count", "size", "total"])
def test_every_counter_must_agree_with_the_records(case, counter):
    assert case.verdict(**{counter: 1}) == {"miscounted"}


def test_the_stores_own_check_must_find_nothing(case):
    assert case.verdict(problems=["a chunk is missing"]) == {"damaged"}


@pytest.mark.parametrize(
    "rules, stored, kinds",
    [
        ({"max_bytes": 40}, [2, 3, 4, 5], set()),
        ({"max_bytes": 40}, [3, 4, 5], {"lost"}),
        ({"max_bytes": 40}, [0, 2, 3, 4, 5], {"lost"}),
        ({"max_bytes": 40}, [3, 2, 4, 5], {"disordered"}),
        ({"max_age": 8}, [3, 4, 5], set()),
        ({"max_age": 8}, [4, 5], {"lost"}),
        ({"erasable": True}, [1, 2, 3, 4, 5], {"lost"}),
    ],
)
def test_retention_may_take_only_the_oldest_records_that_it_must(rules, stored, kinds):
    case = Case(**rules)
    case.stored = stored
    assert case.verdict() == kinds


def test_an_erased_record_must_not_be_stored(erased):
    assert erased.verdict() == set()
    erased.stored.insert(2, 2)
    assert erased.verdict() == {"unerased", "traced"}


def test_an_erased_record_must_not_be_in_the_files(erased):
    assert erased.verdict(in_files=range(6)) == {"traced"}


def test_a_search_of_the_files_must_find_the_records_that_are_kept(erased):
    assert erased.verdict(in_files=[]) == {"blind"}


def test_an_erased_record_may_come_only_from_a_read_that_began_before(erased):
    assert erased.read(leg(0, 1, 2, 3, 4, 5, begun=5.5)) == set()
    assert erased.read(leg(0, 1, 2, 3, 4, 5, begun=7)) == {"unerased"}


@pytest.mark.parametrize("missed, kinds", [(0, {"untold"}), (1, set()), (2, {"untold"})])
def test_a_reader_must_be_told_exactly_what_it_missed(erased, missed, kinds):
    assert erased.read(leg(0, 1), leg(3, 4, 5, missed=missed)) == kinds


@pytest.mark.parametrize("missed, kinds", [(0, set()), (1, set()), (2, {"untold"})])
def test_a_filtered_reader_may_be_told_of_records_that_it_would_refuse(erased, missed, kinds):
    assert erased.read(leg(1, 3, 5, missed=missed), labels=(1,)) == kinds


@pytest.mark.parametrize(
    "rest, kinds",
    [
        ([3, 4, 5], set()),
        ([4, 5], {"skipped"}),
        ([3, 4], {"skipped"}),
        ([2, 3, 4, 5], {"repeated"}),
        ([4, 3, 5], {"disordered"}),
        ([3, 4, 99], {"invented"}),
    ],
)
def test_a_resumed_read_must_have_no_gap_and_no_repeat(case, rest, kinds):
    assert case.read(leg(0, 1, 2), leg(*rest)) == kinds


@pytest.mark.parametrize("selected", [{"shard": (1, 2)}, {"labels": (1,)}])
def test_a_shard_or_a_filter_must_give_its_own_records_only(case, selected):
    assert case.read(leg(1, 3, 5), **selected) == set()
    assert case.read(leg(1, 2, 3, 5), **selected) == {"invented"}


def test_a_shuffled_read_must_give_each_record_once_per_epoch(case):
    epoch = leg(4, 0, 5, 2, 1, 3)
    assert case.read(epoch, epoch, shuffled=True, epochs=2) == set()
    wrong = leg(4, 0, 5, 2, 1, 1)
    assert case.read(epoch, wrong, shuffled=True, epochs=2) == {"repeated", "skipped"}


@pytest.mark.parametrize("unbroken, kinds", [([4, 0, 5], set()), ([0, 4, 5], {"diverged"})])
def test_a_resumed_shuffle_must_be_the_unbroken_one(erased, unbroken, kinds):
    erased.collection.replays.append(Replay([4, 2, 0, 5], unbroken))
    assert erased.verdict() == kinds


@pytest.mark.parametrize("records, kinds", [([2, 3], set()), ([1, 2], {"diverged"})])
def test_a_producers_token_must_resume_right_after_its_record(case, records, kinds):
    case.collection.probes.append(Probe(after=1, limit=2, records=records))
    assert case.verdict() == kinds


@pytest.mark.parametrize(
    "rest, kinds", [([5, 3, 4], set()), ([3, 4], {"skipped"}), ([2, 3, 4, 5], {"repeated"})]
)
def test_a_cursor_must_commit_each_record_once(case, rest, kinds):
    assert case.train(commit(1, 0, 1, 2), Opening(1), commit(2, *rest), Opening(2)) == kinds


def test_a_cursor_must_hand_out_the_state_of_its_last_commit(case):
    assert case.train(commit(1, 0, 1, 2), commit(2, 3, 4, 5), Opening(1)) == {"stale"}


@pytest.mark.parametrize(
    "state, rest, kinds",
    [
        (1, [3, 4, 5], set()),
        (None, [0, 1, 2, 3, 4, 5], set()),
        (1, [0, 1, 2, 3, 4, 5], {"repeated"}),
        (None, [3, 4, 5], {"skipped"}),
    ],
)
def test_an_unanswered_commit_must_move_state_and_position_together(case, state, rest, kinds):
    unanswered = commit(1, 0, 1, 2, acknowledged=False)
    assert case.train(unanswered, Opening(state), commit(2, *rest)) == kinds
