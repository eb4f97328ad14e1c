"""Columns by name: those that inputs read, and those that results are written under."""

import gzip

import numpy as np
import pytest
from conftest import ONE_DEVICE

KERNEL = """kernel void both(global const int* a, global const int* b, global int2* y) {
  size_t i = get_global_id(0);
  y[i] = (int2)(a[i] + b[i], a[i] - b[i]);
}"""
JOB = """buffers.a = { role = "input", type = "int", columns = ["Unit price"] }
buffers.b = { role = "input", type = "int" }
buffers.y = { role = "output", type = "int2", columns = ["sum", "difference"] }
run = [{ kernel = "both" }]"""
TABLE = "note,b,a,unit price\nx y,1,10,100\n,2,20,200\n"


@pytest.fixture
def rows(clyoke):
    clyoke.write("both.cl", KERNEL)
    clyoke.write("job.toml", JOB)
    clyoke.write("t.csv", TABLE)
    clyoke.write("t.csv.gz", gzip.compress(TABLE.encode()))
    clyoke.write("flat.csv", "3\n4\n")
    return lambda words: [" ".join(row) for row in clyoke.rows(*words.split(), *ONE_DEVICE)]


def test_inputs_with_one_file_take_the_columns_of_their_names(rows):
    for files in ("t.csv", "t.csv.gz", "a=t.csv b=t.csv"):
        assert rows(f"both.cl {files}") == ["11 9", "22 18"]
    assert rows("both.cl t.csv t.csv.gz") == ["11 9", "22 18"] * 2
    assert rows("both.cl a=flat.csv b=flat.csv") == ["6 0", "8 0"]


def test_a_forgotten_input_does_not_get_the_values_of_another(clyoke, rows):
    np.save(clyoke.folder / "a.npy", [1, 2])
    clyoke.write("other.csv", "a,c\n1,2\n")
    for files in ("flat.csv", "other.csv", "a.npy", "a.npy a.npy"):
        message = clyoke.error("both.cl", *files.split())
        assert "b=FILE, or give one CSV file whose header names a, b" in message
    assert "the input 'b' has no file" in clyoke.error("both.cl", stdin=b"1\n2\n")
    assert "no header" in clyoke.error("both.cl", "a=-", "b=-", stdin=b"1\n2\n")


def test_the_error_names_the_column_that_is_missing(clyoke, rows):
    clyoke.write("no_a.csv", "b,c\n1,2\n")
    for words in ("no_a.csv", "t.csv no_a.csv", "a=no_a.csv b=no_a.csv"):
        message = clyoke.error("both.cl", *words.split())
        assert "no_a.csv, line 1: the header 'b,c' has no column named 'a'" in message
    np.save(clyoke.folder / "a.npy", [1, 2])
    assert "a.npy: is not text with a header" in clyoke.error("both.cl", "t.csv", "a.npy")


@pytest.mark.parametrize("words", ["", "-", "a=- b=-", "/dev/stdin"])
def test_a_pipe_feeds_several_inputs(clyoke, words):
    clyoke.write("both.cl", KERNEL.replace("const int* b", "const short* b"))
    a, b = np.random.default_rng(1).integers(-999, 999, (2, 30_000))
    table = "b,note,a\n" + "".join(f"{y},x,{x}\n" for x, y in zip(a, b, strict=True))
    clyoke.run("both.cl", *words.split(), "-o", "y.npy", "--chunk", 7001, stdin=table.encode())
    assert np.array_equal(np.load(clyoke.folder / "y.npy"), np.stack([a + b, a - b], axis=1))


def test_a_job_file_names_columns(clyoke, rows):
    assert rows(". t.csv --header --where difference>100") == ["sum difference", "202 198"]
    assert rows("both.cl t.csv --where y_0<20") == ["11 9"]
    clyoke.write("job.toml", JOB.replace('"sum", ', ""))
    assert "'y' has 2 values in a row, but 'columns' names 1" in clyoke.error(".", "t.csv")


def test_an_array_must_be_as_wide_as_the_columns(clyoke, rows):
    np.save(clyoke.folder / "wide.npy", np.ones((2, 2)))
    assert "has 2 values in a row, but 'a' takes 1" in clyoke.error(".", "wide.npy", "b=flat.csv")
