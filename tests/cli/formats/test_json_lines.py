"""JSON Lines, against Python's json, pandas, Polars and DuckDB."""

import gzip
import json

import duckdb
import polars as pl
import pyarrow.parquet as pq
import pytest
from samples import COUNT, doubled, every_type, kernel
from table_kernels import TWICE

ALL = ("--columns", "*,y")


def lines_of(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def rows_from(clyoke, *args, **options):
    text = clyoke.run(kernel(clyoke), *args, "--output-format", "jsonl", **options).decode()
    return [json.loads(line, parse_constant=pytest.fail) for line in text.split("\n")[:-1]]


WRITERS = {
    "pandas": lambda table, path: table.to_pandas().to_json(path, orient="records", lines=True),
    "polars": lambda table, path: pl.from_arrow(table).write_ndjson(path),
    "duckdb": lambda table, path: duckdb.sql("copy (from table_) to ?", params=[str(path)]),
}


@pytest.mark.parametrize("tool", WRITERS)
def test_what_a_tool_wrote_passes_through(clyoke, tool):
    table = every_type(700).select(
        ["id", "x", "apart", "truth", "word", "list", "struct", "nothing"]
    )
    duckdb.register("table_", table)
    WRITERS[tool](table, clyoke.folder / "in.jsonl")
    written = [json.loads(line) for line in (clyoke.folder / "in.jsonl").open()]
    assert rows_from(clyoke, "in.jsonl", *ALL) == [row | {"y": 2 * row["x"]} for row in written]


def test_every_type_is_written_as_json(clyoke):
    table = every_type(300)
    pq.write_table(table, clyoke.folder / "in.parquet")
    found = rows_from(clyoke, "in.parquet", *ALL, "--where", "id >= 100")
    for row, wanted in zip(found, doubled(table).to_pylist()[100:], strict=True):
        assert list(row) == list(wanted)
        assert [it is None for it in row.values()] == [it is None for it in wanted.values()]
        for name in [
            "y",
            "huge",
            "apart",
            "truth",
            "word",
            "view",
            "kind",
            "money",
            "list",
            "lists",
            "struct",
            "triple",
        ]:
            assert row[name] == wanted[name]
        assert row["day"] == (wanted["day"] and wanted["day"].isoformat())


def test_what_json_has_no_number_for_is_null(clyoke):
    found = rows_from(clyoke, clyoke.write("in.csv", "x\nnan\n-inf\n1.5\n"))
    assert found == [{"y": None}, {"y": None}, {"y": 3}]


def test_any_line_of_a_file_may_settle_a_type(clyoke):
    rows = [{"x": i, "late": None, "when": "2024-01-01", "pad": "-" * 99} for i in range(12_000)]
    rows[-1] |= {"x": 0.5, "late": [1], "new": True}
    clyoke.write("in.jsonl", lines_of(rows))
    expected = [{"new": None} | row | {"y": 2 * row["x"]} for row in rows]
    assert rows_from(clyoke, "in.jsonl", *ALL) == expected
    message = clyoke.error("k.cl", "--input-format", "jsonl", stdin=lines_of(rows).encode())
    assert "standard input, line 12000: a field has another type than in the first lines" in message


def test_a_field_of_mixed_types_matters_only_if_it_is_needed(clyoke):
    clyoke.write(
        "in.jsonl", lines_of({"x": i, "odd": [i, "a", {"b": 1}][i % 3]} for i in range(30))
    )
    assert rows_from(clyoke, "in.jsonl") == [{"y": 2 * i} for i in range(30)]
    assert "'odd' holds values of several types" in clyoke.error("k.cl", "in.jsonl", *ALL)


def test_as_people_save_them(clyoke):
    text = b'\xef\xbb\xbf{"x": 1, "a": 0}\r\n\r\n  {"a": 0, "x": 2e0}  \r\n \n{"x": 3}'
    clyoke.write("a.NDJSON", text)
    clyoke.write("b.jsonl.gz", gzip.compress(text))
    clyoke.write("c.jsonl", "")
    expected = [{"y": 2}, {"y": 4}, {"y": 6}]
    assert rows_from(clyoke, "a.NDJSON", "c.jsonl", "b.jsonl.gz") == 2 * expected
    assert rows_from(clyoke, "--input-format", "jsonl", stdin=text) == expected


@pytest.mark.parametrize("bad", ['{"x": 3', "[1, 2]", "x=3", '{"x": 3, "x": 4}'])
def test_a_bad_line_is_named(clyoke, bad):
    clyoke.write("in.jsonl", '{"x": 1}\n\n{"x": 2}\n' + bad)
    assert "in.jsonl, line 4: is not one JSON object" in clyoke.error(
        kernel(clyoke), "in.jsonl", "-o", "out.jsonl"
    )
    assert list(clyoke.folder.glob("out.*")) == []


def test_a_missing_field_is_a_missing_value(clyoke):
    clyoke.write("a.jsonl", '{"n": 1}\n')
    clyoke.write("b.jsonl", '{"n": 2}\n{"m": 3}\n')
    assert "b.jsonl, row 2" in clyoke.error(kernel(clyoke, COUNT), "a.jsonl", "b.jsonl")


def test_cells_of_a_csv_file_are_written_with_their_types(clyoke):
    clyoke.write("in.csv", "id,x,cost,paid\n007,1,2.50,true\nb,2,,false\n")
    args = [clyoke.write("twice.cl", TWICE), "in.csv", "--use", "x=x", "--columns", "*"]
    assert list(map(json.loads, clyoke.run(*args, "--output-format", "jsonl").splitlines())) == [
        {"id": "007", "x": 1, "cost": 2.5, "paid": True},
        {"id": "b", "x": 2, "cost": None, "paid": False},
    ]
