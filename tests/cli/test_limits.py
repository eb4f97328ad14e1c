"""Sizes beyond docs/limits.md are refused before they take memory, and names stay mere text."""

import os
import subprocess

import numpy as np
import pytest
from jobs import KERNELS, bare, job

HUGE = 10**12


def refusal(clyoke, *args):
    """The message of a run that must end with status 2, without ever having held 1 GiB."""
    with clyoke.start("run", *args, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        message = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 2, message
    assert usage.ru_maxrss < 2**20
    return message


@pytest.mark.parametrize(
    ("x", "y", "options", "words"),
    [
        (f"halo = [{HUGE}, 0]", "role = 'output'", [], "in one buffer"),
        ("halo = ['0xffffffffffffffff', 2]", "role = 'output'", [], "overflows"),
        (f"width = {HUGE}", "role = 'output'", [], "in one buffer"),
        ("width = 1", f"role = 'output', width = {HUGE}", [], "in one buffer"),
        ("width = 1", f"role = 'output', width = {HUGE}", ["--header"], "columns; the limit"),
        ("width = 1", f"role = 'output', width = {2**63 - 1}", [], "overflows"),
        ("width = 1", f"role = 'total', shape = [{2**27 + 1}]", [], "values; the limit"),
        ("width = 1", f"role = 'total', shape = [{HUGE}, 0]", [], "no values; the limit"),
        ("width = 1", f"role = 'total', shape = [{2**32}, {2**32}]", [], "overflows"),
    ],
)
def test_absurd_buffers(clyoke, x, y, options, words):
    path = clyoke.write(
        "job.toml",
        f"""source = '{KERNELS}'
        buffers.x = {{ role = "input", type = "long", {x} }}
        buffers.y = {{ type = "long", {y} }}
        run = [{{ kernel = "copy" }}]""",
    )
    assert words in refusal(clyoke, path, clyoke.write("x.csv", ""), *options)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["rows=1e15"], "in one buffer"),
        (["--sweep", "rows=2:3:1e18", "-o", "out/"], "at most 100000 members"),
        (["rows=3 -DROWS=4"], "must be a number"),
    ],
)
def test_absurd_parameters(clyoke, args, words):
    assert words in refusal(clyoke, job("ring"), *args)


@pytest.mark.parametrize(
    ("shape", "words"),
    [((2, HUGE), "cut off"), ((HUGE, HUGE), "2^48"), ((0, HUGE), "columns; the limit")],
)
def test_absurd_npy_headers(clyoke, shape, words):
    with open(clyoke.folder / "x.npy", "wb") as file:
        header = {"descr": "<i8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    assert words in refusal(clyoke, *bare("copy"), "x.npy", "--header")


def test_odd_paths_reach_the_compiler_as_names(clyoke):
    folder = "a b\"c' -DK=4 \\??\n#error"
    clyoke.write(f"{folder}/k h.h", "#define K 3\n")
    kernel = clyoke.write(
        f'{folder}/my "k".cl',
        """#include "k h.h"
        kernel void k(global const int* x, global int* y) {
          y[get_global_id(0)] = K * x[get_global_id(0)];
        }""",
    )
    assert clyoke.run(kernel, "--chunk", 1, stdin=b"1\n2\n") == b"3\n6\n"
