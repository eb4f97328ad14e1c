"""The rows of the part `simd`, from the seconds of each kernel in each column."""

from collections.abc import Iterator
from statistics import geometric_mean

from table import Row, duration, rounded

# The kernels that a driver gains most on by running work-items side by side.
FIVE = ["bs", "mandel", "hash", "nbody", "stencil"]

Times = dict[str, dict[str, float]]


def kernel_row(name: str, seconds: dict[str, float], labels: dict[str, str]) -> Row:
    ours = seconds["clyoke"]
    peers = [
        f"{rounded(theirs / ours)} x {labels[column]} ({duration(theirs)})"
        for column, theirs in seconds.items()
        if column != "clyoke"
    ]
    return Row(name, duration(ours), peer=", ".join(peers))


def summary(times: Times, isa: str) -> Iterator[Row]:
    """Leaves out what lacks its kernels or columns."""
    columns = next(iter(times.values())).keys()
    before, was = ("old", "the old clyoke") if "old" in columns else ("unwidened", "unwidened")

    def gain(name: str, *peers: str) -> float:
        return min(times[name][peer] for peer in peers) / times[name]["clyoke"]

    def row(what: str, ratio: float, peer: str, least: float | None) -> Row:
        target = f"{least:g} x" if least else ""
        return Row(
            f"{what}, {isa}", "", target, ratio >= (least or 0), f"{rounded(ratio)} x {peer}"
        )

    everything = list(times)
    means = [
        (everything, ["ispc"], "ISPC", 0.9),
        (everything, ["intel", before], f"the faster of Intel's runtime and {was}", 1),
        (everything, [before], was, None),
        (everything, ["numba"], "Numba", None),
        (FIVE, [before], was, 9),
        (FIVE, ["numba"], "Numba", 9),
    ]
    for names, peers, label, least in means:
        if len(names) > 1 and set(names) <= times.keys() and set(peers) <= columns:
            which = ", ".join(names) if names is FIVE else f"{len(names)} kernels"
            mean = geometric_mean(gain(name, *peers) for name in names)
            yield row(f"geometric mean of {which}", mean, label, least)
    for peer, label, floor in (("ispc", "ISPC", 0.6), (before, was, 0.95)):
        if peer in columns and len(times) > 1:
            ratio, name = min((gain(name, peer), name) for name in times)
            yield row(f"the worst kernel, {name}", ratio, label, floor)
    if "mix64" in times and before in columns and isa == "avx512":
        yield row("a serial chain, mix64", gain("mix64", before), was, 25)


def start_up_row(name: str, ours: tuple[float, float], unwidened: tuple[float, float]) -> Row:
    """Each pair is cold, then warm. The difference of two warm starts is noise up to 10%."""
    is_met = ours[0] <= unwidened[0] + 0.5 and ours[1] <= unwidened[1] * 1.1
    measured, peer = (" and ".join(map(duration, pair)) for pair in (ours, unwidened))
    target = "at most 0.5 s more, and no more"
    return Row(f"{name}: cold and warm start", measured, target, is_met, f"unwidened: {peer}")
