"""A record as a line of the JSON that `examplectl append` takes."""

import base64
import json
import math

from .._data.example import values_of
from ..proto import example_pb2 as tf


def record_to_json(example: bytes | None, token: bytes) -> str:
    """Formats the token and features, but no unknown fields. A bad example raises DecodeError."""
    line: dict[str, object] = {"token": _bytes(token)} if token else {}
    if example is not None:
        message = tf.Example()
        message.ParseFromString(example)
        features = sorted(message.features.feature.items())
        line["features"] = {key: _feature(feature) for key, feature in features}
    return json.dumps(line, ensure_ascii=False, separators=(",", ":"))


def _feature(feature: tf.Feature) -> object:
    values = values_of(feature)
    if values is None:
        return []
    if feature.HasField("int64_list"):
        return values.tolist() or {"int64": []}
    if feature.HasField("bytes_list"):
        return [_bytes(value) for value in values] or {"bytes": []}
    # Going through str gives the shortest digits that identify the float32.
    floats = [float(str(value)) for value in values]
    if floats and all(map(math.isfinite, floats)):
        return floats
    return {"float": [value if math.isfinite(value) else json.dumps(value) for value in floats]}


def _bytes(value: bytes) -> object:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return {"b64": base64.b64encode(value).decode()}
