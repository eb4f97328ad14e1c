"""What --top costs a kernel that does next to nothing, beside saving or discarding its results."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import BENCH, Bench, on
from table import Rival, Row, Unit, rounded, speed

ROWS = 100_000_000
RATE = Unit(lambda rate: f"{rounded(rate / 1e6)} million rows/s")
QUERIES = {
    "--top 20 --by y": ["--top", "20", "--by", "y"],
    "--top 20 --by 'abs(y - 2)'": ["--top", "20", "--by", "abs(y - 2)"],
    "--top 20 --by y --where 'y < 2'": ["--top", "20", "--by", "y", "--where", "y < 2"],
    "--top 20 --by line, which rises": ["--top", "20", "--by", "line"],
    "--top 100000 --by y": ["--top", "100000", "--by", "y"],
}


def measure(bench: Bench) -> Iterator[Row]:
    values = bench.folder / "x.npy"
    np.save(values, np.random.default_rng(1).random(ROWS, np.float32))

    def rate(device: str, query: list[str], output: str = "/dev/null") -> float:
        job = [BENCH / "jobs/plain/scale.cl", values, *on(device)]
        return bench.run(*job, *query, "-o", output).steady_rate

    for device in bench.devices:
        rate(device, [])
        rivals = {name: partial(rate, device, query) for name, query in QUERIES.items()}
        rivals["discard"] = partial(rate, device, [])
        rivals["save"] = partial(rate, device, [], str(bench.folder / "y.npy"))
        rates = bench.medians(rivals)
        peer = Rival("saving all rows", rates.pop("save"))
        ceiling = Rival("discarding them", rates.pop("discard"))
        for name, value in rates.items():
            yield speed(f"{name}, {device}", value, RATE, peer, ceiling)
