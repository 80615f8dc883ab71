"""exampled.tensorflow under the real TensorFlow."""

import re

import pytest
import tensorflow as tf
from interrupts import Interrupts

import exampled
from exampled import FixedLen, Selection, VarLen
from exampled.tensorflow import dataset


@pytest.fixture
def read(client):
    def reader(limit=None, **selection):
        schema = {"n": FixedLen(int)}
        return client.read_tensors(
            "c", Selection(**selection), schema=schema, batch_size=4, limit=limit
        )

    return reader


def numbers(batches):
    return [n for features, _ in batches for n in features["n"].numpy().tolist()]


def test_elements_have_the_specs_and_values_of_parse_example(client):
    client.append("c", [{"x": [1.0, 2.0], "s": b"a\0", "v": ["p", "q"], "image": b"\1\2\3\0"}] * 3)
    schema = {"x": FixedLen(float, [2]), "s": FixedLen(bytes), "v": VarLen(bytes)}
    client.set_schema("c", {**schema, "image": FixedLen(bytes)})
    batches = dataset(client.read_tensors("c"), uint8={"image": (2, 2)})
    assert batches.element_spec == (
        {
            "x": tf.TensorSpec([None, 2], tf.float32),
            "s": tf.TensorSpec([None], tf.string),
            "v": tf.SparseTensorSpec([None, None], tf.string),
            "image": tf.TensorSpec([None, 2, 2], tf.uint8),
        },
        tf.TensorSpec([], tf.string),
    )
    ((features, _),) = batches
    assert features["x"].numpy().tolist() == [[1, 2]] * 3
    assert features["s"].numpy().tolist() == [b"a\0"] * 3
    assert tf.sparse.to_dense(features["v"]).numpy().tolist() == [[b"p", b"q"]] * 3
    assert features["image"].numpy().tolist() == [[[1, 2], [3, 0]]] * 3
    with pytest.raises(ValueError, match="'x'"):
        dataset(client.read_tensors("c"), uint8={"x": [8]})


def test_the_cardinality_is_known_wherever_the_daemon_knows_it(read, fill):
    fill(0, 10)
    begun = read()
    next(begun)
    for reader, count in ((read(), 3), (read(epochs=2), 5), (read(limit=5), 2), (begun, 2)):
        batches = dataset(reader)
        assert len(batches) == len(list(batches)) == count
    assert dataset(read(where="n < 3")).cardinality() == tf.data.UNKNOWN_CARDINALITY
    endless = dataset(read(epochs=exampled.FOREVER))
    assert endless.cardinality() == tf.data.INFINITE_CARDINALITY
    assert numbers(endless.take(5)) == [*range(10)] * 2


def test_every_pass_is_the_same_under_appends_and_a_kill(daemon, read, fill):
    fill(0, 10)
    batches = dataset(read())
    for _ in range(2):
        fill(100, 110)
        daemon.restart()
        assert numbers(batches) == list(range(10))


def test_a_follower_gets_a_batch_without_waiting_for_the_next(read, fill):
    fill(0, 4)
    assert numbers(dataset(read(follow=True)).take(1)) == [0, 1, 2, 3]


def test_a_batchs_token_commits_what_was_consumed_and_not_what_was_prefetched(read, fill):
    fill(0, 40)
    seen = []
    for count in (2, 3, 5):
        reader = read(cursor="k", shuffle=1)
        batches = list(dataset(reader).prefetch(8).take(count))
        seen += numbers(batches)
        reader.commit(b"weights", token=batches[-1][1].numpy())
    assert seen == [n for batch in read(shuffle=1) for n in batch["n"]]
    fill(40, 41)
    assert numbers(dataset(read(cursor="k"))) == [40]


def test_a_range_with_no_batch_can_be_committed(client, read, fill):
    fill(0, 10)
    reader = read(cursor="k", shuffle=1, where="n > 99")
    assert list(dataset(reader)) == []
    reader.commit()
    assert client.cursors("c")[0].behind == 0


def test_a_misfit_raises_after_the_batches_before_it(client, read):
    client.append("c", [{"n": 1}, {"n": "text"}])
    batches = iter(dataset(read()))
    assert numbers([next(batches)]) == [1]
    for _ in range(2):
        with pytest.raises(tf.errors.OpError, match="the record with token"):
            next(batches)


@pytest.mark.parametrize("left", [0, 5])
def test_a_pass_that_misses_records_says_so_and_ends_normally(daemon, read, fill, caplog, left):
    fill(0, 12)
    reader = read(cursor="k", shuffle=1)
    batches = dataset(reader)
    daemon.ctl("erase", "c", "--where", f"n >= {left}", "--yes")
    assert len(batches) == 3
    assert sorted(numbers(batches)) == list(range(left))
    told = [re.match(r"the dataset missed (\d+) record", notice) for notice in caplog.messages]
    assert sum(int(match[1]) for match in told) == 12 - left and len(told) <= 2


def test_skipped_records_are_reported(client, caplog):
    client.append("c", [{"n": 1}, {"n": "text"}])
    caplog.clear()  # The append has warned of the second kind.
    reader = client.read_tensors("c", schema={"n": FixedLen(int)}, skip_invalid=True)
    assert numbers(dataset(reader)) == [1]
    assert caplog.messages == ["the dataset skipped 1 record that did not fit the schema"]


def test_an_endless_dataset_whose_records_are_all_gone_fails(daemon, read, fill):
    fill(0, 6)
    batches = iter(dataset(read(epochs=exampled.FOREVER)))
    next(batches)
    daemon.ctl("erase", "c", "--where", "n >= 0", "--yes")
    with pytest.raises(tf.errors.OpError, match="NotFoundError"):
        list(batches)


def test_a_pass_goes_on_exactly_after_on_notice_has_raised(fill):
    fill(0, 10)
    errors = [ZeroDivisionError()]

    def on_notice(_):
        if errors:
            raise errors.pop()

    reader = exampled.Client(on_notice=on_notice).read_tensors(
        "c", Selection(where="n >= 0 or typo == 1"), schema={"n": FixedLen(int)}, batch_size=4
    )
    batches, seen = iter(dataset(reader)), []
    with pytest.raises(tf.errors.OpError, match="ZeroDivisionError"):
        seen.extend(batches)
    assert numbers([*seen, *batches]) == list(range(10))


def test_after_an_interrupt_a_pass_goes_on_exactly(read, fill, monkeypatch):
    """TensorFlow may call the generator on any thread, so the test calls it instead."""
    fill(0, 10)
    generators, from_generator = [], tf.data.Dataset.from_generator

    def spy(generator, **options):
        generators.append(generator)
        return from_generator(generator, **options)

    monkeypatch.setattr(tf.data.Dataset, "from_generator", spy)
    dataset(read(shuffle=1))
    unbroken = [(features["n"].tolist(), token) for features, token in generators[0]()]
    interrupts = Interrupts(lambda code: code.co_filename == exampled.tensorflow.__file__)
    for _ in interrupts:
        elements, seen = generators[0](), []
        with interrupts:
            for element in elements:
                seen.append(element)
        seen += elements
        assert [(features["n"].tolist(), token) for features, token in seen] == unbroken


def test_keras_fits_a_model_to_it(client):
    client.append("c", [{"x": [x / 32], "y": [x / 16]} for x in range(32)])
    schema = {"x": FixedLen(float, [1]), "y": FixedLen(float, [1])}
    reader = client.read_tensors("c", Selection(shuffle=1, epochs=10), schema=schema, batch_size=8)
    model = tf.keras.Sequential([tf.keras.layers.Dense(1, use_bias=False)])
    model.compile(tf.keras.optimizers.SGD(0.5), "mse")
    pairs = dataset(reader).map(lambda features, _: (features["x"], features["y"]))
    model.fit(pairs, epochs=2, verbose=0, shuffle=False)
    assert model.get_weights()[0].item() == pytest.approx(2, abs=0.01)


def test_a_commit_that_cannot_know_what_was_trained_on_is_refused(client, fill):
    fill(0, 10)
    reader = client.read_tensors("c", Selection(cursor="k"), schema={"n": FixedLen(int)})
    *_, (_, token) = dataset(reader)
    with pytest.raises(exampled.FailedPreconditionError, match="exampled.keras"):
        reader.commit(b"weights")
    reader.commit(b"weights", token=token.numpy())
    assert client.cursors("c")[0].behind == 0
