"""Measures nearest beside RapidFuzz, and how well devices add up.

LOGHUB is a folder with loghub's 2,000-line samples (*.log), their templates.txt and, to check the
answers, nearest.tsv.
"""

import itertools
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import BENCH, CORES, Bench, Timed, bench_for, figure, on, parser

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
PARTS = ["answers", "speed", "sizes", "together"]


@dataclass(frozen=True)
class Logs:
    bench: Bench
    source: Path

    def files(self) -> list[Path]:
        return sorted(self.source.glob("*.log"))

    def repeated(self, count: int) -> Path:
        """The logs, over and over, to `count` lines. Fewer than all are taken evenly from them."""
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
        entries = f"entries={self.source / 'templates.txt'}"
        result = self.bench.folder / "result.tsv"
        return self.bench.run("nearest", self.repeated(count), entries, *on(device), output=result)

    def seconds(self, count: int, device: str) -> float:
        return self.nearest(count, device).seconds

    def rapidfuzz_rate(self) -> float:
        sample = self.repeated(min(2000 * CORES, 32000))
        entries = self.source / "templates.txt"
        command = [sys.executable, "-c", RAPIDFUZZ, str(sample), str(entries), str(CORES)]
        return float(subprocess.check_output(command))


def answers(logs: Logs, devices: list[str]) -> None:
    result = logs.bench.folder / "result.tsv"
    entries = f"entries={logs.source / 'templates.txt'}"
    same = []
    for device, chunk in itertools.product(devices, [[], ["--chunk", "97"], ["--chunk", "5000"]]):
        logs.bench.run("nearest", *logs.files(), entries, *on(device), *chunk, output=result)
        same.append(result.read_bytes() == (logs.source / "nearest.tsv").read_bytes())
    figure("runs that equal RapidFuzz's answer", f"{sum(same)} of {len(same)}", "all", all(same))


def speed(logs: Logs, has_gpu: bool) -> None:
    cpu_lines, all_lines = 64_000 * CORES, 20_000_000
    rivals = {"peer": logs.rapidfuzz_rate, "cpu": lambda: cpu_lines / logs.seconds(cpu_lines, "cpu")}
    if has_gpu:
        rivals["default"] = lambda: all_lines / logs.seconds(all_lines, "default")
    rate = logs.bench.medians(rivals)
    figure(f"RapidFuzz cdist, {CORES} cores", f"{rate['peer']:,.0f} lines/s")
    for device, lines, least in [("cpu", cpu_lines, 8), ("default", all_lines, 200)]:
        if device in rate:
            times = rate[device] / rate["peer"]
            measured = f"{rate[device]:,.0f} lines/s, {times:.1f} x RapidFuzz"
            figure(f"nearest, {device}, {lines:,} lines", measured, f"{least} x", times >= least)

    counts = (2_000_000, all_lines) if has_gpu else (cpu_lines, 10 * cpu_lines)
    small, large = (logs.nearest(count, "default").peak_bytes / 2**20 for count in counts)
    figure(
        f"peak memory, {counts[0]:,} and {counts[1]:,} lines",
        f"{small:.0f} and {large:.0f} MiB",
        "under 1,024 MiB",
        large < 1024,
    )


def sizes(logs: Logs) -> None:
    singles = ["gpu", "cpu"]
    for count in [1000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 20_000_000]:
        rivals = {device: partial(logs.seconds, count, device) for device in ["default", *singles]}
        time = logs.bench.medians(rivals)
        best = min(time[device] for device in singles)
        measured = ", ".join(f"{device} {seconds:.3f} s" for device, seconds in time.items())
        is_met = time["default"] <= max(1.03 * best, best + 0.03)
        figure(f"nearest, {count:,} lines", measured, "best + 3% or 30 ms", is_met)
        # A device that is this far behind only falls further behind.
        singles = [device for device in singles if device == "gpu" or time[device] < 2 * best]


def together(logs: Logs) -> None:
    def serial(count: int, device: str) -> Timed:
        return logs.bench.run(BENCH / "jobs" / "serial", logs.repeated(count), *on(device))

    plans = [
        ("nearest", logs.nearest, {"gpu": 20_000_000, "cpu": 500_000, "default": 20_000_000}),
        ("serial kernel", serial, {"gpu": 1_000_000, "cpu": 500_000, "default": 3_000_000}),
    ]
    for name, run, counts in plans:
        rate = {}
        for device, count in counts.items():
            run(300_000, device)
            report = run(count, device).report
            # Each device counts from when it was ready.
            rate[device] = sum(
                d["records"] / (report["wall_s"] - d["ready_s"]) for d in report["devices"]
            )
        part = rate["default"] / (rate["gpu"] + rate["cpu"])
        measured = ", ".join(f"{device} {value:,.0f}/s" for device, value in rate.items())
        figure(f"{name}, together", f"{measured}: {part:.1%} of the sum", "95%", part >= 0.95)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("loghub", type=Path)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = arguments.parse_args()
    with bench_for(options) as bench:
        logs = Logs(bench, options.loghub)
        devices = bench.device_types()
        has_gpu = "gpu" in devices
        for device in devices:
            logs.nearest(100_000, device)
        if "answers" in options.parts:
            answers(logs, [*devices, "default"] if has_gpu else devices)
        if "speed" in options.parts:
            speed(logs, has_gpu)
        if "sizes" in options.parts and has_gpu:
            sizes(logs)
        if "together" in options.parts and has_gpu:
            together(logs)


if __name__ == "__main__":
    main()
