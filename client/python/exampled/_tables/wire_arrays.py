"""Protobuf's encoding, done for whole arrays at once. Each array has a byte string for each row."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._data.example import field_header

Binary = Any
"""A pyarrow.LargeBinaryArray with no nulls."""
Offsets = NDArray[np.int64]

_NOTHING = pa.scalar(b"", pa.large_binary())


def offsets_from(sizes: NDArray[Any]) -> Offsets:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def binary(data: Any, offsets: Offsets) -> Binary:
    """Cuts a buffer into strings at these offsets, without a copy."""
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def offsets_of(strings: Binary) -> Offsets:
    if not len(strings):
        return np.zeros(1, np.int64)
    return np.frombuffer(strings.buffers()[1], np.int64, len(strings) + 1, 8 * strings.offset)


def data_of(strings: Binary) -> memoryview:
    """Returns the buffer that `offsets_of` indexes."""
    return memoryview(strings.buffers()[2] or b"")


def sizes_of(strings: Binary) -> Offsets:
    return np.diff(offsets_of(strings))


def grouped(strings: Binary, groups: Offsets) -> Binary:
    """Joins the strings from each of these indexes to the next."""
    return binary(data_of(strings), offsets_of(strings)[groups])


def joined(*parts: Binary) -> Binary:
    """Joins the parts' strings row by row."""
    return pc.binary_join_element_wise(*parts, _NOTHING)


def fixed_width(elements: NDArray[Any]) -> Binary:
    offsets = np.arange(len(elements) + 1, dtype=np.int64) * elements.itemsize
    return binary(np.ascontiguousarray(elements).view(np.uint8), offsets)


def varints(numbers: NDArray[np.int64]) -> Binary:
    rest = numbers.view(np.uint64)
    width = max(1, -(-int(rest.max(initial=0)).bit_length() // 7))
    digits = np.empty((len(rest), width), np.uint8)
    used = np.ones((len(rest), width), np.bool_)
    sizes = np.ones(len(rest), np.uint8)
    for place in range(width - 1):
        low, rest = rest.astype(np.uint8), rest >> np.uint64(7)
        more = used[:, place + 1] = rest != 0
        digits[:, place] = low & 0x7F | more.view(np.uint8) << 7
        sizes += more
    digits[:, -1] = rest
    return binary(digits.ravel()[used.ravel()], offsets_from(sizes))


def headers(sizes: Offsets, make: Callable[[int], bytes]) -> Binary:
    """Returns `make(size)` for each size, and nothing for -1. Few of the sizes are distinct."""
    encoded = pa.array(sizes).dictionary_encode()
    distinct = [b"" if size < 0 else make(size) for size in encoded.dictionary.to_pylist()]
    return pa.array(distinct, pa.large_binary()).take(encoded.indices)


def fields(number: int, payloads: Binary) -> Binary:
    """Makes each string a length-delimited field."""
    return joined(headers(sizes_of(payloads), partial(field_header, number)), payloads)
