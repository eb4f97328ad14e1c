"""The array starter against NumPy."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from conftest import ONE_DEVICE

STARTER = Path(__file__).resolve().parents[2] / "cl_kernels" / "array"


def assert_results(folder, x, lag):
    change = np.zeros_like(x)
    change[lag:] = x[lag:] - x[:-lag]
    np.testing.assert_array_equal(np.load(folder / "change.npy"), change)
    assert np.load(folder / "moves.npy").tolist() == [(change > 0).sum(), (change < 0).sum()]


def test_the_example_runs_in_a_copy(clyoke):
    shutil.copytree(STARTER, clyoke.folder, dirs_exist_ok=True)
    example = tomllib.loads((STARTER / "job.toml").read_text())["example"]
    clyoke.run(".", *example.split(), *ONE_DEVICE)
    sample = np.loadtxt(STARTER / "sample.csv", np.float32, skiprows=1)
    assert_results(clyoke.folder / "results", sample, lag=2)


@pytest.mark.parametrize(("size", "chunk"), [(0, 5), (100, 3), (10_001, 999)])
def test_the_halo_and_the_total_span_chunks(clyoke, size, chunk):
    x = np.random.default_rng(1).integers(0, 9, size).astype(np.float32)
    np.save(clyoke.folder / "x.npy", x)
    clyoke.run(STARTER, "x.npy", "lag=10", "--device", "all", "--chunk", chunk, "-o", "out/")
    assert_results(clyoke.folder / "out", x, lag=10)


def test_text_shows_the_changes_or_the_total(clyoke):
    series = b"1\n3\n2.5\n4\n"
    assert clyoke.run(STARTER, stdin=series) == b"0\n2\n-0.5\n1.5\n"
    assert clyoke.run(STARTER, "--columns", "moves", stdin=series).split() == [b"2", b"1"]
