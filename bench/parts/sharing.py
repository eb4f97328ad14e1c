"""How the library's runs share a device, and what a small run costs."""

import statistics
from collections.abc import Iterator
from dataclasses import replace

from harness import Bench
from logs import Logs
from table import SECONDS, TIMES, Rival, Row, duration, speed


def with_gpu_target(row: Row, device: str, target: str, is_met: bool) -> Row:
    return replace(row, target=target, is_met=is_met) if device == "gpu" else row


def small_runs(bench: Bench, device: str) -> Iterator[Row]:
    seen = [
        bench.figures("sharing", device, "small") | bench.figures("ceilings", device, "queues")
        for _ in range(bench.repeats)
    ]

    def median(name: str) -> float:
        return statistics.median_high(figures[name] for figures in seen)

    trivial, plain = median("trivial_run"), Rival("plain OpenCL", median("round_trip"))
    row = speed(f"a trivial run through the library, {device}", trivial, SECONDS, ceiling=plain)
    yield with_gpu_target(row, device, "200 us", trivial < 200e-6)

    gain = median("runs_from_eight") / median("runs_from_one")
    name = f"runs of 0.25 ms, {device}: eight threads over one"
    row = speed(name, gain, TIMES, ceiling=Rival("plain queues", median("eight_over_one")))
    yield with_gpu_target(row, device, "4 times", gain >= 4)


def shares(bench: Bench, device: str) -> Iterator[Row]:
    seen = bench.figures("sharing", device, "shares")
    least, most, total = (seen[f"{name}_of_eight"] for name in ("least", "most", "sum"))
    name = "eight equal shares: each rate, over an eighth of its rate alone"
    yield Row(name, f"{least:.2f} to {most:.2f}", "0.9 to 1.1", least >= 0.9 and most <= 1.1)
    yield Row("eight equal shares: together, over in turn", f"{total:.3f}", "0.95", total >= 0.95)
    ratio = seen["three_to_one"]
    yield Row("shares of 3:1", f"{ratio:.2f}", "2.7 to 3.3", 2.7 <= ratio <= 3.3)


def measure(bench: Bench) -> Iterator[Row]:
    device = bench.main_device
    yield from small_runs(bench, device)
    yield from shares(bench, device)
    logs = Logs(bench)
    seen = bench.figures("sharing", device, "beside", logs.repeated(128_000), logs.templates)
    wait, name = seen["p99_beside_nearest"], "1,000 records beside nearest: 99th percentile"
    yield with_gpu_target(Row(name, duration(wait)), device, "100 ms", wait <= 0.1)
