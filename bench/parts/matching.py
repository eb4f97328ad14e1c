"""What nearest's options and further columns cost, beside its default."""

from collections.abc import Iterator
from functools import partial

from harness import Bench, at_once, on
from logs import USUAL_LINES, Logs
from table import LINES, Rival, Row, speed

OPTIONS = [
    "",
    "ignore_case=true",
    "skip_same_line=true",
    "k=3",
    "--columns entry,distance,similarity,match",
    "--top 20 --by 1-similarity --columns line,text",
]


def measure(bench: Bench) -> Iterator[Row]:
    logs, device = Logs(bench), bench.main_device
    lines = logs.repeated(USUAL_LINES[device] // 5)

    def rate(options: str) -> float:
        return bench.run("nearest", lines, logs.entries, *on(device), *options.split()).steady_rate

    rivals = {options: partial(rate, options) for options in OPTIONS}
    at_once(rivals.values())
    rates = bench.medians(rivals)
    default = Rival("the default", rates.pop(""))
    for options, value in rates.items():
        yield speed(f"nearest {options}, {device}", value, LINES, ceiling=default)
