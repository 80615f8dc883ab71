"""Makes a TensorFlow Lite classifier that can be trained on a device, with Adam.

Its signatures are `train`, and `save` and `restore` for all of its variables.

Usage: python make_tflite_model.py FILE
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf

tf.random.set_seed(0)
first, second = tf.random.normal([784, 128], stddev=0.05), tf.random.normal([128, 10], stddev=0.1)
weights = [tf.Variable(each) for each in (first, tf.zeros(128), second, tf.zeros(10))]
means, squares = ([tf.Variable(tf.zeros_like(each)) for each in weights] for _ in range(2))
steps = tf.Variable([0.0])
variables = [*weights, *means, *squares, steps]
sizes = [each.shape.num_elements() for each in variables]


def train(image: Any, label: Any) -> dict[str, Any]:
    with tf.GradientTape() as tape:
        pixels = tf.cast(tf.reshape(image, [-1, 784]), tf.float32) / 255
        logits = tf.nn.relu(pixels @ weights[0] + weights[1]) @ weights[2] + weights[3]
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(label, logits))
    steps.assign(steps + 1)
    rate = 0.001 * tf.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)
    for weight, mean, square, slope in zip(weights, means, squares, tape.gradient(loss, weights)):
        mean.assign(0.9 * mean + 0.1 * slope)
        square.assign(0.999 * square + 0.001 * slope * slope)
        weight.assign(weight - rate * mean / (tf.sqrt(square) + 1e-7))
    return {"loss": loss}


def save(unused: Any) -> dict[str, Any]:
    return {"state": tf.concat([tf.reshape(each, [-1]) for each in variables], 0)}


def restore(state: Any) -> dict[str, Any]:
    for variable, part in zip(variables, tf.split(state, sizes)):
        variable.assign(tf.reshape(part, variable.shape))
    return {"steps": steps}


def signature(function: Any, *inputs: Any) -> Any:
    return tf.function(function).get_concrete_function(*inputs)


signatures = {
    "train": signature(
        train, tf.TensorSpec([None, 28, 28], tf.uint8), tf.TensorSpec([None], tf.int64)
    ),
    "save": signature(save, tf.TensorSpec([], tf.float32)),
    "restore": signature(restore, tf.TensorSpec([sum(sizes)], tf.float32)),
}
with tempfile.TemporaryDirectory() as folder:
    tf.saved_model.save(tf.train.Checkpoint(values=variables), folder, signatures)
    converter = tf.lite.TFLiteConverter.from_saved_model(folder)
    converter.target_spec.supported_ops.add(tf.lite.OpsSet.SELECT_TF_OPS)
    Path(sys.argv[1]).write_bytes(converter.convert())
