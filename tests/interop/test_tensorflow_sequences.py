"""Feature lists, arrays and the models that parse them, with the real TensorFlow as the oracle."""

import math
import random

import keras
import numpy as np
import pytest
import tensorflow as tf

import exampled.tensorflow
from exampled import Array, FixedLen, Sequence

DTYPES = {int: tf.int64, float: tf.float32, bytes: tf.string}
LISTS = {int: "int64_list", float: "float_list", bytes: "bytes_list"}


def tensorflow_feature(feature):
    dtype = DTYPES[feature.dtype]
    if feature.shape is None:
        return tf.io.VarLenFeature(dtype)
    return tf.io.FixedLenSequenceFeature(feature.shape, dtype, feature.allow_missing)


def random_example(rng, schema):
    """Now and then one that does not fit."""
    example = tf.train.SequenceExample()
    for key, feature in schema.items():
        if rng.random() < 0.1:
            continue
        steps = example.feature_lists.feature_list[key].feature
        for _ in range(rng.randint(0, 4)):
            step = steps.add()
            kind = feature.dtype if rng.random() < 0.99 else rng.choice(list(DTYPES))
            is_usual = feature.shape is not None and rng.random() < 0.98
            count = math.prod(feature.shape) if is_usual else rng.randint(0, 3)
            values = [
                rng.randbytes(2) if kind is bytes else kind(rng.gauss(0, 99)) for _ in range(count)
            ]
            getattr(step, LISTS[kind]).value.extend(values)
    return example.SerializeToString()


def parse(examples, schema):
    features = {key: tensorflow_feature(feature) for key, feature in schema.items()}
    return tf.io.parse_sequence_example(examples, sequence_features=features)[1:]


def fits(example, schema):
    try:
        parse([example], schema)
    except tf.errors.InvalidArgumentError:
        return False
    return True


def plain(tensor):
    parts = (
        (tensor.indices, tensor.values, tensor.dense_shape)
        if hasattr(tensor, "indices")
        else [tensor]
    )
    return [(part.dtype, part.shape, part.numpy().tolist()) for part in parts]


@pytest.mark.parametrize("seed", range(12))
def test_sequences_equal_those_of_parse_sequence_example(client, seed):
    rng = random.Random(seed)
    shapes = [None, (), (), (2,), (2, 3)]
    schema = {
        key: Sequence(rng.choice(list(DTYPES)), rng.choice(shapes), rng.random() < 0.6)
        for key in "abc"
    }
    examples = [random_example(rng, schema) for _ in range(60)]
    client.append("c", examples)
    fitting = [example for example in examples if fits(example, schema)]
    reader = client.read_tensors("c", schema=schema, batch_size=7, skip_invalid=True)
    batches = [features for features, _ in exampled.tensorflow.dataset(reader)]
    assert len(batches) == math.ceil(len(fitting) / 7) > 1
    for index, batch in enumerate(batches):
        values, lengths = parse(fitting[7 * index : 7 * index + 7], schema)
        for key in schema:
            assert plain(batch[key]) == plain(values[key])
        for key in lengths:
            assert plain(batch[f"{key}:lengths"]) == plain(lengths[key])


def test_an_array_is_what_decode_raw_reads(client):
    frame = np.arange(6, dtype=np.float16).reshape(2, 3)
    client.set_schema("c", {"x": Array("float16", (2, 3))})
    client.append("c", [exampled.encode_example({"x": tf.constant(frame)}, client.get_schema("c"))])
    record = next(client.read("c"))
    raw = tf.io.parse_single_example(
        record.training_example, {"x": tf.io.FixedLenFeature([], tf.string)}
    )
    assert tf.io.decode_raw(raw["x"], tf.float16).numpy().tolist() == frame.ravel().tolist()
    dataset = exampled.tensorflow.dataset(client.read_tensors("c", tokens=True))
    assert dataset.element_spec[0]["x"] == tf.TensorSpec([None, 2, 3], tf.float16)
    features, _ = next(iter(dataset))
    assert (features["x"] == frame).numpy().all() and features[":token"] == [
        record.resumption_token
    ]


def parse_with_function(examples):
    context = {"n": tf.io.FixedLenFeature([], tf.int64, 7)}
    lists = {
        "optional": tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True),
        "tags": tf.io.VarLenFeature(tf.string),
        "xy": tf.io.FixedLenSequenceFeature([2], tf.float32),
    }
    return tf.io.parse_sequence_example(examples, context, lists)[1]["xy"]


RAW = {
    "context_sparse_keys": [],
    "context_dense_keys": ["n"],
    "context_dense_shapes": [[]],
    "feature_list_dense_missing_assumed_empty": ["optional"],
    "feature_list_sparse_keys": ["tags"],
    "feature_list_sparse_types": [tf.string],
    "feature_list_dense_keys": ["optional", "xy"],
    "feature_list_dense_types": [tf.int64, tf.float32],
    "feature_list_dense_shapes": [[], [2]],
}


def raw_arguments():
    return {**RAW, "context_dense_defaults": [tf.constant(7, tf.int64)]}


def parse_with_old_op(examples):
    counts = {"Ncontext_dense": 1, "Nfeature_list_sparse": 1, "Nfeature_list_dense": 2}
    parsed = tf.raw_ops.ParseSequenceExample(
        serialized=examples, debug_name=tf.constant([], tf.string), **counts, **raw_arguments()
    )
    return parsed.feature_list_dense_values[1]


def parse_with_single_op(examples):
    parsed = tf.raw_ops.ParseSingleSequenceExample(
        serialized=examples[0], debug_name="", **raw_arguments()
    )
    return parsed.feature_list_dense_values[1]


@pytest.mark.parametrize("function", [parse_with_function, parse_with_old_op, parse_with_single_op])
def test_a_model_gives_the_schema_of_the_feature_lists_that_it_parses(
    daemon, client, tmp_path, function
):
    signature = tf.function(function, input_signature=[tf.TensorSpec([None], tf.string)])
    tf.saved_model.save(tf.Module(), tmp_path, signatures=signature)
    client.set_schema("c", daemon.ctl("model", "schema", tmp_path))
    assert client.get_schema("c") == {
        "n": FixedLen(int, (), 7),
        "optional": Sequence(int, (), allow_missing=True),
        "tags": Sequence(bytes, None),
        "xy": Sequence(float, (2,)),
    }
    client.append("c", [{"xy": [[1, 2]]}])
    assert "can be fed" in daemon.ctl("model", "check", tmp_path, "c")
    assert signature([next(client.read("c")).training_example]).numpy().ravel().tolist() == [1, 2]
    client.append("plain", [{"xy": [1.0, 2.0]}])
    with pytest.raises(RuntimeError, match="1 of 1 record cannot feed"):
        daemon.ctl("model", "check", tmp_path, "plain")


@pytest.mark.parametrize(
    "name, kind", [("m.keras", "Keras"), ("m.h5", "Keras"), ("m.tflite", "TensorFlow Lite")]
)
def test_another_kind_of_model_is_named(daemon, tmp_path, name, kind):
    if kind == "Keras":
        keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)]).save(tmp_path / name)
    else:
        function = tf.function(lambda x: x + 1).get_concrete_function(tf.TensorSpec([1]))
        converter = tf.lite.TFLiteConverter.from_concrete_functions([function], tf.Module())
        (tmp_path / name).write_bytes(converter.convert())
    with pytest.raises(RuntimeError, match=f"seems to be a {kind}"):
        daemon.ctl("model", "inspect", tmp_path / name)
