"""Sends a result to the array, dataset or file that a call names for it."""

import math
import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _datasets
from ._binding import Buffer
from ._errors import Error


def direct(
    call: _core.Call, buffer: Buffer, target: Any, inputs: Iterable[Any]
) -> Callable[[], None] | None:
    """Returns a check to make once the run has ended, if one is needed."""
    name = buffer.name
    if isinstance(target, str | os.PathLike):
        call.save(name, target)
        return None
    if _datasets.is_dataset(target):
        if not any(_is_same_storage(target, it) for it in inputs):
            writer = _DatasetWriter(name, target)
            call.receive(name, writer.take)
            return writer.check_full
        if not isinstance(target, np.ndarray):
            raise Error(f"{name} is an input too, which the run may need again; write to another")
    call.fill(name, _writable(buffer, target))
    return None


def _is_same_storage(target: Any, other: Any) -> bool:
    if isinstance(target, np.ndarray):
        return isinstance(other, np.ndarray) and np.may_share_memory(target, other)
    # Each look-up of a dataset makes a new object: h5py tells them by `id`, and Zarr by its path.
    return type(other) is type(target) and any(
        hasattr(target, key) and getattr(target, key) == getattr(other, key)
        for key in ("id", "store_path")
    )


def _writable(buffer: Buffer, target: Any) -> NDArray[Any]:
    try:
        is_shared = hasattr(target, "__dlpack__") and not isinstance(target, np.ndarray)
        array = np.from_dlpack(target) if is_shared else target
        array = np.asarray(array if isinstance(array, np.ndarray) else memoryview(array))
    except (TypeError, BufferError, RuntimeError):
        raise Error(
            f"{buffer.name} is an output, so it takes an array to fill or a path, "
            f"not {type(target).__name__}"
        ) from None
    if not array.flags.writeable:
        raise Error(f"the array given for {buffer.name} is read-only")
    if buffer.content == "structs" and array.dtype.kind == "V" and not array.dtype.hasobject:
        return array[..., None].view(np.uint8)
    if array.dtype.kind not in "fiub":
        raise Error(f"the array given for {buffer.name} holds {array.dtype}, which no result does")
    return array


class _DatasetWriter:
    def __init__(self, name: str, dataset: Any) -> None:
        self.name = name
        self.dataset = dataset
        self.rows = 0

    def take(self, _name: str, piece: Any, _is_streamed: bool) -> None:
        name, dataset = self.name, self.dataset
        if not isinstance(piece, np.ndarray) or piece.dtype != dataset.dtype:
            held = getattr(piece, "dtype", "text")
            raise Error(f"{name} holds {held}, but the array given for it holds {dataset.dtype}")
        piece = np.atleast_1d(piece)
        row, end = tuple(dataset.shape[1:]), self.rows + len(piece)
        is_column = math.prod(row) == 1 and piece.size == len(piece)
        if (piece.shape[1:] != row and not is_column) or end > dataset.shape[0]:
            raise Error(f"{name} does not fit the shape {dataset.shape} of the array given for it")
        dataset[self.rows : end] = piece.reshape(len(piece), *row)
        _datasets.drop_pages(dataset)
        self.rows = end

    def check_full(self) -> None:
        if self.rows != self.dataset.shape[0]:
            raise Error(
                f"{self.name} has {self.rows} rows, "
                f"but the array given for it has {self.dataset.shape[0]}"
            )


def masked(values: NDArray[Any], valid: NDArray[np.bool_]) -> NDArray[Any]:
    """A table's column whose rows are missing where `valid` is false."""
    missing = ~valid.reshape(-1, *[1] * (values.ndim - 1))
    return np.ma.MaskedArray(values, np.broadcast_to(missing, values.shape).copy())
