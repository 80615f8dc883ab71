"""Python values as tf.Examples and records."""

import numpy as np
import pytest

import exampled
from exampled import TrainingExampleRecord, decode_example, encode_example
from exampled.proto import example_pb2, protocol_pb2


@pytest.mark.parametrize(
    "value, dtype, values",
    [
        (True, "int64", [1]),
        (-(2**63), "int64", [-(2**63)]),
        ([2**53 + 1, False], "int64", [2**53 + 1, 0]),
        (0.5, "float32", [0.5]),
        ([1, 0.5], "float32", [1, 0.5]),
        ("é", "object", ["é".encode()]),
        ([b"a\0", "b"], "object", [b"a\0", b"b"]),
        (np.float64(2), "float32", [2]),
        (np.array([True, False]), "int64", [1, 0]),
        (np.arange(4, dtype=np.uint8).reshape(2, 2).T, "int64", [0, 2, 1, 3]),
        ([np.array([1, 2]), np.array([3, 4])], "int64", [1, 2, 3, 4]),
        (np.array(["a", "bc"]), "object", [b"a", b"bc"]),
        (np.array([], np.float32), "float32", []),
        (np.array([], object), "object", []),
        ([bytearray(b"ab"), bytearray(b"cd")], "object", [b"ab", b"cd"]),
        ([np.array(1), np.array(2)], "int64", [1, 2]),
        (np.ma.array([1, 2], mask=False), "int64", [1, 2]),
    ],
)
def test_a_value_comes_back_as_a_flat_array_of_its_kind(value, dtype, values):
    array = decode_example(encode_example({"x": value}))["x"]
    assert (array.dtype, array.tolist()) == (dtype, values)


@pytest.mark.parametrize(
    "value",
    [[1, "a"], 2**63, np.array([2**63], np.uint64), 1j, [[1], [2, 3]], {1}, ["a", None]],
)
def test_a_value_that_cannot_be_stored_is_refused_with_its_key(value):
    with pytest.raises(exampled.InvalidArgumentError, match="feature 'x'"):
        encode_example({"x": value})


@pytest.mark.parametrize("value", [[1, None], np.ma.array([1, -999], mask=[False, True])])
def test_a_gap_among_numbers_becomes_nan(value):
    np.testing.assert_equal(decode_example(encode_example({"x": value}))["x"], [1, np.nan])


def test_an_empty_list_has_no_kind_and_a_missing_value_is_absent():
    features = {"tags": [], "masked": np.ma.masked, "time": np.datetime64("NaT")}
    assert decode_example(encode_example(features)) == {"tags": None}


def test_nested_dicts_give_paths_and_none_is_absent():
    assert list(decode_example(encode_example({"a": {"b": 1}, "c": None}))) == ["a/b"]
    with pytest.raises(ValueError, match="twice"):
        encode_example({"a": {"b": 1}, "a/b": 2})


def test_equal_dicts_give_the_same_bytes_everywhere():
    expected = "0a180a0a0a016112051a030a01010a0a0a016212050a030a0178"
    assert encode_example({"b": "x", "a": 1}).hex() == expected


def test_a_message_is_serialized_only_if_it_is_an_example():
    message = example_pb2.Example()
    message.features.feature["n"].int64_list.value.append(3)
    assert encode_example(message) == encode_example({"n": 3})
    with pytest.raises(TypeError, match="Hello"):
        encode_example(protocol_pb2.Hello())


def test_a_builder_makes_one_record():
    builder = TrainingExampleRecord.Builder().set_training_example(b"").set_resumption_token("t")
    assert builder.build() == TrainingExampleRecord(b"", b"t")
    for use in (builder.build, lambda: builder.set_resumption_token("u")):
        with pytest.raises(exampled.FailedPreconditionError):
            use()


def test_a_record_may_reach_the_limits_but_not_pass_them():
    assert TrainingExampleRecord.of(bytes(51_200), bytes(4096)).resumption_token == bytes(4096)
    with pytest.raises(ValueError, match="51,201 bytes; the limit is 51,200"):
        TrainingExampleRecord.of(bytes(51_201))
    with pytest.raises(ValueError, match="token is 4,097"):
        TrainingExampleRecord.of(b"", bytes(4097))
