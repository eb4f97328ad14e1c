"""Compares `clyoke tune` on gemm with an exhaustive search: its time, and its winner's speed."""

import json
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from harness import Bench, at_once
from table import SECONDS, Rival, Row, speed

SIDE = 2048

# Pinning these cuts the exhaustive search into slices that can compile side by side.
SLICES = {
    "gpu": {"TILE_ROWS": [32, 64, 128], "TILE_COLUMNS": [4, 8, 16, 32, 64, 128]},
    "cpu": {"TILE_ROWS": [4, 6, 8, 12], "ITEM_COLUMNS": [128, 256, 512], "DEPTH": [128, 256, 512]},
}
# Enough rows for PoCL to compile the variants that it uses for large ranges.
ROWS_FOR_COMPILING = 600


@dataclass(frozen=True)
class Tuner:
    bench: Bench
    device: str

    def call(self, *arguments: object) -> subprocess.CompletedProcess[bytes]:
        command = [self.bench.program, "tune", "gemm", "a.npy", "b=b.npy", *arguments]
        return subprocess.run(
            [*map(str, command), "--device", self.device, "--json"],
            cwd=self.bench.folder,
            env=os.environ | {"CLYOKE_CACHE": ""},
            capture_output=True,
            check=False,
        )

    def tune(self, *arguments: object) -> dict[str, Any]:
        done = self.call(*arguments)
        if done.returncode != 0:
            raise RuntimeError(done.stderr.decode(errors="replace"))
        return dict(json.loads(done.stdout)["devices"][0])

    def compile_everything(self) -> None:
        """A slice that holds no valid setting fails, which does no harm."""
        slices: list[list[str]] = [[]]
        for name, values in SLICES[self.device].items():
            slices = [[*pins, f"{name}={value}"] for pins in slices for value in values]
        flags = ["--exhaustive", "--sample", ROWS_FOR_COMPILING]
        at_once(partial(self.call, *pins, *flags) for pins in slices)

    def seconds(self, candidate: dict[str, Any], rows: int) -> float:
        """With every value pinned, `tune` times just that setting."""
        timed = self.tune(*pins_of(candidate), "--sample", rows)
        return float(timed["candidates"][0]["seconds"])


def pins_of(candidate: dict[str, Any]) -> list[str]:
    return [f"{name}={value}" for name, value in candidate["values"].items()]


def compare(tuner: Tuner) -> Iterator[Row]:
    tuner.compile_everything()
    search = tuner.tune()
    full = tuner.tune("--exhaustive", "--sample", search["sample"])
    rivals = {"default": search["candidates"][0], "tuned": search["winner"], "best": full["winner"]}
    # Each winner owes something to luck, so they are timed afresh, and like settings only once.
    distinct = {" ".join(pins_of(rival)): rival for rival in rivals.values()}
    timed = tuner.bench.medians(
        {key: partial(tuner.seconds, rival, search["sample"]) for key, rival in distinct.items()}
    )
    seconds = {role: timed[" ".join(pins_of(rival))] for role, rival in rivals.items()}
    yield speed(
        f"tune, {tuner.device}: its winner for gemm, {SIDE} cubed",
        seconds["tuned"],
        SECONDS,
        Rival("the defaults", seconds["default"]),
        Rival("an exhaustive search's", seconds["best"], 0.95),
    )
    exhaustive = Rival(f"trying all {len(full['candidates'])}", full["wall_s"], 4)
    name = f"tune, {tuner.device}: trying {len(search['candidates'])} settings, already compiled"
    yield speed(name, search["wall_s"], SECONDS, exhaustive)


def measure(bench: Bench) -> Iterator[Row]:
    random = np.random.default_rng(1)
    for name in "ab":
        np.save(bench.folder / name, random.random((SIDE, SIDE), np.float32) - 0.5)
    for device in bench.devices:
        yield from compare(Tuner(bench, device))
