"""Measures xor, window-sum and gemm beside the hardware's ceilings and their peers.

A rate is of input bytes, from when the first device was ready. The peers on a GPU need CuPy.
"""

import itertools
import os
import subprocess
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from array_peers import AFTER, BEFORE, peer_process, seconds_of, window_sum_rate
from gemm import Product, compare_with_blas, show_clblast
from harness import Bench, Timed, at_once, bench_for, figure, on, parser

STREAM_PARTS = ["answers", "xor", "window-sum", "file", "memory"]
USUAL_PARTS = [*STREAM_PARTS, "gemm"]
KEY = 0x5A
SETTINGS = {"xor": [f"key={KEY}"], "window-sum": [f"before={BEFORE}", f"after={AFTER}"]}
BLOCK = np.random.default_rng(0).random(2**19)


@dataclass(frozen=True)
class Series:
    """A file of doubles, which xor takes as bytes. A run names it `copies` times."""

    bench: Bench
    path: Path
    copies: int = 1

    def write(self, blocks: int) -> None:
        header = {"descr": "<f8", "fortran_order": False, "shape": (blocks * len(BLOCK),)}
        with self.path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            file.writelines(itertools.repeat(BLOCK.tobytes(), blocks))

    @property
    def size(self) -> int:
        return self.copies * self.path.stat().st_size

    def run(self, job: str, device: str, *options: str, output: Path = Path(os.devnull)) -> Timed:
        files = [self.path] * self.copies
        return self.bench.run(job, *files, *SETTINGS[job], *on(device), *options, "-o", output)

    def rate(self, run: Timed) -> float:
        return float(run.steady_rate * self.size / run.report["records"])


def speed(rate: float) -> str:
    return f"{rate / 1e9:.2f} GB/s"


def compare(name: str, rate: float, peer: str, peer_rate: float, least: float) -> None:
    measured = f"{speed(rate)}, {rate / peer_rate:.2f} x {peer} ({speed(peer_rate)})"
    figure(name, measured, f"{least} x", rate >= least * peer_rate)


def answers(sample: Series, devices: list[str]) -> None:
    raw = np.fromfile(sample.path, np.uint8)
    sums = np.convolve(np.load(sample.path), np.ones(BEFORE + AFTER + 1))[AFTER:-BEFORE]

    def is_right(job: str, device: str, chunk: list[str]) -> bool:
        result = sample.path.with_name(f"{job}-{device}{''.join(chunk)}.npy")
        sample.run(job, device, *chunk, output=result)
        if job == "xor":
            return np.array_equal(np.fromfile(result, np.uint8), raw ^ KEY)
        return np.allclose(np.load(result), sums, rtol=1e-12, atol=0)

    ways = itertools.product(SETTINGS, devices, [[], ["--chunk", "100003"]])
    same = at_once(partial(is_right, *way) for way in ways)
    figure("runs that equal NumPy's answer", f"{sum(same)} of {len(same)}", "all", all(same))


def xor(series: Series, devices: list[str]) -> dict[str, float]:
    """Returns each device's rate."""
    printed = subprocess.check_output([series.bench.program.with_name("ceilings"), series.path])
    ceiling = {name.decode(): float(rate) for name, rate in map(bytes.split, printed.splitlines())}
    figure("ceilings", ", ".join(f"{name} {speed(rate)}" for name, rate in ceiling.items()))
    rates: dict[str, list[float]] = {device: [] for device in devices}

    def whole_seconds(device: str) -> float:
        run = series.run("xor", device)
        rates[device].append(series.rate(run))
        return run.seconds

    seconds = series.bench.medians({device: partial(whole_seconds, device) for device in devices})
    rate = {device: float(np.median(seen)) for device, seen in rates.items()}
    compare("xor, cpu", rate["cpu"], "plain threads", ceiling["threads"], 0.5)
    if "gpu" in devices:
        slower = min(ceiling["pinned_read"], ceiling["two_way_bus"])
        compare("xor, gpu", rate["gpu"], "the slower of reading and the bus", slower, 0.8)
        best = min(seconds["gpu"], seconds["cpu"])
        measured = ", ".join(f"{d} {seconds[d]:.3f} s ({speed(rate[d])})" for d in devices)
        is_met = seconds["default"] <= max(1.03 * best, best + 0.03)
        figure("xor, whole process", measured, "best + 3% or 30 ms", is_met)
    return rate


def window_sum(
    series: Series, devices: list[str], xor_rate: dict[str, float], peer: Executor
) -> None:
    def own_rate(job: str, device: str) -> float:
        return series.rate(series.run(job, device))

    def cupy_rate() -> float:
        return peer.submit(window_sum_rate, series.path, 2**26).result()

    xor_rate = xor_rate or series.bench.medians({d: partial(own_rate, "xor", d) for d in devices})
    rate = series.bench.medians({d: partial(own_rate, "window-sum", d) for d in devices})
    for device in devices:
        compare(f"window-sum, {device}", rate[device], "xor", xor_rate[device], 0.8)
    if "gpu" in devices:
        peer_rate = series.bench.medians({"CuPy": cupy_rate})["CuPy"]
        for device in devices:
            compare(f"window-sum, {device}", rate[device], "CuPy", peer_rate, 10)


def file_to_file(series: Series) -> None:
    once, copy = Series(series.bench, series.path), series.path.with_name("copy")

    def own_rate() -> float:
        copy.unlink(missing_ok=True)
        return once.rate(once.run("xor", "default", output=copy))

    def dd_rate() -> float:
        copy.unlink(missing_ok=True)
        command = ["dd", f"if={once.path}", f"of={copy}", "bs=16M", "status=none"]
        return once.size / seconds_of(lambda: subprocess.check_call(command))

    rate = series.bench.medians({"own": own_rate, "dd": dd_rate})
    copy.unlink()
    compare(f"xor, file to file, {once.size / 2**30:.1f} GiB", rate["own"], "dd", rate["dd"], 1)


def memory(series: Series) -> None:
    inputs = [
        Series(series.bench, series.path, copies)
        for copies in (series.copies // 2, 2 * series.copies)
    ]
    sizes = " and ".join(f"{each.size / 2**30:.1f}" for each in inputs)
    for job in SETTINGS:
        small, large = (each.run(job, "default").peak_bytes / 2**20 for each in inputs)
        name, measured = f"{job}, peak memory, {sizes} GiB", f"{small:.0f} and {large:.0f} MiB"
        figure(name, measured, "within 25%", large <= 1.25 * small)


def streams(
    series: Series, blocks: int, parts: list[str], devices: list[str], peer: Executor
) -> None:
    sample = Series(series.bench, series.path.with_name("sample.npy"))
    sample.write(2)
    first_runs = [partial(sample.run, job, device) for job in SETTINGS for device in devices]
    if "window-sum" in parts and "gpu" in devices:
        peer.submit(window_sum_rate, sample.path, len(BLOCK))
    tasks: list[Callable[[], object]] = [partial(series.write, blocks), *first_runs]
    at_once(tasks)
    # The peer takes its tasks in order, so this waits until it has stopped using the machine.
    peer.submit(int).result()
    print(f"# {series.size / 2**30:.1f} GiB a run")

    choices = [*devices, "default"] if "gpu" in devices else devices
    xor_rate = xor(series, choices) if "xor" in parts else {}
    if "window-sum" in parts:
        window_sum(series, devices, xor_rate, peer)
    if "file" in parts:
        file_to_file(series)
    if "memory" in parts:
        memory(series)
    # Last, since its arrays would count towards the peak memory of later runs.
    if "answers" in parts:
        answers(sample, choices)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--parts", nargs="+", choices=[*USUAL_PARTS, "clblast"], default=USUAL_PARTS
    )
    arguments.add_argument("--file-mib", type=int, default=2048)
    arguments.add_argument("--copies", type=int, default=32, help="how often a run names the file")
    arguments.add_argument("--side", type=int, default=8192, help="of gemm's matrices")
    arguments.add_argument("--gemm-devices", nargs="+", choices=["gpu", "cpu"])
    options = arguments.parse_args()
    with bench_for(options) as bench, peer_process() as peer:
        devices = bench.device_types()
        if set(options.parts) & set(STREAM_PARTS):
            series = Series(bench, bench.folder / "series.npy", options.copies)
            streams(series, options.file_mib * 2**20 // BLOCK.nbytes, options.parts, devices, peer)
        product = Product(bench, peer, options.side)
        if "gemm" in options.parts:
            compare_with_blas(product, options.gemm_devices or devices)
        if "clblast" in options.parts:
            show_clblast(product, options.gemm_devices or devices)


if __name__ == "__main__":
    main()
