"""How well a GPU and the CPU add up."""

from collections.abc import Callable, Iterator
from functools import partial

from harness import BENCH, Bench, Timed, at_once, on
from logs import USUAL_LINES, Logs
from table import LINES, Rival, Row, speed


def sum_of_rates(
    bench: Bench, name: str, run: Callable[[int, str], Timed], counts: dict[str, int]
) -> Row:
    def summed_rate(count: int, device: str) -> float:
        """Each device counts from when it was ready."""
        report = run(count, device).report
        working = [entry for entry in report["devices"] if entry["records"] > 0]
        return float(sum(d["records"] / (report["wall_s"] - d["ready_s"]) for d in working))

    rate = bench.medians({d: partial(summed_rate, count, d) for d, count in counts.items()})
    both = rate["gpu"] + rate["cpu"]
    ceiling = Rival(f"their sum, {rate['cpu'] / both:.0%} of it the cpu's", both, 0.95)
    return speed(f"{name}, gpu and cpu together", rate["default"], LINES, ceiling=ceiling)


def measure(bench: Bench) -> Iterator[Row]:
    if "default" not in bench.choices:
        return
    logs = Logs(bench)

    def serial(count: int, device: str) -> Timed:
        return bench.run(BENCH / "jobs" / "serial", logs.repeated(count), *on(device))

    logs.repeated(100_000)
    at_once(partial(job, 100_000, d) for job in (logs.nearest, serial) for d in bench.devices)
    yield sum_of_rates(bench, "nearest", logs.nearest, USUAL_LINES)
    counts = {"gpu": 500_000, "cpu": 200_000, "default": 2_000_000}
    yield sum_of_rates(bench, "a serial kernel", serial, counts)
