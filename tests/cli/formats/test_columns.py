"""Columns of every type as a kernel's inputs, in conditions, and as text."""

import csv
import datetime as dt
import io
import json
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import ONE_DEVICE, WITH_GPU
from table_kernels import ONE_LAUNCH, TEXTS, TWICE, VALID, on_both, text_sums, words

COPY = """kernel void f(global const {0}* x, global {0}* y) {{
  y[get_global_id(0)] = x[get_global_id(0)];
}}"""
MOMENT = dt.datetime(1969, 12, 31, 23, 59, 58, 250_000)


def save(clyoke, **columns):
    """In batches of its own size, which chunks then straddle."""
    table = pa.table(columns)
    with pa.ipc.new_file(clyoke.folder / "t.arrow", table.schema) as writer:
        writer.write_table(table, max_chunksize=1234)
    return "t.arrow"


def test_each_type_reaches_a_kernel_in_its_unit(clyoke):
    clyoke.write("k.cl", COPY.format("double"))
    columns = {
        "truth": (pa.array([True, None, False]), [1, 0]),
        "kind": (pa.array([7, None, -7]).dictionary_encode(), [7, -7]),
        "money": (
            pa.array([Decimal("-0.35"), None, Decimal("1e20") / 4], pa.decimal256(40, 2)),
            [-0.35, 2.5e19],
        ),
        "day": (pa.array([dt.date(1969, 12, 31), None, dt.date(1971, 1, 1)]), [-1, 365]),
        "day64": (
            pa.array([dt.date(1969, 12, 31), None, dt.date(1971, 1, 1)], pa.date64()),
            [-1, 365],
        ),
        "moment": (pa.array([MOMENT, None, MOMENT], pa.timestamp("ms")), [-1_750_000] * 2),
        "fine": (pa.array([-1, None, 1999], pa.timestamp("ns", "Asia/Tokyo")), [-1, 1]),
        "clock": (pa.array([1, None, 60], pa.time32("s")), [1e6, 6e7]),
        "span": (pa.array([-2, None, 3], pa.duration("ms")), [-2000, 3000]),
    }
    file = save(clyoke, **{name: values for name, (values, _) in columns.items()})
    uses = [word for name in columns for word in ("--use", f"x={name}")]
    found = np.array(clyoke.run("k.cl", file, *uses, *ONE_DEVICE).split(), float).reshape(3, -1)
    assert found[::2].T.tolist() == [expected for _, expected in columns.values()]
    assert np.isnan(found[1]).all()


@pytest.mark.parametrize("kind", [pa.list_(pa.int16(), 3), pa.large_list(pa.float64())])
def test_lists_are_rows(clyoke, kind):
    clyoke.write("k.cl", COPY.format("float3"))
    file = save(clyoke, id=list("abc"), x=pa.array([None, [1, None, 3], [4, 5, 6]], kind))
    found = clyoke.rows("k.cl", file, "--columns", "id,y", *ONE_DEVICE)
    assert [" ".join(row) for row in found] == ["a nan nan nan", "b 1 nan 3", "c 4 5 6"]


def test_what_does_not_fit_is_refused_with_its_row(clyoke):
    clyoke.write("k.cl", COPY.format("uchar"))
    late = [1] * 1999
    file = save(
        clyoke, gap=[*late, None], big=[*late, 256], word=["a"] * 2000, ragged=[[1]] * 1999 + [[]]
    )
    for column, message in {
        "gap": "t.arrow, row 2000: the column 'gap' has no value",
        "big": "t.arrow, row 2000: the column 'big' has the value 256",
        "ragged": "t.arrow, row 2000: the column 'ragged' has a list of 0 values",
        "word": "the column 'word' holds text, but 'x' takes numbers",
        "other": "has no column named 'other'; it has gap, big, word, ragged",
    }.items():
        assert message in clyoke.error(
            "k.cl", file, "--use", f"x={column}", "-o", "y.npy", *ONE_DEVICE
        )
    assert not list(clyoke.folder.glob("y.npy*"))


def test_valid_tells_what_is_missing(clyoke):
    clyoke.write("k.cl", VALID)
    n = [None if i % 3 == 0 else i for i in range(5000)]
    found = clyoke.run("k.cl", save(clyoke, n=n), "--chunk", 999).split()
    assert list(map(int, found)) == [-1000 if i is None else i for i in n]


@pytest.mark.parametrize("kind", [pa.large_string(), pa.string_view()])
def test_texts_and_dictionaries_are_lines(clyoke, kind):
    clyoke.write("k.cl", TEXTS)
    a, b = [word or None for word in words(5000, 1)], [word[:1] or None for word in words(5000, 2)]
    file = save(clyoke, a=pa.array(a, kind), b=pa.array(b).dictionary_encode(), n=range(5000))
    clyoke.run("k.cl", file, "--columns", "a,b,y", "-o", "o.parquet", "--chunk", 999, env=WITH_GPU)
    found = pq.read_table(clyoke.folder / "o.parquet").to_pydict()
    assert found == {"a": a, "b": b, "y": text_sums(a, range(5000), b)}


@pytest.mark.parametrize("case", ["length", "escape"])
def test_a_table_of_known_length_gives_the_result_of_one_launch(clyoke, case):
    body, expected = ONE_LAUNCH[case]
    x, t = np.arange(9000) % 77, words(9000, 4)
    clyoke.write("k.cl", on_both(body))
    pq.write_table(pa.table({"x": x, "t": t}), clyoke.folder / "t.parquet", row_group_size=700)
    found = np.array(clyoke.rows("k.cl", "t.parquet", "--columns", "x,y", "--chunk", 1001), int)
    assert np.array_equal(found, np.stack([x, expected(x, t)], axis=1))


@pytest.fixture
def mixed(clyoke):
    clyoke.write("k.cl", TWICE)
    save(
        clyoke,
        x=[1.0, 2.0, 3.0],
        word=pa.array(["=a", None, ""]).dictionary_encode(),
        truth=[True, None, False],
        money=[Decimal("-0.05"), None, Decimal("12.30")],
        day=[dt.date(2024, 2, 29), None, dt.date(1, 1, 1)],
        moment=pa.array([MOMENT, None, dt.datetime(2024, 1, 1)], pa.timestamp("ns", "UTC")),
        blob=[b"\0\xff", None, b"a"],
        nested=[{"a": [1, None], "b": 'x"\n'}, None, {"a": [], "b": None}],
    )
    return lambda *words: clyoke.run("k.cl", "t.arrow", *words, *ONE_DEVICE).decode()


def test_every_type_can_be_text(mixed):
    rows = list(csv.reader(io.StringIO(mixed("--columns", "*", "--output-format", "csv"))))
    assert [row[1:-1] for row in rows] == [
        ["'=a", "true", "-0.05", "2024-02-29", "1969-12-31T23:59:58.250Z", "00ff"],
        [""] * 6,
        ["", "false", "12.30", "0001-01-01", "2024-01-01T00:00:00Z", "61"],
    ]
    assert json.loads(rows[0][-1]) == {"a": [1, None], "b": 'x"\n'}


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("word != '=a' || money == -0.05", "1 3"),
        ("!truth || missing(nested)", "2 3"),
        ("!(money > 0 && x == 1) && !(day > '2024-02-28')", "3"),
        ("!(money > 0 && x == 1)", "1 2 3"),
        ("moment == '2024-01-01T01:00+01:00' || (truth ? moment : 0) == -1750000", "1 3"),
    ],
)
def test_conditions_know_types_and_missing_values(mixed, condition, kept):
    assert mixed("--columns", "x", "--where", condition).split() == kept.split()


@pytest.mark.parametrize("source", ["t.csv", "-"])
def test_cells_get_the_type_that_holds_them_all(clyoke, source):
    clyoke.write("k.cl", TWICE)
    text = "x,id,late,zip,big,truth\n" + "1,-5,2,12345,1,true\n" * 20_000
    text += f"1,NA,2.5,01234,{2**70},\n"
    clyoke.write("t.csv", text)
    clyoke.run("k.cl", source, "--columns", "*", "-o", "o.parquet", stdin=text.encode())
    table = pq.read_table(clyoke.folder / "o.parquet")
    assert " ".join(map(str, table.schema.types)) == "int64 int64 double string string bool"
    assert list(table.to_pylist()[0].values()) == [1, -5, 2, "12345", "1", True]
    assert list(table.to_pylist()[-1].values()) == [1, None, 2.5, "01234", str(2**70), None]


def test_an_array_takes_a_missing_float_but_no_missing_integer(clyoke):
    clyoke.write("k.cl", TWICE)
    file = save(clyoke, x=[1.5, None], n=[1, None])
    clyoke.run("k.cl", file, "-o", "x=x.npy")
    assert np.array_equal(np.load(clyoke.folder / "x.npy"), [1.5, np.nan], equal_nan=True)
    assert "'n' has missing values" in clyoke.error("k.cl", file, "-o", "n=n.npy")


@pytest.mark.parametrize("date", ["2024-07-01", "1/7/2024"])
def test_a_date_without_quotes_is_not_taken_for_arithmetic(clyoke, date):
    days = pa.array([19000, 20000], pa.date32())
    pq.write_table(pa.table({"x": [1, 2], "day": days}), clyoke.folder / "in.parquet")
    args = [clyoke.write("twice.cl", TWICE), "in.parquet", "--where", f"day >= {date}"]
    assert f"{date} is arithmetic; write a date in quotes" in clyoke.error(*args)
