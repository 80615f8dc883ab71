"""Arrays, sequences, and the warnings about values that change."""

import numpy as np
import pytest

import exampled
from exampled import Array, FixedLen, Selection, Sequence, VarLen
from exampled.proto import protocol_pb2

DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()


@pytest.fixture
def notices():
    return []


@pytest.fixture
def warned(daemon, notices):
    with exampled.Client(daemon.socket, on_notice=notices.append) as connected:
        yield connected


@pytest.mark.parametrize("dtype", [*DTYPES, "complex64", "complex128"])
def test_an_array_comes_back_with_its_dtype_and_shape_and_is_not_copied(client, dtype):
    size = 4 * 6 * np.dtype(dtype).itemsize
    data = np.random.default_rng(1).integers(0, 2 if dtype == "bool" else 256, size, np.uint8)
    arrays = data.view(dtype).reshape(4, 2, 3)
    schema = {"x": Array(dtype, (2, 3))}
    client.set_schema("c", schema)
    client.append("c", [{"x": np.asfortranarray(array)} for array in arrays[:2]])
    with client.writer("c") as writer:
        writer.append({"x": arrays[2].astype(arrays.dtype.newbyteorder(">"))})
        writer.append(exampled.encode_example({"x": arrays[3]}, schema))
    read = next(client.read_tensors("c"))["x"]
    assert (read.dtype, read.shape, read.tobytes()) == (dtype, (4, 2, 3), data.tobytes())
    assert not read.flags.owndata and read.flags.writeable
    assert client.get_schema("c") == client.infer_schema("c") == schema


@pytest.mark.parametrize(
    "value, cause",
    [
        (np.zeros((3, 2), np.uint8), r"shape \(2, 3\), but it has \(3, 2\)"),
        (np.full((2, 3), 256), "cannot hold 256"),
        (np.full((2, 3), -1, np.int8), "cannot hold -1"),
        ([[0.5] * 3] * 2, "cannot hold 0.5"),
        (b"short", "a string of 5 bytes"),
    ],
)
def test_a_value_that_an_array_would_change_is_refused(client, value, cause):
    client.set_schema("c", {"x": Array("uint8", (2, 3))})
    with pytest.raises(exampled.InvalidArgumentError, match=cause):
        client.append("c", [{"x": value}])


def test_a_client_notices_an_array_that_another_has_declared(daemon, warned, notices):
    warned.append("c", [{"n": 1}])
    exampled.Client(daemon.socket).set_schema("c", {"t": Array("float64", default=-1)})
    warned.append("c", [{"t": 0.1}])
    warned.append("c", [{"t": 1767225600.123}])
    assert next(warned.read_tensors("c"))["t"].tolist() == [-1, 0.1, 1767225600.123]
    assert not notices


def test_a_client_that_knows_no_arrays_gets_their_bytes(client):
    client.set_schema("c", {"x": Array("int16", (2,))})
    client.append("c", [{"x": [1, 2]}])
    read = protocol_pb2.Read(collection="c", tensors=protocol_pb2.TensorOptions())
    batch = next(exampled.TensorReader(client._open(read)))
    assert batch.tensors()["x:values"].tolist() == [b"\1\0\2\0"]


def test_sequences_are_padded_and_have_lengths(client):
    schema = {"n": FixedLen(int), "tags": Sequence(bytes, None), "xy": Sequence(float, (2,))}
    client.set_schema("c", schema)
    rows = [
        {"n": 0, "xy": np.array([[1, 2]]), "tags": [["a"], [], ["b", "c"]]},
        {"n": 1, "xy": [[3, 4], [5, 6]]},
    ]
    client.append("c", rows)
    batch = next(client.read_tensors("c"))
    assert batch.padded("xy").tolist() == [[[1, 2], [0, 0]], [[3, 4], [5, 6]]]
    assert batch.padded("xy", -1, 3)[:, :, 0].tolist() == [[1, -1, -1], [3, 5, -1]]
    assert batch.padded("xy", width=1).shape == (2, 1, 2)
    assert batch.padded("tags")[0].tolist() == [[b"a", b""], [b"", b""], [b"b", b"c"]]
    assert (batch.lengths("xy").tolist(), batch.lengths("tags").tolist()) == ([1, 2], [3, 0])
    assert "xy" in batch and "z" not in batch and set(batch) == set(schema)
    with pytest.raises(exampled.InvalidArgumentError, match="feature list; ask for padded"):
        batch["xy"]
    assert [step.tolist() for step in next(client.read("c")).features()["xy"]] == [[1, 2]]
    assert client.infer_schema("c") == schema
    assert client.describe("c")["feature_lists"]["xy"]["steps"]["max"] == 2
    with pytest.raises(exampled.InvalidArgumentError, match="as a feature list"):
        next(client.read_tensors("c", schema={"xy": VarLen(float)}))


def test_a_batch_can_carry_the_tokens_of_its_rows(client, fill):
    fill(0, 20)
    selection = Selection(shuffle=3, where="n != 7")
    batches = client.read_tensors(
        "c", selection, schema={"n": FixedLen(int)}, batch_size=6, tokens=True
    )
    expected = [record.resumption_token for record in client.read("c", selection)]
    assert [token for batch in batches for token in batch.tokens] == expected


@pytest.mark.parametrize(
    "value", [1767225600.5, 1e39, [float("nan"), 2**24 + 1], np.array([2e9 + 1])]
)
def test_a_number_that_float32_spoils_is_warned_of_once(warned, notices, value):
    warned.append("c", [{"t": value, "fine": [0.1, 6.02e23, 2.0**40, float("inf")]}] * 2)
    with warned.writer("c") as writer:
        writer.append({"t": value})
    assert len(notices) == 1 and "feature 't'" in notices[0] and "Array('float64')" in notices[0]


def test_a_kind_that_differs_from_the_records_there_is_warned_of_once(client, warned, notices):
    client.append("c", [{"m": 18}])
    warned.append("c", [{"m": 18.7, "tags": []}, {"m": 1.5, "tags": ["a"]}])
    assert len(notices) == 1 and "'m' was int and is now float" in notices[0]


def test_a_generator_may_reuse_its_buffer(client):
    def examples(buffer):
        for n in range(3):
            buffer[:] = n
            yield {"x": buffer}

    for _ in range(2):
        client.append("c", examples(np.zeros(2, np.int64)))
    (batch,) = client.read_tensors("c", schema={"x": FixedLen(int, (2,))})
    assert batch["x"][:, 0].tolist() == [0, 1, 2] * 2


def test_a_float32_array_warns_of_a_number_that_it_changes(warned, notices):
    warned.set_schema("c", {"at": Array("float32")})
    warned.append("c", [{"at": 1_700_000_001}])
    assert len(notices) == 1 and "float32 cannot hold" in notices[0]


def test_a_feature_list_under_an_optional_key_is_stored_and_refused_only_when_read(client):
    client.set_schema("c", {"s": VarLen(int)})
    client.append("c", [exampled.encode_example({"s": [[1]]}, {"s": Sequence(int)})])
    with pytest.raises(exampled.InvalidArgumentError, match="feature list"):
        list(client.read_tensors("c"))
