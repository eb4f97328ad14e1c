"""What the benchmarks share: running clyoke and its ceilings, and taking medians."""

import json
import os
import statistics
import subprocess
import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from simd.options import Options

BENCH = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
CACHES = ["CLYOKE_CACHE", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"]

Result = TypeVar("Result")


@dataclass(frozen=True)
class Timed:
    """One whole process."""

    seconds: float
    peak_bytes: int
    report: dict[str, Any]

    @property
    def steady_seconds(self) -> float:
        """From when the first device was ready."""
        ready = min(d["ready_s"] for d in self.report["devices"] if d["ready_s"] is not None)
        return float(self.report["wall_s"] - ready)

    @property
    def steady_rate(self) -> float:
        return float(self.report["records"] / self.steady_seconds)

    @property
    def step_seconds(self) -> float:
        return float(self.report["stepping_s"] / self.report["steps"])


@dataclass(frozen=True)
class Bench:
    """The program under test, and a folder for generated files."""

    program: Path
    folder: Path
    repeats: int
    loghub: Path | None
    # "gpu" or "cpu", to measure only that one.
    only: str | None
    simd: Options = field(default_factory=Options)

    @cached_property
    def devices(self) -> dict[str, dict[str, Any]]:
        """The first default device of each type that there is, with a GPU first."""
        listed = [device for device in self.ask("devices") if device["default"]][::-1]
        kinds = [self.only] if self.only else ["gpu", "cpu"]
        return {kind: device for kind in kinds for device in listed if device["type"] == kind}

    @property
    def main_device(self) -> str:
        return next(iter(self.devices))

    @property
    def choices(self) -> list[str]:
        """Each device, and the default if that is more than one."""
        return [*self.devices, "default"] if len(self.devices) > 1 else [*self.devices]

    def ask(self, *arguments: object) -> Any:
        """What a command prints with --json."""
        command = [str(self.program), *map(str, arguments), "--json"]
        return json.loads(subprocess.check_output(command, cwd=self.folder))

    def run(
        self,
        *arguments: object,
        output: Path = Path(os.devnull),
        caches: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Timed:
        """Times `clyoke run`, with its standard output going to `output`.

        `caches` is a folder in place of the user's own, for clyoke and the drivers.
        `env` adds to the environment.
        """
        folders = {name: str(caches / name) for name in CACHES} if caches else {}
        report = self.folder / f"{uuid.uuid4()}.json"
        command = [str(self.program), "run", *map(str, arguments), "-q", "--report", str(report)]
        with output.open("wb") as sink:
            began = time.perf_counter()
            process = subprocess.Popen(
                command, stdout=sink, env={**os.environ, **(env or {}), **folders}
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        return Timed(seconds, usage.ru_maxrss * 1024, json.loads(report.read_text()))

    def figures(self, name: str, device: str, *arguments: object) -> dict[str, float]:
        """What one of the programs of this folder measures on a device."""
        command = [self.program.with_name(name), self.devices[device]["id"], *map(str, arguments)]
        lines = subprocess.check_output(command, text=True).splitlines()
        return {key: float(value) for key, value in map(str.split, lines)}

    def medians(self, rivals: Mapping[str, Callable[[], float]]) -> dict[str, float]:
        """Each rival's median over interleaved rounds."""
        seen: dict[str, list[float]] = {name: [] for name in rivals}
        for _ in range(self.repeats):
            for name, measure in rivals.items():
                seen[name].append(measure())
        return {name: statistics.median(values) for name, values in seen.items()}


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def at_once(tasks: Iterable[Callable[[], Result]]) -> list[Result]:
    """For work that is not timed, such as the first runs, in which the drivers compile."""
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(lambda task: task(), tasks))


def on(device: str) -> list[str]:
    """The arguments that select those devices, or the "default" ones."""
    return [] if device == "default" else ["--device", device]
