"""Quotas that keep the newest records, a reservoir, or the rare values."""

from collections import Counter

import pytest
from statistics_checks import assert_follows

from exampled import Selection, TrainingExampleRecord, Window


@pytest.fixture
def kept(daemon, client, wait_until):
    """Appends the rows under these settings, and returns those that retention leaves."""

    def kept(settings, rows, is_within):
        daemon.restart("[collections.c]\n" + settings)
        with client.writer("c") as writer:
            for row in rows:
                writer.append(row)
        wait_until(lambda: is_within(client.collections()[0]))
        daemon.ctl("check")
        return [{key: values[0] for key, values in r.features().items()} for r in client.read("c")]

    return kept


def rare_first(count):
    """Label 1 has the first 30 records and label 2 one in fifty of the rest."""
    return [{"n": n, "label": 1 if n < 30 else 2 * (n % 50 == 0)} for n in range(count)]


def test_max_records_keeps_exactly_the_newest(kept):
    rows = kept("max_records = 100", rare_first(1000), lambda c: c.records <= 100)
    assert [row["n"] for row in rows] == list(range(900, 1000))


def test_keep_by_takes_the_oldest_of_the_commonest_value(kept):
    rows = kept(
        'max_records = 200\nkeep_by = "label"', rare_first(10_000), lambda c: c.records <= 200
    )
    counts = Counter(row["label"] for row in rows)
    assert counts[1] == 30 and abs(counts[0] - counts[2]) <= 1 and len(rows) >= 188
    for label in (0, 2):
        all_of_it = [row["n"] for row in rare_first(10_000) if row["label"] == label]
        assert [row["n"] for row in rows if row["label"] == label] == all_of_it[-counts[label] :]


def test_keep_by_works_under_max_bytes_and_treats_a_missing_feature_as_a_value(kept, client):
    rows = [row if row["label"] else {"n": row["n"], "x": bytes(500)} for row in rare_first(3000)]
    kept('max_bytes = "100KB"\nkeep_by = "label"', rows, lambda c: c.bytes <= 100_000)
    counts = client.count_by("c", "label")
    assert (counts[1], counts[2]) == (30, 59) and client.collections()[0].bytes > 90_000


@pytest.mark.parametrize("by", ["", 'keep_by = "label"'])
def test_a_reservoir_is_a_uniform_sample_of_all_that_ever_arrived(kept, client, wait_until, by):
    settings = f'max_records = 2000\nkeep = "reservoir"\n{by}'
    for part in range(3):
        numbers = range(10_000 * part, 10_000 * (part + 1))
        rows = kept(
            settings,
            [{"n": n, "label": int(n % 10 == 0)} for n in numbers],
            lambda c: c.records <= 2000,
        )
    assert len(rows) >= 1875
    # The store's own random key decides which records stay, so this is a true test of the odds.
    assert_follows(Counter(row["n"] // 3000 for row in rows), dict.fromkeys(range(10), 1))
    share = sum(row["label"] for row in rows) / len(rows)
    assert share == pytest.approx(0.5, abs=0.001) if by else 0.06 < share < 0.14


def test_an_evicted_record_is_not_stored_again_and_a_balanced_read_stays_balanced(kept, client):
    records = [TrainingExampleRecord.of(row, str(row["n"])) for row in rare_first(3000)]
    kept(
        'max_records = 150\nkeep = "reservoir"\nkeep_by = "label"',
        records,
        lambda c: c.records <= 150,
    )
    assert client.append("c", records).duplicates == 3000
    assert set(client.count_by("c", "label", Selection(balance="label")).values()) <= {
        47,
        48,
        49,
        50,
    }


@pytest.mark.parametrize(
    "settings, message",
    [
        ("max_records = 0", '"max_records" must be a whole number from 1'),
        ('max_records = 5\nkeep = "oldest"', '"keep" must be "newest" or "reservoir"'),
        ('keep = "reservoir"', '"keep" has no effect without max_records or max_bytes'),
        ('max_records = 5\nkeep_by = ""', '"keep_by" must be the name of a feature'),
    ],
)
def test_settings_that_make_no_sense_are_refused(daemon, settings, message):
    daemon.stop()
    daemon.configure("[collections.c]\n" + settings)
    assert not daemon.try_to_start() and message in daemon.log


def test_a_correction_keeps_its_place_in_a_reservoir(kept, client):
    quota, is_within = 'max_records = 200\nkeep = "reservoir"', lambda c: c.records <= 200
    kept(quota, ({"n": n} for n in range(10_000)), is_within)
    tokens = [record.resumption_token for record in client.read("c", limit=50)]
    client.replace("c", {token: {"n": -1} for token in tokens})
    rows = kept(quota, ({"n": 10_000} for _ in range(100)), is_within)
    assert sum(row["n"] == -1 for row in rows) >= 38


def test_reads_cannot_take_the_index_that_retention_needs(kept, client):
    quota, features = 'max_records = 100\nkeep_by = "label"', [f"f{n}" for n in range(16)]
    kept(quota, [dict.fromkeys(features, 1)], lambda c: True)
    for feature in features:
        client.count("c", Selection(balance=feature))
    assert len(kept(quota, rare_first(500), lambda c: c.records <= 100)) > 90


def test_eviction_keeps_the_windows_of_a_recording_that_lost_nothing(kept, client):
    quota = 'max_records = 200\nkeep_by = "label"'
    quiet, busy = {"label": 0, "device": 0}, {"label": 1, "device": 1}
    windows = Selection(window=Window(30, stride=1, within="device"), where="device == 0")
    kept(quota, [quiet] * 20, lambda c: True)
    assert client.count("c", windows) == 0
    kept(quota, [busy] * 400 + [quiet] * 20, lambda c: c.records <= 200)
    assert client.count("c", windows) == 11
