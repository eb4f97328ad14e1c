"""An access outside a buffer is an error that names its place, and a sum never wraps unseen."""

import re

import numpy as np
import pytest
from conftest import ONE_DEVICE, WITH_GPU
from jobs import column_of

LOOK_UP = """
kernel void look_up(global const int* x, global const int* t, global int* y, int site, uint count) {
  local int shared[8];
  int own[3] = {1, 2, 3};
  size_t i = get_global_id(0);
  if (i >= count) return;
  int k = x[i];
  if (site == 0) y[i] = t[k];
  if (site == 1) y[i] = vload4(0, t + k).w;
  if (site == 2) y[i] = own[k];
  if (site == 3) y[i] = shared[k] = 1;
  if (site == 4) y[i + ((long)k << 38)] = 1;
  if (site == 5) for (y[i] = 0; t[k] != 99; k++) y[i]++;
}"""
LOOK_UP_JOB = """
params.site = 0
run = [{ kernel = "look_up" }]
[buffers]
x = { role = "input", type = "int" }
t = { role = "table", type = "int" }
y = { role = "output", type = "int" }
"""
TABLE = "t=10,11,12,13,14"


@pytest.fixture
def look_up(clyoke):
    clyoke.write("look/k.cl", LOOK_UP)
    return clyoke.write("look/job.toml", LOOK_UP_JOB), TABLE


@pytest.mark.parametrize(
    ("site", "index", "line", "message"),
    [
        (0, 5, 8, "reads t[5], and 't' has 5 values"),
        (0, -1, 8, "reads t[-1], and 't' has 5 values"),
        (1, 2, 9, "reads t[2] to t[5], and 't' has 5 values"),
        (2, 3, 10, "reads own[3], and 'own' has 3 values"),
        (3, 8, 11, "writes shared[8], and 'shared' has 8 values"),
        (4, 1, 12, f"writes y[{2**38 + 1}], and 'y' has 2 values"),
        (5, 0, 13, "reads t[5], and 't' has 5 values"),
    ],
)
def test_each_kind_of_memory_is_checked(clyoke, look_up, site, index, line, message):
    x = clyoke.write("x.txt", column_of([0, index]))
    error = clyoke.error(*look_up, x, f"site={site}", *ONE_DEVICE, status=1)
    assert f"k.cl:{line}: kernel 'look_up' {message}" in error


def test_no_row_of_the_bad_chunk_is_written_and_no_device_is_blamed(clyoke, look_up):
    x = [i % 5 for i in range(1000)]
    x[700] = 5
    done = clyoke.call("run", *look_up, "--chunk", 100, stdin=column_of(x), env=WITH_GPU)
    assert done.returncode == 1
    assert done.stderr.count(b"\n") == 1
    assert column_of(10 + value for value in x[:700]).startswith(done.stdout)


def test_a_batch_goes_on_after_a_bad_line(clyoke, look_up):
    clyoke.write("bad.txt", "1\n")
    lines = [f"look bad.txt {TABLE} site={site}" for site in (4, 0)]
    done = clyoke.call("batch", clyoke.write("runs.txt", "\n".join(lines)), *ONE_DEVICE)
    assert (done.returncode, done.stdout) == (1, b"11\n")
    assert re.search(rb"line 1: .*k\.cl:12", done.stderr)


def test_an_unchecked_line_leaves_the_next_one_its_checks(clyoke, look_up):
    clyoke.write("good.txt", "4\n")
    clyoke.write("bad.txt", "5\n")
    lines = clyoke.write("runs.txt", f"look good.txt {TABLE} --unchecked\nlook bad.txt {TABLE}")
    done = clyoke.call("batch", lines, "--parallel", 1, *ONE_DEVICE)
    assert (done.returncode, done.stdout) == (1, b"14\n")
    assert re.search(rb"line 2: .* reads t\[5\]", done.stderr)


@pytest.mark.parametrize("options", [[], ["--unchecked"]])
def test_a_kernel_is_built_once_and_has_a_fault_to_fetch_only_if_checked(clyoke, look_up, options):
    x = clyoke.write("x.txt", column_of([0, 1, 2] * 256))
    args = *look_up, x, "--chunk", 256, *ONE_DEVICE, *options
    calls = clyoke.calls(*args, settings={"device": 0, "gpu": True})
    assert calls.count("clBuildProgram") == 1
    assert calls.count("clEnqueueReadBuffer") == (3 if options else 6)


NEXT = """
kernel void next(global const int* x, global int* y%s) {
  size_t i = get_global_id(0);
  y[i] = x[i + 1];
}"""


def test_an_index_counts_from_the_start_of_the_whole_input(clyoke):
    args = clyoke.write("k.cl", NEXT % ""), clyoke.write("x.txt", column_of(range(1000)))
    error = clyoke.error(*args, "--chunk", 256, *ONE_DEVICE, status=1)
    assert "k.cl:4: kernel 'next' reads x[1000], and 'x' has 1000 values" in error


def test_in_a_job_written_for_chunks_it_counts_from_the_chunk(clyoke):
    args = clyoke.write("k.cl", NEXT % ", ulong first"), "--chunk", 256, *ONE_DEVICE
    error = clyoke.error(*args, stdin=column_of(range(1024)), status=1)
    assert "reads x[256], and 'x' has 256 values in this chunk" in error


def test_a_bare_output_that_is_too_short_gets_advice(clyoke):
    source = "kernel void k(global const int* x, global int* y) { y[x[get_global_id(0)]] = 1; }"
    args = clyoke.write("k.cl", source), clyoke.write("x.txt", "0\n3\n"), *ONE_DEVICE
    error = clyoke.error(*args, status=1)
    assert "writes y[3], and 'y' has 2 values" in error
    assert "--length y=N" in error
    assert clyoke.run(*args, "--length", "y=4") == b"1\n0\n0\n1\n"


BUMP = "kernel void bump(global int* v, int far) { v[get_global_id(0) + far] += 1; }"
BUMP_JOB = """
params = { early = 0, when = -1, late = 0 }
buffers.v = { role = "state", type = "int", shape = [8], fill = 0, save = true }
setup = [{ kernel = "bump", global = [8], args = { far = "early" } }]
run = [{ kernel = "bump", global = [8], args = { far = "step == when" } }]
finish = [{ kernel = "bump", global = [8], args = { far = "late" } }]
loop.steps = 50
"""


@pytest.mark.parametrize(("value", "snapshots"), [("early=1", 0), ("when=25", 2), ("late=1", 5)])
def test_a_resident_job_saves_nothing_after_a_bad_access(clyoke, value, snapshots):
    clyoke.write("bump.cl", BUMP)
    args = clyoke.write("job.toml", BUMP_JOB), value, "--snapshot-every", 10, "-o", "out/"
    error = clyoke.error(*args, status=1)
    assert re.fullmatch(
        r"clyoke: .*bump\.cl:1: kernel 'bump' \w+ v\[8\], and 'v' has 8 .*\n", error
    )
    saved = sorted(clyoke.folder.glob("out/*.npy"))
    assert [np.load(path).tolist() for path in saved] == [
        [11 + 10 * n] * 8 for n in range(snapshots)
    ]


def test_a_sweep_names_the_member_with_the_bad_access(clyoke):
    clyoke.write("bump.cl", BUMP)
    args = clyoke.write("job.toml", BUMP_JOB), "--sweep", "when=-1,25", "-o", "out/"
    assert re.search(r"member 1: .*bump\.cl:1: .* v\[8\]", clyoke.error(*args, status=1))


def test_local_memory_that_shrinks_with_the_step_is_checked_in_each(clyoke):
    clyoke.write(
        "k.cl",
        "kernel void k(global int* v, local int* t, int at) { v[0] += t[at] = 3; t[0] = 0; }",
    )
    job = """
    params.steps = 1
    buffers.v = { role = "state", type = "int", fill = 0, save = true }
    run = [{ kernel = "k", global = [1], args = { at = 5, t = { local_bytes = "4 * (8 - step)" } } }]
    loop.steps = "steps"
    """
    args = clyoke.write("job.toml", job), *ONE_DEVICE
    assert clyoke.run(*args, "steps=3") == b"9\n"
    assert "k.cl:1: kernel 'k' writes t[5]" in clyoke.error(*args, "steps=4", status=1)


SUMS = """
kernel void sums(global const uint* x, global uint* up, global int* down, uint count) {
  size_t i = get_global_id(0);
  if (i >= count) return;
  atomic_add(up + i % 2, x[i]);
  atomic_sub(down, (int)(x[i] / 2));
}"""
SUMS_JOB = """
run = [{ kernel = "sums" }, { kernel = "sums" }]
[buffers]
x = { role = "input", type = "uint" }
up = { role = "total", type = "uint", shape = [2] }
down = { role = "total", type = "int" }
"""


@pytest.mark.parametrize("options", [[], ["--unchecked"]])
def test_sums_that_wrap_within_a_chunk_come_out_true(clyoke, options):
    x = np.random.default_rng(3).integers(0, 2**32, 5000)
    np.save(clyoke.folder / "x.npy", x.astype("u4"))
    clyoke.write("sums.cl", SUMS)
    args = clyoke.write("job.toml", SUMS_JOB), "x.npy", "--chunk", 1024, "-o", "out/", *options
    clyoke.run(*args, env=WITH_GPU)
    assert np.load(clyoke.folder / "out/up.npy").tolist() == [2 * x[0::2].sum(), 2 * x[1::2].sum()]
    assert np.load(clyoke.folder / "out/down.npy").item() == -2 * (x // 2).sum()


WIDE_SUM = """
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
kernel void k(global const T* x, global T* sum) { atom_add(sum, x[get_global_id(0)]); }"""


@pytest.mark.parametrize(
    ("kind", "fitting", "wrapping"),
    [
        ("long", [2**62, 2**62, 2**62, -(2**63), -(2**62), -5], [-(2**63), -1]),
        ("ulong", [2**63, 2**63 - 2, 1], [2**63, 2**63, 7]),
    ],
)
def test_a_sum_of_64_bits_is_true_or_an_error(clyoke, kind, fitting, wrapping):
    args = clyoke.write("k.cl", WIDE_SUM), "-D", f"T={kind}", "--chunk", 100, *ONE_DEVICE
    assert int(clyoke.run(*args, stdin=column_of(fitting))) == sum(fitting)
    assert f"sum[0] overflows a {kind}" in clyoke.error(*args, stdin=column_of(wrapping), status=1)


def test_bare_totals_start_from_zeros_as_in_one_launch(clyoke):
    source = """
    kernel void k(global const int* x, global int* least, global int* most, global int* both,
                  global int* either, global int* odd) {
      int value = x[get_global_id(0)];
      atomic_min(least, value);
      atomic_max(most, -value);
      atomic_and(both, value);
      atomic_or(either, value);
      atomic_xor(odd, value);
    }"""
    x = np.random.default_rng(4).integers(1, 2**20, 3000) * 4 + 1
    args = clyoke.write("k.cl", source), clyoke.write("x.txt", column_of(x)), "--chunk", 512
    clyoke.run(*args, "-o", "out/")
    found = {path.stem: np.load(path).flat[0] for path in clyoke.folder.glob("out/*.npy")}
    either, odd = np.bitwise_or.reduce(x), np.bitwise_xor.reduce(x)
    assert found == {"least": 0, "most": 0, "both": 0, "either": either, "odd": odd}
