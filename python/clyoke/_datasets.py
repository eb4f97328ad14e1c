"""Arrays that may be larger than memory: h5py datasets, Zarr arrays and large memory maps."""

import math
import mmap
from collections.abc import Callable
from typing import Any

import numpy as np

_BLOCK_BYTES = 8 << 20
# A block is a whole number of the dataset's own chunks if that keeps it under this size.
_MOST_BLOCK_BYTES = 32 << 20
# The pages of a smaller map may as well stay in memory.
_LEAST_MAP_BYTES = 128 << 20


def is_dataset(value: Any) -> bool:
    """Whether it is best read or written a block of rows at a time."""
    if isinstance(value, np.ndarray):
        return _is_large_map(value)
    has_protocol = all(hasattr(value, name) for name in ("shape", "dtype", "__getitem__"))
    is_in_memory = hasattr(value, "__dlpack__") or hasattr(value, "to_numpy")
    return has_protocol and not is_in_memory and bool(value.shape) and not np.isscalar(value)


def _is_large_map(array: Any) -> bool:
    # The pages of a copy-on-write map cannot be dropped, since they may hold changes.
    is_shared = isinstance(array, np.memmap) and array.mode not in (None, "c")
    return is_shared and array.nbytes >= _LEAST_MAP_BYTES


def block_rows(dataset: Any) -> int:
    row_bytes = max(math.prod(dataset.shape[1:]) * int(np.dtype(dataset.dtype).itemsize), 1)
    rows = max(_BLOCK_BYTES // row_bytes, 1)
    chunks = getattr(dataset, "chunks", None)
    if not chunks or not isinstance(chunks[0], int):
        return rows
    if chunks[0] * row_bytes > _MOST_BLOCK_BYTES:
        return max(_MOST_BLOCK_BYTES // row_bytes, 1)
    return max(rows // chunks[0], 1) * chunks[0]


def reader(dataset: Any) -> Callable[[int, int], Any]:
    def read(first: int, rows: int) -> Any:
        drop_pages(dataset)
        return dataset[first : first + rows]

    return read


def drop_pages(dataset: Any) -> None:
    """Leaves a map's pages to the file's cache, so that the process does not grow with the file."""
    while isinstance(dataset, np.ndarray):
        dataset = dataset.base
    if isinstance(dataset, mmap.mmap):
        dataset.madvise(mmap.MADV_DONTNEED)
