"""One launch of a kernel, repeated on resident data by clyoke or by CuPy."""

import json
import math
import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from harness import Bench, on

TYPES = {"f4": "float", "f8": "double", "i4": "int", "u4": "uint", "i1": "char", "u1": "uchar"}


@dataclass(frozen=True)
class Values:
    """An array of random values from `low` up to `high`, or of zeros."""

    dtype: str
    count: int
    low: float = 0
    high: float = 0

    def file_in(self, folder: Path, seed: int) -> Path:
        path = folder / f"{self.dtype}-{self.count}-{self.low}-{self.high}-{seed}.npy"
        if not path.exists():
            values = np.random.default_rng(seed).random(self.count, np.float32)
            np.save(path, (self.low + (self.high - self.low) * values).astype(self.dtype))
        return path


@dataclass(frozen=True)
class Launch:
    source: Path
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    # In the kernel's order. A number is a NumPy scalar of the parameter's type.
    arguments: Mapping[str, Any]
    output: str = "out"
    shared_bytes: int = 0

    def files_in(self, folder: Path) -> dict[str, Path]:
        named = enumerate(self.arguments.items())
        return {name: it.file_in(folder, i) for i, (name, it) in named if isinstance(it, Values)}

    def job_text(self, steps: int) -> str:
        parameters, buffers = [], []
        for name, it in self.arguments.items():
            if not isinstance(it, Values):
                parameters.append(f"{name} = {it.item()}")
                continue
            saved = json.dumps(name == self.output)
            buffers.append(
                f'{name} = {{ role = "state", type = "{TYPES[it.dtype]}", save = {saved} }}'
            )
        entry = [f'kernel = "{self.kernel}"', f"grid = {[*self.grid]}", f"block = {[*self.block]}"]
        if self.shared_bytes:
            entry.append(f"shared_bytes = {self.shared_bytes}")
        head = f"source = {json.dumps(str(self.source))}"
        loop = f"[loop]\nsteps = {steps}"
        return "\n".join(
            [head, "[params]", *parameters, "[buffers]", *buffers, "[[run]]", *entry, loop]
        )

    def seconds(
        self, bench: Bench, device: str, steps: int, *options: str, result: Path = Path(os.devnull)
    ) -> float:
        """Of one launch, in a resident job."""
        job = bench.folder / f"{uuid.uuid4()}.toml"
        job.write_text(self.job_text(steps))
        files = [f"{name}={path}" for name, path in self.files_in(bench.folder).items()]
        return bench.run(job, *files, *on(device), *options, "-o", result).step_seconds


class CudaLaunch:
    """The same through a cupy.RawKernel."""

    def __init__(self, launch: Launch, kernel: Any, folder: Path) -> None:
        import cupy

        self.cupy, self.launch, self.kernel = cupy, launch, kernel
        self.files = launch.files_in(folder)
        self.arguments: dict[str, Any] = {}

    def seconds(self, steps: int) -> float:
        """Of one launch. The arrays start afresh."""
        launch, cuda = self.launch, self.cupy.cuda
        arrays = {name: self.cupy.asarray(np.load(path)) for name, path in self.files.items()}
        self.arguments = {**launch.arguments, **arrays}
        values = tuple(self.arguments.values())
        began, ended = cuda.Event(), cuda.Event()
        began.record()
        for _ in range(steps):
            self.kernel(launch.grid, launch.block, values, shared_mem=launch.shared_bytes)
        ended.record()
        ended.synchronize()
        return float(cuda.get_elapsed_time(began, ended)) / 1e3 / steps

    def steps_for(self, seconds: float) -> int:
        """The launches that take that long, once the kernel is loaded."""
        self.seconds(1)
        return math.ceil(seconds / self.seconds(3))

    def result(self) -> Any:
        return self.arguments[self.launch.output].get()
