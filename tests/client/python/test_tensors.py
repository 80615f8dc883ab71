"""Schemas, and batches of NumPy arrays."""

import numpy as np
import pytest

import exampled
from exampled import FixedLen, Selection, VarLen

NUMBERED = {"n": FixedLen(int)}


def batch_of(client, examples, schema):
    client.append("c", examples)
    (batch,) = client.read_tensors("c", schema=schema)
    return batch


def test_numbers_and_images_are_views_of_one_buffer(client):
    images = np.arange(24, dtype=np.uint8).reshape(3, 8)
    examples = [{"image": row.tobytes(), "x": row[:4] / 2, "n": row[0]} for row in images]
    schema = {"image": FixedLen(bytes), "x": FixedLen(float, (2, 2)), **NUMBERED}
    batch = batch_of(client, examples, schema)
    arrays = batch.uint8("image"), batch["x"], batch["n"]
    assert [array.dtype for array in arrays] == [np.uint8, np.float32, np.int64]
    assert np.array_equal(arrays[0], images)
    assert np.array_equal(arrays[1], images[:, :4].reshape(3, 2, 2) / 2)
    assert arrays[2].tolist() == [0, 8, 16]
    assert len({id(array.base) for array in arrays}) == 1
    assert all(array.flags.writeable and array.flags.aligned for array in arrays)


def test_strings_of_several_lengths_come_only_as_bytes(client):
    batch = batch_of(client, [{"s": b"a\0"}, {"s": ""}, {"s": "abcd"}], {"s": FixedLen(bytes)})
    assert batch["s"].tolist() == [b"a\0", b"", b"abcd"]
    with pytest.raises(ValueError, match="0 to 4 bytes"):
        batch.uint8("s")


def test_a_variable_length_feature_is_sparse_or_padded(client):
    schema = {"v": VarLen(int, values_name="ids"), "s": VarLen(bytes), "none": VarLen(float)}
    batch = batch_of(client, [{"v": [1, 2, 3]}, {"v": 4, "s": "a"}, {}], schema)
    assert batch.sparse("v").indices.tolist() == [[0, 0], [0, 1], [0, 2], [1, 0]]
    assert batch.sparse("v").lengths().tolist() == [3, 1, 0]
    assert batch.padded("v").tolist() == [[1, 2, 3], [4, 0, 0], [0, 0, 0]]
    assert batch.padded("v", fill=-1, width=2).tolist() == [[1, 2], [4, -1], [-1, -1]]
    assert batch.padded("s", width=2).tolist() == [[b"", b""], [b"a", b""], [b"", b""]]
    assert batch.padded("none").shape == (3, 0)
    assert batch.tensors()["ids"].tolist() == [1, 2, 3, 4]
    with pytest.raises(ValueError, match="padded"):
        batch["v"]
    with pytest.raises(KeyError, match="only"):
        batch["typo"]


def test_kept_batches_stay_whole_and_exact_through_kills(daemon, client, fill):
    fill(0, 1001)
    client.set_schema("c", NUMBERED)
    arrays = []
    for index, batch in enumerate(client.read_tensors("c", batch_size=2)):
        arrays.append(batch["n"])
        if index % 150 == 0:
            daemon.restart()
            client.set_schema("c", {"other": VarLen(int)})
    assert [len(array) for array in arrays] == [2] * 500 + [1]
    assert np.concatenate(arrays).tolist() == list(range(1001))


def test_a_batchs_token_resumes_after_it(client, fill):
    fill(0, 10)
    first, *rest = client.read_tensors("c", Selection(shuffle=5), schema=NUMBERED, batch_size=4)
    resumed = client.read_tensors("c", Selection(after=first.token), schema=NUMBERED, batch_size=4)
    assert [batch["n"].tolist() for batch in resumed] == [batch["n"].tolist() for batch in rest]


def test_a_misfit_raises_after_the_records_before_it_or_is_counted(client):
    client.append("c", [{"n": 0}, {"n": "text"}, {"n": 2}])
    reader = client.read_tensors("c", schema=NUMBERED)
    assert next(reader)["n"].tolist() == [0]
    with pytest.raises(exampled.InvalidArgumentError, match="token"):
        next(reader)
    reader = client.read_tensors("c", schema=NUMBERED, skip_invalid=True)
    assert ([batch["n"].tolist() for batch in reader], reader.skipped) == ([[0, 2]], 1)


def test_a_schema_comes_back_as_it_was_set_and_guards_appends(daemon, client):
    schema = {
        "n": FixedLen(int, values_name="label"),
        "x": FixedLen(float, (2,), default=[0.5, 1]),
        "s": FixedLen(bytes, default=b"?"),
        "v": VarLen(bytes, indices_name="where"),
    }
    assert client.get_schema("c") is None
    client.set_schema("c", schema)
    assert client.get_schema("c") == schema
    client.set_schema("copy", daemon.ctl("schema", "show", "c"))
    assert client.get_schema("copy") == schema
    with pytest.raises(exampled.InvalidArgumentError):
        client.append("c", [{"n": 0.5}])
    client.delete_schema("c")
    assert client.append("c", [{"n": 0.5}]).stored == 1


def test_one_default_value_fills_the_shape(client):
    batch = batch_of(client, [{}], {"x": FixedLen(np.float32, [2, 2], default=7)})
    assert batch["x"].tolist() == [[[7, 7], [7, 7]]]


def test_an_inferred_schema_reads_the_collection(client):
    client.append("c", [{"n": 1, "v": [1.0]}, {"n": 2, "v": [1.0, 2.0]}])
    schema = client.infer_schema("c")
    assert schema["v"] == VarLen(float)
    assert next(client.read_tensors("c", schema=schema))["n"].ravel().tolist() == [1, 2]


@pytest.mark.parametrize(
    "schema",
    [{}, "nonsense", {"n": int}, {"n": FixedLen(np.float64)}, {"n": FixedLen(int, [3], [1, 2])}],
)
def test_a_wrong_schema_is_refused(client, schema):
    with pytest.raises(exampled.InvalidArgumentError, match="schema"):
        client.set_schema("c", schema)
