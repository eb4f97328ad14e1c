"""xor and window-sum. A rate is of input bytes, from when the first device was ready."""

import itertools
import os
import statistics
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from array_peers import AFTER, BEFORE, KEY, LIBRARIES, host_rate, peer_process
from harness import CORES, Bench, Timed, at_once, on, seconds_of
from table import BYTES, Rival, Row, growth, speed, tally

SETTINGS = {"xor": [f"key={KEY}"], "window-sum": [f"before={BEFORE}", f"after={AFTER}"]}
BLOCK = np.random.default_rng(0).random(2**19)
FILE_BYTES = 2**31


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
            # Writing it back later would take a core from some run.
            os.fsync(file.fileno())

    @property
    def size(self) -> int:
        return self.copies * self.path.stat().st_size

    def run(self, job: str, device: str, *options: str, output: Path = Path(os.devnull)) -> Timed:
        files = [self.path] * self.copies
        return self.bench.run(job, *files, *SETTINGS[job], *on(device), *options, "-o", output)

    def rate(self, job: str, device: str, output: Path = Path(os.devnull)) -> float:
        return self.size / self.run(job, device, output=output).steady_seconds


def answers(sample: Series) -> Row:
    raw = np.fromfile(sample.path, np.uint8)
    sums = np.convolve(np.load(sample.path), np.ones(BEFORE + AFTER + 1))[AFTER:-BEFORE]

    def is_right(job: str, device: str, chunk: list[str]) -> bool:
        result = sample.path.with_name(f"{job}-{device}{''.join(chunk)}.npy")
        sample.run(job, device, *chunk, output=result)
        if job == "xor":
            return np.array_equal(np.fromfile(result, np.uint8), raw ^ KEY)
        return np.allclose(np.load(result), sums, rtol=1e-12, atol=0)

    ways = itertools.product(SETTINGS, sample.bench.choices, [[], ["--chunk", "100003"]])
    same = at_once(partial(is_right, *way) for way in ways)
    return tally("xor and window-sum: runs with NumPy's answers", same)


def on_device(series: Series, device: str, peer: Executor) -> Iterator[Row]:
    def peer_rate(job: str) -> float:
        return peer.submit(host_rate, job, series.path, device).result()

    def ceiling_rate() -> float:
        return min(series.bench.figures("ceilings", device, "stream", series.path).values())

    rivals: dict[str, Callable[[], float]] = {"ceiling": ceiling_rate}
    for job in SETTINGS:
        rivals |= {job: partial(series.rate, job, device), f"peer {job}": partial(peer_rate, job)}
    rate = series.bench.medians(rivals)
    is_gpu = device == "gpu"
    yield speed(
        f"xor, {device}, {series.size / 2**30:.0f} GiB",
        rate["xor"],
        BYTES,
        Rival(LIBRARIES[device], rate["peer xor"]),
        Rival("reading or the bus", rate["ceiling"], 0.9)
        if is_gpu
        else Rival("plain threads", rate["ceiling"], 0.7),
    )
    yield speed(
        f"window-sum, {device}",
        rate["window-sum"],
        BYTES,
        Rival(LIBRARIES[device], rate["peer window-sum"], 10 if is_gpu else None),
        Rival("xor", rate["xor"], 0.8),
    )


def file_to_file(series: Series) -> Row:
    once, copy = replace(series, copies=1), series.path.with_name("copy")

    def own_rate() -> float:
        copy.unlink(missing_ok=True)
        return once.rate("xor", series.bench.choices[-1], copy)

    def dd_rate() -> float:
        copy.unlink(missing_ok=True)
        command = ["dd", f"if={once.path}", f"of={copy}", "bs=16M", "status=none"]
        return once.size / seconds_of(lambda: subprocess.check_call(command))

    rate = series.bench.medians({"own": own_rate, "dd": dd_rate})
    copy.unlink()
    name = f"xor, {once.size / 2**30:.0f} GiB from file to file"
    return speed(name, rate["own"], BYTES, Rival("dd", rate["dd"], 1))


def memory(series: Series) -> Row:
    inputs = [replace(series, copies=copies) for copies in (series.copies // 2, 2 * series.copies)]
    small, large = (
        statistics.median_high(
            each.run("xor", series.bench.choices[-1]).peak_bytes
            for _ in range(series.bench.repeats)
        )
        for each in inputs
    )
    sizes = " and ".join(f"{each.size / 2**30:.0f}" for each in inputs)
    return growth(f"xor: peak memory, {sizes} GiB", small, large)


def measure(bench: Bench) -> Iterator[Row]:
    series = Series(bench, bench.folder / "series.npy", copies=min(max(2 * CORES, 8), 32))
    sample = Series(bench, bench.folder / "sample.npy")
    sample.write(2)
    series.write(FILE_BYTES // BLOCK.nbytes)
    at_once(partial(replace(series, copies=1).run, j, d) for j in SETTINGS for d in bench.devices)
    with peer_process() as peer:
        for device in bench.devices:
            yield from on_device(series, device, peer)
    yield file_to_file(series)
    yield memory(series)
    # Last, since its arrays would count towards the peak memory of later runs.
    yield answers(sample)
