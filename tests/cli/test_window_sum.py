"""The window-sum job against NumPy."""

from pathlib import Path

import numpy as np
import pytest
from conftest import ONE_DEVICE

JOB = Path(__file__).resolve().parents[2] / "cl_kernels" / "window-sum"
GPU_TUNING = ["SPAN=64", "GROUP=64", "SCAN_FROM=8", "MEMORY_HINTS=0", *ONE_DEVICE]
both_tunings = pytest.mark.parametrize("tuning", [[], GPU_TUNING], ids=["cpu", "gpu"])


def whole_numbers(size):
    """Values whose sums are exact in any order."""
    return np.random.default_rng(1).integers(-1000, 1000, size).astype(float)


def exact_sums(x, before, after):
    totals = np.concatenate([[0], np.cumsum(x)])
    i = np.arange(len(x))
    return totals[np.minimum(i + after + 1, len(x))] - totals[np.maximum(i - before, 0)]


def window_sums(clyoke, x, *args):
    np.save(clyoke.folder / "x.npy", x)
    clyoke.run(JOB, "x.npy", *args, "-o", "y.npy")
    return np.load(clyoke.folder / "y.npy")


def test_the_default_window(clyoke):
    x = np.random.default_rng(1).normal(size=100_003)
    expected = np.lib.stride_tricks.sliding_window_view(np.pad(x, (100, 99)), 200).sum(axis=1)
    np.testing.assert_allclose(window_sums(clyoke, x), expected, rtol=0, atol=1e-12)


# Each side of the widths at which the kernel changes its method, or adds a level of partial sums.
@pytest.mark.parametrize(
    ("before", "after", "tuning"),
    [(0, 0, []), (15, 0, []), (0, 16, []), (11, 12, []), (9000, 9001, []), (32_768, 0, [])]
    + [(before, 1, GPU_TUNING) for before in (6, 7, 40, 126, 127, 8190, 8191, 30_000)],
)
def test_window_widths(clyoke, before, after, tuning):
    x = whole_numbers(100_003)
    y = window_sums(clyoke, x, f"before={before}", f"after={after}", *tuning, "--chunk", 40_005)
    np.testing.assert_array_equal(y, exact_sums(x, before, after))


@both_tunings
def test_the_widest_window(clyoke, tuning):
    x = whole_numbers(1_200_001)
    y = window_sums(clyoke, x, "before=1000000", "after=1000000", *tuning)
    np.testing.assert_array_equal(y, exact_sums(x, 1_000_000, 1_000_000))


@pytest.mark.parametrize("chunk", [1, 7, 50])
def test_chunks_smaller_than_the_halo(clyoke, chunk):
    x = whole_numbers(333)
    np.testing.assert_array_equal(window_sums(clyoke, x, "--chunk", chunk), exact_sums(x, 100, 99))


@both_tunings
@pytest.mark.parametrize(("before", "after"), [(2, 3), (100, 99), (20_000, 20_001)])
def test_wild_values_affect_only_their_own_windows(clyoke, before, after, tuning):
    x = whole_numbers(200_000)
    expected = exact_sums(x, before, after)
    for place, value in [(21_001, np.nan), (70_000, 1e300), (120_007, -np.inf), (199_999, np.nan)]:
        x[place] = value
        expected[place - after : place + before + 1] = value
    y = window_sums(clyoke, x, f"before={before}", f"after={after}", *tuning, "--chunk", 70_000)
    np.testing.assert_array_equal(y, expected)


@pytest.mark.parametrize("size", [0, 1])
def test_tiny_inputs(clyoke, size):
    x = whole_numbers(size)
    assert window_sums(clyoke, x).tolist() == x.tolist()


def test_text_from_a_pipe(clyoke):
    assert clyoke.run(JOB, "before=1", "after=0", stdin=b"1\n2\n4.5\n") == b"1\n3\n6.5\n"


def test_a_matrix_is_refused(clyoke):
    np.save(clyoke.folder / "x.npy", np.ones((5, 2)))
    assert "one series" in clyoke.error(JOB, "x.npy")


@pytest.mark.parametrize("setting", ["before=-1", "before=1.5", "before=1000001"])
def test_a_bad_window_is_refused(clyoke, setting):
    assert "before" in clyoke.error(JOB, setting, stdin=b"1\n")
