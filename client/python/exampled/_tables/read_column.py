"""One column of a table that is read: how its type is chosen, and how its batches are built."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .._data.schema import Array, SchemaFeature, is_sparse
from . import wire_arrays as wire

FEATURE_LIST_MARK = b"exampled.feature_list"
"""A column with this key in its metadata is appended as a feature list again."""


@dataclass
class Part:
    """What one batch has of a feature in one kind. See TensorOptions.columns in protocol.proto."""

    kind: str
    rows: NDArray[np.uint32]
    lengths: NDArray[np.uint32]
    values: Any
    steps: NDArray[np.uint32] | None = None


class ReadColumn:
    """A column that is first shown all its parts, and then builds them into arrays of one type."""

    def __init__(self, declared: SchemaFeature | None, is_feature_list: bool) -> None:
        self.is_feature_list = is_feature_list
        self.kinds: set[str] = set()
        self.has_lists = declared is not None and is_sparse(declared)
        # Arrow has no complex numbers, so those stay bytes.
        self._array = (
            declared if isinstance(declared, Array) and "complex" not in declared.dtype else None
        )
        self.is_text = not isinstance(declared, Array)

    def observe(self, part: Part) -> None:
        # As in TensorFlow, a feature with no kind counts as missing.
        if part.kind == "none":
            self.has_lists |= self.is_feature_list and len(part.lengths) != 0
            return
        self.kinds.add(part.kind)
        self.has_lists |= bool((part.lengths != 1).any())
        if part.kind == "bytes":
            self.is_text = self.is_text and is_text(part.values)
        if (array := self._array) is not None:
            size = math.prod(array.shape) * np.dtype(array.dtype).itemsize
            if self.has_lists or part.kind != "bytes" or (wire.sizes_of(part.values) != size).any():
                self._array = None

    @property
    def type(self) -> Any:
        result = self._value_type()
        for _ in range(self.has_lists + self.is_feature_list):
            result = pa.list_(result)
        return result

    def build(self, parts: list[Part], rows: int) -> Any:
        """Returns the column of one batch, with nulls where rows lack the feature."""
        if not self.has_lists and not self.is_feature_list:
            parts = [part for part in parts if part.kind != "none"]
        if not parts:
            return pa.nulls(rows, self.type)
        cells = pa.concat_arrays([self._cells(part) for part in parts])
        if len(parts) == 1 and len(cells) == rows:
            return cells
        sources = np.full(rows, -1)
        sources[np.concatenate([part.rows for part in parts])] = np.arange(len(cells))
        return cells.take(pa.array(sources, mask=sources < 0))

    def _value_type(self) -> Any:
        if self._array is not None:
            result = pa.from_numpy_dtype(np.dtype(self._array.dtype))
            for size in reversed(self._array.shape):
                result = pa.list_(result, size)
            return result
        if "bytes" in self.kinds:
            return pa.string() if self.is_text else pa.binary()
        if len(self.kinds) == 2:
            return pa.float64()
        return pa.float32() if "float" in self.kinds else pa.int64() if self.kinds else pa.null()

    def _cells(self, part: Part) -> Any:
        cells, value_type = part.values, self._value_type()
        if part.kind == "none":
            cells = pa.array([], value_type)
        elif self._array is not None:
            cells = _arrays(cells, self._array)
        elif part.kind != "bytes" and "bytes" in self.kinds:
            cells = cells.cast(pa.string()).cast(value_type)
        else:
            cells = cells.cast(value_type, safe=False)
        for counts in (part.lengths if self.has_lists else None, part.steps):
            if counts is not None:
                cells = pa.ListArray.from_arrays(wire.offsets_from(counts).astype(np.int32), cells)
        return cells


def is_text(strings: wire.Binary) -> bool:
    try:
        strings.cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True


def _arrays(strings: wire.Binary, array: Array) -> Any:
    cells = pa.array(np.frombuffer(wire.data_of(strings), array.dtype))
    for size in reversed(array.shape):
        cells = pa.FixedSizeListArray.from_arrays(cells, size)
    return cells
