"""Black-Scholes from Parquet to Parquet and from CSV to CSV, beside pyarrow, Polars and DuckDB.

clyoke is timed as a whole process, and the peers once they are imported.
"""

import importlib.util
import multiprocessing
import os
import shutil
import statistics
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from harness import BENCH, Bench, Timed, on, seconds_of
from table import SECONDS, Rival, Row, speed

ROWS = int(os.environ.get("TABLE_ROWS", "100000000"))
CSV_ROWS = ROWS // 5
KERNEL = BENCH / "jobs" / "tables" / "price.cl"


def call_peer(name: str, *arguments: object) -> float:
    return seconds_of(partial(getattr(importlib.import_module("table_peers"), name), *arguments))


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def has(package: str) -> bool:
    found = importlib.util.find_spec(package) is not None
    if not found:
        print(f"{package} is not installed, so it is left out.", file=sys.stderr)
    return found


class Contest:
    """The peers run in another process, since a child's peak memory starts from its parent's."""

    def __init__(self, bench: Bench, peers: ProcessPoolExecutor) -> None:
        self.bench, self.peers = bench, peers

    def peer(self, name: str, *arguments: object) -> float:
        return self.peers.submit(call_peer, name, *arguments).result()

    def peer_seconds(self, name: str, source: Path, target: Path, *arguments: object) -> float:
        remove(target)
        return self.peer(name, source, target, *arguments)

    def price(self, choice: str, target: Path, *sources: Path) -> Timed:
        remove(target)
        header = ["--header"] if target.suffix == ".csv" else []
        words = [KERNEL, *sources, "rate=0.02", "--columns", "id,price", *header, *on(choice)]
        return self.bench.run(*words, "-o", target)

    def race(
        self, source: Path, target: Path, rows: int, peers: dict[str, Callable[[], float]]
    ) -> tuple[dict[str, float], dict[str, list[Timed]]]:
        """The medians by peer or choice of devices, and clyoke's runs."""
        runs: dict[str, list[Timed]] = {choice: [] for choice in self.bench.choices}

        def seconds(choice: str) -> float:
            runs[choice].append(self.price(choice, target, source))
            return runs[choice][-1].seconds

        rivals = {choice: partial(seconds, choice) for choice in runs} | peers
        for name, measure in rivals.items():
            measure()
            if not name.startswith("pyarrow"):
                self.peer("check_prices", target, rows)
        for earlier in runs.values():
            earlier.clear()
        return self.bench.medians(rivals), runs


def breakdown(name: str, runs: list[Timed]) -> Row:
    timed = min(runs, key=lambda run: run.seconds)
    report = timed.report
    kernels = ", ".join(
        f"{it['type']} {it['kernel_s']:.2f} s in {it['chunks']} chunks" for it in report["devices"]
    )
    return Row(
        f"{name}: where the best run's time went",
        f"start {timed.seconds - timed.steady_seconds:.2f} s, then {timed.steady_seconds:.2f} s: "
        f"reading {report['read_s']:.2f} s, writing {report['write_s']:.2f} s, {kernels}",
    )


def parquet_rows(contest: Contest) -> Iterator[Row]:
    folder = contest.bench.folder
    source, target = folder / "options", folder / "priced.parquet"
    contest.peer("make_parquet", source, ROWS)
    copy = partial(contest.peer_seconds, "copy_with_pyarrow", source, folder / "copy")
    peers: dict[str, Callable[[], float]] = {
        "pyarrow, all": partial(copy, ["id", "spot", "strike", "years", "volatility"]),
        "pyarrow, two": partial(copy, ["id", "spot"]),
    }
    for name in filter(lambda name: has(name.lower()), ["Polars", "DuckDB"]):
        peers[name] = partial(contest.peer_seconds, f"price_with_{name.lower()}", source, target)
    times, runs = contest.race(source, target, ROWS, peers)
    remove(folder / "copy")

    ceiling = Rival("pyarrow reading five columns and writing two", times["pyarrow, two"], 0.8)
    for choice in runs:
        title = f"{ROWS:,} options, Parquet to Parquet, {choice}"
        copying = Rival("pyarrow copying all five", times["pyarrow, all"], 0.8)
        yield speed(title, times[choice], SECONDS, copying, ceiling)
        yield breakdown(choice, runs[choice])
    choice = contest.bench.choices[-1]
    for name in sorted(times.keys() & {"Polars", "DuckDB"}):
        yield speed(f"The same, {choice}", times[choice], SECONDS, Rival(name, times[name], 1))

    peaks = {
        "a tenth of the": contest.price(choice, target, source / "0.parquet").peak_bytes,
        "those": statistics.median(run.peak_bytes for run in runs[choice]),
        "ten times the": contest.price(choice, target, *[source] * 10).peak_bytes,
    }
    yield Row(
        f"Peak memory with {', '.join(peaks)} rows",
        ", ".join(f"{peak / 2**20:.0f}" for peak in peaks.values()) + " MiB",
        "ten times the rows within 20%",
        peaks["ten times the"] <= 1.2 * peaks["those"],
    )
    remove(target)
    remove(source)


def csv_rows(contest: Contest) -> Iterator[Row]:
    source, target = contest.bench.folder / "options.csv", contest.bench.folder / "priced.csv"
    contest.peer("make_csv", source, CSV_ROWS)
    polars = partial(contest.peer_seconds, "price_with_polars", source, target)
    times, runs = contest.race(
        source, target, CSV_ROWS, {"Polars": polars} if has("polars") else {}
    )
    peer = Rival("Polars", times["Polars"], 0.8) if "Polars" in times else None
    for choice in runs:
        yield speed(f"{CSV_ROWS:,} options, CSV to CSV, {choice}", times[choice], SECONDS, peer)
        yield breakdown(choice, runs[choice])


def measure(bench: Bench) -> Iterator[Row]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as peers:
        yield from parquet_rows(Contest(bench, peers))
        yield from csv_rows(Contest(bench, peers))
