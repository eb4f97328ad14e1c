"""The kernel time of a product of square float matrices."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from array_peers import peer_process, product_seconds
from harness import CORES, Bench, at_once, on
from table import FLOPS, Rival, Row, speed

PEERS = {"gpu": ("cuBLAS", 0.85), "cpu": ("OpenBLAS", 0.70)}
SIDE = 8192
# Untuned, it would take minutes for the full size on a CPU.
CLBLAST_SIDE = {"gpu": SIDE, "cpu": 1024 if CORES < 8 else 2048}


@dataclass(frozen=True)
class Product:
    bench: Bench
    peer: Executor

    def path(self, name: str) -> Path:
        return self.bench.folder / f"{name}.npy"

    def write_matrix(self, name: str) -> None:
        values = np.random.default_rng(ord(name)).random((SIDE, SIDE), np.float32)
        values -= 0.5
        np.save(self.path(name), values)

    def kernel_seconds(self, device: str, output: str = os.devnull) -> float:
        run = self.bench.run(
            "gemm", self.path("a"), f"b={self.path('b')}", *on(device), "-o", output
        )
        return float(run.report["devices"][0]["kernel_s"])

    def peer_seconds(self, device: str) -> float:
        return self.peer.submit(product_seconds, self.path("a"), self.path("b"), device).result()

    def error(self, device: str) -> float:
        """The largest in a sample of rows, as a part of the largest value."""
        self.kernel_seconds(device, str(self.path(device)))
        a, b, c = (np.load(self.path(name), mmap_mode="r") for name in ("a", "b", device))
        rows = np.linspace(0, SIDE - 1, 24, dtype=int)
        expected = a[rows] @ b
        return float(abs(c[rows] - expected).max() / abs(expected).max())


def compare(product: Product, device: str) -> Iterator[Row]:
    bench = product.bench
    # These first runs also compile.
    error, _ = at_once(partial(run, device) for run in (product.error, product.peer_seconds))
    rate = bench.medians(
        {
            "own": lambda: 2 * SIDE**3 / product.kernel_seconds(device),
            "peer": lambda: 2 * SIDE**3 / product.peer_seconds(device),
            "peak": lambda: 2 * bench.figures("ceilings", device, "arithmetic")["multiply_adds"],
        }
    )
    name = f"gemm, {device}, {SIDE} cubed"
    peer, least = PEERS[device]
    peak = Rival("bare multiply-adds", rate["peak"])
    yield speed(name, rate["own"], FLOPS, Rival(peer, rate["peer"], least), peak)
    if bench.program.with_name("clblast_gemm").exists():
        side = CLBLAST_SIDE[device]
        other = 2 * side**3 / bench.figures("clblast_gemm", device, side)["seconds"]
        yield speed("the same", rate["own"], FLOPS, Rival(f"untuned CLBlast at {side}", other))
    yield Row(f"gemm, {device}: relative error", f"{error:.1e}", "1e-04", error <= 1e-4)


def measure(bench: Bench) -> Iterator[Row]:
    with peer_process() as peer:
        product = Product(bench, peer)
        at_once(partial(product.write_matrix, name) for name in "ab")
        for device in bench.devices:
            yield from compare(product, device)
