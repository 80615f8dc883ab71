"""The values that Python programs append, as NumPy arrays or as flat lists."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .example import TEXT

INTEGER = (int, np.integer, np.bool_)
NUMBER = (*INTEGER, float, np.floating)

_SCALAR = TEXT + NUMBER
# These are pandas' and NumPy's, which are known by name so that pandas need not be imported.
_MISSING_TYPES = frozenset(("NoneType", "NAType", "NaTType", "MaskedConstant"))
# From here on, float32 has no room for every whole number.
EXACT_IN_FLOAT32 = 2**24


def is_missing(value: Any) -> bool:
    name = type(value).__name__
    return name in _MISSING_TYPES or (name == "datetime64" and bool(np.isnat(value)))


def as_array(value: Any) -> NDArray[Any]:
    """Converts an array of any framework. Masked numbers become NaN."""
    if hasattr(value, "detach"):  # A PyTorch tensor, which may have a gradient or be on a GPU.
        value = value.detach().cpu()
        if value.is_floating_point() and value.element_size() < 4:
            value = value.float()
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):  # type: ignore
        if value.dtype.kind not in "biuf":
            raise ValueError(f"it has masked values, and {value.dtype} has no NaN for them")
        value = value.astype(value.dtype if value.dtype.kind == "f" else np.float64)
        value = value.filled(math.nan)
    array = np.asarray(value)
    # JAX and TensorFlow have bfloat16 and other small floats, which NumPy sees as opaque.
    is_small_float = array.dtype.kind == "V" and "float" in array.dtype.name
    return array.astype(np.float32) if is_small_float else array


def flatten(value: Any) -> tuple[list[Any], tuple[int, ...]]:
    """Returns the elements of nested lists and arrays, and their shape. Missing ones are None."""
    if isinstance(value, _SCALAR):
        return [value], ()
    if is_missing(value):
        return [None], ()
    if not isinstance(value, (list, tuple)):
        array = as_array(value)
        if array.dtype.kind in "Mm":
            raise TypeError(no_place_for(array.dtype))
        if array.dtype != object or array.ndim == 0:
            return array.ravel().tolist(), array.shape
        value = array.tolist()
    if all(isinstance(item, _SCALAR) for item in value):
        return list(value), (len(value),)
    parts = [flatten(item) for item in value]
    if any(shape != parts[0][1] for _, shape in parts):
        raise ValueError("its lists differ in length; declare it a Sequence in the schema")
    return [element for elements, _ in parts for element in elements], (len(value), *parts[0][1])


def no_place_for(what: object) -> str:
    is_time = any(word in str(what).lower() for word in ("time", "date"))
    remedy = "; give a time as a whole number, such as Unix milliseconds" if is_time else ""
    return f"a tf.Example has no place for {what}{remedy}"


def is_spoiled_by_float32(numbers: NDArray[Any]) -> bool:
    """Returns whether float32 overflows for any of the numbers, or changes its whole part.

    Past int64's range, a number is taken for a measurement, which may be rounded like any other.
    """
    large = numbers[np.abs(numbers) > EXACT_IN_FLOAT32]
    if not large.size:
        return False
    with np.errstate(over="ignore"):
        stored = large.astype(np.float32)
    return bool(((stored != large) & ((np.abs(large) < 2.0**63) | np.isinf(stored))).any())


def cast_exactly(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Casts numbers to a declared dtype. Only a dtype of floats may round, and none overflow."""
    if array.dtype == dtype:
        return array
    if array.dtype.kind not in "biufcO" or (array.dtype.kind == "c" and dtype.kind != "c"):
        raise TypeError(f"the schema makes it {dtype}, but it is {array.dtype}")
    with np.errstate(all="ignore"):
        cast = array.astype(dtype)
        if dtype.kind in "fc":
            same = np.isfinite(cast) == np.isfinite(array.astype(np.complex128))
        else:
            same = (cast == array) & ((cast < 0) == (array < 0))
    if not same.all():
        raise ValueError(f"the schema makes it {dtype}, which cannot hold {array[~same].flat[0]}")
    return cast
