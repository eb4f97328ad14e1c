"""<clyoke/atomic.h>. All sums are of small integers, so they are exact in any order."""

import subprocess

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, WITH_GPU
from numpy.testing import assert_array_equal
from one_launch import X, npy, streamed

BINS = np.bincount(X & 7, weights=X)

# Each group adds up in local memory first.
HISTOGRAM = """#include <clyoke/atomic.h>
#define JOINED(a, b) a##b
#define ADD_OF(type) JOINED(atomic_add_, type)
kernel void k(global const int* x, global REAL* bins, int n) {
  local REAL own[8];
  int i = get_global_id(0), lane = get_local_id(0);
  if (lane < 8) own[lane] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < n) ADD_OF(REAL)(&own[x[i] & 7], x[i]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane < 8) ADD_OF(REAL)(&bins[lane], own[lane]);
  EXTRA
}"""


def reals(output):
    return np.array(output.split(), dtype="f8")


@pytest.mark.parametrize("real", ["float", "double"])
def test_a_buffer_that_is_only_added_to_is_a_total(clyoke, real):
    source = clyoke.write("k.cl", HISTOGRAM)
    options = ("-D", f"REAL={real}", "-D", "EXTRA=", "--block", 32)
    output = streamed(clyoke, source, clyoke.write("x.npy", npy(X)), *options, env=WITH_GPU)
    assert_array_equal(reals(output), BINS)


@pytest.mark.parametrize("real", ["float", "double"])
def test_it_works_in_a_kernel_that_only_the_driver_can_follow(clyoke, real):
    source = clyoke.write("k.cl", HISTOGRAM)
    options = ("-D", f"REAL={real}", "-D", 'EXTRA=__asm__("");', "--length", "bins=8")
    file = clyoke.write("x.npy", npy(X))
    output, report = clyoke.report(source, file, f"n={len(X)}", "--block", 32, *options)
    assert "inline assembly" in report["whole_reason"]
    assert_array_equal(reals(output), BINS)


def test_it_returns_the_old_value(clyoke):
    source = """#include <clyoke/atomic.h>
    kernel void k(global const int* x, global float* ticket, global float* next) {
      ticket[get_global_id(0)] = atomic_add_float(next, 0.5f);
    }"""
    clyoke.write("x.npy", npy(X))
    clyoke.run(
        clyoke.write("k.cl", source),
        "x.npy",
        "--length",
        "next=1",
        "-o",
        "ticket=t.npy",
        "-o",
        "next=n.npy",
    )
    assert_array_equal(np.sort(np.load(clyoke.folder / "t.npy")), np.arange(len(X)) / 2)
    assert np.load(clyoke.folder / "n.npy") == len(X) / 2


def test_a_nan_does_not_keep_it_waiting(clyoke):
    source = """#include <clyoke/atomic.h>
    kernel void k(global const float* x, global float* sum) {
      atomic_add_float(sum, x[get_global_id(0)]);
    }"""
    clyoke.write("x.npy", npy(np.array([1, np.nan, 2], dtype="f4")))
    assert np.isnan(reals(clyoke.run(clyoke.write("k.cl", source), "x.npy")))


def test_a_users_function_of_the_same_name_keeps_its_meaning(clyoke):
    source = """void atomic_add_float(global float* y, float value) { *y = 2 * value; }
    kernel void k(global const int* x, global float* y) {
      int i = get_global_id(0);
      atomic_add_float(y + i, x[i] + i);
    }"""
    output = streamed(clyoke, clyoke.write("k.cl", source), clyoke.write("x.npy", npy(X)))
    assert_array_equal(reals(output), 2 * (X + np.arange(len(X))))


@pytest.mark.parametrize(("capability", "has_ptx"), [(0, False), (52, False), (90, True)])
def test_doubles_get_ptx_only_where_the_gpu_has_the_instruction(clyoke, capability, has_ptx):
    head = "#define REAL double\n#define EXTRA\n#define CLYOKE_COMPUTE_CAPABILITY 90\n"
    source = clyoke.write("k.cl", head + HISTOGRAM)
    rewrite = f'{{"compute_capability": {capability}}}'
    command = [PROGRAM.parent / "clyoke-compiler", "--print", source, "k", rewrite]
    text = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert ("atom.shared.add.f64" in text, "atom.global.add.f64" in text) == (has_ptx, has_ptx)
    assert ("atom_cmpxchg" in text) != has_ptx
