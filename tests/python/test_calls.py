"""What a call takes and gives."""

import array
import ctypes
import threading

import clyoke
import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
import zarr
from numpy.testing import assert_array_equal

BLOCK = np.arange(7 * 11 * 13, dtype=np.int32).reshape(7, 11, 13)


def same(found, expected, dtype=np.int32):
    assert (found.shape, found.dtype) == (np.shape(expected), dtype)
    assert_array_equal(found, expected)


def test_an_array_goes_through_both_devices(kernels):
    reports = []
    x = np.arange(50_000, dtype=np.float32)
    y = kernels("scale", chunk=1000, report=reports.append)(x, factor=2.5)
    same(y, x * 2.5, np.float32)
    assert y.flags.writeable and y.flags.c_contiguous
    assert [device.chunks > 0 for device in reports[0].devices] == [True, True]


LAYOUTS = {
    "fortran": np.asfortranarray(BLOCK),
    "transposed": BLOCK.transpose(1, 2, 0),
    "stepped": BLOCK[::2, 1::3, ::4],
    "reversed": BLOCK[::-1, :, ::-1],
    "column": BLOCK[:, :, 3:4],
    "broadcast": np.broadcast_to(BLOCK[0, 0], (5, 13)),
    "swapped": BLOCK.astype(">i4")[:, ::2],
    "unaligned": np.frombuffer(b"\0" + BLOCK.tobytes(), np.int32, offset=1),
    "field": np.rec.fromarrays([BLOCK.astype(np.uint8), BLOCK])["f1"],
    "single": np.array(5),
    "empty": BLOCK[:0],
    "long double": BLOCK.astype(np.longdouble).T,
    "half": BLOCK.astype(np.float16),
    "bool": BLOCK % 3 == 0,
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_any_layout_keeps_its_shape(kernels, name):
    x = LAYOUTS[name]
    same(kernels("next", chunk=97)(x), x.astype(np.int32) + 1)


class OnlyDLPack:
    def __init__(self, values, device=1):
        self.__dlpack__ = values.__dlpack__
        self.__dlpack_device__ = lambda: (device, 0)


@pytest.mark.parametrize(
    "make",
    [
        list,
        tuple,
        iter,
        bytes,
        bytearray,
        lambda values: range(3, 9),
        lambda values: array.array("q", values),
        lambda values: memoryview(array.array("h", values[::-1]))[::-1],
        lambda values: (ctypes.c_double * 6)(*values),
        lambda values: OnlyDLPack(np.array(values)),
        lambda values: np.array(values, object),
        pd.Series,
        lambda values: pd.Series(values, dtype="Int64"),
        pl.Series,
    ],
)
def test_other_containers_are_arrays(kernels, make):
    same(kernels("next")(make([3, 4, 5, 6, 7, 8])), [4, 5, 6, 7, 8, 9])


@pytest.mark.parametrize(
    "x",
    [pd.Series([1, None], dtype="Int32"), pl.Series([1, None]), np.ma.masked_equal([1, 7], 7)],
)
def test_a_missing_number_is_nan(kernels, x):
    same(kernels("scale")(x, factor=2), [2, np.nan], np.float32)
    with pytest.raises(clyoke.Error, match="nan at index 1 does not fit the type int"):
        kernels("next")(x)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.array([[1, 2], [2.5, 3]]), r"<array x>: the value 2.5 at index \[1, 0\] does not fit"),
        (np.array([0, 2**31]), "2147483648 at index 1 does not fit the type int"),
        (np.ones(2, complex), "complex128; for pairs of reals"),
        (np.array(["a"]), "takes numbers"),
        ([[1, 2], [3]], "does not make an array"),
        (None, "takes numbers, not NoneType"),
        (OnlyDLPack(np.ones(2), device=2), "lies on a GPU"),
        ("absent.npy", "cannot read absent.npy"),
    ],
)
def test_bad_inputs_are_refused(kernels, x, message):
    with pytest.raises(clyoke.Error, match=message) as raised:
        kernels("next")(x)
    assert raised.value.kind == "input"


def test_parameters_lose_no_bit():
    echo = clyoke.kernel("""
        kernel void echo(global const int* x, global double* d, global ulong* u, double a, ulong b) {
          d[get_global_id(0)] = x[get_global_id(0)] ? a : 0;
          u[get_global_id(0)] = b;
        }""").on(device="cpu")
    for a, b in [
        (0.1, 2**64 - 1),
        (-0.0, True),
        (5e-324, 0),
        (np.float32(0.1), np.int8(3)),
        (-np.inf, 5.0),
    ]:
        found = echo([1], a=a, b=b)
        assert (found["d"].tobytes(), found["u"][0]) == (np.float64(a).tobytes(), b)
    with pytest.raises(clyoke.Error, match="-1 does not fit"):
        echo([1], a=1, b=-1)


def test_calls_that_share_a_prepared_job_each_get_their_own_float(kernels):
    scale = kernels("scale", chunk=2)
    for factor in 1, 2.5, -3:
        same(scale(range(8), factor=factor), np.arange(8) * factor, np.float32)
    with pytest.raises(clyoke.Error, match="1e\\+39 does not fit"):
        scale(range(8), factor=1e39)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda scale: scale([1]), "factor.*has no value"),
        (lambda scale: scale(factor=1), "needs the input 'x'"),
        (lambda scale: scale([1], 2), "give parameters and outputs by name"),
        (lambda scale: scale([1], factor=1, factr=1), "no parameter or buffer 'factr'.*factor"),
        (lambda scale: scale([1], factor=[1]), "takes a number or a word, not list"),
        (lambda scale: scale.on(chunk=0)([1], factor=1), r"\.on\(chunk=...\) must be at least 1"),
        (lambda scale: scale.on(chunk=-1), "chunk cannot be -1"),
        (lambda scale: scale.on(device="toaster")([1], factor=1), "toaster"),
    ],
)
def test_bad_arguments_are_refused(kernels, call, message):
    with pytest.raises(clyoke.Error, match=message):
        call(kernels("scale"))


def test_several_inputs_go_by_position_or_name_and_several_results_are_a_dict(kernels):
    both = kernels("both", chunk=100)
    a, b = BLOCK, BLOCK[::-1]
    for found in both(a, b), both(b, a=a), both(b=b, a=a):
        assert list(found) == ["sum", "product"]
        same(found["sum"], a + b)
        same(found["product"], a * b)
    with pytest.raises(clyoke.Error, match="needs the input 'b'"):
        both(a)
    with pytest.raises(clyoke.Error, match="differ in length"):
        both([1, 2], [1])


def test_totals_are_arrays(kernels):
    x = np.random.default_rng(1).integers(0, 256, 5000)
    found = kernels("tally", chunk=300)(x)
    same(found["counts"], np.bincount(x % 8), np.int64)
    same(found["doubled"], 2 * x)


def test_rows_and_columns_are_picked(kernels):
    picked = kernels("both", chunk=2, where="sum > 4", columns="line,product")(
        [1, 5, 2, 7], [1] * 4
    )
    assert {name: list(it) for name, it in picked.items()} == {"line": [2, 4], "product": [5, 7]}


def test_an_array_that_a_cuda_kernel_changes_stays_as_it_was():
    saxpy = clyoke.kernel("""
        __global__ void saxpy(int n, float a, float* x, float* y) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < n) y[i] = a * x[i] + y[i];
        }""")
    x, y = np.arange(100_000, dtype=np.float32), np.ones(100_000, np.float32)
    same(saxpy(x, y, a=2), 2 * x + 1, np.float32)
    same(saxpy(x, a=2), 2 * x, np.float32)
    assert (y == 1).all()


@pytest.mark.parametrize("view", [np.s_[:, :, :13], np.s_[::-1, :, ::2]])
def test_an_output_fills_an_array_of_any_layout(kernels, view):
    room = np.full((7, 11, 26), -1, np.int32)
    expected = room.copy()
    expected[view] = BLOCK + 1
    out = room[view]
    assert kernels("next", chunk=50)(BLOCK, y=out) is out
    same(room, expected)


def test_an_output_may_be_its_own_input(kernels):
    x = np.arange(3000, dtype=np.int32) ** 2
    expected = np.diff(x, prepend=0)
    kernels("change", chunk=10)(x, y=x)
    same(x, expected)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (np.zeros((2, 3)), "holds int values, but the array given for it holds double"),
        (np.zeros((3, 2), np.int32), r"shape \(2, 3\), but the array given for it has \(3, 2\)"),
        (np.zeros(7, np.int32), "shape"),
        (np.broadcast_to(np.int32(0), (2, 3)), "read-only"),
        ([0] * 6, "takes an array to fill or a path, not list"),
    ],
)
def test_an_unsuitable_output_is_refused_untouched(kernels, out, message):
    with pytest.raises(clyoke.Error, match=message):
        kernels("next")(np.ones((2, 3)), y=out)
    assert not np.any(out)


def test_paths_are_read_and_written(kernels, tmp_path):
    (tmp_path / "t.csv").write_text("b,a\n1,2\n3,4\n")
    found = kernels("both")(tmp_path / "t.csv", product=tmp_path / "p.npy")
    same(found["sum"], [3, 7])
    same(np.load(found["product"]), [2, 12])
    same(kernels("next")([str(found["product"])] * 2), [3, 13, 3, 13])


LINES = ["a", "", "grüße", "x" * 300, ""]


@pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        np.array,
        pd.Series,
        pl.Series,
        lambda lines: [line.encode() for line in lines],
        lambda lines: [line + "\n" for line in lines],
        lambda lines: "".join(line + "\r\n" for line in lines).encode(),
    ],
)
def test_strings_are_lines(kernels, make):
    same(kernels("lengths", chunk=2)(make(LINES)), [len(line.encode()) for line in LINES])


@pytest.mark.parametrize(
    ("lines", "message"), [(["a", "b\nc"], "item 1 holds more than one"), (["a", None], "is None")]
)
def test_an_item_must_be_one_line(kernels, lines, message):
    with pytest.raises(clyoke.Error, match=message):
        kernels("lengths")(lines)


def test_lines_come_back_as_they_were_given(kernels):
    texts = kernels("lengths", columns="text", chunk=2)
    assert texts([*LINES, "\udcff"]) == [*LINES, "\udcff"]
    assert texts([b"\xff", b""]) == [b"\xff", b""]
    assert texts([]) == []


def test_a_ready_job_takes_bytes_and_a_table(kernels):
    data = np.random.default_rng(2).bytes(1000)
    found = clyoke.job("xor").on(device="cpu")(data, key=[1, 2])
    assert found.tobytes() == bytes(byte ^ (1 + i % 2) for i, byte in enumerate(data))


@pytest.fixture(params=["h5py", "zarr", "memmap"])
def dataset(request, tmp_path, monkeypatch):
    """Makes an array on disk, which is read in small blocks."""
    monkeypatch.setattr("clyoke._datasets._BLOCK_BYTES", 4000)
    monkeypatch.setattr("clyoke._datasets._LEAST_MAP_BYTES", 1)
    with h5py.File(tmp_path / "all.h5", "w") as file:

        def make(name, values):
            if request.param == "h5py":
                made = file.create_dataset(name, values.shape, values.dtype, chunks=(70, 3))
            elif request.param == "zarr":
                path = tmp_path / name
                made = zarr.create_array(
                    path, shape=values.shape, dtype=values.dtype, chunks=(70, 3)
                )
            else:
                made = np.memmap(tmp_path / name, values.dtype, "w+", shape=values.shape)
            made[:] = values
            return made

        yield make


def test_datasets_are_read_and_written_in_blocks(kernels, dataset):
    x = np.random.default_rng(3).integers(0, 1000, (1000, 5))
    expected = np.diff(x.reshape(-1), prepend=0).reshape(x.shape)
    change, stored = kernels("change", chunk=333), dataset("x", x)
    same(change(stored), expected)
    same(change(stored, y=dataset("y", np.zeros(x.shape, np.int32)))[:], expected)
    same(np.concatenate(list(change.stream(stored))), expected)
    with pytest.raises(clyoke.Error, match="has 1000 rows, but the array given for it has 1001"):
        change(stored, y=dataset("long", np.zeros((1001, 5), np.int32)))


def test_batches_are_one_input_and_each_gets_its_part(kernels):
    x = np.random.default_rng(4).integers(0, 1000, (500, 3))
    ends = [1, 1, 130, 131, 400]
    expected = np.split(np.diff(x.reshape(-1), prepend=0).reshape(x.shape), ends)
    parts = kernels("change", chunk=100).stream(np.split(x, ends))
    for part, wanted in zip(parts, expected, strict=True):
        same(part, wanted)


@pytest.mark.parametrize("pack", [lambda a, b: (a, b), lambda a, b: {"b": b, "a": a}])
def test_batches_may_hold_several_inputs_and_reuse_their_memory(kernels, pack):
    def batches():
        a, b = np.empty(50), np.empty(50, np.int8)
        for number in range(20):
            assert threading.current_thread() is threading.main_thread()
            a[:], b[:] = number, 2
            yield pack(a, b)

    parts = list(kernels("both").stream(batches()))
    assert [list(part["product"]) for part in parts] == [[2 * it] * 50 for it in range(20)]


def test_totals_are_the_last_part(kernels):
    *parts, last = kernels("tally").stream([[1, 2], [2]])
    assert [list(part["doubled"]) for part in parts] == [[2, 4], [4]]
    same(last["counts"], [0, 1, 2, 0, 0, 0, 0, 0], np.int64)


def test_lines_stream(kernels):
    assert [list(it) for it in kernels("lengths").stream([["a", ""], ["bcd"]])] == [[1, 0], [3]]
    assert list(kernels("lengths").stream([])) == []


def test_an_endless_stream_can_be_left(kernels):
    def endless():
        while True:
            yield np.ones(1000)

    parts = kernels("next").stream(endless())
    same(next(parts), [2] * 1000)
    parts.close()


def test_what_a_generator_raises_reaches_the_caller(kernels):
    def failing():
        yield [1]
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        list(kernels("next").stream(failing()))
    with pytest.raises(clyoke.Error, match="rows hold 3 values"):
        list(kernels("next").stream([np.ones((2, 2)), np.ones((2, 3))]))


@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize("skipped", [0, 1])
def test_a_large_table_is_read_anew_by_each_call_at_any_alignment(device, skipped):
    look_up = clyoke.kernel(
        """kernel void f(global const int* at, global const int* table, global int* y) {
          y[get_global_id(0)] = ((global const int4*)table)[at[get_global_id(0)]].w;
        }"""
    ).on(device=device)
    table = np.arange(2**19 + skipped, dtype=np.int32)[skipped:]
    at = np.random.default_rng(3).integers(0, 2**17, 5000, np.int32)
    for _ in range(2):
        same(look_up(at, table=table), table[4 * at + 3])
        table *= -1


def test_chunks_that_grow_in_place_fill_the_whole_result():
    shift = clyoke.kernel(
        """kernel void f(global const int* x, global int* y) {
          size_t i = get_global_id(0);
          y[i] = i > 0 ? x[i - 1] : -1;
        }"""
    ).on(device="cpu")
    x = np.arange(30_000_001, dtype=np.int32)
    for _ in range(3):
        assert np.array_equal(shift(x), x - 1)


@pytest.mark.parametrize("name", ["count", "x_width", "x_count"])
def test_a_parameter_with_a_built_in_name_gets_its_value(name):
    add = clyoke.kernel(f"""kernel void add(global const int* x, int {name}, global int* y) {{
      y[get_global_id(0)] = x[get_global_id(0)] + {name};
    }}""")
    same(add(BLOCK, **{name: 3}), BLOCK + 3)


def test_a_product_has_the_shape_that_the_advice_asks_for():
    outer = clyoke.kernel("""kernel void outer(global const int* a, global const int* b, global int* c) {
      int row = get_global_id(1), column = get_global_id(0);
      c[row * 5 + column] = a[row] * b[column];
    }""")
    a, b = np.arange(3), np.arange(5)
    with pytest.raises(clyoke.Error, match=r"\.on\(grid=\(X, Y\)\) and"):
        outer(a, b)
    outer = outer.on(grid=(1, 3), block=5)
    with pytest.raises(clyoke.Error, match=r"\.on\(length=\{'c': N\}\)"):
        outer(a, b)
    outer = outer.on(length={"c": (3, 5)})
    same(outer(a, b), np.outer(a, b))
    same(outer(a, b, c=np.ones((3, 5), np.int32)), np.outer(a, b))
