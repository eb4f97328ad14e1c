"""Draws the first table of docs/performance.md as docs/headlines.png."""

from itertools import dropwhile, takewhile
from pathlib import Path

from matplotlib import pyplot

DOCS = Path(__file__).resolve().parents[1] / "docs"
FASTER, SLOWER = "#0072b2", "#d55e00"


def headlines() -> list[tuple[str, float]]:
    """Each row's label, and the least of its ratios."""
    lines = (DOCS / "performance.md").read_text().splitlines()
    table = takewhile(bool, dropwhile(lambda line: not line.startswith("|"), lines))
    rows = [[cell.strip() for cell in line.replace("`", "").split("|")[1:]] for line in table]
    return [(f"{work}\nbeside {peer}", float(least)) for work, peer, least, *_ in rows[2:]]


def main() -> None:
    labels, ratios = zip(*headlines()[::-1], strict=True)
    figure, axes = pyplot.subplots(figsize=(8, 0.5 * len(ratios) + 0.8), layout="constrained")
    colours = [FASTER if ratio >= 1 else SLOWER for ratio in ratios]
    axes.barh(labels, [ratio - 1 for ratio in ratios], 0.6, left=1, color=colours)
    for place, ratio in enumerate(ratios):
        axes.text(1.06 * max(ratio, 1), place, f"{ratio:g}×", va="center")
    axes.set_xscale("log")
    axes.set_xlim(0.5, 2 * max(ratios))
    axes.set_xticks([1, 10, 100], ["1×", "10×", "100×"])
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlabel("clyoke's speed over the peer's")
    axes.tick_params(axis="y", labelsize=9, length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.savefig(DOCS / "headlines.png", dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    main()
