"""The parts of stream.py that multiply square float matrices."""

import json
import subprocess
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from array_peers import product_seconds
from harness import Bench, at_once, figure, on

PEERS = {"gpu": ("cuBLAS", 0.85), "cpu": ("OpenBLAS", 0.70)}


@dataclass(frozen=True)
class Product:
    bench: Bench
    peer: Executor
    side: int

    def path(self, name: str) -> Path:
        return self.bench.folder / f"{name}.npy"

    def write_matrix(self, name: str) -> None:
        values = np.random.default_rng(ord(name)).random((self.side, self.side), np.float32)
        values -= 0.5
        np.save(self.path(name), values)

    def kernel_seconds(self, device: str, output: str = "/dev/null") -> float:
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
        rows = np.linspace(0, self.side - 1, 24, dtype=int)
        expected = a[rows] @ b
        return float(abs(c[rows] - expected).max() / abs(expected).max())

    def rate(self, seconds: float) -> str:
        return f"{2 * self.side**3 / seconds / 1e9:,.0f} GFLOP/s"


def compare_with_blas(product: Product, devices: list[str]) -> None:
    at_once(partial(product.write_matrix, name) for name in "ab")
    # These first runs also compile.
    first_runs = [partial(run, d) for run in (product.error, product.peer_seconds) for d in devices]
    for device, error in zip(devices, at_once(first_runs)):
        seconds = product.bench.medians(
            {
                "own": partial(product.kernel_seconds, device),
                "peer": partial(product.peer_seconds, device),
            }
        )
        peer, least = PEERS[device]
        part = seconds["peer"] / seconds["own"]
        own_rate, peer_rate = product.rate(seconds["own"]), product.rate(seconds["peer"])
        name = f"gemm, {product.side} cubed, {device}"
        measured = f"{own_rate}, {part:.0%} of {peer}'s {peer_rate}"
        figure(f"{name}, kernel time", measured, f"{least:.0%}", part >= least)
        figure(f"{name}, relative error", f"{error:.1e}", "1e-04", error <= 1e-4)


def show_clblast(product: Product, devices: list[str]) -> None:
    program = product.bench.program.with_name("clblast_gemm")
    if not program.exists():
        figure("CLBlast", "not built")
        return
    listed = json.loads(subprocess.check_output([product.bench.program, "devices", "--json"]))
    ids = {device["type"]: device["id"] for device in listed if device["default"]}
    for device in devices:
        seconds = float(
            subprocess.check_output([program, *ids[device].split(":"), str(product.side)])
        )
        figure(f"CLBlast untuned, {product.side} cubed, {device}", product.rate(seconds))
