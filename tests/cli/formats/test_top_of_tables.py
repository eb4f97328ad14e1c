"""--top over columns of every type, against a stable sort."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from journals import fields_of, stalled
from samples import assert_same, every_type, kernel, numbers


def best(table, count, key, passes=lambda row: True):
    rows = [row for row in table.to_pylist() if key(row) is not None and passes(row)]
    chosen = [row["id"] for row in sorted(rows, key=key, reverse=True)[:count]]
    return pa.concat_tables(table.slice(row, 1) for row in chosen)


@pytest.mark.parametrize(
    ("by", "name", "where", "passes"),
    [
        ("tiny", "tiny", "1", lambda row: True),
        ("huge", "huge", "tiny != 3", lambda row: row["tiny"] not in (3, None)),
        (
            "money",
            "money",
            "truth || tiny > 90",
            lambda row: row["truth"] or (row["tiny"] or 0) > 90,
        ),
        ("day", "day", "kind == 'a'", lambda row: row["kind"] == "a"),
        ("!(!truth)", "truth", "1", lambda row: True),
    ],
)
def test_rows_keep_their_types_and_missing_values(clyoke, by, name, where, passes):
    table = every_type(600)
    pq.write_table(table, clyoke.folder / "in.parquet", row_group_size=70)
    args = ["--top", 300, "--by", by, "--where", where, "--columns", "*", "--chunk", 50]
    clyoke.run(kernel(clyoke), "in.parquet", *args, "-o", "out.parquet")
    stored = pq.read_table(clyoke.folder / "in.parquet")
    expected = best(stored, 300, lambda row: row[name], passes)
    assert_same(pq.read_table(clyoke.folder / "out.parquet"), expected)


def test_a_stopped_run_keeps_rows_of_every_type(clyoke):
    pq.write_table(every_type(600), clyoke.folder / "in.parquet", row_group_size=70)
    args = [kernel(clyoke), "in.parquet", "--top", 90, "--by", "tiny", "--columns", "*"]
    args += ["--chunk", 16, "-o", "out.parquet"]
    with stalled(clyoke, args, "out.parquet.clyoke-journal", launch=20):
        pass
    assert clyoke.report(*args, "--resume")[1]["resumed_records"] > 0
    expected = best(pq.read_table(clyoke.folder / "in.parquet"), 90, lambda row: row["tiny"])
    assert_same(pq.read_table(clyoke.folder / "out.parquet"), expected)


def test_only_the_used_entries_of_large_dictionaries_are_held(clyoke):
    names = pa.array([f"name {row}" for row in range(20_000)]).dictionary_encode()
    table = numbers(len(names)).append_column("name", names)
    pq.write_table(table, clyoke.folder / "in.parquet", row_group_size=2000)
    args = [kernel(clyoke), "in.parquet", "--top", 5, "--by", "id % 4999", "--columns", "name"]
    args += ["--chunk", 500, "-o", "out.txt"]
    with stalled(clyoke, args, "out.txt.clyoke-journal", launch=30):
        pass
    fields = fields_of(clyoke.folder / "out.txt.clyoke-journal")
    assert 0 < sum(len(value) for name, value in fields.items() if name.startswith("top/")) < 1000
    clyoke.run(*args, "--resume")
    found = (clyoke.folder / "out.txt").read_text().splitlines()
    assert found == [f"name {row}" for row in (4998, 9997, 14996, 19995, 4997)]
