"""The kernels of jobs/simd for Numba, which computes in 64 bits unless each value is cast."""

import functools
import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import float32 as f32
from numba import prange
from numba import uint32 as u32
from numba import uint64 as u64

from simd.cases import TILE, Array

Function = TypeVar("Function", bound=Callable[..., Any])
# Numba's fastest, which may reorder floats as clyoke does not.
RULES = {"fastmath": True, "error_model": "numpy"}


@functools.cache
def kernel(name: str) -> Callable[..., None]:
    return cast(Callable[..., None], numba.njit(parallel=True, **RULES)(globals()[name]))


def helper(function: Function) -> Function:
    return cast(Function, numba.njit(**RULES)(function))


def scale(x: Array, out: Array, factor: float) -> None:
    for i in prange(out.size):
        out[i] = factor * x[i]


def bs(spot: Array, years: Array, out: Array) -> None:
    for i in prange(out.size):
        spread = f32(0.3) * math.sqrt(years[i])
        d1 = (math.log(spot[i] / f32(100)) + f32(0.065) * years[i]) / spread
        p1 = f32(0.5) + f32(0.5) * math.erf(d1 * f32(0.70710678))
        p2 = f32(0.5) + f32(0.5) * math.erf((d1 - spread) * f32(0.70710678))
        out[i] = spot[i] * p1 - f32(100) * math.exp(f32(-0.02) * years[i]) * p2


def mandel(re: Array, im: Array, out: Array, most: int) -> None:
    for i in prange(out.size):
        x, y, taken = f32(0), f32(0), 0
        while taken < most and x * x + y * y < f32(4):
            x, y = x * x - y * y + re[i], f32(2) * x * y + im[i]
            taken += 1
        out[i] = taken


def hash(keys: Array, out: Array, rounds: int) -> None:
    for i in prange(out.size):
        h = keys[i]
        for k in range(rounds):
            h = u32((h ^ (h >> u32(16))) * u32(0x7FEB352D))
            h = u32((h ^ (h >> u32(15))) + u32(k))
        out[i] = h


def nbody(bodies: Array, sources: Array, out: Array, n: int) -> None:
    for i in prange(out.size):
        x, y, z = bodies[4 * i], bodies[4 * i + 1], bodies[4 * i + 2]
        ax, ay, az = f32(0), f32(0), f32(0)
        for j in range(n):
            dx, dy, dz = sources[4 * j] - x, sources[4 * j + 1] - y, sources[4 * j + 2] - z
            inverse = f32(1) / math.sqrt(dx * dx + dy * dy + dz * dz + f32(0.01))
            pull = sources[4 * j + 3] * inverse * inverse * inverse
            ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
        out[i] = math.sqrt(ax * ax + ay * ay + az * az)


def stencil(u: Array, out: Array, side: int) -> None:
    for y in prange(side):
        for x in range(side):
            i = y * side + x
            here = u[i]
            west = u[i - 1] if x > 0 else here
            east = u[i + 1] if x < side - 1 else here
            north = u[i - side] if y > 0 else here
            south = u[i + side] if y < side - 1 else here
            reaction = f32(0.05) * (f32(1) - here) * math.exp(f32(-2) / (here + f32(0.5)))
            out[i] = here + f32(0.1) * (west + east + north + south - f32(4) * here) + reaction


def fnv(text: Array, starts: Array, out: Array) -> None:
    for i in prange(out.size):
        h = u32(2166136261)
        for at in range(starts[i], starts[i + 1]):
            h = u32((h ^ text[at]) * u32(16777619))
        out[i] = h


def price(spot: Array, out: Array) -> None:
    spread, discounted = f32(0.3 * math.sqrt(1.5)), f32(100 * math.exp(-0.02 * 1.5))
    for i in prange(out.size):
        d1 = (math.log(spot[i] / f32(100)) + f32(0.065 * 1.5)) / spread
        p1 = f32(0.5) * math.erfc(-d1 * f32(0.70710678))
        p2 = f32(0.5) * math.erfc((spread - d1) * f32(0.70710678))
        out[i] = spot[i] * p1 - discounted * p2


def tree(x: Array, out: Array) -> None:
    for i in prange(out.size):
        total = f32(0)
        for term in range(1, 501):
            wave = math.cos(x[i] * f32(0.01) + f32(term) * f32(0.01))
            total += math.exp(-x[i] * f32(term) * f32(1e-4)) * wave
        out[i] = total


def mix64(x: Array, out: Array) -> None:
    bits = x.view(np.uint32)
    for i in prange(out.size):
        h = bits[i]
        for k in range(2000):
            h = u32((h ^ (h >> u32(15))) * u32(2246822519) + u32(k))
        out[i] = h


@helper
def philox(a: int, b: int, c: int, d: int, key0: int, key1: int) -> tuple[int, int, int, int]:
    for _ in range(10):
        p, q = u64(0xD2511F53) * a, u64(0xCD9E8D57) * c
        a, b, c, d = u32((q >> u64(32)) ^ b ^ key0), u32(q), u32((p >> u64(32)) ^ d ^ key1), u32(p)
        key0, key1 = u32(key0 + u32(0x9E3779B9)), u32(key1 + u32(0xBB67AE85))
    return a, b, c, d


@helper
def payoff(spot: float, z: float) -> Any:
    return max(spot * math.exp(f32(-0.025) + f32(0.3) * z) - f32(100), f32(0))


@helper
def two_payoffs(spot: float, a: int, b: int) -> Any:
    radius = math.sqrt(f32(-2) * math.log(f32(a >> 1 | 1) * f32(2.0**-31)))
    angle = f32(6.2831853) * (f32(b >> 8 | 1) * f32(2.0**-24))
    return payoff(spot, radius * math.cos(angle)) + payoff(spot, radius * math.sin(angle))


def monte_carlo(spot: Array, out: Array, paths: int, seed: int) -> None:
    for i in prange(out.size):
        total = f32(0)
        for draw in range(paths // 4):
            a, b, c, d = philox(u32(draw), u32(0), u32(i), u32(0), u32(seed), u32(0))
            total += two_payoffs(spot[i], a, b) + two_payoffs(spot[i], c, d)
        out[i] = total / f32(paths)


@helper
def product_tile(a: Array, b: Array, out: Array, side: int, top: int, left: int) -> None:
    a_tile, b_tile = np.empty((TILE, TILE), np.float32), np.empty((TILE, TILE), np.float32)
    sums = np.zeros((TILE, TILE), np.float32)
    for start in range(0, side, TILE):
        for y in range(TILE):
            for x in range(TILE):
                a_tile[y, x] = a[u64((top + y) * side + start + x)]
                b_tile[y, x] = b[u64((start + y) * side + left + x)]
        for y in range(TILE):
            for k in range(TILE):
                for x in range(TILE):
                    sums[y, x] += a_tile[y, k] * b_tile[k, x]
    for y in range(TILE):
        for x in range(TILE):
            out[(top + y) * side + left + x] = sums[y, x]


def product(a: Array, b: Array, out: Array, side: int) -> None:
    for row in prange(side // TILE):
        for left in range(0, side, TILE):
            product_tile(a, b, out, side, row * TILE, left)


@helper
def grow(slope: float, v: float, shift: float) -> float:
    return math.exp(f32(slope) * (v + f32(shift)))


@helper
def ramp(u: float) -> Any:
    if abs(u) < f32(0.03):
        return f32(1) + u / f32(2) + u * u / f32(12)
    return u / (f32(1) - math.exp(-u))


@helper
def rate(scale: float, above: float, below: float, v: float, shift: float) -> Any:
    return f32(scale) * grow(above, v, shift) / (f32(1) + grow(below, v, shift))


@helper
def gate(opened: float, alpha: float, beta: float) -> float:
    steady = alpha / (alpha + beta)
    return steady + (opened - steady) * math.exp(f32(-0.02) * (alpha + beta))


def cell(state: Array, out: Array, n: int, substeps: int) -> None:
    one = f32(1)
    for i in prange(n):
        v, ca, m, h = state[i], state[n + i], state[2 * n + i], state[3 * n + i]
        j, d, f, x = state[4 * n + i], state[5 * n + i], state[6 * n + i], state[7 * n + i]
        for _ in range(substeps):
            i_na = (f32(4) * m * m * m * h * j + f32(0.003)) * (v - f32(50))
            i_s = f32(0.09) * d * f * (v + f32(82.3) + f32(13.0287) * math.log(ca * f32(1e-6)))
            i_x = f32(0.8) * x * (grow(0.04, v, 77) - one) / grow(0.04, v, 35)
            i_k = f32(1.4) * (grow(0.04, v, 85) - one) / (grow(0.08, v, 53) + grow(0.04, v, 53))
            i_k += f32(1.75) * ramp(f32(0.04) * (v + f32(23)))
            m = gate(m, f32(10) * ramp(f32(0.1) * (v + f32(47))), f32(40) * grow(-0.056, v, 72))
            h = gate(h, f32(0.126) * grow(-0.25, v, 77), f32(1.7) / (one + grow(-0.082, v, 22.5)))
            j = gate(j, rate(0.055, -0.25, -0.2, v, 78), f32(0.3) / (one + grow(-0.1, v, 32)))
            d = gate(d, rate(0.095, -0.01, -0.072, v, -5), rate(0.07, -0.017, 0.05, v, 44))
            f = gate(f, rate(0.012, -0.008, 0.15, v, 28), rate(0.0065, -0.02, -0.2, v, 30))
            x = gate(x, rate(0.0005, 0.083, 0.057, v, 50), rate(0.0013, -0.06, -0.04, v, 20))
            ca = ca + f32(0.02) * (f32(0.07) * (f32(0.1) - ca) - f32(0.1) * i_s)
            v = v - f32(0.02) * (i_na + i_s + i_x + i_k)
        out[i], out[n + i], out[2 * n + i], out[3 * n + i] = v, ca, m, h
        out[4 * n + i], out[5 * n + i], out[6 * n + i], out[7 * n + i] = j, d, f, x


def hash64(keys: Array, out: Array, rounds: int) -> None:
    for i in prange(out.size):
        h = keys[i]
        for _ in range(rounds):
            h = h + u64(0x9E3779B97F4A7C15)
            h = (h ^ (h >> u64(30))) * u64(0xBF58476D1CE4E5B9)
            h = (h ^ (h >> u64(27))) * u64(0x94D049BB133111EB)
            h = h ^ (h >> u64(31))
        out[i] = h


def histogram(x: Array, out: Array) -> None:
    """Numba has no atomics on a CPU, so each part of the input gets its own bins."""
    parts = 64
    bins = np.zeros((parts, 256), np.uint32)
    for part in prange(parts):
        for i in range(part * x.size // parts, (part + 1) * x.size // parts):
            bins[part, min(max(int(x[i] * f32(256)), 0), 255)] += 1
    for k in range(256):
        out[k] = 0
        for part in range(parts):
            out[k] += bins[part, k]


def row_sums(rows: Array, out: Array, width: int) -> None:
    for i in prange(out.size):
        row, total = rows[i * width : (i + 1) * width], numba.int32(0)
        for k in range(width):
            total = numba.int32(total + row[k])
        out[i] = total
