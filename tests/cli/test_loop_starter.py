"""The loop starter against NumPy."""

import tomllib

import numpy as np
from conftest import ONE_DEVICE, ROOT, WITH_GPU

STARTER = ROOT / "cl_kernels" / "loop"


def spread_heat(cells):
    change = sum(
        np.diff(cells, 2, axis, prepend=cells.take([0], axis), append=cells.take([-1], axis))
        for axis in range(cells.ndim)
    )
    return cells + 0.2 * change


def assert_results(folder, steps, nx=64, ny=48, rod_cells=16):
    plate, rod = np.zeros((ny, nx)), np.full(rod_cells, 100.0)
    touched = np.arange(rod_cells) + (ny - rod_cells) // 2
    for _ in range(steps):
        plate, rod = spread_heat(plate), spread_heat(rod)
        flow = 0.1 * (rod - plate[touched, 0])
        rod -= flow
        plate[touched, 0] += flow
    np.testing.assert_allclose(np.load(folder / "plate.npy"), plate, rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(np.load(folder / "rod.npy"), rod, rtol=1e-4)


def test_the_example_runs_in_a_fresh_copy(clyoke):
    assert clyoke.call("new", "loop", "mine").returncode == 0
    example = tomllib.loads((clyoke.folder / "mine" / "job.toml").read_text())["example"]
    clyoke.run("mine", *example.split(), *ONE_DEVICE)
    assert_results(clyoke.folder / "results", steps=2000)


def test_odd_sizes_and_an_odd_number_of_swaps(clyoke):
    sizes = {"steps": 7, "nx": 5, "ny": 6, "rod_cells": 3}
    settings = [f"{name}={value}" for name, value in sizes.items()]
    clyoke.run(STARTER, *settings, "--device", "gpu", "-o", "out/", env=WITH_GPU)
    assert_results(clyoke.folder / "out", **sizes)


def test_a_rod_longer_than_the_plate_is_refused(clyoke):
    assert "rod must fit" in clyoke.error(STARTER, "rod_cells=49", "-o", "out/")
