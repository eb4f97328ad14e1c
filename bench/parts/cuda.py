"""CUDA kernels beside CuPy's RawKernel on a GPU, and beside the same in OpenCL C on a CPU."""

import statistics
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from harness import BENCH, CORES, Bench
from launches import CudaLaunch, Launch, Values
from table import SECONDS, Rival, Row, speed, tally

CUDA, OPENCL = BENCH / "jobs" / "cuda" / "kernels.cu", BENCH / "jobs" / "cuda" / "kernels.cl"
TIMED_SECONDS = 0.2
BINS = 1024


def launches(side: int) -> list[Launch]:
    """Most work on `side` squared values."""
    n, factor, bodies, width = side**2, side // 4, 8 * side, 1024
    some, zeros, few = Values("f4", n, 1, 2), Values("f4", n), n // 16

    def launch(name: str, grid: tuple[int, ...], block: tuple[int, ...], **named: Any) -> Launch:
        typed = {key: np.int32(it) if isinstance(it, int) else it for key, it in named.items()}
        return Launch(CUDA, name, grid, block, typed)

    def along(name: str, threads: int, **named: Any) -> Launch:
        return launch(name, (threads // 256,), (256,), **named)

    matrix, product = Values("f4", factor**2, 1, 2), Values("f4", factor**2)
    points, weights = Values("f4", 4 * bodies, 1, 2), Values("f4", few, -1, 1)
    bins, columns = Values("i4", few, 0, BINS), Values("i4", n, 0, side)
    vector, rows = Values("f4", side, 1, 2), Values("f4", n // 64)
    return [
        along("saxpy", n, x=some, y=some, out=zeros, a=np.float32(2), n=n),
        launch("stencil", (side // 32, side // 8), (32, 8), v=some, out=zeros, n=side),
        launch("transpose", (side // 32,) * 2, (32, 8), v=some, out=zeros, n=side),
        launch("matmul", (factor // 16,) * 2, (16, 16), a=matrix, b=matrix, out=product, n=factor),
        along("prices", n, spot=some, years=some, out=zeros, n=n),
        along("nbody", bodies, bodies=points, out=Values("f4", bodies), n=bodies),
        along("histogram", few, bin=bins, weight=weights, out=Values("f4", BINS), n=few),
        along("reduce", 2**18, x=some, out=Values("f4", 2**10), n=n),
        along("softmax", 32 * n // width, x=some, out=zeros, width=width),
        along("spmv", n // 2, column=columns, value=some, x=vector, out=rows, width=64),
    ]


def agree(ours: Any, theirs: Any) -> bool:
    return bool(np.linalg.norm(ours - theirs) <= 1e-3 * np.linalg.norm(theirs))


def mean_row(name: str, ratios: list[float], least: float) -> Row:
    mean = statistics.geometric_mean(ratios)
    return Row(f"{name}: geometric mean", f"{mean:.2f} x", f"{least} x", mean >= least)


def beside_cupy(bench: Bench, cases: list[Launch]) -> Iterator[Row]:
    import cupy

    module, result = cupy.RawModule(code=CUDA.read_text()), bench.folder / "result.npy"
    ratios: dict[str, list[float]] = {"checked": [], "--unchecked": []}
    same = []
    for launch in cases:
        peer = CudaLaunch(launch, module.get_function(launch.kernel), bench.folder)
        steps = peer.steps_for(TIMED_SECONDS)
        ours = partial(launch.seconds, bench, "gpu", steps)
        times = bench.medians(
            {
                "checked": partial(ours, result=result),
                "--unchecked": partial(ours, "--unchecked"),
                "peer": partial(peer.seconds, steps),
            }
        )
        same.append(agree(np.load(result), peer.result()))
        for form, least in (("--unchecked", 0.8), ("checked", None)):
            ratios[form].append(times["peer"] / times[form])
            rival = Rival("RawKernel", times["peer"], least)
            yield speed(f"CUDA, gpu, {launch.kernel}, {form}", times[form], SECONDS, rival)
    yield mean_row("CUDA over RawKernel, --unchecked", ratios["--unchecked"], 0.95)
    yield mean_row("CUDA over RawKernel, checked", ratios["checked"], 0.85)
    yield tally("CUDA kernels with RawKernel's results", same)


def compare(bench: Bench, device: str, ours: Launch, peer: Launch) -> tuple[float, float, bool]:
    """The seconds of each, and whether their results agree."""
    results = {"ours": bench.folder / "ours.npy", "peer": bench.folder / "peer.npy"}
    # The drivers compile in a first run.
    for launch in (ours, peer):
        launch.seconds(bench, device, 1)
    slower = max(launch.seconds(bench, device, 2) for launch in (ours, peer))
    steps = max(round(TIMED_SECONDS / slower), 10)
    times = bench.medians(
        {
            name: partial(launch.seconds, bench, device, steps, result=results[name])
            for name, launch in (("ours", ours), ("peer", peer))
        }
    )
    return times["ours"], times["peer"], agree(*map(np.load, results.values()))


def beside_opencl(bench: Bench, cases: list[Launch]) -> Iterator[Row]:
    ratios, same = [], []
    for launch in cases:
        if f"kernel void {launch.kernel}(" not in OPENCL.read_text():
            continue
        ours, peer, is_same = compare(bench, "cpu", launch, replace(launch, source=OPENCL))
        ratios.append(peer / ours)
        same.append(is_same)
        yield speed(f"CUDA, cpu, {launch.kernel}", ours, SECONDS, Rival("OpenCL C", peer))
    yield mean_row("CUDA over OpenCL C, cpu", ratios, 0.95)
    yield tally("CUDA kernels with the results of OpenCL C", same)


def float_atomics(bench: Bench, device: str, cases: list[Launch]) -> Row:
    launch = replace(next(it for it in cases if it.kernel == "histogram"), source=OPENCL)
    ours, peer, is_same = compare(
        bench, device, launch, replace(launch, kernel="histogram_by_swap")
    )
    row = speed(f"atomic_add_float, {device}", ours, SECONDS, Rival("compare and swap", peer))
    return replace(row, target="the same sums", is_met=is_same)


def measure(bench: Bench) -> Iterator[Row]:
    for device in bench.devices:
        cases = launches(8192 if device == "gpu" else 4096 if CORES > 4 else 2048)
        yield from (beside_cupy if device == "gpu" else beside_opencl)(bench, cases)
        yield float_atomics(bench, device, cases)
