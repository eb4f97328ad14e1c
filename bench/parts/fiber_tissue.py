"""The time per step of fiber-tissue in float, beside Myokit's FiberTissueSimulation.

Needs `pip install myokit`, which compiles C as it runs: a compiler, and the headers and libraries
of Python and OpenCL.
"""

import contextlib
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

import myokit  # type: ignore[import-not-found, import-untyped, unused-ignore]
from harness import Bench, on
from table import SECONDS, Rival, Row, speed

FIBER_CELLS = 128
MYOKIT_SECONDS = 0.5

PARAMETERS = {
    "mitchell-schaeffer": {"g_fiber": 2, "gx": 0.5, "gy": 0.25, "g_junction": 2, "dt": 1 / 32},
    "beeler-reuter": {"g_fiber": 9, "gx": 1, "gy": 0.5, "g_junction": 9, "dt": 1 / 128},
}

# A cell's states, and an estimate of the instructions in its step: 8 for an exponential, 4 for a
# division and 1 for a multiply-add.
STATES = {"mitchell-schaeffer": 2, "beeler-reuter": 8}
INSTRUCTIONS = {"mitchell-schaeffer": 24, "beeler-reuter": 300}

MYOKIT_INPUTS = """
[cell]
time = 0 bind time
pace = 0 bind pace
i_diff = 0 bind diffusion_current
    in [1/ms]
"""

MYOKIT_MODELS = {
    "mitchell-schaeffer": f"""[[model]]
cell.V = 0
cell.h = 1
{MYOKIT_INPUTS}
dot(V) = h * V * V * (1 - V) / 0.3 - V / 6 + 0.5 * pace - i_diff
    in [1]
    label membrane_potential
dot(h) = if(V < 0.13, (1 - h) / 120, -h / 150)
""",
    "beeler-reuter": f"""[[model]]
cell.V = -84.622
cell.Ca = 2e-7
cell.m = 0.01
cell.h = 0.99
cell.j = 0.98
cell.d = 0.003
cell.f = 0.99
cell.x = 0.0004
{MYOKIT_INPUTS}
dot(V) = -(IK1 + Ix1 + INa + Isi - 25 * pace + i_diff)
    in [mV]
    label membrane_potential
INa = (4 * m * m * m * h * j + 0.003) * (V - 50)
Isi = 0.09 * d * f * (V + 82.3 + 13.0287 * log(Ca))
IK1 = 0.35 * (4 * (exp(0.04 * (V + 85)) - 1) / (exp(0.08 * (V + 53)) + exp(0.04 * (V + 53)))
    + 0.2 * if(V == -23, 25, (V + 23) / (1 - exp(-0.04 * (V + 23)))))
Ix1 = 0.8 * x * (exp(0.04 * (V + 77)) - 1) / exp(0.04 * (V + 35))
dot(Ca) = -1e-7 * Isi + 0.07 * (1e-7 - Ca)
dot(m) = (if(V == -47, 10, (V + 47) / (1 - exp(-0.1 * (V + 47)))) * (1 - m)
    - 40 * exp(-0.056 * (V + 72)) * m)
dot(h) = 0.126 * exp(-0.25 * (V + 77)) * (1 - h) - 1.7 / (1 + exp(-0.082 * (V + 22.5))) * h
dot(j) = (0.055 * exp(-0.25 * (V + 78)) / (1 + exp(-0.2 * (V + 78))) * (1 - j)
    - 0.3 / (1 + exp(-0.1 * (V + 32))) * j)
dot(d) = (0.095 * exp(-0.01 * (V - 5)) / (1 + exp(-0.072 * (V - 5))) * (1 - d)
    - 0.07 * exp(-0.017 * (V + 44)) / (1 + exp(0.05 * (V + 44))) * d)
dot(f) = (0.012 * exp(-0.008 * (V + 28)) / (1 + exp(0.15 * (V + 28))) * (1 - f)
    - 0.0065 * exp(-0.02 * (V + 30)) / (1 + exp(-0.2 * (V + 30))) * f)
dot(x) = (0.0005 * exp(0.083 * (V + 50)) / (1 + exp(0.057 * (V + 50))) * (1 - x)
    - 0.0013 * exp(-0.06 * (V + 20)) / (1 + exp(-0.04 * (V + 20))) * x)
""",
}


@dataclass(frozen=True)
class Case:
    device: str
    model: str
    side: int
    steps: int
    least_speedup: float


CASES = [
    Case("gpu", "mitchell-schaeffer", 256, 200_000, 12),
    Case("gpu", "beeler-reuter", 256, 200_000, 12),
    Case("gpu", "mitchell-schaeffer", 2048, 10_000, 1.8),
    Case("gpu", "beeler-reuter", 2048, 4_000, 2),
    Case("cpu", "mitchell-schaeffer", 256, 8_000, 3),
    Case("cpu", "beeler-reuter", 256, 4_000, 10),
]


def clyoke_step_seconds(bench: Bench, case: Case, steps: int) -> float:
    settings = PARAMETERS[case.model] | {"fiber_nx": FIBER_CELLS, "nx": case.side, "ny": case.side}
    return bench.run(
        "fiber-tissue",
        f"model={case.model}",
        "precision=float",
        f"steps={steps}",
        *(f"{name}={value}" for name, value in settings.items()),
        *on(case.device),
        *("-o", f"fiber_v={bench.folder / 'fiber_v.npy'}"),
    ).step_seconds


class Stopwatch(myokit.ProgressReporter):  # type: ignore[misc]
    """Times a run from its first report of progress, and ends it once that is long enough.

    Myokit waits for the device before each report. Its set-up is thus left out.
    """

    def __init__(self) -> None:
        super().__init__()
        self.marks: list[tuple[float, float]] = []

    def update(self, progress: float) -> bool:
        self.marks.append((time.perf_counter(), progress))
        return self.marks[-1][0] - self.marks[0][0] < MYOKIT_SECONDS

    def seconds_for_whole_run(self) -> float:
        (began, first), (ended, last) = self.marks[0], self.marks[-1]
        return (ended - began) / (last - first)


@cache
def myokit_simulation(case: Case) -> myokit.FiberTissueSimulation:
    """Kept, since making one compiles C for seconds."""
    model = myokit.parse_model(MYOKIT_MODELS[case.model])
    given = PARAMETERS[case.model]
    return myokit.FiberTissueSimulation(
        model,
        model,
        myokit.pacing.blocktrain(period=0, duration=2),
        ncells_fiber=(FIBER_CELLS, 1),
        ncells_tissue=(case.side, case.side),
        g_fiber=(given["g_fiber"], given["g_fiber"]),
        g_tissue=(given["gx"], given["gy"]),
        g_fiber_tissue=given["g_junction"],
        dt=given["dt"],
        precision=myokit.SINGLE_PRECISION,
    )


def myokit_step_seconds(case: Case, device_name: str) -> float:
    """For the same problem on the same device, with nothing logged."""
    simulation = myokit_simulation(case)
    simulation.reset()
    # The official way to choose a device would overwrite the user's settings file.
    myokit.OpenCL.load_selection_bytes = lambda: (None, device_name.encode())
    steps = 1_000_000
    duration = steps * PARAMETERS[case.model]["dt"]
    stopwatch = Stopwatch()
    with contextlib.suppress(myokit.SimulationCancelledError):
        simulation.run(duration, myokit.LOG_NONE, myokit.LOG_NONE, duration, progress=stopwatch)
    return stopwatch.seconds_for_whole_run() / steps


def ceiling_of(bench: Bench, case: Case) -> Rival:
    """A step takes no less than touching the state, nor than its arithmetic."""
    cells = case.side**2
    update = bench.figures("ceilings", case.device, "update", 4 * STATES[case.model] * cells)
    peak = bench.figures("ceilings", case.device, "arithmetic")["multiply_adds"]
    return max(
        Rival("a launch that only touches the state", update["seconds"]),
        Rival("bare multiply-adds", INSTRUCTIONS[case.model] * cells / peak),
        key=lambda ceiling: ceiling.value,
    )


def compare(bench: Bench, case: Case) -> Row:
    # Only a long run is fused. A driver may finish compiling that only as the second run launches it.
    for _ in range(2):
        clyoke_step_seconds(bench, case, case.steps)
    peer_seconds = partial(myokit_step_seconds, case, bench.devices[case.device]["name"])
    # In a process of its own: once one has used OpenCL, its children may not find every driver.
    with ProcessPoolExecutor(1) as child:
        seconds = bench.medians(
            {
                "own": partial(clyoke_step_seconds, bench, case, case.steps),
                "peer": lambda: child.submit(peer_seconds).result(),
            }
        )
    name = f"fiber-tissue, {case.device}, {case.model}, {case.side} x {case.side}: a step"
    peer = Rival("Myokit", seconds["peer"], case.least_speedup)
    return speed(name, seconds["own"], SECONDS, peer, ceiling_of(bench, case))


def measure(bench: Bench) -> Iterator[Row]:
    return (compare(bench, case) for case in CASES if case.device in bench.devices)
