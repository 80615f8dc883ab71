"""The daemon's tensors, files and model schemas, with the real TensorFlow as the oracle."""

import json
import math
import random

import numpy as np
import pytest
import tensorflow as tf

import exampled
from exampled import FixedLen, VarLen

DTYPES = {int: tf.int64, float: tf.float32, bytes: tf.string}
LISTS = {int: "int64_list", float: "float_list", bytes: "bytes_list"}


def random_values(rng, kind, count):
    choices = {
        int: [0, -1, 2**63 - 1, -(2**63), rng.getrandbits(rng.randint(1, 62))],
        float: [-0.0, math.inf, math.nan, 1e-45, rng.gauss(0, 100)],
        bytes: [b"", b"\0", rng.randbytes(rng.randint(1, 200))],
    }[kind]
    return rng.choices(choices, k=count)


def random_feature(rng):
    kind = rng.choice(list(DTYPES))
    if rng.random() < 0.4:
        return VarLen(kind)
    shape = [rng.randint(1, 3) for _ in range(rng.randint(0, 2))]
    default = random_values(rng, kind, math.prod(shape)) if rng.random() < 0.5 else None
    return FixedLen(kind, shape, default)


def random_example(rng, schema):
    """Now and then one that does not fit."""
    example = tf.train.Example()
    example.features.feature["unused"].int64_list.value.append(1)
    for key, feature in schema.items():
        fixed = isinstance(feature, FixedLen)
        if rng.random() < (0.02 if fixed and feature.default is None else 0.2):
            if rng.random() < 0.3:
                example.features.feature[key].Clear()
            continue
        kind = feature.dtype if rng.random() < 0.98 else rng.choice(list(DTYPES))
        count = math.prod(feature.shape) if fixed and rng.random() < 0.98 else rng.randint(0, 4)
        values = getattr(example.features.feature[key], LISTS[kind])
        values.SetInParent()
        values.value.extend(random_values(rng, kind, count))
    return example.SerializeToString(deterministic=True)


def tensorflow_feature(feature):
    dtype = DTYPES[feature.dtype]
    if isinstance(feature, VarLen):
        return tf.io.VarLenFeature(dtype)
    default = feature.default and tf.constant(feature.default, dtype, feature.shape)
    return tf.io.FixedLenFeature(feature.shape, dtype, default)


def parses(example, features):
    try:
        tf.io.parse_example([example], features)
    except tf.errors.InvalidArgumentError:
        return False
    return True


def assert_same(ours, theirs):
    theirs = theirs.numpy()
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    if ours.dtype == object:
        assert ours.tolist() == theirs.tolist()
    else:
        assert ours.tobytes() == theirs.tobytes()


@pytest.mark.parametrize("seed", range(40))
def test_random_examples_give_the_tensors_and_refusals_of_parse_example(client, seed):
    rng = random.Random(seed)
    keys = rng.sample(["a", "ab", "image/encoded", "with space", "z" * 130], rng.randint(1, 5))
    schema = {key: random_feature(rng) for key in keys}
    features = {key: tensorflow_feature(feature) for key, feature in schema.items()}
    examples = [random_example(rng, schema) for _ in range(50)]
    fitting = [example for example in examples if parses(example, features)]
    client.append("c", examples)
    size = rng.randint(1, 20)
    reader = client.read_tensors("c", schema=schema, batch_size=size, skip_invalid=True)
    batches = list(reader)
    assert (len(batches), reader.skipped) == (math.ceil(len(fitting) / size), 50 - len(fitting))
    for index, batch in enumerate(batches):
        for key, theirs in tf.io.parse_example(fitting[index * size :][:size], features).items():
            if isinstance(theirs, tf.SparseTensor):
                for part, ours in batch.sparse(key)._asdict().items():
                    assert_same(ours, getattr(theirs, part))
            else:
                assert_same(batch[key], theirs)


def test_tensorflows_own_messages_are_taken_as_they_are(client):
    from tensorflow.core.example import example_parser_configuration_pb2 as parser

    example = tf.train.Example.FromString(exampled.encode_example({"n": [7], "s": "é"}))
    assert list(example.features.feature["s"].bytes_list.value) == ["é".encode()]
    client.append("c", [example, tf.train.SequenceExample(context=example.features)])
    schema = parser.ExampleParserConfiguration()
    schema.feature_map["n"].fixed_len_feature.dtype = tf.int64.as_datatype_enum
    assert next(client.read_tensors("c", schema=schema))["n"].tolist() == [7, 7]


@pytest.mark.parametrize("compression", ["", "GZIP"])
def test_tf_data_reads_an_export(daemon, client, fill, tmp_path, compression):
    fill(0, 100)
    daemon.ctl("export", "c", f"{tmp_path}/out@3", *(["--gzip"] if compression else []))
    files = sorted(map(str, tmp_path.glob("out-*-of-00003*")))
    exported = list(tf.data.TFRecordDataset(files, compression).as_numpy_iterator())
    assert len(files) == 3
    assert sorted(exported) == sorted(record.training_example for record in client.read("c"))


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_a_file_that_tensorflow_wrote_is_imported(daemon, client, tmp_path, compression):
    examples = [exampled.encode_example({"n": n}) for n in range(100)]
    with tf.io.TFRecordWriter(str(tmp_path / "in"), compression) as writer:
        for example in examples:
            writer.write(example)
    daemon.ctl("import", "c", tmp_path / "in")
    assert [record.training_example for record in client.read("c")] == examples


class Model(tf.Module):
    def __init__(self):
        self.weights = tf.Variable([1.0, 10.0])

    @tf.function(
        input_signature=[
            tf.TensorSpec([None, 2], tf.float32, "x"),
            tf.TensorSpec([None], tf.int64, "n"),
            tf.TensorSpec([None], tf.string, "s"),
        ]
    )
    def tensors(self, x, n, s):
        sizes = tf.cast(n, tf.float32) + tf.cast(tf.strings.length(s), tf.float32)
        return {"y": tf.linalg.matvec(x, self.weights) + sizes}

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "examples")])
    def serialized(self, examples):
        features = {
            "x": tf.io.FixedLenFeature([2], tf.float32),
            "n": tf.io.FixedLenFeature([], tf.int64, default_value=5),
            "s": tf.io.FixedLenFeature([], tf.string),
            "tags": tf.io.VarLenFeature(tf.int64),
        }
        parsed = tf.io.parse_example(examples, features)
        tags = parsed.pop("tags")
        return {"tags": tf.sparse.to_dense(tags), **self.tensors(**parsed)}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path, made = str(tmp_path_factory.mktemp("model")), Model()
    tf.saved_model.save(made, path, {"tensors": made.tensors, "serialized": made.serialized})
    return path


def test_a_fresh_model_takes_the_tensors_of_its_own_schema(daemon, client, model):
    client.append("c", [{"x": [1.0, 2.0], "n": 100, "s": "abc"}, {"x": [0.5, 0], "n": 0, "s": ""}])
    schema = daemon.ctl("model", "schema", model, "--signature", "tensors")
    daemon.ctl("model", "check", model, "c", "--signature", "tensors")
    tensors = next(client.read_tensors("c", schema=schema)).tensors()
    signature = tf.saved_model.load(model).signatures["tensors"]
    outputs = signature(**{name: tf.constant(array) for name, array in tensors.items()})
    assert outputs["y"].numpy().tolist() == [124, 0.5]
    report = json.loads(daemon.ctl("model", "inspect", model, "--json"))
    assert set(report["signatures"]["tensors"]["inputs"]) == set(tensors)


def test_the_schema_of_a_model_that_parses_gives_what_the_model_sees(daemon, client, model):
    client.append("c", [{"x": [1.0, 2.0], "s": "a", "tags": [3, 4]}, {"x": [0.0, 1], "s": ""}])
    schema = daemon.ctl("model", "schema", model, "--signature", "serialized")
    batch = next(client.read_tensors("c", schema=schema))
    signatures = tf.saved_model.load(model).signatures
    examples = tf.constant([record.training_example for record in client.read("c")])
    theirs = signatures["serialized"](examples=examples)
    ours = signatures["tensors"](**{key: tf.constant(batch[key]) for key in "xns"})
    assert ours["y"].numpy().tolist() == theirs["y"].numpy().tolist() == [27, 15]
    assert np.array_equal(batch.padded("tags"), theirs["tags"])
