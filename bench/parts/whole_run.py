"""A plain kernel from .npy to .npy by an outside clock, and how fast it writes a new file.

The files are in `--folder`, so run it once in memory and once on a disk.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness import BENCH, Bench, Timed, on
from table import BYTES, SECONDS, Rival, Row, speed

from parts.selection import GIB_OF_FLOATS, floats


def scale(bench: Bench, files: list[Path], device: str) -> Timed:
    result = bench.folder / "result.npy"
    run = bench.run(BENCH / "jobs" / "plain" / "scale.cl", *files, *on(device), "-o", result)
    result.unlink()
    return run


def whole(bench: Bench, name: str, count: int, device: str) -> Row:
    files = floats(bench, count)
    # The drivers compile in these, and the default learns which devices to begin on.
    for _ in range(3 if device == "default" else 1):
        scale(bench, files, device)
    seconds = bench.medians({"": lambda: scale(bench, files, device).seconds})[""]
    row = speed(f"a whole run, {name}, {device}", seconds, SECONDS)
    is_quick = count < GIB_OF_FLOATS and device != "gpu"
    return replace(row, target="100 ms", is_met=seconds <= 0.1) if is_quick else row


def writing(bench: Bench) -> Row:
    files = floats(bench, 4 * GIB_OF_FLOATS)
    device = list(bench.devices)[-1]
    ways = bench.figures("ceilings", device, "write", bench.folder / "new")
    scale(bench, files, device)
    rate = bench.medians({"": lambda: 4 * scale(bench, files, device).steady_rate})[""]
    best = max(ways, key=lambda way: ways[way])
    peer = Rival("one thread's write", ways["write"])
    ceiling = Rival(f"the best way, {best}", ways[best], 0.8)
    return speed(f"reading, scaling and writing 4 GiB, {device}", rate, BYTES, peer, ceiling)


def measure(bench: Bench) -> Iterator[Row]:
    for name, count in {"1,000 values": 1000, "1 GiB": GIB_OF_FLOATS}.items():
        for device in bench.choices:
            yield whole(bench, name, count, device)
    yield writing(bench)
