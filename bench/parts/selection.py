"""The default devices beside each single one, over a job's first runs, by an outside clock."""

import itertools
import os
import shutil
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import BENCH, Bench, Timed, on
from logs import Logs
from table import Row, duration

# How much longer than the best single device each run of a sequence may take, or else 30 ms.
ALLOWED = [0.15, 0.15, 0.05, 0.05]
GIB_OF_FLOATS = 2**28


def floats(bench: Bench, count: int) -> list[Path]:
    """A file of that many, or one of 1 GiB several times."""
    each = min(count, GIB_OF_FLOATS)
    path = bench.folder / f"{each}.npy"
    if not path.exists():
        block = np.random.default_rng(0).random(min(each, 2**20), np.float32)
        with path.open("wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": (each,)}
            np.lib.format.write_array_header_1_0(file, header)
            file.writelines(itertools.repeat(block.tobytes(), each // len(block)))
            os.fsync(file.fileno())
    return [path] * (count // each)


def cases(bench: Bench) -> Iterator[tuple[str, list[object]]]:
    logs = Logs(bench)
    for lines in (1000, 30_000, 100_000, 1_000_000, 5_000_000):
        yield f"nearest, {lines:,} lines", ["nearest", logs.repeated(lines), logs.entries]
    sizes = {"4 KB": 1000, **{f"{gib} GiB": gib * GIB_OF_FLOATS for gib in (1, 8, 32)}}
    for size in ("4 KB", "1 GiB", "8 GiB"):
        kernel = BENCH / "jobs" / "plain" / "scale.cl"
        yield (
            f"a plain kernel, {size}",
            [kernel, *floats(bench, sizes[size]), "--output-format", "raw"],
        )
    for size, count in sizes.items():
        yield f"xor, {size}", ["xor", *floats(bench, count), "key=7"]


def started(runs: list[Timed]) -> str:
    """The devices that most of those runs started."""

    def of(run: Timed) -> str:
        kinds = [d["type"] for d in run.report["devices"] if "not started" not in (d["note"] or "")]
        return kinds[0] if len(kinds) == 1 else "both"

    return statistics.mode(map(of, runs))


def sequences(bench: Bench, name: str, arguments: list[object]) -> Row:
    def run(device: str) -> Timed:
        return bench.run(*arguments, *on(device), "-o", os.devnull)

    # The drivers compile in these, and the input comes into the page cache. A CPU that is far
    # behind is not timed again.
    warming = {device: run(device).steady_seconds for device in bench.devices}
    singles = [device for device in warming if warming[device] < min(warming.values()) + 2]
    alone, default = defaultdict(list), defaultdict(list)
    for _ in range(bench.repeats):
        # The compiler's answers and the list of devices stay, as they do for the single devices.
        shutil.rmtree(Path(os.environ["CLYOKE_CACHE"], "rates"), ignore_errors=True)
        for place, device in zip(range(len(ALLOWED)), itertools.cycle(singles)):
            default[place].append(run("default"))
            alone[device].append(run(device).seconds)

    best, best_device = min((statistics.median(times), device) for device, times in alone.items())
    medians = [statistics.median(run.seconds for run in runs) for runs in default.values()]
    late = [
        str(place + 1)
        for place, seconds in enumerate(medians)
        if seconds - best > max(ALLOWED[place] * best, 0.03)
    ]
    return Row(
        f"default devices: {name}",
        ", ".join(
            f"{s / best - 1:+.0%} {started(r)}"
            for s, r in zip(medians, default.values(), strict=True)
        ),
        f"in run {', '.join(late)}" if late else "15% twice, then 5%",
        not late,
        f"the {best_device} alone ({duration(best)})",
    )


def measure(bench: Bench) -> Iterator[Row]:
    os.environ["CLYOKE_CACHE"] = str(bench.folder / "cache")
    if "default" in bench.choices:
        for name, arguments in cases(bench):
            yield sequences(bench, name, arguments)
