"""A sweep beside its members run one after another, and the memory of a long loop."""

from collections.abc import Iterator
from pathlib import Path

from harness import BENCH, Bench, Timed, on
from table import SECONDS, Rival, Row, duration, growth, speed, tally

ORBITS = BENCH / "jobs" / "orbits"
MEMBERS = 64
# The work-items and steps of a member. On a GPU, that fills under a tenth of it.
SIZES = {"gpu": ["points=4096", "steps=400"], "cpu": ["points=64", "steps=100", "rounds=4096"]}


def saved_in(folder: Path) -> bytes:
    return (folder / "x.npy").read_bytes()


def sweep(bench: Bench, device: str) -> Iterator[Row]:
    settings = [*SIZES[device], *on(device)]
    members, alone = bench.folder / "members", bench.folder / "alone"
    singles: list[Timed] = []
    same: list[bool] = []

    def sweep_seconds() -> float:
        values = f"c=-1.9:-1.4:{MEMBERS}"
        return bench.run(ORBITS, *settings, "--sweep", values, "-o", f"{members}/").steady_seconds

    def seconds_in_turn() -> float:
        """Only the stepping counts, as if starting a member and saving it took no time."""
        rows = (members / "members.tsv").read_text().splitlines()[1:]
        member, c = rows[(len(singles) + 1) * 21 % MEMBERS].split("\t")
        singles.append(bench.run(ORBITS, *settings, f"c={c}", "-o", f"{alone}/"))
        same.append(saved_in(alone) == saved_in(members / member))
        return MEMBERS * float(singles[-1].report["stepping_s"])

    bench.run(ORBITS, *settings)
    seconds = bench.medians({"sweep": sweep_seconds, "in turn": seconds_in_turn})
    name = f"a sweep, {device}, {MEMBERS} members with steps of {duration(singles[0].step_seconds)}"
    in_turn = Rival("one after another", seconds["in turn"], 3 if device == "gpu" else None)
    yield speed(name, seconds["sweep"], SECONDS, in_turn)
    yield tally("a sweep: members tried that equal a single run", same)


def measure(bench: Bench) -> Iterator[Row]:
    device = bench.main_device
    yield from sweep(bench, device)
    small, large = (
        bench.run(ORBITS, SIZES[device][0], "rounds=1", f"steps={steps}", *on(device)).peak_bytes
        for steps in (100_000, 1_000_000)
    )
    yield growth("a loop: peak memory, 100,000 and 1,000,000 steps", small, large)
