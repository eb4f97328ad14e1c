"""The part's options on the command line of measure.py."""

import argparse
from dataclasses import dataclass
from pathlib import Path

PEERS = ["unwidened", "old", "intel", "ispc", "numba", "numpy", "builds"]


@dataclass(frozen=True)
class Options:
    kernels: tuple[str, ...] = ()
    columns: tuple[str, ...] = tuple(PEERS)
    scale: float = 1
    isa: str | None = None
    old: Path | None = None
    intel: Path | None = None
    keep: Path | None = None


def add_to(arguments: argparse.ArgumentParser) -> None:
    def names(text: str) -> tuple[str, ...]:
        return tuple(text.split(","))

    def columns(text: str) -> tuple[str, ...]:
        if unknown := set(names(text)) - {"clyoke", *PEERS}:
            raise argparse.ArgumentTypeError(f"there is no column {unknown.pop()}")
        return names(text)

    def path(text: str) -> Path:
        return Path(text).resolve()

    add = arguments.add_argument_group("the part simd").add_argument
    add("--kernels", type=names, default=(), help="names from bench/jobs/simd, with commas")
    listed = f"clyoke, which always runs, and any of {','.join(PEERS)}"
    add("--columns", type=columns, default=tuple(PEERS), help=listed)
    add("--scale", type=float, default=1, help="multiplies the work-items")
    add("--isa", choices=["avx512", "avx2"], help="by default, the CPU's widest")
    add("--old", type=path, help="an older clyoke")
    add("--intel", type=path, help="a shell file that makes Intel's CPU runtime the only driver")
    add("--keep", type=path, help="a folder that keeps ISPC's libraries for later runs")


def read(given: argparse.Namespace) -> Options:
    return Options(
        given.kernels, given.columns, given.scale, given.isa, given.old, given.intel, given.keep
    )
