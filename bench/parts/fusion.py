"""A step of a small loop, beside the same with a launch for each kernel."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import BENCH, Bench, at_once, on
from table import SECONDS, Rival, Row, speed, tally

COUPLED = BENCH / "jobs" / "coupled"
UNFUSED = {"CLYOKE_FUSE": "never"}


@dataclass(frozen=True)
class Case:
    device: str
    name: str
    arguments: tuple[object, ...]
    # The state that is compared.
    state: str
    steps: int
    least_speedup: float | None = None


def coupled(device: str, side: int, steps: int, least_speedup: float | None = None) -> Case:
    name = f"two coupled kernels, {device}, {side} x {side}"
    return Case(device, name, (COUPLED, f"n={side}"), "v", steps, least_speedup)


def tissue(device: str, model: str, side: int, steps: int) -> Case:
    sizes = ("precision=float", "fiber_nx=128", f"nx={side}", f"ny={side}")
    name = f"fiber-tissue, {device}, {model}, {side} x {side}"
    return Case(device, name, ("fiber-tissue", f"model={model}", *sizes), "tissue_v", steps)


CASES = [
    coupled("gpu", 256, 100_000, 3.5),
    coupled("gpu", 1024, 50_000),
    tissue("gpu", "mitchell-schaeffer", 256, 100_000),
    tissue("gpu", "beeler-reuter", 256, 100_000),
    coupled("cpu", 32, 100_000, 8),
    tissue("cpu", "mitchell-schaeffer", 32, 100_000),
    coupled("cpu", 256, 10_000),
]


def step_seconds(bench: Bench, case: Case, saved: Path, env: dict[str, str], steps: int) -> float:
    arguments = (*case.arguments, f"steps={steps}", *on(case.device), "-o", f"{case.state}={saved}")
    return bench.run(*arguments, env=env).step_seconds


def measure(bench: Bench) -> Iterator[Row]:
    cases = [case for case in CASES if case.device in bench.devices]
    # The drivers compile in a first run.
    at_once(
        partial(step_seconds, bench, case, bench.folder / f"{number}{wish}.npy", env, 2)
        for number, case in enumerate(cases)
        for wish, env in (("always", {"CLYOKE_FUSE": "always"}), ("never", UNFUSED))
    )
    equal = []
    for case in cases:
        ours, plain = bench.folder / "ours.npy", bench.folder / "plain.npy"
        times = bench.medians(
            {
                "ours": partial(step_seconds, bench, case, ours, {}, case.steps),
                "plain": partial(step_seconds, bench, case, plain, UNFUSED, case.steps),
            }
        )
        equal.append(ours.read_bytes() == plain.read_bytes())
        peer = Rival("plain launches", times["plain"], case.least_speedup)
        yield speed(f"{case.name}: a step", times["ours"], SECONDS, peer)
    yield tally("fused loops with the bits of plain launches", equal)
