"""Kernels that know nothing of chunks stream, and give what one launch over all would give."""

import gzip

import numpy as np
import pytest
from conftest import WITH_GPU
from numpy.testing import assert_array_equal
from one_launch import (
    SAMPLES,
    STENCIL,
    X,
    as_text,
    from_file_and_pipe,
    gather,
    npy,
    numbers,
    stencil,
    streamed,
    with_jump,
)

IDS = np.arange(len(X))


def job_file(clyoke, source, buffers, entry=""):
    clyoke.write("k.cl", source)
    lines = [f'{name} = {{ role = "{role}", type = "int" }}' for name, role in buffers.items()]
    run = f'[[run]]\nkernel = "k"\n{entry}\n'
    return clyoke.write("job.toml", "\n".join(['source = "k.cl"', "[buffers]", *lines, run]))


def test_a_stencil_from_every_kind_of_input(clyoke):
    kernel = clyoke.write("k.cl", STENCIL)
    assert_array_equal(from_file_and_pipe(clyoke, X, kernel), stencil(X))
    parts = [clyoke.write(f"{i}.npy", npy(x)) for i, x in enumerate(np.split(X, [2, 500, 501]))]
    table = b"x\n" + as_text(X)
    for files in (
        parts,
        [clyoke.write("x.npy.gz", gzip.compress(npy(X)))],
        [clyoke.write("x.csv", table)],
    ):
        assert_array_equal(numbers(streamed(clyoke, kernel, *files)), stencil(X))
    assert_array_equal(numbers(streamed(clyoke, kernel, "x.npy", env=WITH_GPU)), stencil(X))


@pytest.mark.parametrize("length", [0, 1, 4, 9])
def test_an_input_that_is_shorter_than_the_halo(clyoke, length):
    args, x = [clyoke.write("k.cl", STENCIL), "--chunk", 1], X[:length]
    assert_array_equal(numbers(clyoke.run(*args, clyoke.write("x.npy", npy(x)))), stencil(x))
    assert_array_equal(numbers(clyoke.run(*args, stdin=as_text(x))), stencil(x))


def test_a_filter_and_origins_follow_the_records_and_not_the_halo(clyoke):
    args = [clyoke.write("k.cl", STENCIL), "--where", "y > 900", "--columns", "line,y"]
    rows = np.column_stack([IDS + 1, stencil(X)])
    assert_array_equal(from_file_and_pipe(clyoke, X, *args), rows[stencil(X) > 900].ravel())


def test_a_window_sum_whose_reach_is_a_parameter(clyoke):
    source = """kernel void k(global const int* x, global int* y, int n, int reach) {
      int i = get_global_id(0), sum = 0;
      if (i >= n) return;
      for (int j = max(i - reach, 0); j < min(i + reach, n); j++) sum += x[j];
      y[i] = sum;
    }"""
    expected = [X[max(i - 100, 0) : i + 100].sum() for i in IDS]
    got = from_file_and_pipe(clyoke, X, clyoke.write("k.cl", source), "reach=100")
    assert_array_equal(got, expected)


def test_a_grid_stride_loop_and_the_default_of_its_length(clyoke):
    source = """kernel void k(global int* x, global int* y, int n) {
      for (int i = get_global_id(0); i < n; i += get_global_size(0)) y[i] = 2 * x[i];
    }"""
    kernel = clyoke.write("k.cl", source)
    assert_array_equal(from_file_and_pipe(clyoke, X, kernel), 2 * X)
    assert_array_equal(numbers(streamed(clyoke, kernel, "x.npy", "--grid", 3)), 2 * X)
    assert_array_equal(from_file_and_pipe(clyoke, X, kernel, "n=600"), 2 * X * (IDS < 600))
    summary = clyoke.call("run", kernel, "x.npy", "--progress").stderr
    assert b"n was set to 1009, the number of records" in summary
    assert b"was set" not in clyoke.call("run", kernel, "x.npy", "n=1009", "--progress").stderr
    assert "k.cl:2: kernel 'k' reads x[1009]" in clyoke.error(kernel, "x.npy", "n=1010", status=1)


def test_the_id_and_the_length_as_values_in_a_job_file(clyoke):
    source = """kernel void k(global const int* x, global int* y) {
      size_t i = get_global_id(0);
      y[i] = (i > 0 ? x[i] - x[i - 1] : 0) + (x[i] > 100 ? 3 * i : get_global_size(0));
    }"""
    job = job_file(clyoke, source, {"x": "input", "y": "output"})
    expected = np.diff(X, prepend=X[0]) + np.where(X > 100, 3 * IDS, len(X))
    assert_array_equal(from_file_and_pipe(clyoke, X, job), expected)


def test_an_id_that_is_spelled_out_from_groups_of_any_size(clyoke):
    source = """kernel void k(global const int* x, global int* y, int n) {
      int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
      if (i < n) y[i] = x[i] + i + get_num_groups(0) * get_local_size(0);
    }"""
    np.save(clyoke.folder / "x.npy", X)
    options = ["--device", "0:1", "--chunk", 301]
    output = clyoke.run(clyoke.write("k.cl", source), "x.npy", *options, env=WITH_GPU)
    assert_array_equal(numbers(output), X + IDS + len(X))


def test_a_work_item_that_takes_a_block_of_records(clyoke):
    source = """kernel void k(global const int* x, global int* sum, uint count) {
      size_t i = 48 * get_global_id(0);
      if (i >= count) return;
      int own = 0;
      for (int j = 0; j < 48; j++) own += j * x[i + j];
      atomic_add(sum, own);
    }"""
    job, x = job_file(clyoke, source, {"x": "input", "sum": "total"}), X[:1008]
    assert from_file_and_pipe(clyoke, x, job, chunk=101) == (x * (IDS[:1008] % 48)).sum()


def test_a_fixed_range_in_a_job_that_is_written_for_chunks(clyoke):
    source = """kernel void k(global const int* x, global int* y, uint count) {
      size_t i = get_global_id(0);
      if (i < count) y[i] = 2 * x[i];
    }"""
    job = job_file(clyoke, source, {"x": "input", "y": "output"}, "global = [64]")
    assert_array_equal(from_file_and_pipe(clyoke, X, job, chunk=501), 2 * X)
    assert_array_equal(numbers(clyoke.run(job, "x.npy")), 2 * X)


@pytest.mark.parametrize("order", [("spread", "twice"), ("twice", "spread")])
def test_a_guarded_stencil_among_several_kernels_that_take_count(clyoke, order):
    bodies = {"spread": "FROM[i > 2 ? i - 3 : 0] + 2 * FROM[min(i + 5, count - 1)]"}
    bodies["twice"] = "2 * FROM[i]"
    source = runs = ""
    for name, read, written in zip(order, "xt", "ty", strict=True):
        source += f"""kernel void {name}(global int* {read}, global int* {written}, int count) {{
          int i = get_global_id(0);
          if (i < count) {written}[i] = {bodies[name].replace("FROM", read)};
        }}"""
        runs += f'[[run]]\nkernel = "{name}"\n'
    clyoke.write("k.cl", source)
    buffers = """x = { role = "input", type = "int" }
      t = { role = "scratch", type = "int", shape = ["count"] }
      y = { role = "output", type = "int" }"""
    job = clyoke.write("job.toml", f'source = "k.cl"\n[buffers]\n{buffers}\n{runs}')
    output = clyoke.run(job, clyoke.write("x.npy", npy(X)), "--chunk", 37)
    assert_array_equal(numbers(output), 2 * stencil(X))
    if order[0] == "spread":
        assert_array_equal(from_file_and_pipe(clyoke, X, job), 2 * stencil(X))


def test_an_image_on_a_grid_of_two_dimensions(clyoke):
    source = """kernel void k(global const int* x, global int* y, int width, int height) {
      int column = get_global_id(0), row = get_global_id(1), i = row * width + column;
      if (column >= width || row >= height) return;
      y[i] = x[i] + (row > 0 ? x[i - width] : 0) - (column + 1 < width ? x[i + 1] : row);
    }"""
    image = X[: 47 * 21].reshape(47, 21)
    above = np.vstack([np.zeros(21), image[:-1]])
    expected = image + above - np.column_stack([image[:, 1:], np.arange(47)])
    args = [clyoke.write("k.cl", source), "width=21", "height=47", "--grid", "3,12"]
    assert_array_equal(from_file_and_pipe(clyoke, image, *args, "--block", "8,4"), expected.ravel())


def test_a_sum_for_each_group_in_shared_memory(clyoke):
    source = """kernel void k(global const int* x, global int* y, local int* part, int n) {
      int i = get_global_id(0), lane = get_local_id(0);
      part[lane] = i < n ? x[i] : 0;
      for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step) part[lane] += part[lane + step];
      }
      if (lane == 0) y[get_group_id(0)] = part[0];
    }"""
    args = [clyoke.write("k.cl", source), "--block", 16, "--shared-bytes", 64, "--length", "y=64"]
    assert_array_equal(from_file_and_pipe(clyoke, X, *args), np.add.reduceat(X, IDS[::16]))


def test_an_output_that_is_longer_than_the_input(clyoke):
    source = """kernel void k(global const int* x, global int* y) {
      size_t i = get_global_id(0);
      y[2 * i] = x[i];
      y[2 * i + 1] = -x[i];
    }"""
    kernel = clyoke.write("k.cl", source)
    expected = [*np.column_stack([X, -X]).ravel(), 0, 0]
    assert_array_equal(from_file_and_pipe(clyoke, X, kernel, "--length", "y=2020"), expected)
    assert "--length y=N" in clyoke.error(kernel, "x.npy", "--chunk", 37, status=1)


def test_outputs_that_differ_in_length(clyoke):
    args = [clyoke.write("k.cl", SAMPLES), "--length", "fourth=255", "-o", "fourth=fourth.npy"]
    assert_array_equal(from_file_and_pipe(clyoke, X, *args, "-o", "y=-"), X)
    assert_array_equal(np.load(clyoke.folder / "fourth.npy"), [*X[::4], 0, 0])
    x = with_jump(X, 900)
    output = clyoke.run(*args, "-o", "y=-", "--chunk", 37, stdin=as_text(x))
    assert_array_equal(numbers(output), gather(x) - x)
    assert_array_equal(np.load(clyoke.folder / "fourth.npy"), [*x[::4], 0, 0])


def test_a_buffer_that_is_changed_in_place_leaves_its_file_as_it_was(clyoke):
    source = """kernel void k(global int* x, global int* y, int a, int n) {
      int i = get_global_id(0);
      if (i < n) y[i] += a * x[i];
    }"""
    # Large enough for a CPU to map it.
    x = np.arange(300_007, dtype="i4")
    kernel, own = clyoke.write("k.cl", source), clyoke.write("y.npy", npy(x % 7))
    args = [kernel, clyoke.write("x.npy", npy(x)), "a=3"]
    streamed(clyoke, *args, "y=y.npy", "-o", "out.npy", chunk=100_000)
    assert_array_equal(np.load(clyoke.folder / "out.npy"), x % 7 + 3 * x)
    assert own.read_bytes() == npy(x % 7)


def test_inputs_differ_in_length_as_their_footprints_require(clyoke):
    source = """kernel void k(global const int* x, global const int* edges, global const int* gain,
                              global int* y) {
      size_t i = get_global_id(0);
      y[i] = x[i] * gain[i / 4] + edges[i + 1] - edges[i];
    }"""
    edges, gain = np.arange(1010, dtype="i4") ** 2, X[:253]
    clyoke.write("edges.npy", npy(edges))
    clyoke.write("gain.npy", npy(gain))
    args = [clyoke.write("k.cl", source), "gain=gain.npy"]
    got = from_file_and_pipe(clyoke, X, *args, "edges=edges.npy")
    assert_array_equal(got, X * gain[IDS // 4] + np.diff(edges))
    message = clyoke.error(*args, "x.npy", "edges=x.npy", "--chunk", 37, status=1)
    assert "reads edges[1009], and 'edges' has 1009 values" in message
