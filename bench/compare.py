#!/usr/bin/env python3
"""Times the jobs of docs/performance.md with two builds of clyoke in turns, on each device."""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from harness import BENCH, CORES, Bench, Timed, on
from logs import Logs
from parts import pagerank, stream, sweep
from table import duration

# Gives the seconds that a build takes.
Case = Callable[[Bench], float]


def whole(run: Timed) -> float:
    return run.seconds


def steady(run: Timed) -> float:
    return run.steady_seconds


def step(run: Timed) -> float:
    return run.step_seconds


def kernels(run: Timed) -> float:
    return float(run.report["devices"][0]["kernel_s"])


def cases(bench: Bench, device: str) -> Iterator[tuple[str, Case]]:
    def job(time: Callable[[Timed], float], *arguments: object) -> Case:
        return lambda build: time(build.run(*arguments, *on(device)))

    def library(figure: str, seconds: Callable[[float], float]) -> Case:
        return lambda build: seconds(build.figures("sharing", device, "small")[figure])

    def cold(*arguments: object) -> Case:
        def seconds(build: Bench) -> float:
            with tempfile.TemporaryDirectory(dir=bench.folder) as empty:
                return build.run(*arguments, *on(device), caches=Path(empty)).seconds

        return seconds

    is_gpu, folder, logs = device == "gpu", bench.folder, Logs(bench)
    nowhere = ["-o", os.devnull]
    log = logs.repeated(4_000_000 if is_gpu else 16_000 * CORES)
    yield "nearest", job(steady, "nearest", log, logs.entries)
    yield "a serial kernel", job(steady, BENCH / "jobs" / "serial", logs.repeated(8000 * CORES))
    literal = [BENCH / "jobs" / "literal", logs.repeated(4_000_000)]
    yield "counting the lines with a word", job(whole, *literal)

    series = [folder / "series.npy"] * max(CORES, 4)
    for name, settings in stream.SETTINGS.items():
        yield name, job(steady, name, *series, *settings, *nowhere)
    yield "xor from file to file", job(steady, "xor", series[0], "key=7", "-o", folder / "copy")
    yield "xor of a small file", job(whole, "xor", logs.files[0], "key=7", *nowhere)
    plain = BENCH / "jobs" / "plain" / "scale.cl"
    yield "CSV to text, with --where", job(steady, plain, folder / "x.csv", "--where", "y > 0.5")
    floats = [folder / "floats.npy"] * 8 * CORES
    yield "a plain kernel", job(steady, plain, *floats, *nowhere)
    yield "a plain kernel: the kernel alone", job(kernels, plain, *floats, *nowhere)
    starts = {"a bare kernel": [str(plain)], "a ready job": ["window-sum", "before=3", "after=3"]}
    for name, start in starts.items():
        yield f"warm start of {name}", job(whole, *start, folder / "few.npy", *nowhere)
        yield f"cold start of {name}", cold(*start, folder / "few.npy", *nowhere)
    matrix = folder / "matrix.npy"
    yield "gemm", job(kernels, "gemm", matrix, f"b={matrix}", *nowhere)

    for model, steps in {"mitchell-schaeffer": 4000, "beeler-reuter": 1000}.items():
        grid = [f"model={model}", "nx=256", "ny=256", f"steps={steps * (10 if is_gpu else 1)}"]
        tissue = ["fiber-tissue", *grid, "precision=float", "dt=0.005", "-o", f"{folder}/tissue/"]
        yield f"fiber-tissue, {model}: a step", job(step, *tissue)
    members = [*sweep.SIZES[device], "--sweep", "c=-1.9:-1.4:64", "-o", f"{folder}/members/"]
    yield "a sweep", job(steady, sweep.ORBITS, *members)
    ranks = ["pagerank", folder / "graph.txt", "tolerance=0", "-o", f"rank={folder}/rank.npy"]
    yield "pagerank: an iteration", job(step, *ranks, f"iterations={400 if is_gpu else 20}")
    yield "pagerank: reading and all else", job(whole, *ranks, "iterations=1")
    yield "a trivial run through the library", library("trivial_run", float)
    yield "runs of 0.25 ms from eight threads", library("runs_from_eight", lambda rate: 1 / rate)


def write_inputs(bench: Bench) -> None:
    random = np.random.default_rng(0)
    stream.Series(bench, bench.folder / "series.npy").write(256)
    side = 4096 if CORES >= 8 else 2048
    np.save(bench.folder / "matrix.npy", random.random((side, side), np.float32))
    np.save(bench.folder / "floats.npy", random.random(2**24, np.float32))
    np.save(bench.folder / "few.npy", random.random(1000, np.float32))
    rows = "".join(f"{value:.6f}\n" for value in random.random(100_000))
    (bench.folder / "x.csv").write_text(rows * 20 * CORES)
    pagerank.write_graph(bench.folder / "graph.txt", 10_000_000)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("old", type=Path, help="the other build's clyoke, beside its `sharing`")
    arguments.add_argument("--loghub", type=Path, required=True, help="see docs/performance.md")
    arguments.add_argument("--clyoke", type=Path, default=BENCH.parent / "build" / "clyoke")
    arguments.add_argument("--repeats", type=int, default=5)
    arguments.add_argument("--device", choices=["gpu", "cpu"], help="by default, both")
    arguments.add_argument("--only", nargs="+", default=[""], help="parts of the cases' names")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        new = Bench(
            options.clyoke.resolve(), Path(folder), options.repeats, options.loghub, options.device
        )
        builds = {"old": replace(new, program=options.old.resolve()), "new": new}
        write_inputs(new)
        print("| What | old | new | change | difference |\n|---|---|---|---|---|")
        for device in new.devices:
            for name, case in cases(new, device):
                if not any(part in name for part in options.only):
                    continue
                # The drivers compile in a first run.
                for build in builds.values():
                    case(build)
                old, now = new.medians({k: partial(case, b) for k, b in builds.items()}).values()
                cells = [f"{name}, {device}", duration(old), duration(now), f"{now / old - 1:+.1%}"]
                cells.append(f"{(now - old) * 1e3:+.1f} ms")
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
