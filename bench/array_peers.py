"""NumPy and CuPy at the work of the ready array jobs, in a process of their own.

That keeps the benchmark's process small, which matters because a child's peak memory starts from
its parent's.
"""

import functools
import importlib
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from harness import seconds_of

BEFORE, AFTER = 100, 99
KEY = 0x5A
LIBRARIES = {"gpu": "CuPy", "cpu": "NumPy"}


def peer_process() -> ProcessPoolExecutor:
    os.environ["CUPY_TF32"] = "0"
    # OpenBLAS takes a CPU that it does not know for a far older one.
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        os.environ.setdefault("OPENBLAS_CORETYPE", "SkylakeX")
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def arrays_on(device: str) -> Any:
    return importlib.import_module(LIBRARIES[device].lower())


@functools.cache
def loaded(path: Path, device: str) -> Any:
    return arrays_on(device).asarray(np.load(path))


def host_rate(job: str, path: Path, device: str) -> float:
    """Bytes a second from host array to host array, over the first 512 MiB of a file."""
    arrays = arrays_on(device)

    def work(x: Any) -> Any:
        if job == "xor":
            result = arrays.asarray(x.view(np.uint8)) ^ KEY
        else:
            # Its quickest way is a running sum.
            padded = [arrays.zeros(BEFORE + 1), arrays.asarray(x), arrays.zeros(AFTER)]
            sums = arrays.concatenate(padded).cumsum()
            result = sums[BEFORE + AFTER + 1 :] - sums[: len(x)]
        return result.get() if device == "gpu" else result

    values = np.array(np.load(path, mmap_mode="r")[: 2**26])
    # CuPy compiles at the first call.
    work(values[: 2**20])
    return values.nbytes / seconds_of(lambda: work(values))


def product_seconds(a_path: Path, b_path: Path, device: str) -> float:
    """The best time of cuBLAS or OpenBLAS, with all three matrices already on the device."""
    arrays = arrays_on(device)
    a, b = loaded(a_path, device), loaded(b_path, device)
    c = arrays.ones_like(a)

    def multiply() -> None:
        # Fetching a value waits for a GPU.
        float(arrays.matmul(a, b, out=c)[0, 0])

    return min(seconds_of(multiply) for _ in range(5 if device == "gpu" else 1))
