"""Measures what checkpoints cost a stream that writes a file, and a loop with a large state."""

import os
from pathlib import Path

from harness import Bench, bench_for, figure, on, parser

PARTS = ["stream", "loop"]
NEVER = 1e9


def compare(bench: Bench, name: str, arguments: list[object], output: Path, every: float) -> None:
    def seconds(interval: float) -> float:
        output.unlink(missing_ok=True)
        # Neither run should pay for what the one before left unwritten.
        os.sync()
        return bench.run(*arguments, "-o", output, "--checkpoint-every", interval).seconds

    seconds(NEVER)
    times = bench.medians({"with": lambda: seconds(every), "without": lambda: seconds(NEVER)})
    if times["without"] < 2 * every:
        print(f"# {name} took {times['without']:.1f} s, under two intervals: make it longer")
        return
    cost = times["with"] / times["without"] - 1
    measured = f"{times['with']:.2f} s, against {times['without']:.2f} s without: {cost:+.1%}"
    figure(f"{name}, with a checkpoint every {every:g} s", measured, "under 2%", cost < 0.02)


def stream(bench: Bench, device: str, gigabytes: float, every: float) -> None:
    """The worst case: the kernel takes no time, and every byte read is written."""
    piece = bench.folder / "piece.bin"
    piece.write_bytes(os.urandom(2**28))
    copies = max(round(gigabytes * 1e9 / 2**28), 1)
    arguments: list[object] = ["xor", *[piece] * copies, "key=1,2,3", *on(device)]
    compare(bench, f"xor of {gigabytes:g} GB", arguments, bench.folder / "out.bin", every)


def loop(bench: Bench, device: str, side: int, seconds: float, every: float) -> None:
    arguments: list[object] = ["fiber-tissue", f"nx={side}", f"ny={side}", *on(device)]
    arguments += ["--columns", "tissue_v"]
    output = bench.folder / "v.npy"
    trials = [bench.run(*arguments, f"steps={steps}", "-o", output) for steps in (1, 500)]
    steps = round(500 * seconds / trials[-1].report["stepping_s"])
    compare(bench, f"fiber-tissue, {side} x {side}", [*arguments, f"steps={steps}"], output, every)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments.add_argument("--every", type=float, default=5, help="seconds between checkpoints")
    arguments.add_argument("--gigabytes", type=float, default=24, help="what the stream writes")
    arguments.add_argument("--side", type=int, default=1024, help="the loop's rows and columns")
    arguments.add_argument("--seconds", type=float, default=16, help="how long the loop runs")
    options = arguments.parse_args()
    with bench_for(options) as bench:
        device = bench.device_types()[0]
        if "stream" in options.parts:
            stream(bench, device, options.gigabytes, options.every)
        if "loop" in options.parts:
            loop(bench, device, options.side, options.seconds, options.every)


if __name__ == "__main__":
    main()
