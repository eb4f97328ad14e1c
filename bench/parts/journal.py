"""What checkpoints cost a stream that writes a file, and a loop with a large state."""

import os
from collections.abc import Iterator
from dataclasses import replace

from harness import Bench, on
from logs import USUAL_LINES, Logs
from table import SECONDS, Rival, Row, speed

NEVER = 1e9
# Five times as often as by default, so that runs of a few seconds have several.
EVERY = 1
RUN_SECONDS = 4


def compare(bench: Bench, name: str, *arguments: object) -> Row:
    output = bench.folder / "out.npy"

    def seconds(interval: float) -> float:
        output.unlink(missing_ok=True)
        # Neither run should pay for what the one before left unwritten.
        os.sync()
        choice = on(bench.main_device)
        return bench.run(*arguments, *choice, "-o", output, "--checkpoint-every", interval).seconds

    times = bench.medians({"with": lambda: seconds(EVERY), "without": lambda: seconds(NEVER)})
    title = f"{name}, with a checkpoint every {EVERY} s"
    row = speed(title, times["with"], SECONDS, Rival("none", times["without"]))
    return replace(row, target="under 2% more", is_met=times["with"] < 1.02 * times["without"])


def measure(bench: Bench) -> Iterator[Row]:
    logs, device = Logs(bench), bench.main_device
    logs.nearest(USUAL_LINES[device], device)
    lines = logs.repeated(USUAL_LINES[device])
    yield compare(bench, "nearest", "nearest", lines, logs.entries, "--columns", "distance")

    grid = ["fiber-tissue", "nx=1024", "ny=1024", "--columns", "tissue_v"]
    trials = [bench.run(*grid, f"steps={steps}", *on(device)) for steps in (1, 500)]
    steps = round(RUN_SECONDS / trials[-1].step_seconds)
    yield compare(bench, "fiber-tissue, 1024 x 1024", *grid, f"steps={steps}")

    # The worst case: the kernel takes no time, and every byte that is read is written.
    piece = bench.folder / "piece.bin"
    piece.write_bytes(os.urandom(2**28))
    yield compare(bench, "xor, 8 GiB to a file", "xor", *[piece] * 32, "key=1,2,3")
