"""Measures nearest beside RapidFuzz, and how well devices add up.

LOGHUB is a folder with loghub's 2,000-line samples (*.log), their templates.txt and, to check the
answers, nearest.tsv.
"""

import itertools
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import BENCH, CORES, Bench, Timed, at_once, bench_for, figure, on, parser

# In a process of its own, because a child's peak memory starts from its parent's.
RAPIDFUZZ = """
import sys, time
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
lines, entries = (open(name, errors="surrogateescape").read().splitlines() for name in sys.argv[1:3])
began = time.perf_counter()
process.cdist(lines, entries, scorer=Levenshtein.distance, workers=int(sys.argv[3])).argmin(axis=1)
print(len(lines) / (time.perf_counter() - began))
"""
PARTS = ["answers", "speed", "sizes", "together", "serial"]
MOST_LINES = 20_000_000


@dataclass(frozen=True)
class Logs:
    bench: Bench
    source: Path
    scale: float

    @property
    def entries(self) -> str:
        return f"entries={self.source / 'templates.txt'}"

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), 1)

    def files(self) -> list[Path]:
        return sorted(self.source.glob("*.log"))

    def repeated(self, count: int) -> Path:
        """The logs, over and over, to `count` lines. Fewer than all are taken evenly from them."""
        count = self.scaled(count)
        path = self.bench.folder / f"{count}.log"
        if not path.exists():
            lines = [line for log in self.files() for line in log.read_bytes().splitlines()]
            whole = b"\n".join(lines) + b"\n"
            rest = count % len(lines)
            with path.open("wb") as file:
                file.writelines(itertools.repeat(whole, count // len(lines)))
                file.writelines(lines[i * len(lines) // rest] + b"\n" for i in range(rest))
        return path

    def nearest(self, count: int, device: str) -> Timed:
        lines, result = self.repeated(count), self.bench.folder / f"{device}.tsv"
        return self.bench.run("nearest", lines, self.entries, *on(device), output=result)

    def serial(self, count: int, device: str) -> Timed:
        return self.bench.run(BENCH / "jobs" / "serial", self.repeated(count), *on(device))

    def seconds(self, count: int, device: str) -> float:
        return self.nearest(count, device).seconds

    def rapidfuzz_rate(self) -> float:
        sample = self.repeated(1000 * CORES)
        entries = self.source / "templates.txt"
        command = [sys.executable, "-c", RAPIDFUZZ, str(sample), str(entries), str(CORES)]
        return float(subprocess.check_output(command))


def answers(logs: Logs, devices: list[str]) -> None:
    def is_right(device: str, chunk: list[str]) -> bool:
        result = logs.bench.folder / f"{device}{''.join(chunk)}.tsv"
        logs.bench.run("nearest", *logs.files(), logs.entries, *on(device), *chunk, output=result)
        return result.read_bytes() == (logs.source / "nearest.tsv").read_bytes()

    chunks = [[], ["--chunk", "97"], ["--chunk", "5000"]]
    same = at_once(partial(is_right, *way) for way in itertools.product(devices, chunks))
    figure("runs that equal RapidFuzz's answer", f"{sum(same)} of {len(same)}", "all", all(same))


def speed(logs: Logs, has_gpu: bool) -> None:
    def own_rate(count: int, device: str) -> float:
        return logs.scaled(count) / logs.seconds(count, device)

    cpu_lines = 64_000 * CORES
    rivals: dict[str, Callable[[], float]] = {"peer": logs.rapidfuzz_rate}
    rivals["cpu"] = partial(own_rate, cpu_lines, "cpu")
    if has_gpu:
        rivals["default"] = partial(own_rate, MOST_LINES, "default")
    rate = logs.bench.medians(rivals)
    figure(f"RapidFuzz cdist, {CORES} cores", f"{rate['peer']:,.0f} lines/s")
    for device, lines, least in [("cpu", cpu_lines, 8), ("default", MOST_LINES, 200)]:
        if device in rate:
            times = rate[device] / rate["peer"]
            name = f"nearest, {device}, {logs.scaled(lines):,} lines"
            measured = f"{rate[device]:,.0f} lines/s, {times:.1f} x RapidFuzz"
            figure(name, measured, f"{least} x", times >= least)

    counts = (MOST_LINES // 10, MOST_LINES) if has_gpu else (cpu_lines, 10 * cpu_lines)
    small, large = (logs.nearest(count, "default").peak_bytes / 2**20 for count in counts)
    figure(
        f"peak memory, {logs.scaled(counts[0]):,} and {logs.scaled(counts[1]):,} lines",
        f"{small:.0f} and {large:.0f} MiB",
        "under 1,024 MiB",
        large < 1024,
    )


def sizes(logs: Logs) -> None:
    singles = ["gpu", "cpu"]
    for count in [1000, 30_000, 100_000, 1_000_000, MOST_LINES]:
        rivals = {device: partial(logs.seconds, count, device) for device in ["default", *singles]}
        time = logs.bench.medians(rivals)
        best = min(time[device] for device in singles)
        measured = ", ".join(f"{device} {seconds:.3f} s" for device, seconds in time.items())
        is_met = time["default"] <= max(1.03 * best, best + 0.03)
        figure(f"nearest, {logs.scaled(count):,} lines", measured, "best + 3% or 30 ms", is_met)
        # A CPU that is this far behind only falls further behind.
        singles = [device for device in singles if device == "gpu" or time[device] < 1.5 * best]


def together(
    name: str, run: Callable[[int, str], Timed], counts: dict[str, int], logs: Logs
) -> None:
    def summed_rate(count: int, device: str) -> float:
        """Each device counts from when it was ready."""
        report = run(count, device).report
        working = [entry for entry in report["devices"] if entry["records"] > 0]
        return float(sum(d["records"] / (report["wall_s"] - d["ready_s"]) for d in working))

    rate = logs.bench.medians({d: partial(summed_rate, count, d) for d, count in counts.items()})
    both = rate["gpu"] + rate["cpu"]
    part = rate["default"] / both
    measured = ", ".join(f"{device} {value:,.0f}/s" for device, value in rate.items())
    figure(f"{name}, together", f"{measured}: {part:.1%} of the sum", "95%", part >= 0.95)
    figure(f"{name}, the CPU's part of that sum", f"{rate['cpu'] / both:.1%}")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("loghub", type=Path)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments.add_argument("--scale", type=float, default=1, help="a factor on every input's size")
    options = arguments.parse_args()
    with bench_for(options) as bench:
        logs = Logs(bench, options.loghub, options.scale)
        devices = bench.device_types()
        has_gpu = "gpu" in devices
        jobs = [logs.nearest, logs.serial] if "serial" in options.parts else [logs.nearest]
        logs.repeated(100_000)
        at_once(partial(job, 100_000, device) for job in jobs for device in devices)
        if "answers" in options.parts:
            answers(logs, [*devices, "default"] if has_gpu else devices)
        if "speed" in options.parts:
            speed(logs, has_gpu)
        if "sizes" in options.parts and has_gpu:
            sizes(logs)
        if "together" in options.parts and has_gpu:
            counts = {"gpu": MOST_LINES, "cpu": 1_000_000, "default": MOST_LINES}
            together("nearest", logs.nearest, counts, logs)
        if "serial" in options.parts and has_gpu:
            counts = {"gpu": 500_000, "cpu": 200_000, "default": 2_000_000}
            together("serial kernel", logs.serial, counts, logs)


if __name__ == "__main__":
    main()
