"""Measures a sweep beside its members run one after another, and the memory of a long loop."""

from pathlib import Path

from harness import BENCH, Bench, Timed, bench_for, figure, on, parser

PARTS = ["sweep", "memory"]
ORBITS = BENCH / "jobs" / "orbits"
MEMBERS = 64


def sweep(bench: Bench, settings: list[str]) -> None:
    members, alone = bench.folder / "members", bench.folder / "alone"
    singles: list[Timed] = []
    same: list[bool] = []

    def sweep_seconds() -> float:
        run = bench.run(ORBITS, *settings, "--sweep", f"c=-1.9:-1.4:{MEMBERS}", "-o", f"{members}/")
        return MEMBERS / run.steady_rate

    def single_seconds() -> float:
        """Only the stepping counts, as if starting a member and saving it took no time."""
        rows = (members / "members.tsv").read_text().splitlines()[1:]
        member, c = rows[(len(singles) + 1) * 21 % MEMBERS].split("\t")
        singles.append(bench.run(ORBITS, *settings, f"c={c}", "-o", f"{alone}/"))
        same.append(saved_in(alone) == saved_in(members / member))
        return float(singles[-1].report["stepping_s"])

    seconds = bench.medians({"sweep": sweep_seconds, "single": single_seconds})
    kernel = seconds["single"] / singles[0].report["steps"]
    figure("a member's kernel", f"{kernel * 1e6:,.0f} us", "100 us or more", kernel >= 100e-6)
    in_turn = MEMBERS * seconds["single"]
    times = in_turn / seconds["sweep"]
    measured = f"{seconds['sweep']:.3f} s, against {in_turn:.3f} s in turn: {times:.1f} x sooner"
    figure(f"a sweep of {MEMBERS} members", measured, "3 x", times >= 3)
    figure("members that equal a single run", f"{sum(same)} of {len(same)} tried", "all", all(same))


def saved_in(folder: Path) -> bytes:
    return (folder / "x.npy").read_bytes()


def memory(bench: Bench, device: str, steps: int) -> None:
    counts = (steps // 10, steps)
    small, large = (
        bench.run(ORBITS, "rounds=1", f"steps={count}", *on(device)).peak_bytes / 2**20
        for count in counts
    )
    name = f"peak memory, {counts[0]:,} and {counts[1]:,} steps"
    figure(name, f"{small:.0f} and {large:.0f} MiB", "within 8 MiB", large < small + 8)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments.add_argument("--points", type=int, default=4096, help="work-items of a member")
    arguments.add_argument("--steps", type=int, default=400, help="steps of a member")
    arguments.add_argument("--long-steps", type=int, default=1_000_000)
    options = arguments.parse_args()
    with bench_for(options) as bench:
        device = bench.device_types()[0]
        settings = [f"points={options.points}", *on(device)]
        bench.run(ORBITS, *settings, "steps=1")
        print(f"# {options.points:,} work-items a member, on the {device}")
        if "sweep" in options.parts:
            sweep(bench, [*settings, f"steps={options.steps}"])
        if "memory" in options.parts:
            memory(bench, device, options.long_steps)


if __name__ == "__main__":
    main()
