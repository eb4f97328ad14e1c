"""fiber-tissue against its equations in NumPy."""

import shutil

import numpy as np
import pytest
from conftest import ONE_DEVICE, ROOT, WITH_GPU
from numpy import exp

JOB = "fiber-tissue"
GRIDS = ("fiber", "tissue")


def mitchell_schaeffer(v, h, pace):
    return [
        h * v**2 * (1 - v) / 0.3 - v / 6 + 0.5 * pace,
        np.where(v < 0.13, (1 - h) / 120, -h / 150),
    ]


def ramp(u):
    return np.divide(u, -np.expm1(-u), out=np.ones_like(u), where=u != 0)


def beeler_reuter(v, ca, m, h, j, d, f, x, pace):
    def e(slope, shift):
        return exp(slope * (v + shift))

    i_na = (4 * m**3 * h * j + 0.003) * (v - 50)
    i_si = 0.09 * d * f * (v + 82.3 + 13.0287 * np.log(ca))
    i_k1 = 0.35 * (4 * (e(0.04, 85) - 1) / (e(0.08, 53) + e(0.04, 53)) + 5 * ramp(0.04 * (v + 23)))
    i_x1 = 0.8 * x * (e(0.04, 77) - 1) / e(0.04, 35)
    gates = [
        (m, 10 * ramp(0.1 * (v + 47)), 40 * e(-0.056, 72)),
        (h, 0.126 * e(-0.25, 77), 1.7 / (1 + e(-0.082, 22.5))),
        (j, 0.055 * e(-0.25, 78) / (1 + e(-0.2, 78)), 0.3 / (1 + e(-0.1, 32))),
        (d, 0.095 * e(-0.01, -5) / (1 + e(-0.072, -5)), 0.07 * e(-0.017, 44) / (1 + e(0.05, 44))),
        (f, 0.012 * e(-0.008, 28) / (1 + e(0.15, 28)), 0.0065 * e(-0.02, 30) / (1 + e(-0.2, 30))),
        (x, 5e-4 * e(0.083, 50) / (1 + e(0.057, 50)), 0.0013 * e(-0.06, 20) / (1 + e(-0.04, 20))),
    ]
    return [
        25 * pace - (i_k1 + i_x1 + i_na + i_si),
        -1e-7 * i_si + 0.07 * (1e-7 - ca),
        *(a * (1 - y) - b * y for y, a, b in gates),
    ]


def nagumo(v, pace):
    return [4 * v * (1 - v) * (v - 0.1) + pace]


NAGUMO_SOURCE = """
enum { V, STATES };
constant REAL RESTING[STATES] = {0};

static void cell_rates(const Vector* y, Vector pace, Vector i_diff, Vector* rate) {
  rate[V] = 4 * y[V] * (1 - y[V]) * (y[V] - R(0.1)) + pace - i_diff;
}
"""

# Each model's rates and resting state, and parameters under which a wave enters the tissue.
UNITLESS = {"g_fiber": 2, "gx": 0.5, "gy": 0.25, "g_junction": 1.5, "dt": 0.03, "threshold": 0.5}
IN_MV = {"g_fiber": 9, "gx": 1, "gy": 0.5, "g_junction": 7, "dt": 0.01, "threshold": -30}
MODELS = {
    "mitchell-schaeffer": (mitchell_schaeffer, [0, 1], UNITLESS),
    "beeler-reuter": (beeler_reuter, [-84.622, 2e-7, 0.01, 0.99, 0.98, 0.003, 0.99, 4e-4], IN_MV),
    "nagumo": (nagumo, [0], UNITLESS),
}


def diffusion(v, gx, gy):
    p = np.pad(v, 1, mode="edge")
    return gx * (2 * v - p[1:-1, :-2] - p[1:-1, 2:]) + gy * (2 * v - p[:-2, 1:-1] - p[2:, 1:-1])


def simulate(model, shapes, steps, tissue_v=None):
    """V and the activation times of the fiber and of the tissue."""
    rates, resting, p = MODELS[model]
    fiber, tissue = (np.multiply.outer(resting, np.ones(shape)) for shape in shapes)
    if tissue_v is not None:
        tissue[0] = tissue_v
    activations = [np.full(shape, -1.0) for shape in shapes]
    touched = np.arange(shapes[0][0]) + (shapes[1][0] - shapes[0][0]) // 2
    for step in range(steps):
        time = step * p["dt"]
        currents = [
            diffusion(fiber[0], p["g_fiber"], p["g_fiber"]),
            diffusion(tissue[0], p["gx"], p["gy"]),
        ]
        junction = p["g_junction"] * (fiber[0, :, -1] - tissue[0, touched, 0])
        currents[0][:, -1] += junction
        currents[1][touched, 0] -= junction
        paces = [(np.arange(shapes[0][1]) < 5) * (time < 2), 0]
        for grid, activation, current, pace in zip(
            (fiber, tissue), activations, currents, paces, strict=True
        ):
            activation[(grid[0] >= p["threshold"]) & (activation < 0)] = time
            rate = np.array(rates(*grid, pace))
            rate[0] -= current
            grid += p["dt"] * rate
    return [fiber[0], tissue[0]], activations


def check(clyoke, model, shapes, steps, *, precision="double", device="cpu", job=JOB, start=None):
    """Compares a run with NumPy, and returns the tissue's activation times."""
    sizes = zip(("fiber_ny", "fiber_nx", "ny", "nx"), np.ravel(shapes), strict=True)
    settings = MODELS[model][2] | dict(sizes, model=model, precision=precision, steps=steps)
    if start is not None:
        np.save(clyoke.folder / "start.npy", start.astype(precision[0]))
        settings["tissue_v"] = "start.npy"
    arguments = [f"{name}={value}" for name, value in settings.items()]
    clyoke.run(job, *arguments, "--device", device, "-o", "out/", env=WITH_GPU)

    is_double = precision == "double"
    v_error = 1e-9 if is_double else 0.02 if model == "beeler-reuter" else 2e-4
    time_error = 0 if is_double else 1.01 * settings["dt"]
    for grid, v, activation in zip(GRIDS, *simulate(model, shapes, steps, start), strict=True):
        for name, expected, error in (("v", v, v_error), ("activation", activation, time_error)):
            saved = np.load(clyoke.folder / "out" / f"{grid}_{name}.npy")
            assert (saved.shape, saved.dtype) == (expected.shape, np.dtype(precision[0]))
            np.testing.assert_allclose(saved, expected, rtol=0, atol=error)
    return activation


@pytest.mark.parametrize(
    ("model", "precision", "device"),
    [
        ("mitchell-schaeffer", "double", "cpu"),
        ("mitchell-schaeffer", "double", "gpu"),
        ("mitchell-schaeffer", "float", "cpu"),
        ("beeler-reuter", "double", "cpu"),
        ("beeler-reuter", "float", "cpu"),
        ("beeler-reuter", "float", "gpu"),
    ],
)
def test_a_wave_crosses_the_junction(clyoke, model, precision, device):
    activation = check(clyoke, model, [(2, 11), (9, 36)], 801, precision=precision, device=device)
    assert (activation > 0).any()
    assert (activation == -1).any()


@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize(
    "shapes",
    [[(1, 1), (1, 1)], [(3, 16), (3, 1)], [(1, 3), (6, 17)], [(2, 1027), (5, 1041)]],
    ids=str,
)
def test_any_sizes_from_any_start(clyoke, shapes, device):
    start = np.random.default_rng(1).random(shapes[1])
    check(clyoke, "mitchell-schaeffer", shapes, 100, device=device, start=start)


def test_no_steps_give_the_resting_state(clyoke):
    check(clyoke, "beeler-reuter", [(1, 3), (2, 5)], 0)


@pytest.mark.parametrize("precision", ["double", "float"])
def test_beeler_reuter_at_and_around_its_zero_over_zero_points(clyoke, precision):
    offsets = np.outer([-1, 1], [0, 1e-13, 1e-9, 1e-5, 0.01, 0.99, 1.01, 2.49, 2.51]).ravel()
    start = np.add.outer([-47, -23], offsets)
    check(clyoke, "beeler-reuter", [(1, 1), start.shape], 20, precision=precision, start=start)


def test_a_user_adds_a_model_with_a_file_and_a_choice(clyoke):
    mine = clyoke.folder / "mine"
    shutil.copytree(ROOT / "cl_kernels" / JOB, mine)
    clyoke.write("mine/models/nagumo.cl", NAGUMO_SOURCE)
    job_file = (mine / "job.toml").read_text()
    clyoke.write(
        "mine/job.toml", job_file.replace('"beeler-reuter"]', '"beeler-reuter", "nagumo"]')
    )
    assert (check(clyoke, "nagumo", [(1, 7), (4, 9)], 500, job=mine) > 0).any()


def test_the_defaults_send_a_wave_into_the_tissue(clyoke):
    clyoke.run(JOB, "steps=1500", *ONE_DEVICE, "-o", "out/")
    activation = np.load(clyoke.folder / "out" / "tissue_activation.npy")
    assert 100 < (activation > 0).sum() < activation.size


@pytest.mark.parametrize(
    ("settings", "message"),
    [(["fiber_ny=5", "ny=4"], "taller than the tissue"), (["dt=0"], "dt must be above 0")],
)
def test_impossible_settings_are_refused(clyoke, settings, message):
    assert message in clyoke.error(JOB, *settings, "-o", "out/")
