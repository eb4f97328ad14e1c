"""What the benchmarks share: running clyoke, taking medians and printing figures."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

BENCH = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))

Result = TypeVar("Result")


@dataclass(frozen=True)
class Timed:
    """One whole process."""

    seconds: float
    peak_bytes: int
    report: dict[str, Any]

    @property
    def steady_rate(self) -> float:
        """Records a second from when the first device was ready."""
        ready = min(d["ready_s"] for d in self.report["devices"] if d["ready_s"] is not None)
        return float(self.report["records"] / (self.report["wall_s"] - ready))


@dataclass(frozen=True)
class Bench:
    """The program under test, and a folder for generated files."""

    program: Path
    folder: Path
    repeats: int

    def run(self, *arguments: object, output: Path = Path(os.devnull)) -> Timed:
        """Times `clyoke run`, with its standard output going to `output`."""
        report = self.folder / f"{uuid.uuid4()}.json"
        command = [str(self.program), "run", *map(str, arguments), "-q", "--report", str(report)]
        with output.open("wb") as sink:
            began = time.perf_counter()
            process = subprocess.Popen(command, stdout=sink)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        return Timed(seconds, usage.ru_maxrss * 1024, json.loads(report.read_text()))

    def device_types(self) -> list[str]:
        """Prints the default devices, and returns which of "gpu" and "cpu" they include."""
        listed = json.loads(subprocess.check_output([self.program, "devices", "--json"]))
        used = [device for device in listed if device["default"]]
        for device in used:
            print(f"# {device['name']}, {device['units']} units, driver {device['driver']}")
        return [kind for kind in ("gpu", "cpu") if any(d["type"] == kind for d in used)]

    def medians(self, rivals: Mapping[str, Callable[[], float]]) -> dict[str, float]:
        """Each rival's median over interleaved rounds."""
        seen: dict[str, list[float]] = {name: [] for name in rivals}
        for _ in range(self.repeats):
            for name, measure in rivals.items():
                seen[name].append(measure())
        return {name: statistics.median(values) for name, values in seen.items()}


def parser(about: str | None) -> argparse.ArgumentParser:
    """The options of every benchmark, to which one can add its own."""
    options = argparse.ArgumentParser(description=about)
    options.add_argument("--clyoke", type=Path, default=BENCH.parent / "build" / "clyoke")
    options.add_argument("--folder", type=Path, help="where to put generated files")
    options.add_argument("--repeats", type=int, default=3)
    return options


@contextmanager
def bench_for(options: argparse.Namespace) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        yield Bench(options.clyoke.resolve(), Path(folder), options.repeats)


def at_once(tasks: Iterable[Callable[[], Result]]) -> list[Result]:
    """For work that is not timed, such as the first runs, in which the drivers compile."""
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(lambda task: task(), tasks))


def on(device: str) -> list[str]:
    """The arguments that select "gpu", "cpu" or "default"."""
    return [] if device == "default" else ["--device", device]


def figure(name: str, measured: str, target: str = "", met: bool | None = None) -> None:
    """Prints one row of a Markdown table."""
    verdict = {None: "", True: "met", False: "MISSED"}[met]
    print(f"| {name} | {measured} | {target} | {verdict} |", flush=True)
