"""How each way to run a kernel is timed."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping

from simd.cases import Array

# How long a measurement lasts, unless one pass takes longer.
SECONDS = 0.1


class Contender(ABC):
    label: str

    @abstractmethod
    def seconds(self, passes: int) -> float:
        """For each pass over the range, with the data in memory."""

    @abstractmethod
    def result(self) -> Array:
        """Of the code that was last timed."""

    def passes(self, seconds: float = SECONDS) -> int:
        return math.ceil(seconds / self.seconds(1))


def best_seconds(
    contenders: Mapping[str, Contender], repeats: int, seconds: float = SECONDS
) -> dict[str, float]:
    """Each one's least over interleaved rounds. They must have compiled already."""
    passes = {name: contender.passes(seconds) for name, contender in contenders.items()}
    rounds = [
        {name: contender.seconds(passes[name]) for name, contender in contenders.items()}
        for _ in range(repeats)
    ]
    return {name: min(times[name] for times in rounds) for name in contenders}
