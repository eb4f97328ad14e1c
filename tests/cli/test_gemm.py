"""The gemm job against NumPy."""

from pathlib import Path

import numpy as np
import pytest
from conftest import ONE_DEVICE, layer

JOB = Path(__file__).resolve().parents[2] / "cl_kernels" / "gemm"
ON_GPU = layer(gpu=True)


def matrices(rows, depth, columns, dtype=np.float32):
    random = np.random.default_rng(1)
    return (random.normal(size=shape).astype(dtype) for shape in [(rows, depth), (depth, columns)])


def product(clyoke, a, b, *args, devices=ONE_DEVICE, env=None):
    np.save(clyoke.folder / "a.npy", a)
    np.save(clyoke.folder / "b.npy", b)
    clyoke.run(JOB, "a.npy", "b=b.npy", *args, *devices, "-o", "c.npy", env=env)
    return np.load(clyoke.folder / "c.npy")


def assert_is_product(c, a, b):
    assert c.dtype == a.dtype
    expected = a.astype(float) @ b.astype(float)
    rounding = 8 * np.finfo(a.dtype).eps * (np.abs(a) @ np.abs(b))
    assert (np.abs(c.reshape(expected.shape) - expected) <= rounding).all()


@pytest.mark.parametrize("shape", [(1, 1, 1), (77, 3, 3), (50, 301, 7), (5, 1, 8), (301, 531, 291)])
def test_any_shape(clyoke, shape):
    a, b = matrices(*shape)
    assert_is_product(product(clyoke, a, b), a, b)


@pytest.mark.parametrize("shape", [(3, 5, 9), (128, 32, 256), (261, 77, 131)])
def test_the_kernel_for_gpus(clyoke, shape):
    a, b = matrices(*shape)
    assert_is_product(product(clyoke, a, b, "TILE_COLUMNS=128", "--chunk", 150, env=ON_GPU), a, b)


def test_double_precision(clyoke):
    a, b = matrices(300, 270, 1031, np.float64)
    c = product(clyoke, a, b, "precision=double")
    assert c.shape == (300, 1031)
    assert_is_product(c, a, b)


@pytest.mark.parametrize("chunk", [1, 7, 50])
def test_chunks_that_cut_through_tiles(clyoke, chunk):
    a, b = matrices(101, 19, 35)
    assert_is_product(product(clyoke, a, b, "--chunk", chunk, devices=()), a, b)


def test_a_flat_b_is_one_column(clyoke):
    a, b = matrices(33, 100, 1)
    assert_is_product(product(clyoke, a, b.ravel()), a, b)


@pytest.mark.parametrize(
    ("tuning", "env"), [([], None), (["TILE_COLUMNS=128"], ON_GPU)], ids=["cpu", "gpu"]
)
def test_padding_does_not_spread_nan_or_infinity(clyoke, tuning, env):
    a, b = np.ones((13, 17), np.float32), np.ones((17, 19), np.float32)
    a[3, 0], b[16, 18] = np.nan, np.inf
    expected = np.full((13, 19), 17.0)
    expected[:, 18] = np.inf
    expected[3] = np.nan
    np.testing.assert_array_equal(product(clyoke, a, b, *tuning, env=env), expected)


def test_no_rows(clyoke):
    assert product(clyoke, *matrices(0, 4, 9)).shape == (0, 9)


def test_text_in_and_out(clyoke):
    clyoke.write("b.csv", "5,6\n7,8\n")
    assert clyoke.rows(JOB, "b=b.csv", *ONE_DEVICE, stdin=b"1,2\n3,4\n") == [
        ["19", "22"],
        ["43", "50"],
    ]


def test_shapes_that_do_not_match_are_refused(clyoke):
    np.save(clyoke.folder / "a.npy", np.ones((3, 4), np.float32))
    np.save(clyoke.folder / "b.npy", np.ones((5, 3), np.float32))
    assert "as many columns as B has rows" in clyoke.error(JOB, "a.npy", "b=b.npy", *ONE_DEVICE)
