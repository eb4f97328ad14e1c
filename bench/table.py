"""The rows of the table in docs/performance.md."""

from collections.abc import Callable
from dataclasses import dataclass

HEAD = "| What | clyoke | Peer | Ceiling | Target |\n|---|---|---|---|---|"


def rounded(value: float) -> str:
    """Three significant digits, which is more than these measurements repeat to."""
    return f"{float(f'{value:.3g}'):,.10g}"


def duration(seconds: float) -> str:
    scale, name = (1, "s") if seconds >= 0.2 else (1e3, "ms") if seconds >= 2e-3 else (1e6, "us")
    return f"{rounded(seconds * scale)} {name}"


@dataclass(frozen=True)
class Unit:
    text: Callable[[float], str]
    less_is_faster: bool = False


SECONDS = Unit(duration, less_is_faster=True)
BYTES = Unit(lambda rate: f"{rounded(rate / 1e9)} GB/s")
FLOPS = Unit(lambda rate: f"{rounded(rate / 1e9)} GFLOP/s")
LINES = Unit(lambda rate: f"{rounded(rate)} lines/s")
TIMES = Unit(lambda times: f"{rounded(times)} times")


@dataclass(frozen=True)
class Rival:
    """A peer or a ceiling, and the least that clyoke's speed should be over its own."""

    name: str
    value: float
    least: float | None = None


@dataclass(frozen=True)
class Row:
    name: str
    measured: str
    target: str = ""
    is_met: bool = True
    peer: str = ""
    ceiling: str = ""
    of_ceiling: float | None = None

    def __str__(self) -> str:
        target = self.target if self.is_met else f"**missed:** {self.target}"
        return f"| {self.name} | {self.measured} | {self.peer} | {self.ceiling} | {target} |"


def speed(
    name: str, value: float, unit: Unit, peer: Rival | None = None, ceiling: Rival | None = None
) -> Row:
    """Every ratio is clyoke's speed over the other's, so that more is better."""

    def ratio(rival: Rival) -> float:
        return rival.value / value if unit.less_is_faster else value / rival.value

    def times(factor: float) -> str:
        return f"{rounded(factor)} x"

    def cell(rival: Rival | None, show: Callable[[float], str]) -> str:
        return f"{show(ratio(rival))} {rival.name} ({unit.text(rival.value)})" if rival else ""

    targets = {}
    if peer and peer.least:
        targets[times(peer.least)] = ratio(peer) >= peer.least
    if ceiling and ceiling.least:
        targets[f"{ceiling.least:.0%}"] = ratio(ceiling) >= ceiling.least
    return Row(
        name,
        unit.text(value),
        ", ".join(targets),
        all(targets.values()),
        cell(peer, times),
        cell(ceiling, "{:.0%} of".format),
        ratio(ceiling) if ceiling else None,
    )


def tally(name: str, outcomes: list[bool]) -> Row:
    return Row(name, f"{sum(outcomes)} of {len(outcomes)}", "all", all(outcomes))


def growth(name: str, small_bytes: int, large_bytes: int) -> Row:
    measured = f"{small_bytes / 2**20:.0f} and {large_bytes / 2**20:.0f} MiB"
    is_met = large_bytes <= min(1.1 * small_bytes, 2**30)
    return Row(name, measured, "within 10%, under 1 GiB", is_met)
