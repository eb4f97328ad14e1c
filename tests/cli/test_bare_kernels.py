"""A .cl file with no job file."""

import numpy as np
import pytest
from conftest import WITH_GPU
from jobs import COMMAS, KERNELS, SCALE, bare, column_of, text_of


def test_scale(clyoke):
    x = np.random.default_rng(1).normal(size=1000).astype(np.float32)
    np.save(clyoke.folder / "in.npy", x)
    assert clyoke.run(SCALE, "in.npy", "factor=2.5", "-o", "out.npy") == b""
    y = np.load(clyoke.folder / "out.npy")
    assert y.dtype == np.float32
    np.testing.assert_array_equal(y, np.float32(2.5) * x)


def test_commas(clyoke):
    clyoke.write("server.log", "a,b,c\n\nnone\n,\n")
    assert clyoke.run(COMMAS, "server.log") == column_of([2, 0, 0, 1])


def test_typedefs_and_includes_resolve(clyoke):
    clyoke.write("kernels/types.h", "typedef short sample;\ntypedef double real;\n")
    clyoke.write(
        "kernels/gain.cl",
        """#include "types.h"
        kernel void gain(global const sample* x, global real* y, real step) {
          y[get_global_id(0)] = x[get_global_id(0)] * step;
        }""",
    )
    options = ["kernels/gain.cl", "--device", "0:0"]
    clyoke.run(*options, "step=0.1", "-o", "y.npy", stdin=b"3\n-300\n")
    assert np.load(clyoke.folder / "y.npy").tolist() == [3 * 0.1, -300 * 0.1]
    assert "short" in clyoke.error(*options, "step=1", stdin=b"40000\n")


def test_several_inputs_and_outputs(clyoke):
    a, b = np.random.default_rng(2).integers(-(10**9), 10**9, (2, 500))
    np.save(clyoke.folder / "a.npy", a)
    clyoke.write("b.txt", column_of(b))
    expected = text_of(zip(a + b, a * b))
    kernel = bare("sum_and_product")
    assert clyoke.run(*kernel, "a.npy", "b=b.txt", "--chunk", 33, env=WITH_GPU) == expected
    assert clyoke.run(*kernel, "a=a.npy", "-", stdin=column_of(b)) == expected


def test_a_kernel_that_takes_the_width_gets_rows(clyoke):
    x = np.random.default_rng(3).integers(-99, 99, (101, 7))
    np.save(clyoke.folder / "x.npy", x)
    clyoke.run(*bare("row_sums"), "x.npy", "--chunk", 10, "-o", "y.npy")
    assert np.load(clyoke.folder / "y.npy").tolist() == x.sum(axis=1).tolist()


@pytest.mark.parametrize("table", ["table.csv", "50,60,70"])
def test_a_pointer_with_a_count_is_a_table(clyoke, table):
    clyoke.write("table.csv", "price\n50\n60\n70\n")
    output = clyoke.run(
        *bare("look_up"), f"table={table}", "--chunk", 2, stdin=column_of(range(7)), env=WITH_GPU
    )
    assert output == column_of([50, 60, 70, 50, 60, 70, 50])


def test_first_counts_across_chunks_and_files(clyoke):
    clyoke.write("zeros.txt", "0\n" * 20)
    output = clyoke.run(*bare("add_position"), "zeros.txt", "zeros.txt", "--chunk", 7)
    assert output == column_of(range(40))


def test_local_sets_the_work_group(clyoke):
    options = ["--local", 8, "--columns", "group"]
    assert clyoke.run(*bare("describe_launch"), *options, stdin=b"0\n" * 21) == b"8\n" * 21


def test_local_need_not_divide_the_input(clyoke):
    values = column_of(range(21))
    assert clyoke.run(*bare("copy"), "--local", 8, stdin=values) == values


def test_a_local_that_the_device_cannot_give_is_refused(clyoke):
    assert "1048576" in clyoke.error(*bare("describe_launch"), "--local", 2**20, stdin=b"0\n")


@pytest.mark.parametrize(
    ("kernel", "options"),
    [("add_index", []), ("subtract_previous", []), ("add_index", ["--local", 32])],
)
def test_a_kernel_sees_the_whole_input_in_every_chunk(clyoke, kernel, options):
    x = np.arange(1, 150) ** 2
    expected = x + np.arange(len(x)) if kernel == "add_index" else np.diff(x, prepend=0)
    output, report = clyoke.report(*bare(kernel), *options, "--chunk", 32, stdin=column_of(x))
    assert output == column_of(expected)
    assert sum(device["chunks"] for device in report["devices"]) >= 5


def test_printf_stays_out_of_the_results(clyoke):
    done = clyoke.call("run", *bare("chatter"), stdin=b"7\n8\n")
    assert (done.returncode, done.stdout) == (0, b"-7\n-8\n")
    assert {b"saw 7", b"saw 8"} <= set(done.stderr.splitlines())


def test_the_compilers_log_names_the_users_files_and_lines(clyoke):
    clyoke.write("helper.h", "// One\nint helper(void) { return in_header; }\n")
    clyoke.write(
        "broken.cl",
        """#include <clyoke/text.h>
        #include "helper.h"
        kernel void broken(global const int* x, global int* y) {
          y[0] = in_kernel;
        }""",
    )
    message = clyoke.error("broken.cl", stdin=b"1\n")
    for place, name in [("helper.h:2:", "'in_header'"), ("broken.cl:4:", "'in_kernel'")]:
        assert [place in line for line in message.splitlines() if name in line] == [True]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([SCALE], "factor=VALUE"),
        ([SCALE, "facter=2"], "did you mean 'factor'"),
        ([SCALE, "factor=two"], "'two'"),
        ([SCALE, "factor=1e300"], "factor"),
        ([KERNELS], "--kernel"),
        (bare("cpy"), "did you mean 'copy'"),
        (bare("look_up"), "table="),
        ([*bare("reverse"), "times=-1"], "times"),
        ([*bare("reverse"), "times=1.5"], "times"),
    ],
)
def test_bad_arguments(clyoke, args, message):
    assert message in clyoke.error(*args, stdin=b"1\n")


def test_only_the_output_option_can_overwrite_a_file(clyoke):
    precious = clyoke.write("precious.txt", "5\n")
    assert "-o" in clyoke.error(*bare("copy"), "y=precious.txt", stdin=b"1\n")
    assert precious.read_text() == "5\n"
