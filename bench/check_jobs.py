"""Runs `clyoke check` on every ready job and starter, with generated inputs. Exits 1 if any fails."""

import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import Bench, at_once, bench_for, parser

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
    """Prints a row of the table, and returns whether the job passed."""
    began = time.perf_counter()
    done = subprocess.run(
        [str(bench.program), "check", *case.split(), *flags],
        cwd=bench.folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    seconds = time.perf_counter() - began
    passed = done.returncode == 0 and "did not finish" not in done.stdout
    said = "<br>".join((done.stdout + ("" if passed else done.stderr)).splitlines())
    print(f"| {case} | {seconds:.1f} s | {'passed' if passed else 'FAILED'} | {said} |", flush=True)
    return passed


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--device", help="as for clyoke; by default, its default devices")
    arguments.add_argument("--deep", action="store_true", help="also run under Oclgrind")
    arguments.add_argument("jobs", nargs="*", help="by default, all of them")
    options = arguments.parse_args()
    flags = ["--device", options.device] if options.device else []
    flags += ["--deep"] if options.deep else []
    cases = [case for case in CASES if not options.jobs or case.split()[0] in options.jobs]
    if not cases:
        arguments.error("there is no such job")
    with bench_for(options) as bench:
        for device in json.loads(subprocess.check_output([bench.program, "devices", "--json"])):
            print(f"# {device['id']} {device['name']}, driver {device['driver']}")
        write_inputs(bench.folder)
        print("| job | time | verdict | report |\n|---|---|---|---|")
        passed = at_once(partial(check, bench, case, flags) for case in cases)
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
