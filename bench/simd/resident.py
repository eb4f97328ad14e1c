"""A kernel as a resident job of clyoke, each of whose steps is one pass."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import Bench, Timed

from simd.cases import SOURCES, Array, Case
from simd.contender import Contender

TYPES = {"float32": "float", "int32": "int", "uint8": "uchar", "uint32": "uint", "uint64": "ulong"}


def write_job(folder: Path, name: str, case: Case) -> list[object]:
    """Returns the arguments that run it."""

    def state(buffer: str, values: Array, more: str = "") -> str:
        kind = TYPES[values.dtype.name]
        return f'{buffer} = {{ role = "state", type = "{kind}", shape = [{values.size}]{more} }}'

    lines = [
        "[params]",
        *(f"{key} = {value}" for key, value in {"passes": 1, **case.scalars}.items()),
        "[buffers]",
        *(state(buffer, values) for buffer, values in case.inputs.items()),
        state("out", case.out, ", save = true"),
        "[[run]]",
        f'kernel = "{name}"',
        f"global = {list(case.range)}",
        f"local = {list(case.group)}" if case.group else "",
        "[loop]",
        'steps = "passes"',
        'reset = ["out"]' if case.adds else "",
    ]
    (folder / "job.toml").write_text("\n".join(lines))
    shutil.copy(SOURCES / f"{name}.cl", folder)
    for buffer, values in case.inputs.items():
        np.save(folder / buffer, values)
    return [folder, *(f"{buffer}={folder / buffer}.npy" for buffer in case.inputs)]


@dataclass
class Resident(Contender):
    label: str
    bench: Bench
    arguments: list[object]
    env: dict[str, str]
    output: Path

    def run(self, passes: int, output: Path, caches: Path | None = None) -> Timed:
        arguments = [*self.arguments, f"passes={passes}", "--device", "cpu", "-o", output]
        return self.bench.run(*arguments, env=self.env, caches=caches)

    def seconds(self, passes: int) -> float:
        return self.run(passes, self.output).step_seconds

    def result(self) -> Array:
        return np.asarray(np.load(self.output))

    def cold_and_warm_seconds(self) -> tuple[float, float]:
        """A whole run of one pass, less that pass: with empty caches, then with those it filled."""
        with tempfile.TemporaryDirectory(dir=self.bench.folder) as caches:
            cold, warm = (self.run(1, Path(os.devnull), Path(caches)) for _ in range(2))
        # A driver may compile during the first launch, so a cold pass has no time of its own.
        return cold.seconds - warm.step_seconds, warm.seconds - warm.step_seconds
