"""One grid over several devices, against the run on one device to the bit, and against NumPy."""

import shutil
import subprocess

import grids
import numpy as np
import pytest
from conftest import ONE_DEVICE, ROOT, WITH_GPU, layer
from grids import BURGERS, FDTD, HEAT, JACOBI
from jobs import SCALE, job
from journals import OFTEN, files_in, progress_in, stalled, wait_for_progress

ALWAYS = ("--split", "always")


def devices(clyoke, count):
    return {"POCL_DEVICES": " ".join(clyoke.env["POCL_DEVICES"].split()[:1] * count)}


def assert_same_as_alone(clyoke, *args):
    """The files in split/ are those of one device."""
    shutil.rmtree(clyoke.folder / "alone", ignore_errors=True)
    clyoke.run(*args, *ONE_DEVICE, "-o", "alone/")
    assert files_in(clyoke.folder / "split") == files_in(clyoke.folder / "alone")


def split(clyoke, *args, env=None, options=ALWAYS):
    """The report of a run into split/, whose files have been compared."""
    _, report = clyoke.report(*args, *options, "-o", "split/", env=env)
    assert_same_as_alone(clyoke, *args)
    return report


def saved(clyoke, name):
    return np.load(clyoke.folder / "split" / f"{name}.npy")


def slabs(report):
    return [device["slab"] for device in report["devices"]]


@pytest.fixture
def charges(clyoke):
    f = np.random.default_rng(5).uniform(-1, 1, (90, 23)).astype(np.float32)
    np.save(clyoke.folder / "f.npy", f)
    return f


@pytest.mark.parametrize("count", [2, 5])
def test_heat_in_a_box_that_wraps_around(clyoke, count):
    report = split(clyoke, HEAT, env=devices(clyoke, count))
    np.testing.assert_allclose(saved(clyoke, "u"), grids.heat(), rtol=1e-5)
    assert saved(clyoke, "hot") == (saved(clyoke, "u") > 15).sum()
    assert [device["steps"] for device in report["devices"]] == [45] * count
    assert min(slabs(report)) > 0
    assert sum(slabs(report)) == pytest.approx(1)


@pytest.mark.parametrize("count", [2, 3])
def test_a_plate_with_a_rod_and_their_probes_and_snapshots(clyoke, count):
    args = ["loop", "ny=120", "nx=16", "rod_cells=70", "steps=700", "--snapshot-every", 333]
    probes = [word for it in ("plate[59,0]", "plate[90,3]", "rod[69]") for word in ("--probe", it)]
    split(clyoke, *args, *probes, env=devices(clyoke, count))
    expected = grids.plate(700, 120, 16, 70)
    np.testing.assert_allclose(saved(clyoke, "plate"), expected, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("probes", [[], ["--probe", "moved"]])
def test_jacobi_counts_each_cell_once_and_stops_at_the_same_step(clyoke, charges, probes):
    report = split(clyoke, JACOBI, "f.npy", *probes, env=devices(clyoke, 3))
    a, moved = grids.jacobi(charges)
    assert report["steps"] == len(moved) < 1000
    np.testing.assert_array_equal(saved(clyoke, "a"), a)
    assert saved(clyoke, "moves") == 5 + sum(moved)
    if probes:
        assert np.loadtxt(clyoke.folder / "split/probes.tsv", skiprows=1)[:, 1].tolist() == moved


def test_red_black_in_place_with_a_flag_that_only_some_steps_set(clyoke):
    example = ROOT / "examples" / "poisson"
    assert 32 < split(clyoke, example, example / "charges.csv")["steps"] < 1000


@pytest.mark.parametrize("env", [None, WITH_GPU], ids=["cpus", "with a gpu"])
def test_fdtd_in_cuda(clyoke, env):
    if env:
        clyoke.run(FDTD, *ALWAYS, "-o", "split/", env=env)
    else:
        split(clyoke, FDTD)
    np.testing.assert_allclose(saved(clyoke, "ez"), grids.fdtd(), atol=1e-4)


def test_a_time_step_from_two_stages_and_two_levels_in_one_buffer(clyoke):
    u = np.random.default_rng(6).uniform(0, 3, (2, 1600)).astype(np.float32)
    np.save(clyoke.folder / "u.npy", u)
    split(clyoke, BURGERS, "u=u.npy", env=devices(clyoke, 3))
    np.testing.assert_allclose(saved(clyoke, "u")[0], grids.burgers(u[0].astype(float)), rtol=1e-4)


@pytest.mark.parametrize("count", [2, 3])
def test_fiber_tissue(clyoke, count):
    args = ["fiber-tissue", "nx=40", "ny=200", "fiber_nx=12", "fiber_ny=3", "GROUP=4", "steps=1500"]
    report = split(clyoke, *args, "--probe", "tissue_v[100,5]", env=devices(clyoke, count))
    assert min(slabs(report)) > 0
    assert (saved(clyoke, "tissue_activation")[90:110] > 0).any(axis=1).all()


def test_fiber_tissue_needs_only_its_slab_though_odd_steps_run_backwards(clyoke):
    args = ["fiber-tissue", "nx=256", "ny=512", "GROUP=4", "steps=20"]
    small = layer(memory=256 * 512 * 8 * 3 // 4)
    assert min(slabs(split(clyoke, *args, env=small, options=[]))) > 0.3


def test_a_state_larger_than_any_device_is_split_unasked(clyoke, charges):
    small = layer(memory=charges.nbytes * 3 // 4) | devices(clyoke, 3)
    assert min(slabs(split(clyoke, JACOBI, "f.npy", env=small, options=[]))) > 0
    assert "bytes" in clyoke.error(JACOBI, "f.npy", "--split", "never", "-o", "o/", env=small)
    message = clyoke.error(JACOBI, "f.npy", "method=shuffle", "-o", "o/", env=small)
    assert "bytes" in message
    assert "cannot be split" in message


def test_a_device_with_little_memory_gets_what_it_can_hold(clyoke):
    report = split(clyoke, FDTD, env=layer(device=1, memory=3000))
    assert 0 < slabs(report)[1] < 3000 / (150 * 21 * 4)


def test_a_slow_device_gets_a_small_slab(clyoke):
    args = ["loop", "ny=1024", "nx=1024", "steps=1500"]
    assert 0 < slabs(split(clyoke, *args, env=layer(device=1, slow="8x")))[1] < 0.35


def test_a_short_run_is_not_split_unasked(clyoke):
    assert slabs(clyoke.report(HEAT, "-o", "out/")[1]) == [0, 0]


@pytest.mark.parametrize("device", [0, 1])
@pytest.mark.parametrize("fault", [{"fail_call": "event", "fail_at": 40}, {"hang_at": 40}])
def test_a_device_that_fails_or_freezes_costs_only_time(clyoke, device, fault):
    env = layer(device=device, **fault) | devices(clyoke, 3)
    options = [*ALWAYS, *OFTEN, "--timeout", 3]
    report = split(clyoke, FDTD, "--probe", "ez[80,9]", env=env, options=options)
    assert "retired" in report["devices"][device]["note"]
    assert [slab > 0 for slab in slabs(report)] == [index != device for index in range(3)]


def test_a_checkpoint_resumes_on_other_devices(clyoke):
    args = [FDTD, "steps=400", "--probe", "ez[80,9]"]
    journal = clyoke.folder / "split/ez.npy.clyoke-journal"
    with stalled(clyoke, [*args, "-o", "split/"], journal, launch=60):
        pass
    first = progress_in(journal)
    command = ["run", *args, *OFTEN, *ALWAYS, "--resume", "-o", "split/"]
    env = layer(slow=3000, hang_at=300) | devices(clyoke, 3)
    with clyoke.start(*command, env=env, stderr=subprocess.DEVNULL) as process:
        wait_for_progress(process, journal, first)
        process.kill()
    second = progress_in(journal)
    report = split(clyoke, *args, options=[*ALWAYS, "--resume"])
    assert 0 < first < second == report["resumed_steps"]


def test_an_access_outside_a_buffer_is_told_as_on_one_device(clyoke):
    clyoke.write("heat.toml", HEAT.read_text())
    clyoke.write("heat.cl", HEAT.with_suffix(".cl").read_text().replace("(z + 1) % nz", "z + 1"))
    message = clyoke.error("heat.toml", *ALWAYS, "-o", "out/", status=1)
    assert "heat.cl:13: kernel 'diffuse' reads u[44" in message
    assert "has 4410 values" in message


def test_the_line_that_prevents_a_split_is_named(clyoke, charges):
    message = clyoke.error(JACOBI, "f.npy", "method=shuffle", *ALWAYS, "-o", "out/")
    assert "cannot be split" in message
    assert "jacobi.cl:21: kernel 'shuffle' may read anywhere in 'a'" in message


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([HEAT, "--split", "yes"], "auto, always or never"),
        ([HEAT, *ALWAYS, *ONE_DEVICE], "needs two devices"),
        ([job("ring"), *ALWAYS, "--sweep", "factor=1,2", "-o", "out/"], "for a single run"),
        ([SCALE, "factor=2", *ALWAYS], "for resident jobs"),
    ],
)
def test_refusals(clyoke, args, words):
    assert words in clyoke.error(*args)
