"""The Python package from array to array, beside CuPy on a GPU and Numba on the CPU."""

import importlib
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from harness import Bench, seconds_of
from simd.cases import SOURCES, TILE, Array, Case, make_case
from table import BYTES, SECONDS, TIMES, Rival, Row, duration, rounded, speed, tally

GIB = 2**30
FACTOR = np.float32(2.5)
COMPUTE = ["bs", "mandel", "hash", "nbody", "stencil", "fnv", "price", "tree", "mix64"]
SCALE = """
kernel void scale(global const float* x, global float* y, float factor) {
  y[get_global_id(0)] = factor * x[get_global_id(0)];
}"""
SERIAL = """
kernel void work(global const uint* x, global uint* y, uint rounds) {
  uint v = x[get_global_id(0)];
  for (uint k = 0; k < rounds; k++) v = v * 1664525u + k;
  y[get_global_id(0)] = v;
}"""


def best_of(rivals: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """Over interleaved rounds. A result is freed after its time is taken."""

    def timed(work: Callable[[], object]) -> float:
        kept = []
        # The threads of the rival before may still be spinning.
        time.sleep(0.02)
        return seconds_of(lambda: kept.append(work()))

    rounds = [{name: timed(work) for name, work in rivals.items()} for _ in range(repeats + 1)]
    return {name: min(times[name] for times in rounds) for name in rivals}


def light_peer(device: str) -> tuple[str, Callable[[Array, Array | None], Array]]:
    """Its function fills the second array, or else makes one."""
    if device == "gpu":
        cupy = importlib.import_module("cupy")
        return "CuPy", lambda x, out: np.asarray((FACTOR * cupy.asarray(x)).get(out=out))
    scale = importlib.import_module("simd.numba_kernels").kernel("scale")

    def with_numba(x: Array, out: Array | None) -> Array:
        out = np.empty_like(x) if out is None else out
        scale(x, out, FACTOR)
        return out

    return "Numba", with_numba


def time_spent(report: Any) -> str:
    parts = {"all": report.wall_s, "reading": report.read_s, "writing": report.write_s}
    for it in report.devices:
        own = {"up": it.upload_s, "kernel": it.kernel_s, "down": it.download_s}
        parts |= {f"{it.id} {name}": seconds for name, seconds in own.items() if seconds > 0}
    chunks = " and ".join(str(it.chunks) for it in report.devices)
    return ", ".join(f"{name} {duration(it)}" for name, it in parts.items()) + f"; {chunks} chunks"


def light_kernel(bench: Bench, clyoke: Any) -> Iterator[Row]:
    x = np.tile(np.random.default_rng(0).random(2**20, np.float32), GIB // 2**22)
    out = np.ones_like(x)
    for device in bench.choices:
        reports: list[Any] = []
        on = None if device == "default" else device
        ours = partial(clyoke.kernel(SCALE).on(device=on, report=reports.append), x, factor=FACTOR)
        label, peer = light_peer(on or bench.main_device)
        if not np.array_equal(ours()[::63], peer(x, out)[::63]):
            raise RuntimeError(f"{label}'s result differs from clyoke's")
        for into, what in ((None, "a new array"), (out, "a given one")):
            given = {} if into is None else {"y": into}
            rivals = {"ours": partial(ours, **given), "peer": partial(peer, x, into)}
            times = best_of(rivals, bench.repeats)
            least = {"gpu": 2, "cpu": 0.8}.get(device) if into is None else None
            name = f"Python, {device}: 1 GiB through a light kernel into {what}"
            yield speed(name, GIB / times["ours"], BYTES, Rival(label, GIB / times["peer"], least))
            print(f"{name}: {time_spent(reports[-1])}", file=sys.stderr)


def compute_call(clyoke: Any, name: str, case: Case) -> Callable[[], Array]:
    job = clyoke.job(SOURCES / f"{name}.cl").on(device="cpu")
    if any(values.shape != case.range for values in case.inputs.values()):
        block = (TILE, TILE) if len(case.range) == 2 else (256,)
        grid = [items // size for items, size in zip(case.range, block, strict=True)]
        job = job.on(grid=grid, block=block, length={"out": case.out.size})
    return partial(job, **case.inputs, **case.scalars)


def compute_kernels(bench: Bench, clyoke: Any) -> Iterator[Row]:
    def with_numba(function: Callable[..., None], case: Case) -> Array:
        out = np.empty_like(case.out)
        function(*case.inputs.values(), out, *case.scalars.values())
        return out

    kernel = importlib.import_module("simd.numba_kernels").kernel
    cases = {name: make_case(name, 0.25 if name in ("tree", "mix64") else 2) for name in COMPUTE}
    ours = {name: compute_call(clyoke, name, case) for name, case in cases.items()}
    peers = {name: partial(with_numba, kernel(name), case) for name, case in cases.items()}
    # These first calls compile.
    with ThreadPoolExecutor() as threads:
        found = {name: threads.submit(call) for name, call in ours.items()}
        agreed = [cases[name].agree(peers[name](), found[name].result()) for name in cases]
    gains = []
    for name in cases:
        times = best_of({"ours": ours[name], "peer": peers[name]}, bench.repeats)
        gains.append(times["peer"] / times["ours"])
        yield speed(f"Python, cpu: {name}", times["ours"], SECONDS, Rival("Numba", times["peer"]))
    mean = statistics.geometric_mean(gains)
    yield Row("Python, cpu: their geometric mean", "", "5 x", mean >= 5, f"{rounded(mean)} x Numba")
    yield tally("Python, cpu: results that agree with Numba's", agreed)


def median_seconds(call: Callable[[], object], calls: int) -> float:
    return statistics.median(seconds_of(call) for _ in range(calls))


def warm_calls(bench: Bench, clyoke: Any) -> Iterator[Row]:
    x = np.arange(1000, dtype=np.float32)
    for device in bench.choices:
        on = None if device == "default" else device
        scale = clyoke.kernel(SCALE).on(device=on)
        label, peer = light_peer(on or bench.main_device)
        rivals = {"ours": partial(scale, x, factor=2.5), "peer": partial(peer, x, None)}
        times = bench.medians({it: partial(median_seconds, rivals[it], 1000) for it in rivals})
        name = f"Python, {device}: a warm call on 1,000 values"
        row = speed(name, times["ours"], SECONDS, Rival(label, times["peer"]))
        most = {"gpu": 100e-6, "cpu": 150e-6}.get(device)
        yield replace(row, target=duration(most), is_met=times["ours"] <= most) if most else row
        fresh = [seconds_of(partial(scale, x, factor=3 + it)) for it in range(200)]
        yield Row("the same with a new value of its parameter", duration(statistics.median(fresh)))


def calls_a_second(call: Callable[[], object], threads: int) -> float:
    seconds = 0.4
    end = time.perf_counter() + seconds

    def count(_: int) -> int:
        calls = 0
        while time.perf_counter() < end:
            call()
            calls += 1
        return calls

    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(count, range(threads))) / seconds


def eight_threads(bench: Bench, clyoke: Any) -> Iterator[Row]:
    device = bench.main_device
    work = partial(clyoke.kernel(SERIAL).on(device=device), np.arange(1024, dtype=np.uint32))
    rounds, overhead = 20_000, median_seconds(partial(work, rounds=1), 200)
    for _ in range(4):
        kernel_seconds = median_seconds(partial(work, rounds=rounds), 30) - overhead
        rounds = round(rounds * 250e-6 / max(kernel_seconds, 25e-6))
    call = partial(work, rounds=rounds)
    rates = bench.medians({str(it): partial(calls_a_second, call, it) for it in (1, 2, 4, 8)})
    print(f"Python, {device}: calls a second by threads: {rates}", file=sys.stderr)
    gain = rates["8"] / rates["1"]
    plain = Rival("plain queues", bench.figures("ceilings", device, "queues")["eight_over_one"])
    row = speed(
        f"Python, {device}: calls of 0.25 ms, eight threads over one", gain, TIMES, None, plain
    )
    yield replace(row, target="6.5 times", is_met=gain >= 6.5) if device == "gpu" else row


def measure(bench: Bench) -> Iterator[Row]:
    # The package of the same build, or else the one that is installed.
    sys.path.insert(0, str(bench.program.parent / "python"))
    clyoke = importlib.import_module("clyoke")
    yield from warm_calls(bench, clyoke)
    yield from eight_threads(bench, clyoke)
    yield from light_kernel(bench, clyoke)
    if "cpu" in bench.devices:
        yield from compute_kernels(bench, clyoke)
