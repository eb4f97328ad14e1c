"""clyoke-mpi on this machine's CPU: ranks against one process, and rank 0's limit."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from functools import partial

from harness import CORES, Bench, Timed
from logs import USUAL_LINES, Logs
from table import BYTES, LINES, Rival, Row, rounded, speed

RANKS = min(4, max(CORES, 2))
LAUNCHER = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]


def on_ranks(bench: Bench, *arguments: object) -> Timed:
    """The time is by rank 0's clock, which starts once the launcher has started it."""
    path = bench.folder / "ranks.json"
    program = bench.program.with_name("clyoke-mpi")
    command = [*LAUNCHER, "-n", RANKS, program, "run", *arguments, "--report", path]
    subprocess.check_call(list(map(str, command)), stdin=subprocess.DEVNULL)
    report = json.loads(path.read_text())
    return Timed(report["wall_s"], 0, report)


def remote_rate(run: Timed, work: str) -> float:
    """How much of that work came back from the other ranks each second."""
    others = [device for device in run.report["devices"] if not device["id"].startswith("0/")]
    return float(sum(device[work] for device in others) / run.steady_seconds)


def measure(bench: Bench) -> Iterator[Row]:
    if "cpu" not in bench.devices:
        return
    logs = Logs(bench)
    on_cpu = ["--device", "cpu", "-o", os.devnull]
    warming, lines = logs.repeated(1000 * CORES), logs.repeated(USUAL_LINES["cpu"])
    rivals: dict[str, Callable[..., Timed]] = {"one": bench.run, "ranks": partial(on_ranks, bench)}
    for run in rivals.values():
        run("nearest", warming, logs.entries, *on_cpu)

    def nearest_rate(rival: str) -> float:
        return rivals[rival]("nearest", lines, logs.entries, *on_cpu).steady_rate

    rate = bench.medians({rival: partial(nearest_rate, rival) for rival in rivals})
    ceiling = Rival("one process", rate["one"], 0.9)
    yield speed(f"nearest, cpu, as {RANKS} ranks", rate["ranks"], LINES, ceiling=ceiling)

    # xor does next to no work and returns all its bytes, so rank 0 is its limit.
    def xor_rate(work: str, *inputs: object) -> float:
        return remote_rate(on_ranks(bench, "xor", *inputs, "key=1", *on_cpu), work)

    xor_rate("records", warming)
    rate = bench.medians(
        {
            "bytes": partial(xor_rate, "records", *[lines] * 32),
            "chunks": partial(xor_rate, "chunks", lines, "--chunk", 8192),
        }
    )
    measured = f"{BYTES.text(rate['bytes'])}, or {rounded(rate['chunks'])} chunks/s"
    yield Row("what rank 0 can take in from the others", measured)
