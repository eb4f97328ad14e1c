"""Whether `clyoke bench` names the right limit, and agrees with another clock."""

import json
import os
import subprocess
from collections.abc import Iterator
from unittest.mock import patch

from harness import Bench, on
from logs import USUAL_LINES, Logs
from table import Row, duration

SLOW_PIPE = "for i in $(seq 40); do head -c 100000 /dev/zero; sleep 0.05; done"


def limit_of_slow_pipe(bench: Bench) -> str:
    command = [str(bench.program), "bench", "xor", "key=1", *on(bench.main_device), "--json"]
    with subprocess.Popen(["sh", "-c", SLOW_PIPE], stdout=subprocess.PIPE) as source:
        return str(json.loads(subprocess.check_output(command, stdin=source.stdout))["limit"])


def measure(bench: Bench) -> Iterator[Row]:
    logs, device = Logs(bench), bench.main_device
    count = USUAL_LINES[device] // 4
    lines = logs.repeated(count)

    def limit(*arguments: object) -> str:
        return str(bench.ask("bench", *arguments, *on(device), "--repeats", 1)["limit"])

    grid = ["fiber-tissue", "nx=16", "ny=16"]
    with patch.dict(os.environ, CLYOKE_FUSE="never"):
        unfused = limit(*grid, "steps=100000")
    # On a CPU, the grid has a work-group for each core.
    fused_limit = "too few work-items" if device == "gpu" else "the kernel"
    named = {
        "nearest": (limit("nearest", lines, logs.entries), ["the kernel"]),
        "100 lines": (limit("nearest", logs.repeated(100), logs.entries), ["start-up"]),
        "a 16 x 16 grid in plain launches": (unfused, ["launch overhead"]),
        "the same with its steps fused": (limit(*grid, "steps=1000000"), [fused_limit]),
        "xor from a slow pipe": (limit_of_slow_pipe(bench), ["reading"]),
    }
    if device == "gpu":
        named["xor"] = (limit("xor", *[lines] * 32, "key=1"), ["the bus", "reading"])
    for name, (said, right) in named.items():
        yield Row(f"bench, {device}: the limit of {name}", said, " or ".join(right), said in right)

    def own_total() -> float:
        figures = bench.ask("bench", "nearest", lines, logs.entries, *on(device), "--repeats", 1)
        return float(figures["runs"][0]["total_s"]["median"])

    def outside_total() -> float:
        """Throws the results away, as `bench` does."""
        return bench.run("nearest", lines, logs.entries, *on(device)).seconds

    seconds = bench.medians({"own": own_total, "outside": outside_total})
    measured = f"{duration(seconds['own'])} against {duration(seconds['outside'])}"
    is_met = abs(seconds["own"] / seconds["outside"] - 1) <= 0.05
    yield Row("bench: its total, against an outside clock", measured, "within 5%", is_met)
