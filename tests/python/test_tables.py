"""Tables of pandas, Polars, pyarrow and DuckDB, in and out."""

import datetime as dt
import gc

import clyoke
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 1000
A, B = np.random.default_rng(5).integers(-999, 999, (2, ROWS))
TABLE = pa.table(
    {
        "id": [None if i % 7 == 0 else f"a rather long name é{i}" for i in range(ROWS)],
        "b": B,
        "day": [dt.date(2024, 1, 1) + dt.timedelta(i) for i in range(ROWS)],
        "a": A,
        "tags": [["x"] * (i % 3) for i in range(ROWS)],
    }
)
EXPECTED = TABLE.append_column("sum", [A + B]).to_pylist()
SOURCES = {
    "pandas": TABLE.to_pandas,
    "polars": lambda: pl.from_arrow(TABLE),
    "pyarrow": lambda: pa.concat_tables([TABLE[:333], TABLE[333:333], TABLE[333:]]),
    "batch": lambda: TABLE.to_batches()[0],
    "reader": lambda: TABLE.to_reader(64),
    "duckdb": lambda: duckdb.from_arrow(TABLE),
}


@pytest.mark.parametrize("source", SOURCES)
def test_any_table_goes_in(kernels, source):
    result = kernels("both", columns="*,sum", chunk=100)(SOURCES[source]())
    found = pa.table(result)
    found.validate(full=True)
    assert found.to_pylist() == EXPECTED


def test_any_of_them_takes_the_result(kernels):
    result = kernels("both", columns="*,sum", where="sum > 0")(pl.from_arrow(TABLE))
    expected = [row for row in EXPECTED if row["sum"] > 0]
    assert result.num_rows == len(expected)
    assert pl.DataFrame(result).to_dicts() == expected
    assert duckdb.sql("from result").fetchall() == [tuple(row.values()) for row in expected]
    # pyarrow cannot give pandas a list of Polars' kind of text.
    result = kernels("both", columns="*,sum", where="sum > 0")(TABLE)
    for frame in (result.to_pandas(), pd.DataFrame.from_arrow(result)):
        assert pa.Table.from_pandas(frame).to_pylist() == expected
    with pytest.raises(ValueError, match="constructor"):
        pd.DataFrame(result)
    again = kernels("next", use={"x": "sum"})(result)
    assert again.tolist() == [row["sum"] + 1 for row in expected]


def test_a_result_gives_arrays_by_name(kernels):
    result = kernels("both")(TABLE)
    assert isinstance(result, clyoke.Table)
    assert {name: it.tolist() for name, it in dict(result).items()} == {
        "sum": (A + B).tolist(),
        "product": (A * B).tolist(),
    }
    assert kernels("both", columns="id")(TABLE)["id"] == TABLE["id"].to_pylist()
    assert "id" not in result


def test_totals_stay_out_of_the_rows(kernels):
    result = kernels("tally", columns="x,doubled,counts")(pa.table({"x": [1, 1, 2]}))
    assert pa.table(result).to_pydict() == {"x": [1, 1, 2], "doubled": [2, 2, 4]}
    assert result["counts"].tolist() == [0, 2, 1, 0, 0, 0, 0, 0]


def test_text_and_a_side_table():
    lines = pl.DataFrame({"n": [1, 2], "word": ["kitten", "sunday"]})
    entries = pa.table({"name": ["saturday", "sitting"], "other": [0, 0]})
    job = clyoke.job("nearest").on(use={"text": "word", "entries": "name"}, columns="n,match")
    assert pl.DataFrame(job(lines, entries=entries)).rows() == [(1, "sitting"), (2, "saturday")]


def test_a_result_does_not_change_with_its_input(kernels):
    x = np.arange(5, dtype=np.int32)
    result = kernels("next", columns="x,y")(pa.table({"x": x}))
    x[:] = 0
    reader = pa.RecordBatchReader.from_stream(result)
    del result
    gc.collect()
    assert reader.read_all().to_pydict() == {"x": [0, 1, 2, 3, 4], "y": [1, 2, 3, 4, 5]}


def test_one_large_batch_and_none(kernels):
    x = np.arange(300_000)
    table = pa.table({"x": x, "odd": pa.array(x, mask=x % 2 == 0)})[5:]
    job = kernels("change", columns="odd,y")
    found = pa.table(job(table))
    assert found["odd"].equals(table["odd"])
    assert found["y"].to_pylist() == [5] + [1] * (len(table) - 1)
    assert pa.table(job(table[:0])).equals(found[:0])


def test_stream_yields_tables(kernels):
    def batches():
        yield from TABLE.to_batches(100)

    reader = pa.RecordBatchReader.from_batches(TABLE.schema, batches())
    parts = list(kernels("both", columns="*,sum", chunk=128).stream(reader))
    assert len(parts) > 1
    assert pa.concat_tables(map(pa.table, parts)).to_pylist() == EXPECTED


def test_a_parquet_file_gives_a_table(kernels, tmp_path):
    pq.write_table(TABLE, tmp_path / "in.parquet")
    result = kernels("both", columns="*,sum")(tmp_path / "in.parquet")
    assert pa.table(result).to_pylist() == EXPECTED


def test_frames_of_pandas(kernels):
    frame = pd.DataFrame({"x": [1, 2], "mixed": [1, "a"]}, index=[7, 3])
    assert kernels("next")(frame).tolist() == [2, 3]
    with pytest.raises(clyoke.Error, match="'mixed' holds values of several types"):
        kernels("next", columns="*")(frame)
    assert kernels("next")(pd.DataFrame([[1, 2], [3, 4]])).tolist() == [[2, 3], [4, 5]]


def test_failures(kernels):
    with pytest.raises(clyoke.Error, match="<table>: has no column named 'b'"):
        kernels("both")(TABLE.drop_columns("b"))
    with pytest.raises(clyoke.Error, match="<table>, row 2: the column 'x' has no value"):
        kernels("next")(pa.table({"x": [1, None]}))
    with pytest.raises(clyoke.Error, match="can feed only numbers and lines"):
        clyoke.job("xor")(TABLE, key=[1])

    def batches():
        yield from TABLE.to_batches()
        raise OSError("the disk is gone")

    with pytest.raises(clyoke.Error, match="the disk is gone"):
        kernels("both")(pa.RecordBatchReader.from_batches(TABLE.schema, batches()))


def test_arrow_is_never_loaded_for_polars(script):
    output = script.run("""
        import polars as pl
        job = clyoke.kernel(KERNELS).on(kernel="next", columns="x,y")
        print(pl.DataFrame(job(pl.DataFrame({"x": [1]}))).rows())
        print("libarrow" in open("/proc/self/maps").read())
    """)
    assert output == "[(1, 2)]\nFalse\n"
