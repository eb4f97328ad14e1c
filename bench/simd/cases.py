"""The data and the launch of each kernel in jobs/simd."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from harness import BENCH, CORES
from numpy.typing import NDArray

SOURCES = BENCH / "jobs" / "simd"
TILE = 16

Array = NDArray[Any]


@dataclass(frozen=True)
class Case:
    """A kernel takes the inputs, then `out`, then the scalars."""

    inputs: dict[str, Array]
    out: Array
    range: tuple[int, ...]
    scalars: dict[str, int] = field(default_factory=dict)
    group: tuple[int, ...] = ()
    # Whether the kernel adds to `out`.
    adds: bool = False
    # The part of the results that may differ, since they count steps of a chaotic orbit in floats.
    strays: float = 0

    def agree(self, found: Array, expected: Array) -> bool:
        found, expected = found.ravel(), expected.ravel()
        if expected.dtype.kind == "f":
            same = abs(found - expected) <= 1e-4 * abs(expected) + 1e-5 * abs(expected).max()
        else:
            same = found == expected
        return bool(np.count_nonzero(~same) <= self.strays * same.size)


def floats(count: int, low: float, high: float, seed: int = 0) -> Array:
    return np.random.default_rng(seed).random(count, np.float32) * (high - low) + low


def integers(count: int, limit: int, kind: type[Any]) -> Array:
    return np.asarray(np.random.default_rng(0).integers(limit, size=count, dtype=kind))


def each(n: int, kind: type[Any], inputs: dict[str, Array], **scalars: int) -> Case:
    """A result for each work-item."""
    return Case(inputs, np.zeros(n, kind), (n,), scalars)


def side_of(n: int) -> int:
    return max(math.isqrt(n) // TILE, 1) * TILE


def mandel(n: int) -> Case:
    side = side_of(n)
    re, im = np.meshgrid(np.linspace(-2, 1, side), np.linspace(-1.2, 1.2, side))
    points = {"re": re.astype(np.float32).ravel(), "im": im.astype(np.float32).ravel()}
    return Case(points, np.zeros(side**2, np.int32), (side**2,), {"most": 256}, strays=0.005)


def stencil(n: int) -> Case:
    side = side_of(n)
    u = floats(side**2, 0, 1)
    return Case({"u": u}, np.zeros_like(u), (side, side), {"side": side})


def fnv(n: int) -> Case:
    starts = np.concatenate([[0], np.cumsum(20 + integers(n, 120, np.int64))]).astype(np.uint32)
    return each(n, np.uint32, {"text": 32 + integers(starts[-1], 95, np.uint8), "starts": starts})


def product(n: int) -> Case:
    side = side_of(n)
    a, b = (floats(side**2, -1, 1, seed) for seed in (0, 1))
    return Case({"a": a, "b": b}, np.zeros_like(a), (side, side), {"side": side}, (TILE, TILE))


def cell(n: int) -> Case:
    state = np.concatenate([floats(n, -85, 30), floats(n, 0.1, 6, 1), floats(6 * n, 0, 1, 2)])
    return Case({"state": state}, np.zeros_like(state), (n,), {"n": n, "substeps": 8})


def nbody(n: int) -> Case:
    inputs = {"bodies": floats(4 * n, 0, 1), "sources": floats(4 * 256, 0, 1, 1)}
    return Case(inputs, np.zeros(n, np.float32), (n,), {"n": 256})


def bs(n: int) -> Case:
    return each(n, np.float32, {"spot": floats(n, 50, 150), "years": floats(n, 0.1, 3, 1)})


def monte_carlo(n: int) -> Case:
    return each(n, np.float32, {"spot": floats(n, 50, 150)}, paths=64, seed=1)


def histogram(n: int) -> Case:
    return Case({"x": floats(n, 0, 1)}, np.zeros(256, np.uint32), (n,), adds=True)


def row_sums(n: int) -> Case:
    return each(n, np.int32, {"rows": integers(500 * n, 1000, np.int32)}, width=500)


def hashes(bits: int, kind: type[Any], rounds: int) -> Callable[[int], Case]:
    return lambda n: each(n, kind, {"keys": integers(n, 2**bits, kind)}, rounds=rounds)


# With the work-items for each core, which make a launch last a millisecond or more.
CASES: dict[str, tuple[int, Callable[[int], Case]]] = {
    "bs": (2**19, bs),
    "mandel": (2**17, mandel),
    "hash": (2**16, hashes(32, np.uint32, 200)),
    "nbody": (2**15, nbody),
    "stencil": (2**20, stencil),
    "fnv": (2**15, fnv),
    "price": (2**19, lambda n: each(n, np.float32, {"spot": floats(n, 50, 150)})),
    "tree": (2**15, lambda n: each(n, np.float32, {"x": floats(n, 50, 150)})),
    "mix64": (2**15, lambda n: each(n, np.uint32, {"x": floats(n, 50, 150)})),
    "monte_carlo": (2**15, monte_carlo),
    "product": (2**17, product),
    "cell": (2**15, cell),
    "hash64": (2**16, hashes(64, np.uint64, 32)),
    "histogram": (2**18, histogram),
    "row_sums": (2**13, row_sums),
}


def make_case(name: str, scale: float) -> Case:
    items, make = CASES[name]
    return make(max(round(items * CORES * scale / 256), 1) * 256)
