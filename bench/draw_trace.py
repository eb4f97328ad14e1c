"""Draws a file that `--trace` wrote, for the manual."""

import argparse
import json
from pathlib import Path

from matplotlib import pyplot
from matplotlib.patches import Patch

COLOURS = {
    "open": "#bbbbbb",
    "compile": "#777777",
    "read": "#009e73",
    "upload": "#e69f00",
    "kernel": "#0072b2",
    "download": "#d55e00",
    "write": "#cc79a7",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()

    events = json.loads(options.trace.read_text())["traceEvents"]
    names = {e.get("tid", e["pid"]): e["args"]["name"] for e in events if e["ph"] == "M"}
    spans = [event for event in events if event["ph"] == "X"]
    rows = sorted({(span["pid"], names[span["tid"]]) for span in spans})

    figure, axes = pyplot.subplots(figsize=(11, 0.3 * len(rows) + 1.2), layout="constrained")
    for span in spans:
        row = rows.index((span["pid"], names[span["tid"]]))
        stretch = (span["ts"] / 1e6, max(span["dur"] / 1e6, 0.0005))
        axes.broken_barh([stretch], (row - 0.4, 0.8), facecolor=COLOURS[span["cat"]])
    axes.set_yticks(range(len(rows)), [f"{names[pid][:22]}: {row}" for pid, row in rows])
    axes.invert_yaxis()
    axes.set_xlabel("seconds")
    legend = [Patch(color=colour, label=name) for name, colour in COLOURS.items()]
    figure.legend(handles=legend, loc="outside upper center", ncols=len(legend), frameon=False)
    figure.savefig(options.picture, dpi=100)


if __name__ == "__main__":
    main()
