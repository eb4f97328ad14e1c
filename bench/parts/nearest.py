"""nearest beside RapidFuzz, from the start of the process to its end."""

import itertools
import statistics
from collections.abc import Iterator
from functools import partial

from harness import CORES, Bench, Timed, at_once, on
from logs import USUAL_LINES, Logs
from table import LINES, Rival, Row, growth, speed, tally


def answers(logs: Logs) -> Row:
    def is_right(device: str, chunk: list[str]) -> bool:
        result = logs.bench.folder / f"{device}{''.join(chunk)}.tsv"
        logs.bench.run("nearest", *logs.files, logs.entries, *on(device), *chunk, output=result)
        return result.read_bytes() == logs.answers.read_bytes()

    ways = itertools.product(logs.bench.choices, [[], ["--chunk", "97"], ["--chunk", "5000"]])
    same = at_once(partial(is_right, *way) for way in ways)
    return tally("nearest: runs with RapidFuzz's answers", same)


def kernel_rate(run: Timed) -> float:
    return float(sum(d["records"] / d["kernel_s"] for d in run.report["devices"] if d["records"]))


def beside_rapidfuzz(logs: Logs, device: str) -> Row:
    count, sample = USUAL_LINES[device], 4000 * CORES
    runs: list[Timed] = []

    def own_rate() -> float:
        runs.append(logs.nearest(count, device))
        return count / runs[-1].seconds

    rate = logs.bench.medians(
        {"own": own_rate, "peer": lambda: sample / logs.rapidfuzz_seconds(sample)}
    )
    return speed(
        f"nearest, {device}, {count:,} lines",
        rate["own"],
        LINES,
        Rival("RapidFuzz", rate["peer"], 8 if device == "cpu" else 200),
        Rival("its kernels alone", statistics.median(map(kernel_rate, runs))),
    )


def memory(logs: Logs, device: str, remark: str) -> Row:
    small, large = (logs.nearest(lines, device).peak_bytes for lines in (2_000_000, 20_000_000))
    return growth(f"nearest: peak memory, 2 and 20 million lines{remark}", small, large)


def measure(bench: Bench) -> Iterator[Row]:
    logs = Logs(bench)
    yield answers(logs)
    # The drivers compile again for larger ranges.
    for device in bench.devices:
        logs.nearest(USUAL_LINES[device] // 10, device)
    widest = bench.choices[-1]
    for device in dict.fromkeys([widest, *bench.devices.keys() - {"gpu"}]):
        yield beside_rapidfuzz(logs, device)
    yield memory(logs, widest, "")
    if widest == "default":
        # Unless it is named, the CPU may stay closed for the shorter run.
        yield memory(logs, "gpu,cpu", ", with both devices named")
