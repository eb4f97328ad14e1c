"""--resume for kernels that are shifted, run whole, or go on whole."""

import gzip
import signal

import numpy as np
import pytest
from conftest import ONE_DEVICE, layer
from journals import OFTEN, fields_of, files_in, progress_in, stalled
from numpy.testing import assert_array_equal
from one_launch import (
    GATHER,
    LINE_STEPS,
    LINES,
    RANDOM,
    SAMPLES,
    SCATTER,
    STENCIL,
    TEXT,
    X,
    gather,
    line_steps,
    npy,
    stencil,
    with_jump,
)

JOURNAL = "y.npy.clyoke-journal"


def stop_part_way(clyoke, args):
    with stalled(clyoke, [*args, "--chunk", 37], JOURNAL) as process:
        process.send_signal(signal.SIGINT)
        process.wait()
    done = progress_in(clyoke.folder / JOURNAL)
    assert 0 < done < 900
    return done


@pytest.mark.parametrize(
    ("source", "name", "content", "expected"),
    [
        (STENCIL, "x.npy", npy(X), stencil(X)),
        (STENCIL, "x.npy.gz", gzip.compress(npy(X)), stencil(X)),
        (LINE_STEPS, "x.log", TEXT, line_steps(LINES)),
        (LINE_STEPS, "x.log.gz", gzip.compress(TEXT), line_steps(LINES)),
    ],
    ids=["array", "packed array", "lines", "packed lines"],
)
def test_a_shifted_run_goes_on_with_its_halo_and_ids(clyoke, source, name, content, expected):
    args = [clyoke.write("k.cl", source), clyoke.write(name, content), "-o", "y.npy"]
    done = stop_part_way(clyoke, args)
    assert fields_of(clyoke.folder / JOURNAL)["cut"] == b"shifted"
    _, report = clyoke.report(*args, "--resume", "--chunk", 53)
    assert report["resumed_records"] == done
    assert_array_equal(np.load(clyoke.folder / "y.npy"), expected)


def test_an_output_that_is_held_until_the_end(clyoke):
    args = [clyoke.write("k.cl", SAMPLES), clyoke.write("x.npy", npy(X)), "--length", "fourth=253"]
    args += ["-o", "y=y.npy", "-o", "fourth=fourth.npy"]
    done = stop_part_way(clyoke, args)
    assert clyoke.report(*args, "--resume")[1]["resumed_records"] == done
    assert_array_equal(np.load(clyoke.folder / "y.npy"), X)
    assert_array_equal(np.load(clyoke.folder / "fourth.npy"), X[::4])


@pytest.mark.parametrize("stop", ["before the escape", "in the whole launch"])
def test_a_run_that_goes_on_whole(clyoke, stop):
    x = with_jump(X, 900)
    args = [clyoke.write("k.cl", GATHER), clyoke.write("x.npy.gz", gzip.compress(npy(x)))]
    args += ["-o", "y=y.npy", "-o", "sum=sum.txt"]
    if stop == "before the escape":
        stop_part_way(clyoke, args)
    else:
        # Both chunks are launched, and the second escapes.
        failing = layer(slow=3000, fail_call="clEnqueueNDRangeKernel", fail_at=3)
        clyoke.error(*args, *OFTEN, *ONE_DEVICE, "--chunk", 600, env=failing, status=1)
        assert progress_in(clyoke.folder / JOURNAL) == 600
    _, report = clyoke.report(*args, "--resume", "--chunk", 53)
    assert "outside its chunk" in report["whole_reason"]
    assert report["warnings"] == []
    assert_array_equal(np.load(clyoke.folder / "y.npy"), gather(x))
    assert int((clyoke.folder / "sum.txt").read_text()) == x.sum()


def test_a_whole_run_that_failed_starts_again(clyoke):
    order = RANDOM.permutation(1009).astype("i4")
    args = [clyoke.write("k.cl", SCATTER), clyoke.write("x.npy", npy(order)), "-o", "y.npy"]
    failing = layer(fail_call="clEnqueueNDRangeKernel", fail_at=1)
    clyoke.error(*args, *OFTEN, "--resume", env=failing, status=1)
    assert sorted(files_in(clyoke.folder)) == ["k.cl", "x.npy"]
    clyoke.run(*args, *OFTEN, "--resume")
    assert_array_equal(np.load(clyoke.folder / "y.npy"), np.argsort(order))


def test_every_option_that_changes_results_must_be_the_same(clyoke):
    source = """#include <gain.h>
    kernel void k(global const int* x, global int* y, local int* own, int n) {
      int i = get_global_id(0), lane = get_local_id(0);
      own[lane] = GAIN * lane + BIAS;
      if (i < n) y[i] = x[i] + own[lane];
    }"""
    clyoke.write("other/gain.h", "#define GAIN 4\n")
    header = clyoke.write("headers/gain.h", "#define GAIN 3\n")
    args = [clyoke.write("k.cl", source), clyoke.write("x.npy", npy(X)), "-o", "y.npy"]
    same = {"-D": "BIAS=5", "-I": "headers", "--grid": 127, "--block": 8}
    same |= {"--shared-bytes": 64, "--length": "y=1010"}
    other = {"-D": "BIAS=6", "-I": "other", "--grid": 128, "--block": 16}
    other |= {"--shared-bytes": 128, "--length": "y=1011"}

    def command(options):
        return [*args, *(word for pair in options.items() for word in pair), "--resume"]

    done = stop_part_way(clyoke, command(same))
    before = files_in(clyoke.folder)
    for option, value in other.items():
        assert f"{option} was '" in clyoke.error(*command(same | {option: value}))
    header.write_text("#define GAIN 7\n")
    assert "gain.h has changed" in clyoke.error(*command(same))
    header.write_text("#define GAIN 3\n")
    assert files_in(clyoke.folder) == before
    assert clyoke.report(*command(same))[1]["resumed_records"] == done
    expected = [*(X + 3 * (np.arange(1009) % 8) + 5), 0]
    assert_array_equal(np.load(clyoke.folder / "y.npy"), expected)


def test_another_group_starts_afresh_if_the_kernel_looks_at_it(clyoke):
    source = """kernel void k(global const int* x, global int* y, uint count) {
      size_t i = get_global_id(0);
      if (i < count) y[i] = x[i] + get_local_id(0);
    }"""
    args = [clyoke.write("k.cl", source), clyoke.write("x.npy", npy(X)), "-o", "y.npy"]
    stop_part_way(clyoke, [*args, "--local", 8])
    _, report = clyoke.report(*args, "--local", 4, "--resume")
    assert "starts afresh" in report["warnings"][0]
    assert_array_equal(np.load(clyoke.folder / "y.npy"), X + np.arange(1009) % 4)
