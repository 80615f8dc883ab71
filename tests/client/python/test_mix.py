"""Mixing reads by weight."""

from collections import Counter
from itertools import islice

import pytest

import exampled
from exampled import FOREVER, FixedLen, Selection

WEIGHTS = {"a": 0.5, "b": 0.3, "c": 0.2}


@pytest.fixture
def make(client):
    for name, count in zip("abc", (200, 200, 20)):
        client.append(name, [{"n": n} for n in range(count)])

    def make(cursor, when_one_ends="stop", epochs=None):
        def reader(name):
            selection = Selection(cursor=cursor, shuffle=1, epochs=epochs if name == "c" else None)
            return client.read_tensors(name, selection, schema={"n": FixedLen(int)}, batch_size=2)

        sources = {name: (reader(name), weight) for name, weight in WEIGHTS.items()}
        return exampled.mix(sources, when_one_ends=when_one_ends)

    return make


def taken(mixed, count=None):
    return [(name, batch["n"].tolist()) for name, batch in islice(mixed, count)]


def test_the_proportions_hold_throughout_and_the_first_reader_to_end_stops_the_mix(make):
    with make(None) as mixed:
        names = [name for name, _ in mixed]
        assert mixed.ran_out == ["c"] and next(mixed, None) is None
    assert names.count("c") == 10
    for count in range(len(names)):
        assert all(abs(names[:count].count(n) - count * w) < 1 for n, w in WEIGHTS.items())


def test_the_others_can_go_on_or_a_small_source_can_repeat(make):
    with make(None, "continue") as mixed:
        assert Counter(name for name, _ in mixed) == {"a": 100, "b": 100, "c": 10}
        assert mixed.ran_out == ["c", "a", "b"]
    with make(None, epochs=FOREVER) as mixed:
        assert Counter(name for name, _ in mixed) == {"a": 100, "b": 60, "c": 40}


@pytest.mark.parametrize("when_one_ends", ["stop", "continue"])
def test_a_mix_goes_on_exactly_from_each_commit(daemon, make, when_one_ends):
    whole, resumed = taken(make(None, when_one_ends)), []
    for count in [1, 2, 3, 0, 7, 31, 11, 5, None]:
        with make("k", when_one_ends) as mixed:
            assert mixed.cursor_state == (b"%d" % len(resumed) if resumed else None)
            resumed += taken(mixed, count)
            mixed.commit(b"%d" % len(resumed))
            taken(mixed, 2)
        if count == 7:
            daemon.restart()
    assert resumed == whole


def test_a_commit_moves_all_cursors_or_none(client, make):
    with make("k") as mixed:
        taken(mixed, 10)
        client.read("c", Selection(cursor="k")).close()
        with pytest.raises(exampled.AbortedError):
            mixed.commit(b"state")
    assert [client.cursors(name)[0].behind for name in "abc"] == [200, 200, 20]


def test_sources_that_make_no_sense_are_refused(client, fill):
    fill(0, 1)
    one, other = client.read("c"), client.read("c")
    for sources in (
        {},
        {"a": (one, 0)},
        {"a": (one, -1), "b": (other, 2)},
        {"a": (one, 1), "b": (one, 1)},
    ):
        with pytest.raises(exampled.InvalidArgumentError):
            exampled.mix(sources)
    with pytest.raises(TypeError, match="a pair of a reader and its weight"):
        exampled.mix({"a": one})
    with pytest.raises(exampled.FailedPreconditionError, match="has no cursor"):
        exampled.mix({"a": (one, 1)}).commit()
