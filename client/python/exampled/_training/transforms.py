"""The default transforms, which turn a Batch into a dict."""

from typing import Any

from .._data.batch import Batch
from .._data.schema import Sequence, VarLen


def to_arrays(batch: Batch) -> dict[str, Any]:
    """Converts a batch to a dict of NumPy arrays, padded where lengths vary.

    A Sequence brings its lengths too, as KEY:lengths. Any tokens of the rows are under ":token".
    """
    arrays: dict[str, Any] = {}
    for key, feature in batch.schema.items():
        arrays[key] = batch.padded(key) if isinstance(feature, (VarLen, Sequence)) else batch[key]
        if isinstance(feature, Sequence):
            arrays[f"{key}:lengths"] = batch.lengths(key)
    if ":token" in batch._tensors:
        arrays[":token"] = batch.tokens
    return arrays


def to_tensors(batch: Batch) -> dict[str, Any]:
    """Converts a batch to a dict for PyTorch.

    Numbers become tensors, padded with 0 where lengths vary. Byte strings become lists of `bytes`.
    A Sequence brings its lengths too, as KEY:lengths. Any tokens of the rows are under ":token".
    """
    import torch

    tensors = to_arrays(batch)
    for key, array in tensors.items():
        if isinstance(array, list):
            continue
        # Before version 2.3, PyTorch had no unsigned integers but bytes.
        if array.dtype.char in "HI" and not hasattr(torch, "uint16"):
            array = array.astype("int64")
        tensors[key] = array.tolist() if array.dtype.hasobject else torch.from_numpy(array)
    return tensors
