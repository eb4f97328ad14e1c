"""The kernels in ISPC, on plain threads. `python3 -m simd.ispc FOLDER` only builds them."""

import ctypes
import hashlib
import math
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from harness import CORES, at_once, seconds_of

from simd.cases import SOURCES, Array, Case
from simd.contender import SECONDS, Contender, best_seconds

TARGETS = {
    "avx512": ["avx512skx-i32x8", "avx512skx-i32x16", "avx512skx-i16x32", "avx512skx-i8x64"],
    "avx2": ["avx2-i32x8", "avx2-i32x16", "avx2-i8x32"],
}
FLAGS = ["-O3", "--pic", "--wno-perf"]


def library_path(folder: Path, target: str) -> Path:
    """Named after the sources, so that a library that was kept is never stale."""
    texts = [path.read_bytes() for path in sorted((SOURCES / "ispc").iterdir())]
    return folder / f"{target}-{hashlib.sha256(repr([FLAGS, texts]).encode()).hexdigest()[:12]}.so"


def build(folder: Path, target: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        command = ["ispc", *FLAGS, f"--target={target}", str(SOURCES / "ispc" / "all.ispc")]
        subprocess.run([*command, "-o", "all.o"], cwd=scratch, check=True)
        subprocess.run(["cc", "-shared", "all.o", "-o", "all"], cwd=scratch, check=True)
        Path(scratch, "all").rename(library_path(folder, target))


def libraries(folder: Path, isa: str) -> dict[str, Path]:
    """One for each target. There are none if they are neither in `folder` nor can be built."""
    paths = {target: library_path(folder, target) for target in TARGETS[isa]}
    missing = [target for target, path in paths.items() if not path.exists()]
    if missing and not shutil.which("ispc"):
        return {}
    at_once(partial(build, folder, target) for target in missing)
    return paths


def aligned(values: Array) -> Array:
    """A copy that starts on a cache line, as a driver's buffer does."""
    room = np.empty(values.nbytes + 64, np.uint8)
    start = -room.ctypes.data % 64
    copy = room[start : start + values.nbytes].view(values.dtype)
    copy[:] = values
    return copy


@dataclass
class Gang(Contender):
    label: str
    kernel: "ctypes._NamedFuncPointer"
    case: Case
    arrays: list[Array]
    threads: ThreadPoolExecutor

    def seconds(self, passes: int) -> float:
        case = self.case
        # A range of two dimensions is shared out by rows, or by rows of groups.
        items = case.range[-1] // (case.group[-1] if case.group else 1)
        unit = 64 if len(case.range) == 1 else 1
        block = math.ceil(items / (16 * CORES * unit)) * unit
        work = (ctypes.c_int * 5)(0, math.ceil(items / block), block, items, passes)
        pointers = [ctypes.c_void_p(values.ctypes.data) for values in self.arrays]
        call = partial(self.kernel, work, *pointers, *case.scalars.values())
        return seconds_of(lambda: list(self.threads.map(lambda _: call(), range(CORES)))) / passes

    def result(self) -> Array:
        self.arrays[-1].fill(0)
        self.seconds(1)
        return self.arrays[-1]


def best_gang(paths: dict[str, Path], name: str, case: Case, threads: ThreadPoolExecutor) -> Gang:
    arrays = [aligned(values) for values in (*case.inputs.values(), case.out)]
    gangs = {
        target: Gang(
            f"ISPC x{target.rpartition('x')[2]}",
            getattr(ctypes.CDLL(str(path)), name),
            case,
            arrays,
            threads,
        )
        for target, path in paths.items()
    }
    times = best_seconds(gangs, repeats=3, seconds=SECONDS / 5)
    return gangs[min(times, key=times.__getitem__)]


if __name__ == "__main__":
    if not all(libraries(Path(sys.argv[1]).resolve(), isa) for isa in TARGETS):
        sys.exit("ispc is not on the PATH")
