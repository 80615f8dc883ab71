"""One column of a table: how its kind is chosen, and how its values become features."""

import math
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._data.encoder import Encoder
from .._data.example import encode_field, field_header
from .._data.schema import Array, Sequence, kind_of
from .._data.values import is_spoiled_by_float32
from .._errors import InvalidArgumentError
from . import wire_arrays as wire
from .leaves import Leaf

_FIELD_NUMBERS: dict[type | None, int] = {bytes: 1, float: 2, int: 3}
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class Column:
    """A column that is first shown its values, and then encodes them.

    Its kind is that of the schema, or else of the records already there, or else the one that suits
    all the values that it has been shown when it first encodes.
    """

    def __init__(self, name: str, encoder: Encoder, is_feature_list: bool) -> None:
        self._name = name
        self._encoder = encoder
        self._declared = declared = encoder.schema.get(name)
        self._kind = kind_of(declared) if declared else (encoder.kinds or {}).get(name)
        self._basis = "in the collection's schema" if declared else "in the records already there"
        self.is_feature_list = isinstance(declared, Sequence) if declared else is_feature_list
        self._kinds_seen: set[type] = set()
        self._all_whole = True
        self._has_spoiled = False
        self._started = False

    def observe(self, leaf: Leaf, first_row: int) -> None:
        """Takes in some of the column's values. It raises if they do not fit a fixed kind."""
        self.is_feature_list |= leaf.is_ragged and self._declared is None and not self._started
        if self._kind is not None:
            self._runs(leaf, first_row)
        elif leaf.values.null_count != len(leaf.values):
            values = self._plain(leaf)
            kind = _kind_of(values.type)
            self._kinds_seen.add(float if kind is int and values.null_count else kind)
            if kind is not bytes:
                numbers = values.to_numpy(zero_copy_only=False)
                self._all_whole = self._all_whole and bool(_is_int64(numbers).all())
                self._has_spoiled = self._has_spoiled or is_spoiled_by_float32(numbers)

    def encode(self, leaf: Leaf, first_row: int) -> list[wire.Binary]:
        """Returns the parts of each row's entry in the map of features or of feature lists."""
        if self._kind is None:
            self.observe(leaf, first_row)
            self._settle()
        self._started = True
        runs, kind = self._runs(leaf, first_row), self._kind
        key = encode_field(1, self._name.encode())
        if self.is_feature_list:
            steps = runs if leaf.step_values is None else wire.grouped(runs, leaf.step_values)
            starts = wire.headers(wire.sizes_of(steps), partial(_step_start, kind))
            runs, rows = wire.joined(starts, steps), leaf.row_steps
            start = partial(_entry_start, key, b"")
        elif isinstance(self._declared, Array):
            rows, start = wire.offsets_from(leaf.present), partial(_feature_entry_start, key, kind)
        else:
            rows, start = leaf.row_values(), partial(_feature_entry_start, key, kind)
        runs = wire.grouped(runs, rows)
        return [wire.headers(np.where(leaf.present, wire.sizes_of(runs), -1), start), runs]

    def _settle(self) -> None:
        self._basis = "in the rows before it"
        self._kind = next((kind for kind in (bytes, float, int) if kind in self._kinds_seen), None)
        # pandas makes floats of integers beside a missing one, and only int64 keeps the large ones.
        if self._kind is float and self._all_whole and self._has_spoiled:
            self._kind = int

    def _runs(self, leaf: Leaf, first_row: int) -> wire.Binary:
        """Returns each value as it is in a feature's list, or each row's array as one value."""
        if leaf.is_ragged and not self.is_feature_list:
            raise self._error("has lists of different lengths in a list; declare it a Sequence")
        if isinstance(self._declared, Array):
            return wire.fields(1, self._arrays(leaf, self._declared, first_row))
        if self._kind is None:
            return wire.binary(b"", np.zeros(len(leaf.values) + 1, np.int64))
        values = self._plain(leaf)
        if self._kind is bytes:
            if values.null_count:
                self._encoder.warn_once(self._name, "gap", "has gaps in lists, now empty strings")
            if _kind_of(values.type) is not bytes:
                if len(values) != values.null_count:
                    self._encoder.warn_once(
                        self._name, "text", f"is bytes {self._basis}, so its numbers become text"
                    )
                values = values.cast(pa.large_string()).cast(pa.large_binary())
            return wire.fields(1, values.fill_null(b""))
        if _kind_of(values.type) is bytes:
            self._require(np.zeros(len(values), np.bool_), leaf, first_row)
            values = pa.array([], pa.int64())
        numbers = values.to_numpy(zero_copy_only=False)
        if self._kind is int:
            self._require(_is_int64(numbers), leaf, first_row)
            return wire.varints(numbers.astype(np.int64, copy=False))
        if is_spoiled_by_float32(numbers):
            self._encoder.warn_of_float32(self._name)
        with np.errstate(over="ignore"):
            return wire.fixed_width(numbers.astype("<f4"))

    def _arrays(self, leaf: Leaf, array: Array, first_row: int) -> wire.Binary:
        values = leaf.values if pa.types.is_uint64(leaf.values.type) else self._plain(leaf)
        if _kind_of(values.type) is bytes and leaf.step_values is None:
            if "string" in str(leaf.values.type):
                raise self._error(f"is text, but the schema makes it {array.dtype}")
            if len(values) == leaf.present.sum():
                return values.fill_null(b"")
        if len(leaf.lengths) > 1 and (
            len(leaf.lengths) != len(array.shape)
            or any((found != size).any() for found, size in zip(leaf.lengths, array.shape))
        ):
            raise self._error(f"has lists of another shape than {array.shape}, as in the schema")
        counts, count = np.diff(leaf.row_values()), math.prod(array.shape)
        if len(wrong := np.flatnonzero(leaf.present & (counts != count))):
            raise self._error(
                f"has {counts[wrong[0]]:,} values in row {first_row + wrong[0]:,}, but the schema "
                f"gives it the shape {array.shape}"
            )
        try:
            elements = self._encoder.cast(self._name, values.to_numpy(zero_copy_only=False), array)
        except (TypeError, ValueError) as cause:
            raise self._error(f"cannot be stored: {cause}") from None
        rows = np.arange(leaf.present.sum() + 1, dtype=np.int64) * count
        return wire.grouped(wire.fixed_width(elements), rows)

    def _plain(self, leaf: Leaf) -> Any:
        """Returns the values as int64, float64 or large_binary."""
        values, kind = leaf.values, leaf.values.type
        if pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
            return self._milliseconds(values)
        if pa.types.is_floating(kind) or (pa.types.is_decimal(kind) and kind.scale > 0):
            floats = values.cast(pa.float64())
            # A decimal may be a whole number with more digits than float64 keeps.
            if pa.types.is_decimal(kind) and (pc.max(pc.abs(floats)).as_py() or 0) > 2**53:
                with suppress(pa.ArrowInvalid):
                    return values.cast(pa.int64())
            return floats
        if (
            pa.types.is_integer(kind)
            or pa.types.is_decimal(kind)
            or kind in (pa.bool_(), pa.null())
        ):
            try:
                return values.cast(pa.int64())
            except pa.ArrowInvalid:
                values = values.cast(pa.large_string())
                self._encoder.warn_once(self._name, "int64", "has integers past int64, now text")
        try:
            return values.cast(pa.large_binary())
        except pa.ArrowNotImplementedError:
            raise self._error(f"is of the type {kind}, which no feature can hold") from None

    def _milliseconds(self, values: Any) -> Any:
        kind = values.type
        if pa.types.is_date(kind):
            return values.cast(pa.date64()).view(pa.int64())
        ticks = values.view(pa.int32() if kind.bit_width == 32 else pa.int64()).cast(pa.int64())
        if kind.unit == "s":
            return pc.multiply_checked(ticks, 1000)
        whole, rest = np.divmod(ticks.fill_null(0).to_numpy(), _PER_SECOND[kind.unit] // 1000)
        if rest.any():
            self._encoder.warn_once(
                self._name,
                "time",
                "has times that are finer than the milliseconds in which times are stored. To keep "
                f"them, cast the column to int64, which gives {kind.unit}",
            )
        return pa.array(whole, mask=ticks.is_null().to_numpy(zero_copy_only=False))

    def _require(self, fits: NDArray[np.bool_], leaf: Leaf, first_row: int) -> None:
        if not fits.all():
            index = int(fits.argmin())
            raise self._error(
                f"is {getattr(self._kind, '__name__')} {self._basis}, but has "
                f"{leaf.values[index].as_py()!r:.60} in row {first_row + leaf.row_of(index):,}; "
                "cast or rename the column, or give the collection a schema"
            )

    def _error(self, problem: str) -> InvalidArgumentError:
        return InvalidArgumentError(f"column {self._name!r} {problem}")


def _kind_of(plain: Any) -> type:
    return int if pa.types.is_integer(plain) else float if pa.types.is_floating(plain) else bytes


def _is_int64(numbers: NDArray[Any]) -> NDArray[np.bool_]:
    if numbers.dtype.kind == "i":
        return np.ones(len(numbers), np.bool_)
    whole: NDArray[np.bool_] = (np.floor(numbers) == numbers) & (np.abs(numbers) < 2.0**63)
    return whole


def _feature_start(kind: type | None, size: int) -> bytes:
    """Returns what comes before a Feature's `size` bytes of values. Numbers are packed."""
    if kind is None:
        return b""
    packed = field_header(1, size) if size and kind is not bytes else b""
    return field_header(_FIELD_NUMBERS[kind], len(packed) + size) + packed


def _step_start(kind: type | None, size: int) -> bytes:
    start = _feature_start(kind, size)
    return field_header(1, len(start) + size) + start


def _entry_start(key: bytes, value_start: bytes, size: int) -> bytes:
    start = key + field_header(2, len(value_start) + size) + value_start
    return field_header(1, len(start) + size) + start


def _feature_entry_start(key: bytes, kind: type | None, size: int) -> bytes:
    return _entry_start(key, _feature_start(kind, size), size)
