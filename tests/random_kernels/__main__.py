"""Tests clyoke on random kernels, against plain launches. See docs/testing.md."""

import argparse
import multiprocessing
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from generate import generate
from opencl import DriverError
from trial import Outcome, Settings, try_seeds

BUILD = Path(__file__).resolve().parents[2] / "build"


def parse_seeds(text):
    first, _, end = text.partition(":")
    return range(int(first), int(end or int(first) + 1))


def parse_options():
    parser = argparse.ArgumentParser(prog="random_kernels", description=__doc__)
    add = parser.add_argument
    add("seeds", nargs="+", type=parse_seeds, help="such as 17, or 0:100 for 0 to 99")
    add("--clyoke", type=Path, default=os.environ.get("CLYOKE", BUILD / "clyoke"))
    add("--device", help="as for clyoke")
    add("--platform", help="as for clyoke")
    add("--oracle", default="0:0", help="the id of the device for plain launches, or oclgrind")
    checks = ["runs", "footprints", "widening", "generator"]
    add("--only", choices=checks, help="leave out the other checks")
    add("--quick", action="store_true", help="have PoCL build without optimising")
    add("--workers", type=int, default=len(os.sched_getaffinity(0)))
    add("--together", type=int, default=40, help="how many seeds share a process")
    add("--seconds", type=float, default=float("inf"), help="start no more seeds after this time")
    add("--keep", type=Path, default=BUILD / "random-kernels", help="the folder for failures")
    add("--show", action="store_true", help="only print the kernels")
    return parser.parse_args()


def settings_of(options):
    selection = ["--device", options.device] if options.device else []
    selection += ["--platform", options.platform] if options.platform else []
    return Settings(
        clyoke=options.clyoke.resolve(),
        selection=selection,
        oracle=options.oracle,
        checks_runs=options.only in (None, "runs"),
        checks_footprints=options.only in (None, "footprints"),
        only_widening=options.only == "widening",
        is_quick=options.quick,
        folder=options.keep.resolve(),
    )


def try_apart(settings, seeds):
    """If the oracle's driver crashes or rejects a source, halving finds the seed."""
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
            return child.submit(try_seeds, settings, seeds).result()
    except (BrokenProcessPool, DriverError) as error:
        if len(seeds) == 1:
            return [Outcome(seeds[0], [f"oracle: {error}"])]
        half = len(seeds) // 2
        return try_apart(settings, seeds[:half]) + try_apart(settings, seeds[half:])


def main():
    options = parse_options()
    seeds = [seed for seeds in options.seeds for seed in seeds]
    if options.show:
        for case in map(generate, seeds):
            print(f"// {' '.join(case.options)}\n{case.source}{case.job_file}")
        return
    settings, began = settings_of(options), time.monotonic()
    size = min(options.together, -(-len(seeds) // options.workers))

    def try_part(at):
        is_late = time.monotonic() - began > options.seconds
        return [] if is_late else try_apart(settings, seeds[at : at + size])

    counts = Counter()
    with ThreadPoolExecutor(options.workers) as pool:
        for outcomes in pool.map(try_part, range(0, len(seeds), size)):
            for outcome in outcomes:
                for problem in outcome.problems:
                    print(f"seed {outcome.seed} FAILED: {problem}", flush=True)
                if outcome.needlessly_whole:
                    print(f"seed {outcome.seed} ran whole: {outcome.needlessly_whole}", flush=True)
                counts.update(outcome.tally)
                counts.update(kernels=1, failed=len(outcome.problems) > 0)
                counts["meant to stream, but whole"] += bool(outcome.needlessly_whole)
    for what, count in sorted(counts.items()):
        print(f"{count:7} {what}")
    print(f"That took {time.monotonic() - began:.0f} s.")
    if counts["failed"] or counts["meant to stream, but whole"]:
        print(f"Each seed above has a folder in {settings.folder}.")
    sys.exit(1 if counts["failed"] else 0)


if __name__ == "__main__":
    main()
