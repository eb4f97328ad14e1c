"""clyoke-mpi with kernels that are shifted, run whole, or go on whole."""

import numpy as np
import test_mpi as mpi
from conftest import layer
from numpy.testing import assert_array_equal
from one_launch import (
    GATHER,
    LINE_STEPS,
    LINES,
    RANDOM,
    SCATTER,
    STENCIL,
    TEXT,
    X,
    as_text,
    gather,
    line_steps,
    npy,
    numbers,
    stencil,
    with_jump,
)


def on_both_ranks(clyoke, *args, ranks=2, **options):
    output, records = mpi.run(clyoke, ranks, *args, "--chunk", 37, **options)
    assert min(records) > 0
    return numbers(output)


def test_shifted_chunks_that_are_read_or_sent(clyoke):
    for source, file, piped, expected in (
        (STENCIL, clyoke.write("x.npy", npy(X)), as_text(X), stencil(X)),
        (LINE_STEPS, clyoke.write("x.log", TEXT), TEXT, line_steps(LINES)),
    ):
        kernel = clyoke.write("k.cl", source)
        assert_array_equal(on_both_ranks(clyoke, kernel, file), expected)
        assert_array_equal(on_both_ranks(clyoke, kernel, stdin=piped), expected)


def test_a_whole_run_stays_on_rank_0(clyoke):
    order = RANDOM.permutation(1009)
    output, records = mpi.run(clyoke, 2, clyoke.write("k.cl", SCATTER), stdin=as_text(order))
    assert_array_equal(numbers(output), np.argsort(order))
    assert records == [1009, 0]


def test_an_escape_on_another_rank(clyoke):
    x = with_jump(X, 900)
    args = [clyoke.write("k.cl", GATHER), clyoke.write("x.npy", npy(x)), "--chunk", 600]
    output, records = mpi.run(clyoke, 2, *args, "-o", "y=-", "-o", "sum=sum.txt")
    assert_array_equal(numbers(output), gather(x))
    assert (int((clyoke.folder / "sum.txt").read_text()), records) == (x.sum(), [1009, 0])


def test_the_options_of_a_launch_reach_every_rank(clyoke):
    source = """#include <gain.h>
    kernel void k(global const int* x, global int* y, local int* own, int n) {
      int i = get_global_id(0), lane = get_local_id(0);
      own[lane] = i < n ? GAIN * x[i] : 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (lane == 0) y[get_group_id(0)] = own[0] + own[7] + BIAS;
    }"""
    clyoke.write("headers/gain.h", "#define GAIN 3\n")
    args = [clyoke.write("k.cl", source), clyoke.write("x.npy", npy(X)), "-I", "headers"]
    args += ["--grid", 127, "--block", 8, "--shared-bytes", 32, "--length", "y=127"]
    expected = 3 * (X[::8] + [*X[7::8], 0]) + 5
    assert_array_equal(on_both_ranks(clyoke, *args, "-DBIAS=5"), expected)
    status, _, errors = mpi.call(clyoke, [({}, ["-DBIAS=5"]), ({}, ["-DBIAS=6"])], *args)
    assert status == 2
    assert "-D was 'BIAS=5' and is now 'BIAS=6'" in errors


def test_the_cut_suits_a_kind_of_device_that_only_another_rank_has(clyoke):
    source = """kernel void k(global const int* x, global int* y) {
      size_t i = get_global_id(0);
    #ifdef CLYOKE_GPU
      y[i] = i > 0 ? x[i - 1] + 1 : x[0];
    #else
      y[i] = x[i];
    #endif
    }"""
    x = np.arange(1009, dtype="i4")
    args = [clyoke.write("k.cl", source), clyoke.write("x.npy", npy(x))]
    ranks = [({}, []), (layer(gpu=True), [])]
    assert_array_equal(on_both_ranks(clyoke, *args, ranks=ranks), x)
