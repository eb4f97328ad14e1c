"""Work for which another tool is the better choice. Times are of whole processes."""

import subprocess
import sys
from collections.abc import Iterator, Sequence

from harness import BENCH, Bench, on, seconds_of
from logs import Logs
from table import SECONDS, Rival, Row, speed

NUMPY = "import sys, numpy; (numpy.fromfile(sys.argv[1], 'u1') ^ 1).tofile(sys.stdout.buffer)"


def compare(
    bench: Bench, name: str, arguments: Sequence[object], peer: str, command: Sequence[object]
) -> Row:
    result = bench.folder / "result"

    def own_seconds() -> float:
        return bench.run(*arguments, *on(bench.choices[-1]), output=result).seconds

    def run_peer() -> bytes:
        return subprocess.check_output(list(map(str, command)))

    own_seconds()
    if result.read_bytes() != run_peer():
        raise ValueError(f"{name}: clyoke and {peer} disagree")
    seconds = bench.medians({"own": own_seconds, "peer": lambda: seconds_of(run_peer)})
    return speed(name, seconds["own"], SECONDS, Rival(peer, seconds["peer"]))


def measure(bench: Bench) -> Iterator[Row]:
    logs = Logs(bench)
    small = logs.repeated(8000)
    command = [sys.executable, "-c", NUMPY, small]
    yield compare(bench, "xor of 1 MB", ["xor", small, "key=1"], "a NumPy script", command)

    lines = logs.repeated(8_000_000)
    name = f"counting the lines with a word, {lines.stat().st_size / 1e9:.1f} GB"
    arguments = [BENCH / "jobs" / "literal", lines]
    yield compare(bench, name, arguments, "ripgrep", ["rg", "-c", "-F", "Exception", lines])
