"""NumPy and CuPy at the work of the ready array jobs, in a process of their own.

That keeps the benchmark's process small, which matters because a child's peak memory starts from
its parent's.
"""

import functools
import importlib
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

BEFORE, AFTER = 100, 99


def peer_process() -> ProcessPoolExecutor:
    os.environ["CUPY_TF32"] = "0"
    # OpenBLAS takes a CPU that it does not know for a far older one.
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        os.environ.setdefault("OPENBLAS_CORETYPE", "SkylakeX")
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def arrays_on(device: str) -> Any:
    return importlib.import_module("cupy" if device == "gpu" else "numpy")


@functools.cache
def loaded(path: Path, device: str) -> Any:
    return arrays_on(device).asarray(np.load(path))


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def window_sum_rate(path: Path, most_values: int) -> float:
    """CuPy's bytes a second from host array to host array, by its quickest way: a running sum."""
    cupy = arrays_on("gpu")
    x = np.array(np.load(path, mmap_mode="r")[:most_values])

    def window_sum() -> Any:
        sums = cupy.concatenate(
            [cupy.zeros(BEFORE + 1), cupy.asarray(x), cupy.zeros(AFTER)]
        ).cumsum()
        return cupy.asnumpy(sums[BEFORE + AFTER + 1 :] - sums[: len(x)])

    return x.nbytes / seconds_of(window_sum)


def product_seconds(a_path: Path, b_path: Path, device: str) -> float:
    """The best time of cuBLAS or OpenBLAS, with all three matrices already on the device."""
    arrays = arrays_on(device)
    a, b = loaded(a_path, device), loaded(b_path, device)
    c = arrays.ones_like(a)

    def multiply() -> None:
        # Fetching a value waits for a GPU.
        float(arrays.matmul(a, b, out=c)[0, 0])

    return min(seconds_of(multiply) for _ in range(5 if device == "gpu" else 1))
