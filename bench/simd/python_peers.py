"""Numba on all cores, and NumPy on one."""

import importlib
from collections.abc import Callable

import numpy as np
from harness import seconds_of

from simd.cases import Array, Case
from simd.contender import Contender


class InProcess(Contender):
    """A function that takes the kernel's arguments."""

    def __init__(self, label: str, function: Callable[..., None], case: Case) -> None:
        self.label, self.function, self.case = label, function, case
        self.out = case.out.copy()

    def seconds(self, passes: int) -> float:
        arguments = [*self.case.inputs.values(), self.out, *self.case.scalars.values()]
        return seconds_of(lambda: [self.function(*arguments) for _ in range(passes)]) / passes

    def result(self) -> Array:
        return self.out


def numba_peer(name: str, case: Case) -> InProcess:
    return InProcess("Numba", importlib.import_module("simd.numba_kernels").kernel(name), case)


def numpy_monte_carlo(spot: Array, out: Array, paths: int, seed: int) -> None:
    """With NumPy's fastest generator, in place, on blocks that stay in the cache."""
    random = np.random.Generator(np.random.SFC64(seed))
    block = np.empty((256, paths), np.float32)
    for spots, means in zip(spot.reshape(-1, len(block), 1), out.reshape(-1, len(block))):
        random.standard_normal(dtype=np.float32, out=block)
        block *= 0.3
        block -= 0.025
        np.exp(block, out=block)
        block *= spots
        block -= 100
        np.maximum(block, 0, out=block)
        block.mean(axis=1, out=means)


def same_mean(found: Array, expected: Array) -> bool:
    """Within five standard errors, for results from other random numbers."""
    difference = found.astype(np.float64) - expected
    return bool(abs(difference.mean()) <= 5 * difference.std() / np.sqrt(difference.size))
