"""`clyoke check` on every ready job and starter, with generated inputs."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from harness import Bench, at_once, on
from table import Row, tally

CASES = [
    "array x.npy lag=3",
    "best-score requests.log scenarios=weights.csv",
    "fiber-tissue nx=37 ny=21 fiber_nx=11",
    "fiber-tissue nx=37 ny=21 fiber_nx=11 fiber_ny=2 model=beeler-reuter precision=float",
    "gemm a.npy b=b.npy",
    "gemm a.npy b=b.npy precision=double",
    "gemm a.npy b=narrow.npy",
    "lines requests.log scenarios=limits.csv",
    "loop nx=37 ny=21",
    "nearest requests.log entries=entries.txt",
    "pagerank links.txt",
    "pagerank links.txt precision=float undirected=true",
    "redact requests.log",
    "window-sum x.npy",
    "window-sum x.npy before=2 after=1",
    "xor requests.log key=1,2,0xff",
]


def write_inputs(folder: Path) -> None:
    """Long streams, of which `check` takes a sample, and tables small enough for Oclgrind."""
    random = np.random.default_rng(1)
    np.save(folder / "x.npy", random.normal(size=20_000).astype(np.float32))
    for name, shape in {"a": (301, 37), "b": (37, 141), "narrow": (37, 3)}.items():
        np.save(folder / f"{name}.npy", random.normal(size=shape).astype(np.float32))
    lines = [
        f"GET /{'päge' * random.integers(9)} user={random.integers(999)} "
        f"status={random.choice([200, 404, 503])} bytes={random.integers(10**6)} "
        f"ms={random.integers(9000) / 10}\n"
        for _ in range(12_000)
    ]
    (folder / "requests.log").write_text("".join(lines), encoding="utf-8")
    entries = "".join(line[: 5 + n].rstrip() + "\n" for n, line in enumerate(lines[-70:]))
    (folder / "entries.txt").write_text(entries, encoding="utf-8")
    tables = {
        "weights.csv": ("per_error,per_byte,per_ms", random.random((21, 3))),
        "limits.csv": (
            "min_status,max_status,min_bytes,min_ms",
            random.integers(600, size=(21, 4)),
        ),
    }
    for name, (header, rows) in tables.items():
        np.savetxt(folder / name, rows, "%g", ",", header=header, comments="")
    np.savetxt(folder / "links.txt", (900 * random.random((5000, 2)) ** 3).astype(int), "%d")


def check(bench: Bench, case: str, flags: list[str]) -> bool:
    done = subprocess.run(
        [str(bench.program), "check", *case.split(), *flags],
        cwd=bench.folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    passed = done.returncode == 0 and "did not finish" not in done.stdout
    if not passed:
        print(f"check {case}:\n{done.stdout}{done.stderr}", file=sys.stderr)
    return passed


def measure(bench: Bench) -> Iterator[Row]:
    write_inputs(bench.folder)
    is_deep = shutil.which("oclgrind") is not None
    flags = [*on(bench.choices[-1]), *(["--deep"] if is_deep else [])]
    passed = at_once(partial(check, bench, case, flags) for case in CASES)
    yield tally(f"check{' --deep' * is_deep}: cases of the ready jobs that pass", passed)
