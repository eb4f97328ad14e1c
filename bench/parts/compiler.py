"""What run-time checks and shifted ids cost. The times are of the kernels alone."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from harness import BENCH, CORES, Bench, on
from table import SECONDS, Rival, Row, speed, tally

CHECKED, NEIGHBOURS = BENCH / "jobs" / "checked", BENCH / "jobs" / "neighbours"
RECORDS = 2**22
# The tables fit a cache, so that waiting for memory hides no check.
ROWS, ROW_LENGTH = 2**12, 32

Arguments = Sequence[object]


def write_inputs(folder: Path) -> None:
    random = np.random.default_rng(0)
    np.save(folder / "picks.npy", random.integers(ROWS, size=RECORDS, dtype=np.uint32))
    np.save(folder / "starts.npy", random.integers(2**32, size=ROWS, dtype=np.uint32))
    np.save(folder / "offsets.npy", np.arange(ROWS + 1, dtype=np.uint32) * ROW_LENGTH)
    np.save(folder / "columns.npy", random.integers(ROWS, size=ROWS * ROW_LENGTH, dtype=np.uint32))
    np.save(folder / "values.npy", random.random(ROWS, np.float32))
    # Sums of small whole numbers are exact in any order.
    np.save(folder / "series.npy", random.integers(100, size=RECORDS).astype(np.float32))
    lines = (b"a field," * count + b"\n" for count in random.integers(5, 25, size=10_000))
    (folder / "lines.txt").write_bytes(b"".join(lines) * 50)


def compare(
    bench: Bench, name: str, device: str, ours: Arguments, peer: tuple[str, Arguments]
) -> tuple[Row, float]:
    """The row, and how much longer `ours` takes."""

    def seconds(arguments: Arguments) -> float:
        run = bench.run(*arguments, *on(device), "-o", os.devnull)
        return float(run.report["devices"][0]["kernel_s"])

    rivals = {"ours": partial(seconds, ours), "peer": partial(seconds, peer[1])}
    # The drivers compile in a first run.
    for rival in rivals.values():
        rival()
    times = bench.medians(rivals)
    row = speed(f"{name}, {device}", times["ours"], SECONDS, Rival(peer[0], times["peer"]))
    return row, times["ours"] / times["peer"] - 1


def copies(path: Path, device: str) -> list[Path]:
    return [path] * (32 if device == "gpu" else 2 * CORES)


def checks(bench: Bench, device: str) -> Iterator[Row]:
    def tables(*names: str) -> list[str]:
        return [f"{name}={bench.folder / name}.npy" for name in names]

    picks = copies(bench.folder / "picks.npy", device)
    lines = copies(bench.folder / "lines.txt", device)
    matrix = tables("offsets", "columns", "values")
    cases: dict[str, tuple[float, Arguments]] = {
        "a kernel that computes": (0.05, [CHECKED / "orbit.cl", *picks[::2], *tables("starts")]),
        "a scan of lines": (0.3, [CHECKED / "commas.cl", *lines]),
        "a scan of compressed rows": (0.3, [CHECKED / "rows.cl", *picks, *matrix]),
    }
    for name, (most, arguments) in cases.items():
        unchecked = ("--unchecked", [*arguments, "--unchecked"])
        row, cost = compare(bench, f"checks in {name}", device, arguments, unchecked)
        yield replace(row, target=f"at most {most:.0%} more", is_met=cost <= most)


def shifts(bench: Bench, device: str) -> Iterator[Row]:
    series, result = bench.folder / "series.npy", bench.folder / "result.npy"

    def values(arguments: Arguments) -> bytes:
        bench.run(*arguments, series, *on(device), "--chunk", 100_003, "-o", result)
        return result.read_bytes()

    same, files = [], copies(series, device) * 4
    for kind in ("stencil", "window"):
        bare, chunks = [NEIGHBOURS / "bare.cl", "--kernel", kind], [NEIGHBOURS, f"kind={kind}"]
        same.append(values(bare) == values(chunks))
        peer = ("written for chunks", [*chunks, *files])
        yield compare(bench, f"a bare {kind}", device, [*bare, *files], peer)[0]
    yield tally(f"bare kernels with the results of those for chunks, {device}", same)


def measure(bench: Bench) -> Iterator[Row]:
    write_inputs(bench.folder)
    for device in bench.devices:
        yield from checks(bench, device)
        yield from shifts(bench, device)
