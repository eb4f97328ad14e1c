"""Idioms from other programs give the result of one launch, or an error that says what to do."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from one_launch import X, npy, numbers, streamed

IDS = np.arange(len(X))

ADD_FLOAT = """union { uint bits; float number; } old, next;
  do {
    old.number = *t;
    next.number = old.number + x[i];
  } while (atomic_cmpxchg((volatile global uint*)t, old.bits, next.bits) != old.bits);"""

MAX_FLOAT = """float old = -INFINITY;
  while (old < x[i]) {
    old = as_float(atomic_cmpxchg((volatile global int*)t, as_int(old), as_int((float)x[i])));
  }"""


def kernel(clyoke, arguments, body):
    clyoke.write("x.npy", npy(X))
    head = f"kernel void k(global const int* x, {arguments})"
    return clyoke.write("k.cl", f"{head} {{\n  int i = get_global_id(0);\n  {body}\n}}")


def job_with_total(clyoke, body, element, combine="sum"):
    kernel(clyoke, f"global {element}* t", body)
    return clyoke.write(
        "job.toml",
        f"""[buffers]
        x = {{ role = "input", type = "int" }}
        t = {{ role = "total", type = "{element}", combine = "{combine}" }}
        [[run]]
        kernel = "k"
        """,
    )


def test_floats_that_are_added_by_compare_and_swap_make_a_total(clyoke):
    output = streamed(clyoke, kernel(clyoke, "global float* t", ADD_FLOAT), "x.npy")
    assert float(output) == X.sum()


def test_a_maximum_by_compare_and_swap_streams_if_the_job_says_that_it_is_one(clyoke):
    job = job_with_total(clyoke, MAX_FLOAT, "float", "max")
    assert float(streamed(clyoke, job, "x.npy")) == X.max()


@pytest.mark.parametrize(
    ("element", "body", "expected"),
    [
        ("int", "if (x[i] > 0) atomic_xchg(t, 1);", 1),
        ("int", "if (x[i] > 0) atomic_cmpxchg(t, 0, 1);", 1),
        ("long", "atomic_add((global int*)t, -1);", 2**32 - len(X)),
        ("float", MAX_FLOAT.replace("-INFINITY", "0"), X.max()),
        ("float", ADD_FLOAT.replace("x[i]", "1") + 'if (old.number == 5) printf("!");', len(X)),
    ],
    ids=["exchange", "swap once", "half of it", "no sum", "old value used"],
)
def test_a_sum_that_is_changed_by_anything_but_adding_runs_whole(clyoke, element, body, expected):
    output, report = clyoke.report(job_with_total(clyoke, body, element), "x.npy", "--chunk", 37)
    assert "the total 't'" in report["whole_reason"]
    assert float(output) == expected


def test_a_barrier_that_guards_only_global_memory_gets_whole_groups(clyoke):
    body = """if (i < n) y[i] = x[i];
      barrier(CLK_GLOBAL_MEM_FENCE);
      int other = (i ^ 1) < n ? y[i ^ 1] : 0;
      barrier(CLK_GLOBAL_MEM_FENCE);
      if (i < n) y[i] = other;"""
    source = kernel(clyoke, "global int* y, int n", body)
    output = clyoke.run(source, "x.npy", "n=1009", "--chunk", 37)
    assert_array_equal(numbers(output), np.append(X, 0)[IDS ^ 1])


def test_a_kernel_of_two_dimensions_needs_a_grid(clyoke):
    body = "int j = get_global_id(1);\n if (i < w && j < h) y[i * h + j] = x[j * w + i];"
    source = kernel(clyoke, "global int* y, int w, int h", body)
    assert "--grid X,Y" in clyoke.error(source, "x.npy", "w=16", "h=63")
    assert b"Parameters" in clyoke.run(source, "--help")


def test_ids_that_are_joined_into_one_number_need_no_grid(clyoke):
    body = "i += get_global_id(1) * get_global_size(0);\n y[i] = x[i];"
    assert_array_equal(numbers(clyoke.run(kernel(clyoke, "global int* y", body), "x.npy")), X)


def test_inputs_may_differ_in_length_where_the_kernel_is_told_one(clyoke):
    arguments = "global const int* extra, global int* y, int first, int last"
    source = kernel(clyoke, arguments, "y[i] = x[i] + (i >= first && i < last ? extra[i] : 0);")
    args = [source, "x.npy", f"extra={clyoke.write('extra.npy', npy(X[:300]))}", "first=5"]
    expected = X * np.where((IDS >= 5) & (IDS < 300), 2, 1)
    assert_array_equal(numbers(streamed(clyoke, *args, "last=300")), expected)
    assert "reads extra[300]" in clyoke.error(*args, "last=301", "--chunk", 37, status=1)
    assert "differ in length" in clyoke.error(*args, "last=2000")


@pytest.mark.parametrize("name", ["count", "x_count", "x_width", "y_count"])
def test_a_parameter_with_a_built_in_name_is_the_kernels_own_once_it_is_set(clyoke, name):
    source = kernel(clyoke, f"global int* y, int {name}", f"y[i] = x[i] * {name} + i % {name};")
    assert_array_equal(numbers(streamed(clyoke, source, "x.npy", f"{name}=7")), X * 7 + IDS % 7)
    assert f"{name} must be a number" in clyoke.error(source, "x.npy", f"{name}=seven")


def test_work_items_that_each_take_several_records_are_told_of_the_range(clyoke):
    source = kernel(clyoke, "global int* y", "vstore4(vload4(i, x), i, y);")
    assert "each takes 4" in clyoke.error(source, "x.npy", status=1)


def test_a_bound_is_the_length_though_only_one_field_is_read(clyoke):
    clyoke.write(
        "k.cl",
        """typedef struct { int first, second; } Pair;
        kernel void f(global const Pair* x, global int* y, int n) {
          int i = get_global_id(0);
          if (i < n) y[i] = x[i].first + n;
        }""",
    )
    clyoke.write("x.bin", np.arange(10, dtype=np.int32).tobytes())
    assert_array_equal(numbers(clyoke.run("k.cl", "x.bin")), np.arange(0, 10, 2) + 5)


def test_a_length_counts_values_though_the_kernel_takes_a_width(clyoke):
    source = kernel(clyoke, "global int* y, int y_width", "if (i < 6) y[i] = x[i] + y_width;")
    output = clyoke.run(source, "x.npy", "y_width=3", "--length", "y=6")
    assert_array_equal(numbers(output), X[:6] + 3)


def test_a_grid_stride_loop_whose_turns_depend_on_each_other_keeps_its_grid(clyoke):
    body = "for (; i < n; i += get_global_size(0)) y[i] = x[i] + (i >= 4 ? y[i - 4] : 0);"
    source, x = kernel(clyoke, "global int* y, int n", body), np.tile(X, 400)
    clyoke.write("x.npy", npy(x))
    output = clyoke.run(source, "x.npy", "--grid", 1, "--block", 4)
    assert_array_equal(numbers(output), x.reshape(-1, 4).cumsum(axis=0).ravel())


def test_a_buffer_that_is_changed_in_place_may_start_from_a_list(clyoke):
    source = kernel(clyoke, "global int* least", "atomic_min(least + i % 2, x[i] + 5000);")
    output = clyoke.run(source, "x.npy", "least=9999,7")
    assert_array_equal(numbers(output), [X[::2].min() + 5000, 7])


def test_a_histogram_of_unknown_length_says_how_to_make_it_a_total(clyoke):
    source = kernel(clyoke, "global uint* bins", "atomic_inc(bins + abs(x[i]));")
    assert "--length bins=N" in clyoke.report(source, "x.npy")[1]["whole_reason"]
    output = streamed(clyoke, source, "x.npy", "--length", "bins=1000")
    assert_array_equal(numbers(output), np.bincount(abs(X), minlength=1000))


@pytest.mark.parametrize("chunk", [[], ["--chunk", 5]])
def test_a_length_may_be_a_shape(clyoke, chunk):
    body = "if (i < 24) y[i] = x[i], z[i] = -x[i], atomic_inc(&t[x[i] & 3]);"
    source = kernel(clyoke, "global int* y, global int* z, global int* t", body)
    counts = np.bincount(X[:24] & 3, minlength=4)
    for z in ([24], [15, 2]):
        lengths = ["y=2,3,4", "t=2,2", "z=" + ",".join(map(str, z))]
        clyoke.run(source, "x.npy", *(f"--length={it}" for it in lengths), *chunk, "-o", "out/")
        assert_array_equal(np.load(clyoke.folder / "out/y.npy"), X[:24].reshape(2, 3, 4))
        assert_array_equal(np.load(clyoke.folder / "out/t.npy"), counts.reshape(2, 2))
        assert np.load(clyoke.folder / "out/z.npy").shape == tuple(z)
    for shape in ("2,0", "4294967296,4294967296"):
        assert "'y' cannot have the shape" in clyoke.error(source, "x.npy", f"--length=y={shape}")


def test_a_work_group_for_each_short_row_needs_its_grid(clyoke):
    body = """int row = get_group_id(0);
      for (int c = get_local_id(0); c < 10 && row < 30; c += get_local_size(0))
        y[row * 10 + c] = x[row * 10 + c] + row;"""
    source = kernel(clyoke, "global int* y", body)
    rows = np.arange(300, dtype=np.int32).reshape(30, 10)
    clyoke.write("x.npy", npy(rows))
    assert "give its work-groups with --grid" in clyoke.error(source, "x.npy")
    assert "x: reads" in clyoke.run(source, "--help").decode()
    clyoke.run(source, "x.npy", "--grid", 30, "-o", "y.npy")
    assert_array_equal(np.load(clyoke.folder / "y.npy"), rows + np.arange(30)[:, None])


def test_a_value_for_each_work_group_beside_the_input_needs_no_grid(clyoke):
    body = "int by = scale[get_group_id(0)]; if (i < count) y[i] = by * x[i];"
    source = kernel(clyoke, "global const int* scale, global int* y, uint count", body)
    scale = np.arange(len(X) // 256 + 1, dtype=np.int32)
    clyoke.write("scale.npy", npy(scale))
    assert_array_equal(
        numbers(clyoke.run(source, "x.npy", "scale=scale.npy")), scale[IDS // 256] * X
    )


def test_a_tile_that_the_default_work_group_overruns_points_to_the_block(clyoke):
    body = """local int tile[4][4];
      tile[get_local_id(1)][get_local_id(0)] = 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (i < 4) y[get_global_id(1) * 4 + i] = x[get_global_id(1) * 4 + i] + tile[0][i];"""
    source = kernel(clyoke, "global int* y", body)
    assert "--block X,Y" in clyoke.error(source, "x.npy", "--grid", "1,2", status=1)


def test_help_promises_no_default_that_the_grid_would_take_away(clyoke):
    body = "for (int j = 0; j < k; j++) y[get_global_id(1) * 4 + i] += x[get_global_id(1) * k + j];"
    shown = clyoke.run(kernel(clyoke, "global int* y, int k", body), "--help").decode()
    assert "required" in shown and "number of records" not in shown
