"""Array files as NumPy, spreadsheets and people write them."""

import gzip

import numpy as np
import pytest
from jobs import SCALE, bare, column_of, text_of

COPY = bare("copy")


def copied(clyoke, *args, **options):
    clyoke.run(*COPY, *args, "-o", "out.npy", **options)
    return np.load(clyoke.folder / "out.npy")


@pytest.mark.parametrize(
    ("dtype", "order", "version"),
    [("<i8", "C", 1), (">i4", "F", 2), ("u1", "F", 3), ("?", "C", 1), (">f2", "C", 2)],
)
def test_npy_files_are_converted(clyoke, dtype, order, version):
    x = np.random.default_rng(1).integers(0, 9, (5, 3, 4)).astype(dtype, order=order)
    with open(clyoke.folder / "x.npy", "wb") as file:
        np.lib.format.write_array(file, x, version=(version, 0))
    y = copied(clyoke, "x.npy", "--chunk", 7)
    assert y.dtype == np.int64
    assert y.tolist() == x.tolist()


@pytest.mark.parametrize("shape", [(), (0,), (0, 3), (1, 1), (6, 1), (1, 6)], ids=str)
def test_the_output_keeps_the_shape(clyoke, shape):
    x = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    np.save(clyoke.folder / "x.npy", x)
    y = copied(clyoke, "x.npy")
    assert (y.shape, y.tolist()) == (shape, x.tolist())


def test_files_of_every_format_join(clyoke):
    x = np.arange(24).reshape(8, 3)
    np.save(clyoke.folder / "a.npy", x[:3])
    clyoke.write("b.tsv.gz", gzip.compress(text_of(x[3:5])))
    assert copied(clyoke, "a.npy", "b.tsv.gz", "-", stdin=text_of(x[5:])).tolist() == x.tolist()


@pytest.mark.parametrize(("name", "dtype"), [("x.bin", "i8"), ("x.f32", "f4"), ("x.f64", "f8")])
def test_raw_values(clyoke, name, dtype):
    clyoke.write(name, np.array([1, -2, 300], dtype).tobytes())
    assert clyoke.run(*COPY, name) == b"1\n-2\n300\n"


def test_the_format_option_overrides_the_name(clyoke):
    np.save(clyoke.folder / "x.npy", [4, 5])
    content = (clyoke.folder / "x.npy").read_bytes()
    assert clyoke.run(*COPY, "--input-format", "npy", stdin=content) == b"4\n5\n"
    clyoke.write("x.dat", np.array([4, 5], np.int64).tobytes())
    assert clyoke.run(*COPY, "x.dat", "--input-format", "raw") == b"4\n5\n"
    assert "--input-format" in clyoke.error(*COPY, "x.dat")


@pytest.mark.parametrize(
    "content",
    [
        "1,2\n3,-4",
        '\ufeffSales by year\r\n\r\n"north";"south"\r\n"1";"2"\r\n\r\n3;-4\r\n;\r\n',
        "# from a script\n  1   2.0\n  3  -4e0\n",
    ],
)
def test_text_as_people_save_it(clyoke, content):
    assert clyoke.run(*COPY, clyoke.write("x.csv", content)) == b"1\t2\n3\t-4\n"


def test_empty_rows_are_settled_by_an_option(clyoke):
    scale = [SCALE, "factor=2", clyoke.write("x.csv", "v\n1\n\nNA\n3\n")]
    assert "x.csv, line 3: the empty row" in clyoke.error(*scale)
    assert clyoke.run(*scale, "--empty-rows", "skip") == b"2\nnan\n6\n"
    assert clyoke.run(*scale, "--empty-rows", "missing") == b"2\nnan\nnan\n6\n"
    assert "skip or missing" in clyoke.error(*scale, "--empty-rows", "keep")


def test_a_first_row_is_settled_for_inputs_and_for_tables_in_doubt(clyoke):
    clyoke.write("pandas.csv", "0,1\n1,2\n3,4\n")
    clyoke.write("swap.csv", "0,2\n1,0\n")
    assert "--first-row" in clyoke.error("gemm", "swap.csv", "b=pandas.csv")
    header = ["gemm", "pandas.csv", "--first-row", "header"]
    assert clyoke.run(*header, "b=pandas.csv") == b"7\t10\n15\t22\n"
    assert clyoke.run(*header, "b=swap.csv") == b"2\t2\n4\t6\n"
    data = clyoke.run("gemm", "pandas.csv", "b=swap.csv", "--first-row", "data")
    assert data == b"1\t0\n2\t2\n4\t6\n"
    assert "header or data" in clyoke.error(*COPY, "swap.csv", "--first-row", "title")


def test_integers_keep_all_64_bits(clyoke):
    values = column_of([2**63 - 1, -(2**63), 2**53 + 1])
    assert clyoke.run(*COPY, stdin=values) == values


def test_floats_are_printed_in_the_shortest_form_that_reads_back(clyoke):
    text = b"0.1\n3\n-0\n1e-10\n16777216\n3.4028235e+38\ninf\nnan\n"
    assert clyoke.run(SCALE, "factor=1", stdin=text) == text


@pytest.mark.parametrize(
    ("kernel", "value", "kind"), [("copy_bytes", 300, "uchar"), ("copy", 1.5, "long")]
)
def test_a_value_that_cannot_be_held_is_located(clyoke, kernel, value, kind):
    x = np.zeros(1000, type(value))
    x[777] = value
    np.save(clyoke.folder / "x.npy", x)
    clyoke.write("x.txt", column_of(x))
    for name, place in [("x.npy", "777"), ("x.txt", "778")]:
        message = clyoke.error(*bare(kernel), name)
        assert all(clue in message for clue in [name, place, str(value), kind]), message


@pytest.mark.parametrize(
    ("name", "content", "clues"),
    [
        ("x.csv", b"1,2\n3,4\n5\n6,7\n", ["x.csv", "3"]),
        ("x.csv", b"a,b\n1,2\n3,4\nn/a,5\n", ["x.csv", "4", "n/a"]),
        ("x.bin", b"1234567\n" * 8, ["x.bin", "text"]),
        ("x.bin", bytes(17), ["x.bin", "17"]),
    ],
)
def test_a_damaged_file_is_refused(clyoke, name, content, clues):
    clyoke.write(name, content)
    message = clyoke.error(*COPY, name)
    assert all(clue in message for clue in clues), message


def test_a_cut_off_npy_file_is_refused(clyoke):
    np.save(clyoke.folder / "x.npy", np.arange(100))
    cut = (clyoke.folder / "x.npy").read_bytes()[:-8]
    assert "cut off" in clyoke.error(*COPY, clyoke.write("x.npy", cut))
    assert "cut off" in clyoke.error(*COPY, "--input-format", "npy", stdin=cut)


@pytest.mark.parametrize("length", [0, 9, 11])
def test_inputs_of_unequal_length_are_refused(clyoke, length):
    np.save(clyoke.folder / "b.npy", np.arange(10))
    message = clyoke.error(*bare("sum_and_product"), "b=b.npy", stdin=b"1\n" * length)
    assert "differ in length" in message


def test_a_transposed_input_is_refused(clyoke):
    np.save(clyoke.folder / "a.npy", np.ones((2, 3)))
    np.save(clyoke.folder / "b.npy", np.ones((3, 2)))
    assert "b.npy" in clyoke.error(*bare("sum_and_product"), "a.npy", "b=b.npy")
