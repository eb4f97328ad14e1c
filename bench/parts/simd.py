"""Plain scalar kernels on the CPU, beside other ways to run them on the same cores."""

import importlib.util
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import BENCH, CORES, Bench, at_once
from simd import ispc
from simd.cases import CASES, Case, make_case
from simd.contender import Contender, best_seconds
from simd.python_peers import InProcess, numba_peer, numpy_monte_carlo, same_mean
from simd.resident import Resident, write_job
from simd.targets import Times, kernel_row, start_up_row, summary
from table import SECONDS, Rival, Row, speed, tally

UNWIDENED = {"CLYOKE_WIDEN": "never"}
AVX2 = {
    "POCL_KERNELLIB_NAME": "avx2",
    "CL_CONFIG_CPU_TARGET_ARCH": "core-avx2",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
}


def choose_isa(bench: Bench) -> str:
    has_avx512 = "avx512bw" in Path("/proc/cpuinfo").read_text()
    isa = bench.simd.isa or ("avx512" if has_avx512 else "avx2")
    if isa == "avx512" and not has_avx512:
        raise RuntimeError("this CPU has no AVX-512")
    if isa == "avx2" and has_avx512:
        os.environ.update(AVX2)
        if not any("haswell" in device["name"] for device in bench.ask("devices")):
            raise RuntimeError("this PoCL cannot be made to compile for AVX2")
    return isa


def environment_of(script: Path) -> dict[str, str]:
    listed = subprocess.check_output(["sh", "-c", '. "$1" && env -0', "sh", script], text=True)
    return dict(entry.split("=", 1) for entry in listed.split("\0") if entry)


def resident(bench: Bench, job: list[object], column: str) -> Resident:
    options, label, env = bench.simd, column, {}
    if column == "unwidened":
        env = UNWIDENED
    elif column == "old" and options.old:
        label, bench = "the old clyoke", replace(bench, program=options.old)
        job = [*job, "-I", BENCH.parent / "cl_kernels" / "include"]
    elif column == "intel" and options.intel:
        # Without checks to add, the driver gets the source as it was written.
        label, job = "Intel's runtime", [*job, "--unchecked"]
        env = environment_of(options.intel) | UNWIDENED
    # No column may learn from another, or from an earlier build.
    env = env | {"CLYOKE_CACHE": str(bench.folder / f"{column}-cache")}
    return Resident(label, bench, job, env, bench.folder / f"{column}.npy")


def one_core(bench: Bench, job: list[object], case: Case) -> Iterator[Row]:
    ours = resident(bench, [*job, "--cpu-threads", 1], "clyoke")
    numpy = InProcess("NumPy", numpy_monte_carlo, case)
    ours.seconds(1)
    times = best_seconds({"ours": ours, "numpy": numpy}, bench.repeats)
    if not same_mean(numpy.result(), ours.result()):
        raise RuntimeError("monte_carlo: NumPy's mean differs from clyoke's")
    yield speed(
        "monte_carlo on one core", times["ours"], SECONDS, Rival("NumPy", times["numpy"], 3)
    )


def start_up(bench: Bench, job: list[object], name: str) -> Row:
    forms = [resident(bench, job, column) for column in ("clyoke", "unwidened")]
    rounds = [[form.cold_and_warm_seconds() for form in forms] for _ in range(bench.repeats)]
    best = [(min(c for c, _ in pairs), min(w for _, w in pairs)) for pairs in zip(*rounds)]
    return start_up_row(name, *best)


def measure(bench: Bench) -> Iterator[Row]:
    options = bench.simd
    if unknown := set(options.kernels) - CASES.keys():
        raise ValueError(f"there is no kernel {unknown.pop()}, only {','.join(CASES)}")
    if "cpu" not in bench.devices:
        return
    isa = choose_isa(bench)
    gangs = ispc.libraries(options.keep or bench.folder, isa) if "ispc" in options.columns else {}
    needs = {
        "old": options.old,
        "intel": options.intel,
        "ispc": gangs,
        "numba": importlib.util.find_spec("numba"),
    }
    columns = {"clyoke", *(column for column in options.columns if needs.get(column, True))}
    if absent := set(options.columns) - columns:
        print(f"simd goes without: {', '.join(sorted(absent))}", file=sys.stderr)

    times: Times = {}
    agreed: dict[str, bool] = {}
    for name in options.kernels or CASES:
        case = make_case(name, options.scale)
        with (
            tempfile.TemporaryDirectory(dir=bench.folder) as folder,
            ThreadPoolExecutor(CORES) as threads,
        ):
            job = write_job(Path(folder), name, case)
            contenders: dict[str, Contender] = {
                column: resident(bench, job, column)
                for column in ("clyoke", "unwidened", "old", "intel")
                if column in columns
            }
            if "numba" in columns:
                contenders["numba"] = numba_peer(name, case)
            # These first runs compile.
            at_once(partial(contender.seconds, 1) for contender in contenders.values())
            if "ispc" in columns:
                contenders = {"ispc": ispc.best_gang(gangs, name, case, threads), **contenders}

            times[name] = best_seconds(contenders, bench.repeats)
            labels = {column: contender.label for column, contender in contenders.items()}
            yield kernel_row(f"{name}, {math.prod(case.range):,} work-items", times[name], labels)
            expected = contenders.pop("clyoke").result()
            for peer in contenders.values():
                agreed[f"{name} by {peer.label}"] = case.agree(peer.result(), expected)

            if name == "monte_carlo" and "numpy" in columns:
                yield from one_core(bench, job, case)
            if "builds" in columns:
                yield start_up(bench, job, name)

    yield from summary(times, isa)
    if agreed:
        yield tally("simd: peers with clyoke's results", list(agreed.values()))
    if differing := [which for which, same in agreed.items() if not same]:
        raise RuntimeError(f"these results differ from clyoke's: {', '.join(differing)}")
