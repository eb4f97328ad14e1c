"""Parquet in and out, against pyarrow, pandas, Polars and DuckDB."""

import gzip
import json

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import WITH_GPU
from jobs import job
from samples import COUNT, assert_same, doubled, every_type, kernel, numbers

ALL = ("--columns", "*,y")


def through(clyoke, *args, **options):
    clyoke.run(kernel(clyoke), *args, "-o", "out.parquet", **options)
    return pq.read_table(clyoke.folder / "out.parquet")


def refusal(clyoke, *args, **options):
    message = clyoke.error(kernel(clyoke), *args, "-o", "out.parquet", **options)
    assert list(clyoke.folder.glob("out.*")) == []
    return message


def test_every_type_passes_through(clyoke):
    table = every_type(3000)
    pq.write_table(table, clyoke.folder / "in.parquet", row_group_size=700)
    found = through(clyoke, "in.parquet", *ALL, "--chunk", 333, env=WITH_GPU)
    assert_same(found, doubled(table))
    kept = through(clyoke, "in.parquet", *ALL, "--where", "id % 7 == 3")
    assert kept.to_pylist() == doubled(table).to_pylist()[3::7]
    assert_same(through(clyoke, "in.parquet", *ALL, "--where", "id < 0"), doubled(table)[:0])


def test_row_groups_that_were_encoded_apart_make_one_file(clyoke):
    ids = np.arange(1_200_000)
    kinds = pa.array(["a", "b", "c"]).take(ids % 3)
    table = pa.table({"id": ids, "x": np.sqrt(ids), "kind": kinds})
    pq.write_table(table, clyoke.folder / "in.parquet", row_group_size=500_000)
    expected = table.append_column("y", [2 * np.sqrt(ids)])
    assert through(clyoke, "in.parquet", *ALL).equals(expected)

    path = clyoke.folder / "out.parquet"
    footer, first = pq.read_metadata(path), 0
    assert footer.num_row_groups > 1
    for group in map(footer.row_group, range(footer.num_row_groups)):
        limits = group.column(0).statistics
        assert (limits.min, limits.max, limits.null_count) == (first, first + group.num_rows - 1, 0)
        assert [group.column(i).has_dictionary_page for i in range(4)] == [0, 0, 1, 0]
        first += group.num_rows
    assert pl.read_parquet(path).equals(pl.from_arrow(expected))
    last = duckdb.read_parquet(str(path)).filter("id >= 1199999 and kind = 'c'").fetchall()
    assert last == [tuple(expected[-1:].to_pylist()[0].values())]


WRITERS = {
    "pandas": lambda table, path: table.to_pandas().to_parquet(path),
    "polars": lambda table, path: pl.from_arrow(table).write_parquet(path, row_group_size=300),
    "duckdb": lambda table, path: duckdb.from_arrow(table).write_parquet(str(path)),
}
READERS = {
    "pandas": lambda path: json.loads(pd.read_parquet(path).to_json(date_format="iso")),
    "polars": lambda path: ((it := pl.read_parquet(path)).schema, it.to_dicts()),
    "duckdb": lambda path: ((it := duckdb.read_parquet(str(path))).types, it.fetchall()),
}


@pytest.mark.parametrize("tool", WRITERS)
def test_a_tool_reads_back_what_it_wrote(clyoke, tool):
    names = [
        "id",
        "x",
        "tiny",
        "real",
        "truth",
        "word",
        "kind",
        "money",
        "day",
        "clock",
        "list",
        "struct",
    ]
    WRITERS[tool](every_type(1000).select(names), clyoke.folder / "in.parquet")
    found = through(clyoke, "in.parquet", "--columns", "*")
    assert_same(found, pq.read_table(clyoke.folder / "in.parquet"))
    read = READERS[tool]
    assert read(clyoke.folder / "out.parquet") == read(clyoke.folder / "in.parquet")


def test_outputs_of_a_job_on_arrays(clyoke):
    source = """kernel void f(global const float* x, global float3* v, global uchar* odd) {
      size_t i = get_global_id(0);
      v[i] = (float3)(x[i], 1, -x[i]);
      odd[i] = (int)x[i] % 2;
    }"""
    np.save(clyoke.folder / "x.npy", np.arange(5, dtype="f4"))
    piped = clyoke.run(kernel(clyoke, source), "x.npy", "--output-format", "parquet")
    expected = {
        "v": pa.array([[i, 1, -i] for i in range(5)], pa.list_(pa.float32(), 3)),
        "odd": pa.array([0, 1, 0, 1, 0], "u1"),
    }
    assert_same(pq.read_table(pa.BufferReader(piped)), pa.table(expected))


def test_a_folder_is_one_table_in_numeric_order(clyoke):
    clyoke.write("parts/_SUCCESS", "")
    clyoke.write("parts/.part-0.parquet.crc", "sums")
    clyoke.write("parts/README.md", "about")
    for part in range(12):
        pq.write_table(numbers(part, 100 * part), clyoke.folder / "parts" / f"part-{part}.parquet")
    expected = pa.concat_tables(numbers(part, 100 * part) for part in range(12))
    assert_same(through(clyoke, "parts", *ALL), doubled(expected))
    clyoke.write("empty/notes.txt", "")
    assert "empty: is a folder, and holds no Parquet file" in clyoke.error("k.cl", "empty")


def test_partition_folders_are_columns(clyoke):
    table = numbers(6).append_column("year", [[9, 9, 10, 10, 10, None]])
    table = table.append_column("city", [["007", "a b/c", "007", "007", "é", "007"]])
    pq.write_to_dataset(table, clyoke.folder / "pyarrow", ["year", "city"])
    duckdb.from_arrow(table).write_parquet(
        str(clyoke.folder / "duckdb"), partition_by=["year", "city"]
    )
    for folder in ("pyarrow", "duckdb"):
        assert_same(through(clyoke, folder, *ALL).sort_by("id"), doubled(table))


def test_pipes_archives_and_other_names(clyoke):
    pq.write_table(numbers(50), clyoke.folder / "table.dat")
    content = (clyoke.folder / "table.dat").read_bytes()
    clyoke.write("TABLE.PARQUET.gz", gzip.compress(content))
    for args in (["table.dat"], ["TABLE.PARQUET.gz"], ["-", "--input-format", "parquet"]):
        assert_same(through(clyoke, *args, *ALL, stdin=content), doubled(numbers(50)))


def test_an_error_names_the_file_and_its_row(clyoke):
    pq.write_table(pa.table({"n": [1, 2, 3]}), clyoke.folder / "a.parquet")
    pq.write_table(pa.table({"n": [4, None]}), clyoke.folder / "b.parquet")
    assert "b.parquet, row 2" in clyoke.error(kernel(clyoke, COUNT), "a.parquet", "b.parquet")


def test_schemas_must_agree_but_for_how_they_are_stored(clyoke):
    def saved(name, **columns):
        pq.write_table(pa.table(columns), clyoke.folder / name)
        return name

    first = saved("a.parquet", x=[1.0], s=["a"])
    for columns, cause in [
        ({"x": [1], "s": ["a"]}, "'x' is long here, and double there"),
        ({"x": [1.0]}, "'s' is missing here"),
        ({"x": [1.0], "s": ["a"], "t": [1]}, "'t' is missing there"),
        ({"s": ["a"], "x": [1.0]}, "column 1 is 's' here, and 'x' there"),
    ]:
        message = refusal(clyoke, first, saved("b.parquet", **columns))
        assert f"b.parquet: its schema differs from that of a.parquet: {cause}" in message
    other = saved("b.parquet", x=[2.0], s=pa.array(["b"], pa.large_string()))
    assert through(clyoke, first, other, *ALL)["s"].to_pylist() == ["a", "b"]


def test_damage_is_an_error_unless_the_column_is_not_needed(clyoke):
    path = clyoke.folder / "in.parquet"
    pq.write_table(numbers(30_000), path, row_group_size=10_000, write_page_checksum=True)
    sound, last = path.read_bytes(), pq.read_metadata(path).row_group(2)

    def damaged(column):
        at = last.column(column).data_page_offset + 500
        return sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :]

    for content in (b"", sound[:-9], sound[: len(sound) // 2], b"id,x\n1,2\n", damaged(1)):
        path.write_bytes(content)
        assert "in.parquet: cannot be read as Parquet" in refusal(clyoke, path.name)
    path.write_bytes(damaged(0))
    assert through(clyoke, path.name)["y"] == doubled(numbers(30_000))["y"]


def test_a_small_file_that_unpacks_beyond_the_limit(clyoke):
    """Its one long text is stored once, and stands in every row."""
    texts = pa.DictionaryArray.from_arrays(np.zeros(2000, "i4"), ["a" * 2**24])
    table = numbers(2000).append_column("text", texts)
    pq.write_table(
        table,
        clyoke.folder / "in.parquet",
        compression="zstd",
        store_schema=False,
        write_statistics=False,
        dictionary_pagesize_limit=2**30,
    )
    assert "in.parquet: one batch of its rows unpacks to over 1024 MiB" in refusal(
        clyoke, "in.parquet", *ALL
    )


def test_text_must_be_utf8(clyoke):
    args = [job("measure"), "--columns", "line,text", "-o", "out.parquet"]
    done = clyoke.call("run", *args, stdin=b"fine \xc3\xa9\ncaf\xe9 au lait\n")
    assert done.returncode != 0
    assert b'not UTF-8, as this format demands: the byte 0xE9 after "caf"' in done.stderr
    assert list(clyoke.folder.glob("out.*")) == []


def test_arrow_is_loaded_only_for_its_formats(clyoke):
    def loads_arrow(output):
        args = ["run", kernel(clyoke), clyoke.write("in.csv", "x\n1\n"), "-o", output]
        done = clyoke.call(*args, env={"LD_DEBUG": "files"})
        assert done.returncode == 0
        return b"libarrow" in done.stderr

    assert (loads_arrow("out.csv.gz"), loads_arrow("out.parquet")) == (False, True)
