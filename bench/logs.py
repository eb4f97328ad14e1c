"""Logs of any length, made from Loghub's samples."""

import itertools
import subprocess
import sys
from pathlib import Path

from harness import CORES, Bench, Timed, on

# In a process of its own, because a child's peak memory starts from its parent's. RapidFuzz
# vectorises over its first list, so both orders are tried. extractOne is slower than either.
RAPIDFUZZ = """
import sys, time
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
lines, entries = (open(name, errors="surrogateescape").read().splitlines() for name in sys.argv[1:3])
def seconds(first, second, axis):
    began = time.perf_counter()
    settings = dict(scorer=Levenshtein.distance, dtype="uint16", workers=int(sys.argv[3]))
    process.cdist(first, second, **settings).argmin(axis)
    return time.perf_counter() - began
seconds(lines[::16], entries, 1)
print(min(seconds(lines, entries, 1), seconds(entries, lines, 0)))
"""

# Enough for nearest to take some seconds.
USUAL_LINES = {"gpu": 20_000_000, "default": 20_000_000, "cpu": 64_000 * CORES}


class Logs:
    def __init__(self, bench: Bench) -> None:
        if bench.loghub is None:
            raise ValueError("this part needs --loghub")
        self.bench = bench
        self.files = sorted(bench.loghub.glob("*.log"))
        self.templates = bench.loghub / "templates.txt"
        self.answers = bench.loghub / "nearest.tsv"
        self.entries = f"entries={self.templates}"

    def repeated(self, count: int) -> Path:
        """The logs, over and over, to `count` lines. Fewer than all are taken evenly from them."""
        path = self.bench.folder / f"{count}.log"
        if not path.exists():
            lines = [line for log in self.files for line in log.read_bytes().splitlines()]
            whole = b"\n".join(lines) + b"\n"
            rest = count % len(lines)
            with path.open("wb") as file:
                file.writelines(itertools.repeat(whole, count // len(lines)))
                file.writelines(lines[i * len(lines) // rest] + b"\n" for i in range(rest))
        return path

    def nearest(self, count: int, device: str) -> Timed:
        lines, result = self.repeated(count), self.bench.folder / f"{device}.tsv"
        return self.bench.run("nearest", lines, self.entries, *on(device), output=result)

    def seconds(self, count: int, device: str) -> float:
        return self.nearest(count, device).seconds

    def rapidfuzz_seconds(self, count: int) -> float:
        """Of `process.cdist` alone, on all cores and after a warm-up."""
        arguments = [self.repeated(count), self.templates, CORES]
        command = [sys.executable, "-c", RAPIDFUZZ, *map(str, arguments)]
        return float(subprocess.check_output(command))
