"""Flattening of a table's nested columns into arrays of single values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._errors import InvalidArgumentError
from .wire_arrays import Offsets, offsets_from


@dataclass(frozen=True)
class Leaf:
    """The values of one feature in a batch of rows."""

    name: str
    values: Any
    """A flat Arrow array. Its nulls are gaps in lists."""
    present: NDArray[np.bool_]
    """Whether each row has the feature."""
    row_steps: Offsets
    """Where each row's steps begin. A step is an element of the outermost list, or a lone value."""
    step_values: Offsets | None = None
    """Where each step's values begin, if the steps are lists."""
    is_ragged: bool = False
    """Whether the steps of some row differ in length."""
    lengths: tuple[NDArray[Any], ...] = ()
    """The lengths that occur among the lists at each depth."""

    def row_values(self) -> Offsets:
        return self.row_steps if self.step_values is None else self.step_values[self.row_steps]

    def row_of(self, value: int) -> int:
        return int(np.searchsorted(self.row_values(), value, "right")) - 1


def leaves_of(name: str, column: Any, outer: Leaf | None = None) -> Iterator[Leaf]:
    """Gives the members of structs names like "a/b". `outer` is for the lists around `column`."""
    kind = column.type
    if isinstance(kind, pa.FixedShapeTensorType):
        if kind.permutation not in (None, list(range(len(kind.shape)))):
            raise InvalidArgumentError(
                f"column {name!r} has tensors with permuted axes; make it from "
                "numpy.ascontiguousarray()"
            )
        for leaf in leaves_of(name, column.storage, outer):
            yield replace(leaf, lengths=leaf.lengths[:-1] + tuple(np.array(kind.shape)[:, None]))
    elif isinstance(kind, pa.BaseExtensionType):
        yield from leaves_of(name, column.storage, outer)
    elif pa.types.is_dictionary(kind):
        values = column.dictionary
        if pa.types.is_string_view(values.type):  # Polars has these, from which `take` cannot.
            values = values.cast(pa.large_string())
        yield from leaves_of(name, values.take(column.indices), outer)
    elif pa.types.is_map(kind):
        pairs = pa.struct([("key", kind.key_type), ("value", kind.item_type)])
        yield from leaves_of(name, column.cast(pa.list_(pairs)), outer)
    elif pa.types.is_struct(kind):
        for member, values in zip(kind, column.flatten()):
            yield from leaves_of(f"{name}/{member.name}", values, outer)
    elif hasattr(kind, "value_field"):
        yield from leaves_of(name, column.flatten(), _inside_lists(name, column, outer))
    elif outer is not None:
        yield replace(outer, name=name, values=column)
    elif column.null_count == 0:
        rows = len(column)
        yield Leaf(name, column, np.ones(rows, np.bool_), np.arange(rows + 1, dtype=np.int64))
    else:
        present = column.is_valid().to_numpy(zero_copy_only=False)
        is_view = pa.types.is_string_view(kind) or pa.types.is_binary_view(kind)
        values = (column.cast(pa.large_binary()) if is_view else column).drop_null()
        yield Leaf(name, values, present, offsets_from(present))


def _inside_lists(name: str, lists: Any, outer: Leaf | None) -> Leaf:
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    offsets = offsets_from(lengths)
    if outer is None:
        present = lists.is_valid().to_numpy(zero_copy_only=False)
        return Leaf(name, None, present, offsets, lengths=(lengths[present],))
    outer = replace(outer, lengths=(*outer.lengths, lengths))
    rows = outer.row_values()
    first_in_row = np.repeat(rows[:-1], np.diff(rows))
    is_ragged = bool((lengths != lengths[first_in_row]).any())
    if outer.step_values is None:
        return replace(outer, step_values=offsets, is_ragged=is_ragged)
    if is_ragged:
        raise InvalidArgumentError(
            f"column {name!r} has lists of different lengths, three deep; no feature has that form"
        )
    return replace(outer, step_values=offsets[outer.step_values])
