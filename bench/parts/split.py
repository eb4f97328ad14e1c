"""One grid over two equal devices: two ranks on half the cores each, and two contexts on one GPU."""

import filecmp
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import BENCH, CORES, Bench, Timed, at_once
from table import SECONDS, Rival, Row, duration, speed, tally

from parts.ranks import LAUNCHER

GRID = BENCH / "jobs" / "split"
HALF = max(CORES // 2, 1)
ALWAYS = ["--split", "always"]

Runs = dict[str, Callable[..., Timed]]


def on_two_ranks(bench: Bench, *arguments: object) -> Timed:
    path = bench.folder / "ranks.json"
    program = bench.program.with_name("clyoke-mpi")
    command = [*LAUNCHER, "-n", 2, program, "run", *arguments, "-q", "--report", path]
    subprocess.check_call(list(map(str, command)), stdin=subprocess.DEVNULL)
    report = json.loads(path.read_text())
    return Timed(report["wall_s"], 0, report)


def shares_of(run: Timed) -> str:
    return ", ".join(
        f"{device['slab']:.0%} in {device['launches']} launches, busy {duration(device['kernel_s'])}"
        for device in run.report["devices"]
    )


def compare(
    bench: Bench, name: str, runs: Runs, steps: int, alone: Rival, state: str = "u"
) -> Iterator[Row]:
    """`runs` are "alone" and "split". `alone.value` is the part of its time that would be ideal."""
    latest: dict[str, Timed] = {}

    def saved(way: str) -> Path:
        return bench.folder / f"{way}.npy"

    def step_seconds(way: str) -> float:
        latest[way] = runs[way](f"steps={steps}", "-o", f"{state}={saved(way)}")
        return latest[way].step_seconds

    for run in runs.values():
        run("steps=8", "-o", f"{state}={os.devnull}")
    seconds = bench.medians({way: partial(step_seconds, way) for way in runs})
    ceiling = Rival(alone.name, alone.value * seconds["alone"], alone.least)
    yield speed(f"{name}: a step", seconds["split"], SECONDS, ceiling=ceiling)
    yield Row(f"{name}: slabs", shares_of(latest["split"]))
    yield tally(f"{name}: equal to the bit", [filecmp.cmp(saved("alone"), saved("split"), False)])


def side_by_side(bench: Bench, name: str, half: list[object], turns: int) -> Row:
    """What two halves of a grid lose by sharing the machine, though they exchange nothing."""
    run = partial(bench.run, *half, "-o", f"u={os.devnull}")
    run()
    times = bench.medians(
        {
            "at once": lambda: max(it.step_seconds for it in at_once([run, run])),
            "ideal": lambda: turns * run().step_seconds,
        }
    )
    title = f"{name}, each with half of those cells: a step"
    return speed(title, times["at once"], SECONDS, ceiling=Rival("the ideal", times["ideal"]))


def two_ranks(bench: Bench) -> Iterator[Row]:
    job = [GRID, "n=1024", "rounds=64", "--device", "cpu"]
    runs: Runs = {
        "alone": partial(bench.run, *job, "--cpu-threads", HALF),
        "split": partial(on_two_ranks, bench, *job, *ALWAYS),
    }
    name = f"split, two ranks of {HALF} cores, 1024 x 1024"
    steps = 1000 * HALF
    yield from compare(bench, name, runs, steps, Rival("twice one rank's rate", 0.5, 0.9))
    half = [GRID, "n=724", "rounds=64", f"steps={steps}", "--device", "cpu", "--cpu-threads", HALF]
    yield side_by_side(bench, f"two processes of {HALF} cores", half, 1)


def two_contexts(bench: Bench) -> Iterator[Row]:
    twin = bench.folder / "twin.so"
    subprocess.check_call(["cc", "-shared", "-fPIC", "-o", twin, GRID / "twin.c", "-ldl"])
    env = {"LD_PRELOAD": str(twin)}
    fiber = ["fiber-tissue", "precision=float", "nx=8192", "ny=8192", "--device", "gpu"]
    heat = [str(GRID), "n=8192", "--device", "gpu"]
    for name, job, state in [("heat", heat, "u"), ("fiber-tissue", fiber, "tissue_v")]:
        runs: Runs = {
            "alone": partial(bench.run, *job),
            "split": partial(bench.run, *job, *ALWAYS, env=env),
        }
        title = f"split, two contexts on one GPU, {name}, 8192 x 8192"
        yield from compare(bench, title, runs, 6000, Rival("one context", 1, 0.9), state)
    half = [GRID, "n=5792", "steps=12000", "--device", "gpu"]
    yield side_by_side(bench, "two processes on one GPU", half, 2)


def measure(bench: Bench) -> Iterator[Row]:
    if "gpu" in bench.devices:
        yield from two_contexts(bench)
    if "cpu" in bench.devices:
        yield from two_ranks(bench)
