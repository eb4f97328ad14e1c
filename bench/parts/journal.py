"""What checkpoints cost a stream that writes a file, and a loop with a large state."""

import math
import os
from collections.abc import Iterator
from dataclasses import replace

from harness import Bench, on
from logs import USUAL_LINES, Logs
from table import SECONDS, Rival, Row, speed

NEVER = 1e9
DEFAULT_INTERVAL = 5
# Time for three checkpoints.
RUN_SECONDS = 17


def compare(bench: Bench, name: str, every: float, *arguments: object) -> Row:
    output = bench.folder / "out.npy"

    def seconds(interval: float) -> float:
        output.unlink(missing_ok=True)
        # Neither run should pay for what the one before left unwritten.
        os.sync()
        choice = on(bench.main_device)
        return bench.run(*arguments, *choice, "-o", output, "--checkpoint-every", interval).seconds

    # A virtual machine is slow to hand out memory for the first time.
    seconds(NEVER)
    times = bench.medians({"with": lambda: seconds(every), "without": lambda: seconds(NEVER)})
    title = f"{name}, with a checkpoint every {every} s"
    row = speed(title, times["with"], SECONDS, Rival("none", times["without"]))
    return replace(row, target="under 2% more", is_met=times["with"] < 1.02 * times["without"])


def measure(bench: Bench) -> Iterator[Row]:
    logs, device = Logs(bench), bench.main_device
    count = USUAL_LINES[device]
    copies = math.ceil(RUN_SECONDS / min(logs.seconds(count, device) for _ in range(2)))
    nearest = ["nearest", *[logs.repeated(count)] * copies, logs.entries, "--columns", "distance"]
    yield compare(bench, "nearest", DEFAULT_INTERVAL, *nearest)

    grid = ["fiber-tissue", "nx=1024", "ny=1024", "--columns", "tissue_v"]
    trials = [bench.run(*grid, f"steps={steps}", *on(device)) for steps in (1, 500)]
    steps = round(RUN_SECONDS / trials[-1].step_seconds)
    yield compare(bench, "fiber-tissue, 1024 x 1024", DEFAULT_INTERVAL, *grid, f"steps={steps}")

    # The worst case: the kernel takes no time, and every byte that is read is written. It ends
    # too soon for the default interval.
    piece = bench.folder / "piece.bin"
    piece.write_bytes(os.urandom(2**28))
    yield compare(bench, "xor, 8 GiB to a file", 1, "xor", *[piece] * 32, "key=1,2,3")
