"""What the helper program brings to a user: flags, types, includes, caches and its own failures."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import ONE_DEVICE, PROGRAM

HELPER = PROGRAM.parent / "clyoke-compiler"
X = np.arange(1, 65, dtype="u4")
HEAD = "kernel void k(global const uint* x, global uint* y) {\n  size_t i = get_global_id(0);\n"
NO_DRIVER = {"OCL_ICD_VENDORS": "/nonexistent"}
# Each level doubles the preprocessor's work, and needs no more memory.
ENDLESS = "#define M0\n" + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40)) + "M40\n"


@pytest.fixture(autouse=True)
def x_file(clyoke):
    np.save(clyoke.folder / "x.npy", X)


def kernel(clyoke, body, before="", name="k.cl"):
    return clyoke.write(name, f"{before}{HEAD}  {body}\n}}\n")


def values(clyoke, *args, **options):
    return np.array(clyoke.run(*args, **options).split(), "i8").tolist()


def wrapped_helper(clyoke, commands):
    """Environment in which some shell commands come before the helper."""
    script = clyoke.write("helper.sh", f'#!/bin/sh\n{commands}\nexec "{HELPER}" "$@"\n')
    script.chmod(0o755)
    return {"CLYOKE_COMPILER": str(script)}


def succeeds(clyoke, *args, **options):
    done = clyoke.call(*args, **options)
    assert done.returncode == 0, done.stdout.decode() + done.stderr.decode()
    return done.stdout.decode()


def test_every_command_takes_the_flags_of_a_launch(clyoke):
    clyoke.write("my headers/sum.h", "#define ADD(a, b) ((a) + (b))\n")
    clyoke.write(
        "k.cl",
        """#include <sum.h>
        kernel void k(global const uint* x, global uint* y, local uint* part) {
          part[get_local_id(0)] = x[get_global_id(0)];
          barrier(CLK_LOCAL_MEM_FENCE);
          if (get_local_id(0) != 0) return;
          uint sum = 0;
          for (int j = 0; j < get_local_size(0); j++) sum = ADD(sum, SCALE(part[j]));
          y[get_group_id(0)] = sum + ONE;
        }""",
    )
    words = ["k.cl", "x.npy", "-DONE", "-D", "SCALE(v)=v * 3", "-I", "my headers", "--grid", "8"]
    words += ["--block", "8", "--shared-bytes", "32", "--length", "y=8"]
    expected = (X.reshape(8, 8).sum(1) * 3 + 1).tolist()
    clyoke.write("expected.txt", "".join(f"{value}\n" for value in expected))

    assert values(clyoke, *words) == expected
    assert values(clyoke, *words, "--unchecked", "--chunk", 16) == expected
    assert "no mistake" in succeeds(clyoke, "check", *words, "--expect", "expected.txt")
    succeeds(clyoke, "tune", *words, *ONE_DEVICE, env={"CLYOKE_CACHE": "cache"})
    succeeds(clyoke, "bench", *words, *ONE_DEVICE, "--repeats", 1, "-o", "bench.txt")
    line = " ".join(f"'{word}'" for word in words)
    succeeds(clyoke, "batch", "-", stdin=f"{line} -o a.txt\n{line} -DONE=2 -o b.txt\n".encode())
    found = {name: np.loadtxt(clyoke.folder / f"{name}.txt") for name in ("bench", "a", "b")}
    assert found["bench"].tolist() == found["a"].tolist() == (found["b"] - 1).tolist() == expected

    assert "part[4]" in clyoke.error(*words, "--shared-bytes", 16, status=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-D", "1A"], "-D takes NAME or NAME=VALUE"),
        (["-D", "A=1\n#error"], "on one line"),
        (["-I", "absent"], "-I absent: there is no such folder"),
        (["--grid", "2,x"], "--grid takes whole numbers"),
        (["--grid", "1,1,1,1"], "--grid"),
        (["--block", "0"], "--block"),
        (["--block", "2,2"], "needs a --grid"),
        (["--length", "z=3"], "--length names 'z'"),
    ],
)
def test_a_bad_flag_is_named(clyoke, flags, message):
    kernel(clyoke, "y[i] = x[i];")
    assert message in clyoke.error("k.cl", "x.npy", *flags)


def test_bool_enums_and_rows_beside_an_image_kernel(clyoke):
    clyoke.write(
        "k.cl",
        """typedef enum { down = -1, up = 1 } way;
        kernel void paint(write_only image2d_t image) { write_imagef(image, (int2)0, (float4)0); }
        kernel void k(global const bool (*x)[2], global bool* y, global way* z, way same) {
          size_t i = get_global_id(0);
          y[i] = x[i][0] != x[i][1];
          z[i] = y[i] ? up : same;
        }""",
    )
    pairs = np.random.default_rng(0).random((50, 2)) < 0.5
    differs = pairs[:, 0] != pairs[:, 1]
    np.save(clyoke.folder / "pairs.npy", pairs)
    words = ["k.cl", "--kernel", "k", "same=-1"]
    clyoke.run(*words, "pairs.npy", "-o", "y=y.npy", "-o", "z=z.npy")
    y = np.load(clyoke.folder / "y.npy")
    assert (y.dtype, y.tolist()) == (bool, differs.tolist())
    assert np.load(clyoke.folder / "z.npy").tolist() == np.where(differs, 1, -1).tolist()

    for header, spelling in ("a,b\n", int), ("", str), ("a,b\n", lambda it: str(it).upper()):
        rows = "".join(f"{spelling(a)},{spelling(b)}\n" for a, b in pairs)
        clyoke.write("pairs.csv", header + rows)
        assert values(clyoke, *words, "pairs.csv", "-o", "y=-") == differs.tolist()
    clyoke.write("pairs.csv", "a,b\n1,2\n")
    assert "does not fit the type bool" in clyoke.error(*words, "pairs.csv")


@pytest.mark.parametrize("env", [{}, NO_DRIVER], ids=["devices", "no driver"])
def test_help_shows_patterns(clyoke, env):
    kernel(clyoke, "y[i] = x[i - BACK] + x[i + 99];")
    text = succeeds(clyoke, "run", "k.cl", "-DBACK=100", "--help", env=env)
    assert "x  stream of uint" in text
    assert "x: reads i-100 to i+99\n  y: writes i\n" in text
    assert "x: reads its chunk" in succeeds(clyoke, "run", "xor", "--help", env=env)
    assert "k.cl:3:" in clyoke.error("k.cl", "--help", env=env)

    kernel(clyoke, '__asm__("");')
    text = succeeds(clyoke, "run", "k.cl", "--help", env=env)
    assert "x: not known, because of k.cl:3: inline assembly" in text


def test_includes_are_the_same_from_every_folder_and_count_for_the_cache(clyoke):
    before = '#define NAME "sub/a.h"\n#include NAME\n#include "sub/../sub/a.h"\n'
    source = kernel(clyoke, "y[i] = x[i] * factor;", before, "job/k.cl")
    clyoke.write("job/sub/a.h", '#pragma once\n#include "b.h"\nconstant uint factor = B;\n')
    clyoke.write("job/b.h", "#define B 2\n")
    for decoy in "b.h", "sub/a.h":
        clyoke.write(decoy, "#error the working folder\n")
    env = {"CLYOKE_CACHE": str(clyoke.folder / "cache")}
    x = clyoke.folder / "x.npy"
    assert values(clyoke, "job/k.cl", x, *ONE_DEVICE, env=env) == (2 * X).tolist()
    # A file that was only looked for.
    clyoke.write("job/sub/b.h", "#define B 3\n")
    assert values(clyoke, "job/k.cl", x, *ONE_DEVICE, env=env) == (3 * X).tolist()
    clyoke.folder = source.parent / "sub"
    assert values(clyoke, "../k.cl", x, *ONE_DEVICE, env=env) == (3 * X).tolist()


def test_the_drivers_own_macros_decide_what_is_analysed(clyoke):
    before = """#if defined(POCL_DEVICE_ADDRESS_BITS) && __OPENCL_VERSION__ >= CL_VERSION_1_2
    #define BACK (POCL_DEVICE_ADDRESS_BITS / 32)
    #elif defined(__NV_CL_C_VERSION) || defined(__SPIR__)
    #error another driver
    #endif
    """
    kernel(clyoke, "y[i] = i < BACK ? 0 : x[i - BACK];", before)
    assert values(clyoke, "k.cl", "x.npy", "--chunk", 5) == [0, 0, *X[:-2]]


def test_odd_source_is_still_cut_and_checked(clyoke):
    before = """\ufeff#pragma OPENCL EXTENSION all : disable\r
    #pragma OPENCL EXTENSION cl_amd_printf : enable\r#pragma OPENCL FP_CONTRACT OFF
    inline uint last(global const uint* p, size_t i) { return i ? p[i - 1] : 0; }
    """
    body = """if (x[i] % 32 == 0) printf("\udce9 %s %.1f\\n", i < 40 ? "low" : "high", 1.5f);
      y[i] = last(x, get_global_linear_id()) + 100 * ctz(x[i]) + get_work_dim(); // caf\udce9"""
    clyoke.write("k.cl", f"{before}{HEAD}{body}\n}}".encode(errors="surrogateescape"))
    done = clyoke.call("run", "k.cl", "x.npy", "--chunk", 16, "--report", "report.json")
    assert sorted(line for line in done.stderr.splitlines() if line.endswith(b"1.5")) == [
        b"\xe9 high 1.5",
        b"\xe9 low 1.5",
    ]
    assert np.array(done.stdout.split(), "i8").tolist() == (X + 100 * np.log2(X & -X)).tolist()
    report = json.loads((clyoke.folder / "report.json").read_text())
    assert sum(device["chunks"] for device in report["devices"]) == 4


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("_cl_max(x[i], 0u)", "use of undeclared identifier '_cl_max'"),
        ('({ uint v = x[i]; __asm__("" : "+r"(v)); v; })', "inline assembly"),
    ],
)
def test_what_only_the_driver_understands_runs_whole(clyoke, value, cause):
    kernel(clyoke, f"y[i] = {value} + x[63 - i];")
    done = clyoke.call("run", "k.cl", "x.npy", "--chunk", 5, "--progress")
    assert done.stdout.split() == [b"65"] * 64
    assert f"k.cl:3: {cause}" in done.stderr.decode()


def test_checks_before_much_work(clyoke):
    def stirred(state):
        for k in range(50):
            state = (state ^ state >> 15) * np.uint32(0x2C1B3C6D) + np.uint32([3, 1, 4, 1][k & 3])
        return state.tolist()

    source = clyoke.write(
        "stir.cl",
        """constant uint table[4] = {3, 1, 4, 1};
        static uint stirred(uint state) {
          for (int k = 0; k < 50; k++) state = (state ^ state >> 15) * 0x2c1b3c6du + table[k & 3];
          return state;
        }
        kernel void lookup(global const uint* x, global const uint* t, global uint* y) {
          y[get_global_id(0)] = stirred(t[x[get_global_id(0)]]);
        }""",
    )
    table = np.arange(65, dtype="u4") * 7
    words = [source, "--kernel", "lookup", "x.npy", "t=t.npy", "--chunk", 16]
    np.save(clyoke.folder / "t.npy", table)
    assert values(clyoke, *words) == stirred(table[X])
    np.save(clyoke.folder / "x.npy", np.where(X == 40, 1 << 31, X).astype("u4"))
    assert "stir.cl:7: kernel 'lookup' reads t[2147483648]" in clyoke.error(*words, status=1)

    # A read that leaves its chunk.
    np.save(clyoke.folder / "x.npy", X)
    kernel(clyoke, "y[i] = stirred(x[i] + x[i - x[i] / 60 * 50]);", f'#include "{source}"\n')
    found = values(clyoke, "k.cl", "--kernel", "k", "x.npy", "--chunk", 16)
    assert found == stirred(X + X[X - 1 - X // 60 * 50])


def test_a_warm_run_starts_no_helper_and_a_bad_cache_does_no_harm(clyoke):
    kernel(clyoke, "y[i] = i ? x[i - 1] : 0;", "#ifdef __NEVER_DEFINED__\n#error\n#endif\n")
    starts, cache = clyoke.write("starts", ""), clyoke.folder / "cache"
    helper = wrapped_helper(clyoke, f'echo >> "{starts}"')

    def count_starts(folder):
        starts.write_text("")
        env = helper | {"CLYOKE_CACHE": str(folder)}
        assert values(clyoke, "k.cl", "x.npy", "--chunk", 9, env=env) == [0, *X[:-1]]
        return len(starts.read_text())

    cold = count_starts(cache)
    assert cold > 0
    assert count_starts(cache) == 0
    for damage in (lambda data: data[: len(data) // 2]), (lambda data: data[:-1] + b"?"):
        for file in [*cache.glob("compiler/*"), *cache.glob("macros/*")]:
            file.write_bytes(damage(file.read_bytes()))
        assert count_starts(cache) == cold
    assert count_starts(cache) == 0
    assert count_starts(clyoke.folder / "x.npy" / "cache") == cold


@pytest.mark.parametrize(
    ("commands", "before", "message"),
    [
        ("ulimit -S -t 1", ENDLESS, "takes the compiler more than 60 seconds"),
        (
            "ulimit -S -d 150000",
            "#define T(a) a a a a a a a a\nT(T(T(T(T(T(T(T(T(T(;))))))))))\n",
            "more memory than it may have, at most 2 GiB",
        ),
        ("kill -SEGV $$", "", "clyoke-compiler crashed"),
        ("exit 127", "", "a library that it needs is missing"),
        ("set -- --serve=0", "", "belongs to another version"),
    ],
    ids=["time", "memory", "crash", "library", "version"],
)
def test_the_helpers_end_is_explained(clyoke, commands, before, message):
    kernel(clyoke, "y[i] = x[i];", before)
    assert message in clyoke.error("k.cl", "x.npy", env=wrapped_helper(clyoke, commands))


def test_a_missing_helper_is_named(clyoke):
    message = clyoke.error("xor", "key=1", stdin=b"a", env={"CLYOKE_COMPILER": "/absent/helper"})
    assert "cannot start the compiler /absent/helper" in message


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] not in "ZX"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_helper_ends_with_clyoke(clyoke, stop):
    kernel(clyoke, "y[i] = x[i];", ENDLESS)
    noted = clyoke.write("pid", "")
    env = wrapped_helper(clyoke, f'echo $$ >> "{noted}"')
    with clyoke.start("run", "k.cl", "x.npy", env=env, stderr=subprocess.DEVNULL) as process:
        wait_until(noted.read_text)
        pid = int(noted.read_text().split()[0])
        # Its second thread does the work.
        wait_until(lambda: len(os.listdir(f"/proc/{pid}/task")) > 1)
        process.send_signal(stop)
        assert process.wait(30) in (128 + stop, -stop)
    wait_until(lambda: not is_running(pid))
