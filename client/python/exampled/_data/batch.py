"""A batch of tensors, as NumPy views of the buffer that it arrived in."""

import math
from collections.abc import Iterator, KeysView
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._errors import FailedPreconditionError, InvalidArgumentError
from ..proto import protocol_pb2 as wire
from ..proto import tensor_pb2
from .schema import NUMPY_DTYPES, FixedLen, Schema, Sequence, VarLen, is_sparse


class Sparse(NamedTuple):
    """A variable-length feature, in the parts of a `tf.SparseTensor`."""

    indices: NDArray[np.int64]
    """For each value, its row and its index in that row. A Sequence has its step in between."""
    values: NDArray[Any]
    dense_shape: NDArray[np.int64]

    def lengths(self) -> NDArray[np.intp]:
        """Returns how many values each row has."""
        return np.bincount(self.indices[:, 0], minlength=int(self.dense_shape[0]))


class Batch:
    """Several records parsed into arrays, with the values that `tf.io.parse_example` gives.

    Arrays of numbers, and the result of `uint8`, are writable views of the batch's own buffer, and
    may be kept. Otherwise byte strings are copied into arrays of `bytes` objects.
    """

    def __init__(
        self, message: wire.TensorBatch, buffer: NDArray[np.uint8], schema: Schema
    ) -> None:
        self.rows: int = message.rows
        self.token: bytes = message.token
        """The token that resumes after this batch."""
        self.schema = schema
        self._buffer = buffer
        self._tensors: dict[str, wire.Tensor] = {each.name: each for each in message.tensors}

    def __contains__(self, key: object) -> bool:
        return key in self.schema

    def __iter__(self) -> Iterator[str]:
        return iter(self.schema)

    def keys(self) -> KeysView[str]:
        return self.schema.keys()

    def __getitem__(self, key: str) -> NDArray[Any]:
        """Returns a fixed-length feature or an Array, with the shape [rows, *shape]."""
        if isinstance(self.schema.get(key), VarLen):
            raise InvalidArgumentError(
                f"feature {key!r} has a variable length; ask for padded({key!r}) or sparse({key!r})"
            )
        if isinstance(self.schema.get(key), Sequence):
            raise InvalidArgumentError(
                f"feature {key!r} is a feature list; ask for padded({key!r}) and lengths({key!r})"
            )
        return self._array(self._values(key))

    @property
    def tokens(self) -> list[bytes]:
        """Each row's token, as `Client.read` would give it."""
        if ":token" not in self._tensors:
            raise FailedPreconditionError("this batch has no tokens; read with tokens=True")
        return self._strings(self._tensors[":token"])

    def uint8(self, key: str) -> NDArray[np.uint8]:
        """Returns byte strings of equal length, such as raw images, as [rows, *shape, length]."""
        tensor = self._values(key)
        if tensor.dtype != tensor_pb2.DT_STRING or not isinstance(self.schema[key], FixedLen):
            raise InvalidArgumentError(f"feature {key!r} is not a FixedLen of bytes")
        offsets = self._offsets(tensor)
        lengths = offsets[1:] - offsets[:-1]
        length = int(lengths[0]) if lengths.size else 0
        if (lengths != length).any():
            raise InvalidArgumentError(
                f"feature {key!r} has strings of {lengths.min():,} to {lengths.max():,} bytes; "
                f"batch[{key!r}] gives them one by one"
            )
        return self._data(tensor).reshape(*tensor.shape, length)

    def sparse(self, key: str) -> Sparse:
        """Returns a variable-length feature, as the parts of a sparse tensor."""
        values, feature = self._values(key), self.schema[key]
        if isinstance(feature, Sequence) and not is_sparse(feature):
            raise InvalidArgumentError(f"feature {key!r} has steps of one shape; use padded()")
        if not isinstance(feature, (VarLen, Sequence)):
            raise InvalidArgumentError(f"feature {key!r} has a fixed length; use batch[{key!r}]")
        return Sparse(
            self._array(self._tensors[feature.indices_name or f"{key}:indices"]),
            self._array(values),
            self._array(self._tensors[feature.shape_name or f"{key}:shape"]),
        )

    def padded(self, key: str, fill: Any = None, width: int | None = None) -> NDArray[Any]:
        """Returns a variable-length feature as [rows, width], or a Sequence as [rows, width, ...].

        Short rows are filled with `fill`, by default 0 or b"", and long ones are cut. The default
        width is the longest row's.
        """
        feature = self.schema.get(key)
        if isinstance(feature, Sequence) and not is_sparse(feature):
            steps = self._array(self._values(key))
            if fill is None and width in (None, steps.shape[1]):
                return steps
            present = np.arange(steps.shape[1]) < self.lengths(key)[:, None]
            indices, values, shape = np.argwhere(present), steps[present], steps.shape
        else:
            indices, values, dense_shape = self.sparse(key)
            shape = tuple(dense_shape.tolist())
        if width is None:
            width = shape[1]
        elif width < shape[1]:
            kept = indices[:, 1] < width
            indices, values = indices[kept], values[kept]
        padded = np.empty((self.rows, width, *shape[2:]), values.dtype)
        padded.fill(fill if fill is not None else b"" if values.dtype == object else 0)
        padded[tuple(indices.T)] = values
        return padded

    def lengths(self, key: str) -> NDArray[Any]:
        """Returns each row's number of steps in a Sequence, or of values in a VarLen."""
        if isinstance(self.schema.get(key), Sequence):
            return self._array(self._tensors[f"{key}:lengths"])
        return self.sparse(key).lengths()

    def tensors(self) -> dict[str, NDArray[Any]]:
        """Returns every tensor under the output name that the schema gives it."""
        return {name: self._array(tensor) for name, tensor in self._tensors.items()}

    def _values(self, key: str) -> wire.Tensor:
        if key not in self.schema:
            raise KeyError(f"the schema has no feature {key!r}, only {', '.join(self.schema)}")
        return self._tensors[self.schema[key].values_name or f"{key}:values"]

    def _data(self, tensor: wire.Tensor) -> NDArray[np.uint8]:
        begin = tensor.data_begin
        return self._buffer[begin : begin + tensor.data_size]

    def _offsets(self, tensor: wire.Tensor) -> NDArray[np.int64]:
        count = math.prod(tensor.shape)
        return np.frombuffer(self._buffer, np.int64, count + 1, tensor.offsets_begin)

    def _array(self, tensor: wire.Tensor) -> NDArray[Any]:
        data, shape = self._data(tensor), tuple(tensor.shape)
        if tensor.dtype != tensor_pb2.DT_STRING:
            return data.view(NUMPY_DTYPES[tensor.dtype]).reshape(shape)
        return np.array(self._strings(tensor), object).reshape(shape)

    def _strings(self, tensor: wire.Tensor) -> list[bytes]:
        joined, offsets = self._data(tensor).tobytes(), self._offsets(tensor).tolist()
        return [joined[begin:end] for begin, end in zip(offsets, offsets[1:])]
