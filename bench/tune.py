"""Compares `clyoke tune` on gemm with an exhaustive search: its time, and its winner's speed."""

import json
import os
import subprocess
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from harness import Bench, at_once, bench_for, figure, parser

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
    pins: tuple[str, ...]
    # Names the folder in which the drivers keep what they compile.
    cache: str = "shared"

    def call(self, *arguments: object) -> subprocess.CompletedProcess[bytes]:
        cache = self.bench.folder / f"{self.device}-{self.cache}"
        cache.mkdir(exist_ok=True)
        command = [self.bench.program, "tune", "gemm", "a.npy", "b=b.npy", *self.pins, *arguments]
        caches = {"CLYOKE_CACHE": "", "POCL_CACHE_DIR": str(cache), "CUDA_CACHE_PATH": str(cache)}
        return subprocess.run(
            [*map(str, command), "--device", self.device, "--json"],
            cwd=self.bench.folder,
            env=os.environ | caches,
            capture_output=True,
            check=False,
        )

    def tune(self, *arguments: object) -> dict[str, Any]:
        done = self.call(*arguments)
        if done.returncode != 0:
            raise SystemExit(done.stderr.decode(errors="replace"))
        return dict(json.loads(done.stdout)["devices"][0])

    def compile_everything(self) -> None:
        """A slice that holds no valid setting fails, which does no harm."""
        slices: list[list[str]] = [[]]
        for name, values in SLICES[self.device].items():
            if not any(pin.startswith(f"{name}=") for pin in self.pins):
                slices = [[*pins, f"{name}={value}"] for pins in slices for value in values]
        flags = ["--exhaustive", "--sample", ROWS_FOR_COMPILING]
        at_once(partial(self.call, *pins, *flags) for pins in slices)

    def seconds(self, candidate: dict[str, Any], rows: int) -> float:
        """With every value pinned, `tune` times just that setting."""
        timed = self.tune(*pins_of(candidate), "--sample", rows)
        return float(timed["candidates"][0]["seconds"])


def pins_of(candidate: dict[str, Any]) -> list[str]:
    return [f"{name}={value}" for name, value in candidate["values"].items()]


def compare(tuner: Tuner, is_cold: bool) -> None:
    if not is_cold:
        tuner.compile_everything()
    search = (replace(tuner, cache="search") if is_cold else tuner).tune()
    full = tuner.tune("--exhaustive", "--sample", search["sample"])
    rivals = {"default": search["candidates"][0], "tuned": search["winner"], "best": full["winner"]}
    # Each winner owes something to luck, so they are timed afresh, and like settings only once.
    distinct = {" ".join(pins_of(rival)): rival for rival in rivals.values()}
    timed = tuner.bench.medians(
        {key: partial(tuner.seconds, rival, search["sample"]) for key, rival in distinct.items()}
    )
    seconds = {}
    for role, rival in rivals.items():
        key = " ".join(pins_of(rival))
        seconds[role] = timed[key]
        figure(f"gemm, {tuner.device}, {role}", f"{1e3 * timed[key]:.3f} ms, {key}")

    loss = seconds["tuned"] / seconds["best"] - 1
    figure(f"gemm, {tuner.device}, tuned against best", f"{loss:+.1%}", "+5%", loss <= 0.05)
    part = search["wall_s"] / full["wall_s"]
    measured = (
        f"{part:.0%}: {len(search['candidates'])} candidates in {search['wall_s']:.1f} s, "
        f"against {len(full['candidates'])} in {full['wall_s']:.1f} s"
    )
    caches = "empty" if is_cold else "full"
    figure(f"gemm, {tuner.device}, search time, {caches} caches", measured, "25%", part <= 0.25)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--device", choices=["gpu", "cpu"], help="by default, both")
    arguments.add_argument("--side", type=int, default=2048, help="of the square matrices")
    arguments.add_argument(
        "--cold", action="store_true", help="let each search compile for itself, which takes long"
    )
    arguments.add_argument("pins", nargs="*", help="NAME=VALUE, to make the space smaller")
    options = arguments.parse_args()
    with bench_for(options) as bench:
        random = np.random.default_rng(1)
        for name in "ab":
            np.save(bench.folder / name, random.random((options.side,) * 2, np.float32) - 0.5)
        for device in bench.device_types():
            if options.device in (None, device):
                compare(Tuner(bench, device, tuple(options.pins)), options.cold)


if __name__ == "__main__":
    main()
