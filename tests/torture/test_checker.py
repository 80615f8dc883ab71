"""The checker passes a sound history, and names each kind of violation that is planted in it."""

import subprocess
import sys
from pathlib import Path

import pytest

from checker import check
from checker.history import (
    Batch,
    BulkImport,
    Change,
    ChangeLog,
    Collection,
    Commit,
    Contents,
    Cursor,
    Erasure,
    FinalState,
    FullDisk,
    History,
    Inspection,
    Opening,
    Probe,
    Quota,
    Read,
    Replay,
    Resumption,
    Round,
    Segment,
    Sent,
    TrainerRun,
    Training,
    Upload,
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

    def read(self, *segments, **options):
        self.collection.reads = [Read(name="r", segments=list(segments), **options)]
        return self.verdict()

    def train(self, *events, **options):
        self.collection.cursors = [Cursor(name="t", events=[Opening(None), *events], **options)]
        return self.verdict()

    def verdict(self, count=0, size=0, total=0, problems=(), in_files=None):
        """Returns the kinds of violation. The arguments put errors into the final state."""
        records = len(self.stored)
        contents = Contents(self.stored, {"count": records + count}, 10 * records + size)
        final = FinalState(10, {"c": contents}, {"status": records + total}, list(problems))
        users = {each.user for each in sent(*(self.stored if in_files is None else in_files))}
        history = History([self.collection], [Inspection(11, users)])
        return {violation.kind for violation in check(history, final)}


def segment(*records, missed=0, begun=7):
    return Segment(begun, records, missed)


def commit(state, *records, acknowledged=True):
    return Commit(state, [segment(*records)], acknowledged)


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
        ([0, 1, 2, 3, 4, 5, 99], {"unexpected"}),
        ([0, 2, 1, 3, 4, 5], {"reordered"}),
        ([3, 4, 5, 0, 1, 2], {"reordered"}),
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
        ({"max_bytes": 40}, [3, 2, 4, 5], {"reordered"}),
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
    assert erased.verdict() == {"unerased", "leaked"}


def test_an_erased_record_must_not_be_in_the_files(erased):
    assert erased.verdict(in_files=range(6)) == {"leaked"}


def test_a_search_of_the_files_must_find_the_records_that_are_kept(erased):
    assert erased.verdict(in_files=[]) == {"unsearchable"}


def test_an_erased_record_may_come_only_from_a_read_that_began_before(erased):
    assert erased.read(segment(0, 1, 2, 3, 4, 5, begun=5.5)) == set()
    assert erased.read(segment(0, 1, 2, 3, 4, 5, begun=7)) == {"unerased"}


@pytest.mark.parametrize("missed, kinds", [(0, {"unreported"}), (1, set()), (2, {"unreported"})])
def test_a_reader_must_be_told_exactly_what_it_missed(erased, missed, kinds):
    assert erased.read(segment(0, 1), segment(3, 4, 5, missed=missed)) == kinds


@pytest.mark.parametrize("missed, kinds", [(0, set()), (1, set()), (2, {"unreported"})])
def test_a_filtered_reader_may_be_told_of_records_that_it_would_refuse(erased, missed, kinds):
    assert erased.read(segment(1, 3, 5, missed=missed), labels=(1,)) == kinds


@pytest.mark.parametrize(
    "rest, kinds",
    [
        ([3, 4, 5], set()),
        ([4, 5], {"skipped"}),
        ([3, 4], {"skipped"}),
        ([2, 3, 4, 5], {"repeated"}),
        ([4, 3, 5], {"reordered"}),
        ([3, 4, 99], {"unexpected"}),
    ],
)
def test_a_resumed_read_must_have_no_gap_and_no_repeat(case, rest, kinds):
    assert case.read(segment(0, 1, 2), segment(*rest)) == kinds


@pytest.mark.parametrize("selected", [{"shard": (1, 2)}, {"labels": (1,)}])
def test_a_shard_or_a_filter_must_give_its_own_records_only(case, selected):
    assert case.read(segment(1, 3, 5), **selected) == set()
    assert case.read(segment(1, 2, 3, 5), **selected) == {"unexpected"}


def test_a_shuffled_read_must_give_each_record_once_per_epoch(case):
    epoch = segment(4, 0, 5, 2, 1, 3)
    assert case.read(epoch, epoch, shuffled=True, epochs=2) == set()
    wrong = segment(4, 0, 5, 2, 1, 1)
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


def verdict_on(users_in_files=(), **parts):
    """Returns the kinds of violation in a history that has only these parts."""
    history = History([], [Inspection(11, set(users_in_files))], **parts)
    return {violation.kind for violation in check(history, FinalState(10, {}, {}, []))}


@pytest.mark.parametrize(
    "reported, after_refusal, after_resuming, kinds",
    [
        (2, [0, 1], [0, 1, 3, 4], set()),
        (2, [0, 1, 4], [0, 1, 3, 4], {"stored past a refusal"}),
        (2, [0, 1, 4], [0, 1, 4], {"stored past a refusal", "lost"}),
        (2, [0], [0, 1, 3, 4], {"lost"}),
        (1, [0, 1], [0, 1, 3, 4], {"miscounted"}),
        (None, [0, 1, 3, 4], [0, 1, 3, 4], {"unreported"}),
        (2, [0, 1], [0, 1, 0, 1, 3, 4], {"unexpected"}),
        (2, [0, 1], [0, 1, 4, 3], {"reordered"}),
    ],
)
def test_a_refusal_must_store_exactly_the_records_before_it_and_resuming_the_rest(
    reported, after_refusal, after_resuming, kinds
):
    upload = Upload("u", [0, 1, None, 3, None, 4], reported, after_refusal, after_resuming)
    assert verdict_on(uploads=[upload]) == kinds


@pytest.mark.parametrize("reported, kinds", [(9, set()), (8, {"miscounted"})])
def test_a_bulk_import_must_count_its_records(reported, kinds):
    assert verdict_on(bulk_imports=[BulkImport(9, reported)]) == kinds


def append(*numbers, valid=True, succeeded=True):
    return Change("append", sent(*numbers), valid, succeeded=succeeded)


def verdict_on_round(*changes, records, has_schema=False, **options):
    """The round follows one that appended records 0 and 1."""
    rounds = [Round([append(0, 1)], [0, 1], False), Round(list(changes), records, has_schema)]
    return verdict_on(change_logs=[ChangeLog("c", rounds)], **options)


OUT_OF_ORDER = {"changes out of order"}


@pytest.mark.parametrize(
    "succeeded, records, has_schema, kinds",
    [
        (False, [0, 1], True, set()),
        (True, [0, 1, 2], True, OUT_OF_ORDER),
        (False, [0, 1, 2], True, OUT_OF_ORDER),
        (False, [0, 1], False, OUT_OF_ORDER),
    ],
)
def test_a_schema_must_apply_to_the_append_sent_after_it(succeeded, records, has_schema, kinds):
    changes = Change("set schema", succeeded=True), append(2, valid=False, succeeded=succeeded)
    assert verdict_on_round(*changes, records=records, has_schema=has_schema) == kinds


@pytest.mark.parametrize("kind", ["drop schema", "delete"])
def test_a_schema_must_not_apply_once_it_is_gone(kind):
    changes = [Change(each, succeeded=True) for each in ("erase all", "set schema", kind)]
    assert verdict_on_round(*changes, append(2, valid=False), records=[2]) == set()
    refused = append(2, valid=False, succeeded=False)
    assert verdict_on_round(*changes, refused, records=[]) == OUT_OF_ORDER


@pytest.mark.parametrize("kind, kept", [("erase", [1]), ("erase all", []), ("delete", [])])
def test_a_removal_must_take_what_was_sent_before_it_and_nothing_later(kind, kept):
    later = Change("append", [Sent(2, 10, 0, b"user 0")], succeeded=True)
    changes = Change(kind, user=b"user 0", succeeded=True), later
    assert verdict_on_round(*changes, records=[*kept, 2], users_in_files=[b"user 0"]) == set()
    assert verdict_on_round(*changes, records=kept) == OUT_OF_ORDER
    assert verdict_on_round(*changes, records=[0, *kept, 2]) == OUT_OF_ORDER


@pytest.mark.parametrize("kind", ["erase", "erase all", "delete"])
def test_a_removal_must_leave_nothing_in_the_files(kind):
    removal, kept = Change(kind, user=b"user 0", succeeded=True), [1] if kind == "erase" else []
    assert verdict_on_round(removal, records=kept, users_in_files=[b"user 0"]) == {"leaked"}


@pytest.mark.parametrize(
    "records, kinds",
    [
        ([0, 1, 2], set()),
        ([0, 1, 2, 3], set()),
        ([0, 1, 2, 3, 4], set()),
        ([0, 1], OUT_OF_ORDER),
        ([0, 1, 2, 4], OUT_OF_ORDER),
        ([0, 1, 2, 4, 3], OUT_OF_ORDER),
        ([0, 1, 2, 99], {"unexpected"}),
    ],
)
def test_a_kill_may_drop_only_unanswered_changes_from_the_end_of_a_round(records, kinds):
    changes = append(2), append(3, succeeded=None), append(4, succeeded=None)
    assert verdict_on_round(*changes, records=records) == kinds


@pytest.mark.parametrize("succeeded, kinds", [(None, set()), (True, OUT_OF_ORDER)])
def test_only_an_unanswered_erasure_may_be_partial(succeeded, kinds):
    more = Change("append", [Sent(2, 10, 0, b"user 0")], succeeded=True)
    erasure = Change("erase", user=b"user 0", succeeded=succeeded)
    assert verdict_on_round(more, erasure, records=[1, 2]) == kinds


@pytest.mark.parametrize(
    "valid, succeeded, allowed",
    [(True, True, [[2, 3]]), (False, False, [[0, 1]]), (True, None, [[0, 1], [2, 3]])],
)
def test_a_worker_must_replace_all_records_or_none(valid, succeeded, allowed):
    run = Change("replace", sent(2, 3), valid, succeeded=succeeded)
    for records in ([], [2], [0, 1], [2, 3], [0, 1, 2, 3]):
        kinds = set() if records in allowed else OUT_OF_ORDER
        assert verdict_on_round(run, records=records) == kinds


@pytest.mark.parametrize(
    "acknowledged, state, first, last, kinds",
    [
        (True, 130, 30, 39, set()),
        (True, 0, 30, 39, {"stale"}),
        (True, 130, 34, 43, {"skipped"}),
        (True, 130, 26, 35, {"repeated"}),
        (True, 130, 30, 40, {"skipped"}),
        (False, 130, 30, 39, set()),
        (False, 0, 0, 9, set()),
        (False, 0, 30, 39, {"skipped"}),
    ],
)
def test_a_trainer_must_resume_with_its_state_right_after_what_it_was_handed(
    acknowledged, state, first, last, kinds
):
    runs = [TrainerRun(0, 130, 0, 29, acknowledged), TrainerRun(state, 10, first, last)]
    assert verdict_on(trainings=[Training("t", 100, runs)]) == kinds


@pytest.mark.parametrize("max_bytes, limit", [(1_000_000, 17_000_000), (20_000_000, 40_000_000)])
def test_a_collection_must_stay_within_twice_its_quota_or_16_mb_over_it(max_bytes, limit):
    assert verdict_on(quotas=[Quota("q", max_bytes, [0, limit, 0])]) == set()
    assert verdict_on(quotas=[Quota("q", max_bytes, [0, limit + 1, 0])]) == {"over quota"}


@pytest.mark.parametrize(
    "found, failure, kinds",
    [(9, None, set()), (8, None, {"lost"}), (10, None, {"unexpected"}), (9, "full", {"stuck"})],
)
def test_a_full_disk_must_keep_its_records_and_can_be_emptied(found, failure, kinds):
    assert verdict_on(full_disks=[FullDisk(9, found, failure)]) == kinds


@pytest.mark.parametrize(
    "delivered, kinds",
    [
        ([1, 2, 1, 3], set()),
        ([1, 1, 3], set()),
        ([1, 2, 3], {"skipped"}),
        ([1, 2, 1, 3, 3], {"repeated"}),
        ([2, 1, 1, 3], {"skipped"}),
    ],
)
def test_an_ordering_must_resume_with_all_that_it_had_left_and_is_still_stored(delivered, kinds):
    entries = [[(n,) for n in numbers] for numbers in ([1, 2, 1, 3], delivered)]
    assert verdict_on(resumptions=[Resumption("k", *entries, frozenset({1, 3}))]) == kinds
