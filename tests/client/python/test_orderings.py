"""Balance, windows and rehearsal, against a model of what each should deliver."""

import random
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from statistics_checks import assert_follows

import exampled
import exampled.numpy
from exampled import FixedLen, Selection, TrainingExampleRecord, VarLen, Window

SCHEMA = {"n": FixedLen(int), "v": FixedLen(int)}
ORDERINGS = {
    "balance": Selection(balance="v", shuffle=3),
    "weights": Selection(balance="v", weights={0: 0.25, 2: 3}, shuffle=3, epochs=2),
    "windows": Selection(window=Window(3, stride=2, within="v"), shuffle=3),
    "plain windows": Selection(window=Window(2), epochs=2),
    "rehearsal": Selection(rehearse=0.4, shuffle=3),
}
every_ordering = pytest.mark.parametrize("selection", ORDERINGS.values(), ids=ORDERINGS)


@pytest.fixture
def notices():
    return []


@pytest.fixture
def client(daemon, notices):
    with exampled.Client(daemon.socket, on_notice=notices.append) as connected:
        yield connected


class Model:
    """The collection "c". Record n has the features n and v, and the token t<n>."""

    def __init__(self, client):
        self.client = client
        self.values = []
        self.gone = set()

    def append(self, values):
        first = len(self.values)
        self.values += values
        records = [
            TrainingExampleRecord.of({"n": n, "v": v}, f"t{n}") for n, v in enumerate(values, first)
        ]
        self.client.append("c", records)

    def erase(self, numbers):
        numbers = set(numbers)
        assert self.client.erase("c", [f"t{n}" for n in numbers]) == len(numbers - self.gone)
        self.gone |= numbers

    def live(self):
        return [n for n in range(len(self.values)) if n not in self.gone]

    def without_gone(self, entries):
        return [entry for entry in entries if not self.gone & set(entry)]

    def windows(self, window):
        recordings = defaultdict(list)
        for n, value in enumerate(self.values):
            recordings[value if window.within else 0].append(n)
        return self.without_gone(
            tuple(numbers[start : start + window.length])
            for numbers in recordings.values()
            for start in range(0, len(numbers) - window.length + 1, window.stride or window.length)
        )


@pytest.fixture
def model(client):
    return Model(client)


def entry_of(item):
    """Returns the numbers in a record or a window."""
    records = item if isinstance(item, list) else [item]
    return tuple(int(record.features()["n"][0]) for record in records)


def entries(client, selection, **options):
    with client.read("c", selection, **options) as reader:
        return [entry_of(item) for item in reader]


def numbers(client, selection, **options):
    return [n for (n,) in entries(client, selection, **options)]


def skewed(rng, count):
    return rng.choices(range(4), [8, 4, 2, 1], k=count)


def prepared(model, rng, selection, count=45):
    """Fills the collection, and gives a rehearsal some records to come after."""
    model.append(skewed(rng, count))
    return replace(selection, after="t14") if selection.rehearse else selection


@every_ordering
@pytest.mark.parametrize("seed", range(2))
def test_every_token_resumes_exactly_whatever_happens_meanwhile(
    daemon, client, model, selection, seed
):
    rng = random.Random(seed)
    selection = prepared(model, rng, selection)
    model.erase(rng.sample(range(15), 2))
    with client.read("c", selection, batch_size=4) as reader:
        tokens, whole = [reader.token], []
        for item in reader:
            whole.append(entry_of(item))
            tokens.append(reader.token)
    assert len(whole) == client.count("c", selection) > 10

    def another_read():
        assert entries(client, selection) != whole

    for event in (
        lambda: model.append(skewed(rng, 20) + [7]),
        another_read,
        daemon.restart,
        lambda: model.erase(rng.sample(range(45), 6)),
        lambda: model.erase(n for n in model.live() if model.values[n] == 1),
        lambda: model.append([1, 1, 1]),
        another_read,
        daemon.restart,
    ):
        event()
        for done, token in enumerate(tokens):
            rest = model.without_gone(whole[done:])
            assert entries(client, Selection(after=token)) == rest
            if done % 7 == 0:
                assert client.count("c", Selection(after=token)) == len(rest)
                assert entries(client, replace(selection, after=token), limit=2) == rest[:2]


@every_ordering
def test_a_cursor_delivers_each_entry_once_while_its_shards_change(
    daemon, client, model, selection
):
    rng = random.Random(1)
    selection = prepared(model, rng, selection, 120)
    whole = entries(client, selection)
    delivered = []
    for index, count in enumerate([3, 1, 4, 2]):
        for shard in range(count):
            options = selection if index + shard == 0 else Selection()
            limit = None if index == 3 else rng.randrange(5)
            with client.read(
                "c", replace(options, cursor="k", shard=(shard, count)), limit=limit
            ) as reader:
                delivered += map(entry_of, reader)
                reader.commit()
        if index == 1:
            daemon.restart()
            model.append(skewed(rng, 30))
    assert Counter(delivered) == Counter(whole)
    assert max(max(entry) for entry in entries(client, Selection(cursor="k"))) >= 120


@every_ordering
def test_pinned_shards_filters_and_tensors_agree_with_the_plain_read(client, model, selection):
    selection = prepared(model, random.Random(2), selection, 80)
    whole, pin = entries(client, selection), client.pin("c", selection)
    model.append([0, 1])
    for shard in range(3):
        assert entries(client, Selection(after=pin, shard=(shard, 3))) == whole[shard::3]
    for where, passes in [("v != 1", lambda n: model.values[n] != 1), ("n < 60", lambda n: n < 60)]:
        filtered = Selection(after=pin, where=where)
        assert entries(client, filtered) == [entry for entry in whole if all(map(passes, entry))]
        assert client.count("c", filtered) == len(entries(client, filtered))
    batches = list(client.read_tensors("c", Selection(after=pin), schema=SCHEMA, batch_size=7))
    stacked = np.concatenate([batch["n"] for batch in batches])
    assert stacked.shape == (len(whole), *([selection.window.length] if selection.window else []))
    assert [tuple(row) for row in stacked.reshape(len(whole), -1)] == whole
    assert entries(client, Selection(after=batches[0].token)) == whole[7:]
    with pytest.raises(exampled.FailedPreconditionError, match="pin the range with that option"):
        client.read("c", replace(selection, shard=(0, 2)))


def test_balance_takes_each_value_in_turn_and_each_record_before_any_again(client, model):
    model.append(skewed(random.Random(3), 400))
    model.erase(range(0, 400, 3))
    drawn = numbers(client, Selection(balance="v", shuffle=1, epochs=6))
    assert len(drawn) == 6 * len(model.live())
    values = [model.values[n] for n in drawn]
    assert all(sorted(values[at : at + 4]) == [0, 1, 2, 3] for at in range(0, len(values) - 3, 4))
    for value in range(4):
        its = [n for n in model.live() if model.values[n] == value]
        own = [n for n in drawn if model.values[n] == value]
        shuffles = [own[at : at + len(its)] for at in range(0, len(own) - len(its) + 1, len(its))]
        assert all(sorted(each) == its for each in shuffles) and shuffles[0] != shuffles[1]
    assert drawn != numbers(client, Selection(balance="v", shuffle=2, epochs=6))


@pytest.mark.parametrize("weights", [{}, {0: 0, 3: 2}, {0: 1 / 3, 1: 0.0123, 2: 7.7}])
def test_values_get_their_weights_in_every_shard(client, model, weights):
    model.append(skewed(random.Random(4), 300))
    pin = client.pin(
        "c", Selection(balance="v", weights=weights, shuffle=5, epochs=exampled.FOREVER)
    )
    shares = {value: weights.get(value, 1) for value in range(4)}
    for shard in [(0, 1), (1, 2), (0, 4)]:
        counts = client.read_tensors(
            "c", Selection(after=pin, shard=shard), schema=SCHEMA, limit=8000
        )
        assert_follows(Counter(np.concatenate([batch["v"] for batch in counts]).tolist()), shares)


def test_a_weight_names_a_string_an_integer_or_a_float(client, notices):
    client.append(
        "c", [exampled.encode_example({"v": v}) for v in ("cat", 3, 0.1, b"\xff", 2.0, [1, 2])]
    )
    weights = {"cat": 2, np.int64(3): 3, 0.1: 4, b"\xff": 5, 2: 0, "dog": 9}
    selection = Selection(balance="v", weights=weights, epochs=3)
    with client.read("c", selection, limit=15) as reader:
        counts = Counter(tuple(record.features()["v"].tolist()) for record in reader)
    assert counts == {(b"cat",): 2, (3,): 3, (float(np.float32(0.1)),): 4, (b"\xff",): 5, (1, 2): 1}
    assert len(notices) == 1 and "no record of this range has: it is among" in notices[0]


@pytest.mark.parametrize("seed", range(6))
def test_windows_are_those_of_the_model_and_a_cursor_gets_each_once(client, model, seed):
    rng = random.Random(seed)
    window = Window(rng.randint(1, 6), rng.choice([None, 1, 2, 7]), rng.choice([None, "v", "v"]))
    selection = Selection(window=window, shuffle=seed or None)
    through_cursor, ever = [], set()
    for _ in range(6):
        model.append(skewed(rng, rng.randrange(1, 40)))
        with client.read("c", replace(selection, cursor="k")) as reader:
            through_cursor += map(entry_of, reader)
            reader.commit()
        assert sorted(entries(client, selection)) == sorted(model.windows(window))
        ever |= set(model.windows(window))
        model.erase(rng.sample(model.live(), 1))
    assert sorted(through_cursor) == sorted(ever)


def test_no_window_crosses_a_gap_from_before_its_index(client, model):
    model.append([0, 1] * 10)
    model.erase([8])
    found = entries(client, Selection(window=Window(3, 1, "v")))
    assert found == [(n, n + 2, n + 4) for n in (0, 2, 10, 12, 14, 1, 3, 9, 11, 13, 15)]


def test_a_replaced_record_joins_no_window(client, model):
    model.append([0] * 6)
    selection = Selection(window=Window(2, 1, "v"))
    assert client.count("c", selection) == 5
    client.replace("c", {"t1": {"n": 100, "v": 0}})
    assert entries(client, selection) == [(2, 3), (3, 4), (4, 5)]


def test_windows_put_together_more_than_one_example_may_hold(client):
    client.set_schema("c", {"frame": exampled.Array("uint8", (200, 200))})
    frames = np.random.default_rng(0).integers(0, 256, (40, 200, 200), np.uint8)
    client.append("c", [{"frame": frame} for frame in frames])
    selection = Selection(window=Window(30, stride=5))
    (batch,) = client.read_tensors("c", selection, batch_size=4, tokens=True)
    assert np.array_equal(batch["frame"], [frames[at : at + 30] for at in (0, 5, 10)])
    assert len(batch.tokens) == 3
    assert [len(window) for window in client.read("c", selection)] == [30] * 3
    with pytest.raises(exampled.InvalidArgumentError, match="tensors of 256 windows would pass"):
        client.read_tensors("c", selection)


def test_a_window_that_does_not_fit_the_schema_is_skipped_whole(client):
    client.append("c", [{"n": n, "v": [0] * (1 + (n == 4))} for n in range(9)])
    selection = Selection(window=Window(3))
    reader = client.read_tensors("c", selection, schema=SCHEMA, skip_invalid=True)
    assert [batch["n"].tolist() for batch in reader] == [[[0, 1, 2], [6, 7, 8]]]
    assert reader.skipped == 1
    with pytest.raises(
        exampled.InvalidArgumentError, match="the window with token .* has a record"
    ):
        list(client.read_tensors("c", selection, schema=SCHEMA))
    with pytest.raises(exampled.InvalidArgumentError, match='"v" needs a fixed length'):
        client.read_tensors("c", selection, schema={"v": VarLen(int)})


def test_rehearsal_gives_each_new_record_once_among_its_share_of_those_left(client, model):
    selection, old_draws = Selection(cursor="k", rehearse=0.75, shuffle=1), Counter()
    model.append([0] * 200)
    with client.read("c", selection) as reader:
        assert sorted(map(entry_of, reader)) == [(n,) for n in range(200)]
        reader.commit()
    model.erase(n for n in range(200) if n % 5)
    assert numbers(client, selection) == []
    model.append([0] * 10)
    drawn = numbers(client, selection)
    assert sorted(n for n in drawn if n >= 200) == list(range(200, 210))
    assert len(set(drawn)) == len(drawn) == 40
    assert all(sum(n >= 200 for n in drawn[at : at + 4]) == 1 for at in range(0, 40, 4))
    for seed in range(150):
        old_draws.update(
            n
            for n in numbers(client, Selection(after="t199", rehearse=0.5, shuffle=seed))
            if n < 200
        )
    assert_follows(old_draws, dict.fromkeys(range(0, 200, 5), 1))


def test_awkward_data_gets_a_message(client, model, notices):
    model.append([0, 0, 1])
    client.append("c", [{"n": 3}])
    assert len(numbers(client, Selection(balance="v"))) == 3
    assert notices.pop() == '1 record without the feature "v" is left out'
    assert entries(client, Selection(window=Window(3, within="v"))) == []
    assert 'no window of 3 records: the longest run within "v" has 2' in notices.pop()
    with pytest.raises(exampled.FailedPreconditionError, match='no record has the feature "w"'):
        client.read("c", Selection(balance="w"))

    endless = Selection(cursor="k", balance="v", epochs=exampled.FOREVER)
    with client.read("c", endless, limit=0) as reader:
        reader.commit()
    model.erase([2])
    assert set(numbers(client, endless, limit=20_000)) == {0, 1}
    assert "no record is left of 1 of the 2 values" in notices.pop()
    pin = client.pin("c", replace(endless, cursor=None))
    model.erase([0, 1])
    with pytest.raises(exampled.NotFoundError, match="every record of this endless read"):
        numbers(client, Selection(after=pin))
    model.append([5])
    assert numbers(client, endless, limit=2) == [3, 3]


@every_ordering
@pytest.mark.parametrize("cursor", [None, "k"])
def test_a_read_that_goes_on_is_told_of_records_removed_meanwhile(
    client, model, notices, selection, cursor
):
    model.append([0, 1] * 10)
    model.erase([5])
    with client.read("c", replace(selection, cursor=cursor)) as reader:
        list(reader)
        if cursor:
            reader.commit()
    model.append([0, 1] * 10)
    model.erase([6, 22, 23, 39])
    onwards = Selection(cursor=cursor) if cursor else Selection(after=reader.token)
    with client.read("c", onwards) as reader:
        assert list(reader)
    assert reader.missed == (0 if selection.window else 3)
    assert any("missed the windows of 3 records" in each for each in notices) == bool(
        selection.window
    )


def test_too_many_values_are_refused(client):
    for first in range(0, 70_000, 14_000):
        client.append(
            "c",
            [
                b"\n\x0f\n\r\n\x01v\x12\x08\n\x06\n\x04" + n.to_bytes(4, "big")
                for n in range(first, first + 14_000)
            ],
        )
    for attempt in (
        lambda: client.read("c", Selection(balance="v")),
        lambda: client.count_by("c", "v"),
    ):
        with pytest.raises(exampled.FailedPreconditionError, match="more than 65,536 different"):
            attempt()


@pytest.mark.parametrize(
    "options, message",
    [
        (dict(balance="v", rehearse=0.5), "only one of"),
        (dict(weights={1: 2}), "weights need `balance`"),
        (dict(balance="v", weights={1: -2}), 'weight of "1" is -2'),
        (dict(balance="v", weights={1: float("nan")}), "it must be 0, or from"),
        (dict(balance="v", weights={1: 2, "1": 3}), "two weights"),
        (dict(balance="v", follow=True), "cannot follow"),
        (dict(balance=""), "must name a feature"),
        (dict(window=Window(0)), "1 to 16,384 records"),
        (dict(window=Window(2, stride=0)), "stride"),
        (dict(window=8), "takes an exampled.Window"),
        (dict(rehearse=1), "from 0 to 0.99"),
        (dict(rehearse=0.5, replay=True), "nothing to rehearse"),
    ],
)
def test_options_that_make_no_sense_are_refused(client, model, options, message):
    model.append([0, 1])
    with pytest.raises(exampled.InvalidArgumentError, match=message):
        next(client.read("c", Selection(**options)))


def test_tokens_and_cursors_keep_to_their_ordering(client, model):
    model.append([0, 1, 1])
    with client.read("c", Selection(balance="v")) as reader:
        token = next(reader).resumption_token
    for other in (
        Selection(balance="n"),
        Selection(balance="v", weights={0: 2}),
        Selection(rehearse=0.1),
    ):
        with pytest.raises(exampled.InvalidArgumentError, match="from a read with balance"):
            client.read("c", replace(other, after=token))
    selection = Selection(balance="v", weights={"0": 2.0}, shuffle=1)
    client.read("c", replace(selection, cursor="k")).close()
    assert client.cursors("c")[0].options == selection
    with pytest.raises(exampled.FailedPreconditionError, match="was made with another `balance`"):
        client.read("c", Selection(cursor="k", balance="v"))


def test_a_cursor_or_the_option_brings_back_weights_that_others_have_pushed_out(client, model):
    model.append([0, 1, 1, 1])
    weighted = Selection(balance="v", weights={0: 3})
    pin, whole = client.pin("c", weighted), numbers(client, weighted)
    with client.read("c", replace(weighted, cursor="k"), limit=1) as reader:
        next(reader), reader.commit()
    for again, rest in [(Selection(cursor="k"), whole[1:]), (replace(weighted, after=pin), whole)]:
        for weight in range(4, 20):
            client.count("c", Selection(balance="v", weights={0: weight}))
        with pytest.raises(exampled.OutOfRangeError, match="no longer knows the order"):
            client.read("c", Selection(after=pin))
        assert numbers(client, again) == rest


def test_after_many_turnovers_a_token_is_refused_and_cursors_start_again(
    daemon, client, model, notices
):
    def loader():
        selection = Selection(cursor="l", balance="v")
        return exampled.numpy.DataLoader(client, "c", selection, schema=SCHEMA, batch_size=1)

    model.append([0, 1, 1, 1])
    with client.read("c", Selection(cursor="k", balance="v"), limit=1) as reader:
        next(reader), reader.commit(b"weights")
    token = next(client.read("c", Selection(balance="v"), limit=1)).resumption_token
    first = loader()
    next(iter(first)), first.commit()
    for turnover in range(9):
        assert turnover == 8 or len(numbers(client, Selection(after=token))) == 3
        client.append("c", [exampled.encode_example({"v": 9})] * 15_000)
        client.erase("c", where="v == 9")
    daemon.restart()  # Until then, it has the order in memory.
    with pytest.raises(exampled.Error, match="no longer knows the order"):
        client.read("c", Selection(after=token))
    with client.read("c", Selection(cursor="k")) as reader:
        assert len(list(reader)) == 4 and reader.cursor_state == b"weights"
    assert 'cursor "k" starts its range again' in notices.pop()
    assert len(list(loader())) == 4 and "epoch 0 starts again" in notices.pop()


@pytest.mark.parametrize(
    "selection",
    [
        Selection(balance="v"),
        Selection(balance="v", where="n < 70"),
        Selection(window=Window(3, 2, "v")),
    ],
)
def test_a_loader_has_its_length_in_every_epoch_and_resumes_exactly(
    daemon, client, model, selection
):
    model.append(skewed(random.Random(5), 100))

    def make(cursor):
        chosen = replace(selection, cursor=cursor)
        return exampled.numpy.DataLoader(
            client, "c", chosen, schema=SCHEMA, batch_size=8, shuffle=True
        )

    unbroken, epochs = make(None), []
    for _ in range(3):
        length = len(unbroken)
        epochs.append([batch["n"].tolist() for batch in unbroken])
        assert len(epochs[-1]) == length
    assert epochs[0] != epochs[1]
    first = make("k")
    assert [batch["n"].tolist() for batch in islice(first, 3)] == epochs[0][:3]
    first.commit()
    daemon.restart()
    second = exampled.numpy.DataLoader(
        client, "c", Selection(cursor="k"), schema=SCHEMA, batch_size=8, shuffle=True
    )
    assert [[batch["n"].tolist() for batch in second] for _ in range(3)] == [
        epochs[0][3:],
        *epochs[1:],
    ]


def test_a_loader_refuses_rehearsal(client):
    with pytest.raises(exampled.InvalidArgumentError, match="no older records to rehearse"):
        exampled.numpy.DataLoader(client, "c", Selection(rehearse=0.5), schema=SCHEMA)


def test_weights_that_cannot_be_found_again_do_not_give_another_order(client, model):
    model.append([0, 1, 2] * 20)
    weighted = Selection(balance="v", weights={0: 5}, shuffle=1)
    token = list(client.read("c", weighted, limit=10))[-1].resumption_token
    client.erase("c", where="v == 0")
    for weight in range(2, 19):
        client.count("c", Selection(balance="v", weights={1: weight}))
    with pytest.raises(exampled.Error, match="no longer knows the order"):
        client.read("c", Selection(after=token, balance="v", weights={0: 5}))


def test_a_feature_can_be_balanced_again_once_it_has_fewer_values(client, model):
    model.append([0, 1])
    client.count("c", Selection(balance="v"))
    with client.writer("c") as writer:
        for value in range(2, 65_600):
            writer.append({"v": value})
    with pytest.raises(exampled.Error, match="65,536"):
        client.count("c", Selection(balance="v"))
    client.erase("c", where="v < 65000")
    assert client.count("c", Selection(balance="v")) == 600


def test_a_loader_refuses_a_state_from_another_ordering(client, model):
    def loader(**ordering):
        selection = Selection(**ordering)
        return exampled.numpy.DataLoader(client, "c", selection, schema=SCHEMA, batch_size=1)

    model.append([0, 1] * 10)
    first, second = loader(window=Window(3)), loader(window=Window(5))
    batches = iter(first)
    next(batches)
    second.load_state_dict(first.state_dict())
    with pytest.raises(exampled.Error, match="window"):
        next(iter(second))
