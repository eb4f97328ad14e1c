#!/usr/bin/env python3
"""Measures clyoke beside its peers and ceilings, and prints the table of docs/performance.md."""

import argparse
import importlib
import multiprocessing
import sys
import tempfile
import traceback
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from harness import BENCH, CORES, Bench
from simd import options as simd_options
from table import HEAD, Row

PARTS = [
    "nearest",
    "matching",
    "top",
    "together",
    "selection",
    "stream",
    "whole_run",
    "tables",
    "compiler",
    "simd",
    "cuda",
    "gemm",
    "fiber_tissue",
    "fusion",
    "sweep",
    "split",
    "pagerank",
    "sharing",
    "python",
    "journal",
    "ranks",
    "check",
    "tune",
    "explain",
    "losses",
]


def measure_part(name: str, bench: Bench) -> list[Row]:
    rows = []
    for row in importlib.import_module(f"parts.{name}").measure(bench):
        print(row, flush=True)
        rows.append(row)
    return rows


def measure_apart(name: str, bench: Bench) -> list[Row]:
    """In a fresh process, since a child's peak memory starts from its parent's."""
    with (
        tempfile.TemporaryDirectory(dir=bench.folder) as folder,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child,
    ):
        return child.submit(measure_part, name, replace(bench, folder=Path(folder))).result()


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("parts", nargs="*", help=f"by default, all of: {' '.join(PARTS)}")
    arguments.add_argument("--loghub", type=Path, help="see docs/performance.md")
    arguments.add_argument("--clyoke", type=Path, default=BENCH.parent / "build" / "clyoke")
    arguments.add_argument("--folder", type=Path, default=tempfile.gettempdir(), help="for inputs")
    arguments.add_argument("--repeats", type=int, default=3)
    arguments.add_argument("--device", choices=["gpu", "cpu"], help="by default, both")
    simd_options.add_to(arguments)
    options = arguments.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        arguments.error(f"there is no part {unknown.pop()}")
    loghub = options.loghub and options.loghub.resolve()
    bench = Bench(
        options.clyoke.resolve(),
        options.folder.resolve(),
        options.repeats,
        loghub,
        options.device,
        simd_options.read(options),
    )
    if not bench.devices:
        arguments.error("there is no such device")
    for kind, device in bench.devices.items():
        print(f"{kind}: {device['name']}, {device['units']} units, driver {device['driver']}.")
    print(f"Medians of {bench.repeats}, on {CORES} cores.\n\n{HEAD}", flush=True)

    rows, failed = [], []
    for name in options.parts or PARTS:
        try:
            rows += measure_apart(name, bench)
        except Exception:  # noqa: BLE001 (a missing peer should not cost the other parts)
            traceback.print_exc()
            failed.append(name)
    furthest = sorted((row.of_ceiling, row.name) for row in rows if row.of_ceiling is not None)[:3]
    if furthest:
        listed = "; ".join(f"{name} ({part:.0%})" for part, name in furthest)
        print(f"\nFurthest from their ceilings: {listed}.")
    if failed:
        sys.exit(f"These parts failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
