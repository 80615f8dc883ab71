"""Logging a training run for TensorBoard."""

import time
from collections.abc import Mapping
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from .._connection.channel import Channel
from .._data.example import Message, serialize
from .._errors import InvalidArgumentError
from ..proto import event_pb2 as tf
from ..proto import protocol_pb2 as wire
from ..proto import tensor_pb2

_HISTOGRAM_BUCKETS = 30


class EventLog:
    """The log of one training run, which the daemon keeps as a TensorBoard event file.

    Each call returns once its event is in the file. It is for one thread at a time.
    """

    def __init__(self, channel: Channel, run: str, first_step: int) -> None:
        self._channel = channel
        self._run = run
        self.restart(first_step)

    def scalar(self, step: int, tag: str, value: SupportsFloat) -> None:
        """Logs a number, which is kept as a float32."""
        self.scalars(step, {tag: value})

    def scalars(self, step: int, values: Mapping[str, SupportsFloat]) -> None:
        self._summarize(
            step, [tf.Summary.Value(tag=tag, simple_value=float(x)) for tag, x in values.items()]
        )

    def histogram(self, step: int, tag: str, values: ArrayLike) -> None:
        """Logs the distribution of some numbers. NaN and infinities are left out."""
        self._summarize(step, [tf.Summary.Value(tag=tag, histo=_histogram(values))])

    def text(self, step: int, tag: str, text: str) -> None:
        """Logs text, which TensorBoard shows as Markdown."""
        value = tf.Summary.Value(tag=tag)
        value.metadata.plugin_data.plugin_name = "text"
        value.tensor.dtype = tensor_pb2.DT_STRING
        value.tensor.string_val.append(text.encode(errors="replace"))
        self._summarize(step, [value])

    def add(self, event: Message | bytes) -> None:
        """Logs any `tensorflow.Event` of up to 4 MiB, serialized or not."""
        serialized = event if isinstance(event, bytes) else serialize(event, "Event")
        request = wire.Request(log_events=wire.LogEvents(run=self._run, events=[serialized]))
        self._channel.call(request)

    def restart(self, first_step: int) -> None:
        """Drops the run's events from this step on. Call it after going back to a checkpoint."""
        event = tf.Event(wall_time=time.time(), step=first_step)
        event.session_log.status = tf.SessionLog.START
        self.add(event.SerializeToString())

    def close(self) -> None:
        self._channel.disconnect()

    def __enter__(self) -> "EventLog":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _summarize(self, step: int, values: list[tf.Summary.Value]) -> None:
        if not all(value.tag for value in values):
            raise InvalidArgumentError("a tag cannot be empty")
        event = tf.Event(wall_time=time.time(), step=step, summary=tf.Summary(value=values))
        self.add(event.SerializeToString())


def _histogram(values: ArrayLike) -> tf.Summary.Histogram:
    numbers = np.asarray(values, np.float64).ravel()
    numbers = numbers[np.isfinite(numbers)]
    if not numbers.size:
        return tf.Summary.Histogram()
    low, high = float(numbers.min()), float(numbers.max())
    limits = np.linspace(low, high, 1 + (1 if low == high else _HISTOGRAM_BUCKETS))[1:]
    buckets = np.searchsorted(limits[:-1], numbers, side="right")
    return tf.Summary.Histogram(
        min=low,
        max=high,
        num=numbers.size,
        sum=float(numbers.sum()),
        sum_squares=float(numbers @ numbers),
        bucket_limit=limits.tolist(),
        bucket=np.bincount(buckets, minlength=limits.size).tolist(),
    )
