"""CSV files as tables: columns of text, missing values, and cells that pass through."""

import csv
import gzip
import io
from fractions import Fraction

import numpy as np
import pytest
import test_mpi as mpi
from conftest import ONE_DEVICE, WITH_GPU
from journals import stalled
from table_kernels import ONE_LAUNCH, PRICE, TEXTS, TWICE, VALID, on_both, text_sums, words

SALES = """id,name,cost,units,price,line
007,"Smith, J",-1.50,2,old,x
-3,=cmd(),2.5,4,,y
12,"say ""hi\"\"",1e1,1,NA,z
+4,,0.25,8,-x,#w
"""


def as_csv(**columns):
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*columns.values(), strict=True))
    return text.getvalue()


def cells(output):
    return list(csv.reader(io.StringIO(output.decode(), newline="")))


@pytest.fixture
def sales(clyoke):
    clyoke.write("price.cl", PRICE)
    clyoke.write("t.csv", SALES)
    return lambda *words: clyoke.run(
        "price.cl", "t.csv", "--output-format", "csv", *ONE_DEVICE, *words
    )


def test_cells_keep_their_spelling_and_text_is_no_formula(sales):
    assert sales("--columns", "*,price", "--header").decode().splitlines() == [
        "id,name,cost,units,input.price,line,price",
        '007,"Smith, J",-1.50,2,old,x,-3',
        '-3,"\'=cmd()",2.5,4,,y,10',
        '12,"say ""hi""",1e1,1,NA,z,10',
        '+4,,0.25,8,"\'-x","#w",2',
    ]
    assert cells(sales("--columns", "line,input.line,ID"))[1] == ["2", "y", "-3"]


@pytest.mark.parametrize(
    ("condition", "ids"),
    [
        ("id == 7", "007"),
        ("id == '007' || id == '12.0'", "007"),
        ("name >= 'S' && price > 0", "12"),
        ("name != 'Smith, J'", "-3 12"),
        ("!(name == 'Smith, J') || units == 8", "-3 12 +4"),
        ("missing(name) || missing(input.price)", "-3 12 +4"),
        ("id < units && `input.line` != input.`name`", "-3"),
    ],
)
def test_a_condition_takes_any_column(sales, condition, ids):
    assert sales("--columns", "id", "--where", condition).decode().split() == ids.split()


def test_mistakes_in_names_are_explained(clyoke, sales):
    def error(*words):
        return clyoke.error("price.cl", "t.csv", *ONE_DEVICE, *words)

    assert "(price) nor a column of the input (id, name, cost," in error("--columns", "nam")
    assert "has no column named 'count'" in error("--use", "units=count")
    assert "--use names 'price', which is no input" in error("--use", "price=cost")
    assert "'name' holds 'Smith, J', which is not a number" in error("--where", "name > 1")
    assert "line 2: 'Smith, J' in column 2 is not a number" in error("--use", "cost=name")
    assert "which a .npy file cannot hold" in error("-o", "name=name.npy")


def test_a_lone_input_takes_its_column_unless_the_file_is_an_array(clyoke):
    clyoke.write("twice.cl", TWICE)
    clyoke.write("array.csv", "id,x\n1,10\n")
    clyoke.write("mixed.csv", "id,x\na,10\n")
    clyoke.write("other.csv", "id,cost\n1,10\n")

    def rows(words):
        return clyoke.rows("twice.cl", *words.split(), *ONE_DEVICE)

    assert rows("array.csv") == [["2", "20"]]
    assert rows("array.csv --use x=x") == rows("mixed.csv") == [["20"]]
    assert rows("mixed.csv array.csv") == [["20"], ["20"]]
    assert rows("array.csv --columns id,y") == [["1", "20"]]
    assert rows("other.csv --use x=cost --use x=id") == [["20", "2"]]
    np.save(clyoke.folder / "x.npy", [1.0])
    assert "x.npy: is not text with a header" in clyoke.error("twice.cl", "x.npy", "--use", "x=id")
    assert "--use x=COLUMN" in clyoke.error("twice.cl", "other.csv", "--columns", "id,y")


@pytest.mark.parametrize("source", ["t.csv", "t.csv.gz", "-"])
def test_a_kernel_takes_several_texts_beside_numbers(clyoke, source):
    a, b, n = words(30_000, 1), words(30_000, 2), list(range(30_000))
    table = as_csv(b=b, n=n, first=a).encode()
    clyoke.write("t.csv", table)
    clyoke.write("t.csv.gz", gzip.compress(table))
    clyoke.write("texts.cl", TEXTS)
    options = [
        "--use",
        "a=first",
        "--columns",
        "first,y,n",
        "--output-format",
        "csv",
        "--chunk",
        7001,
    ]
    found = cells(clyoke.run("texts.cl", source, *options, stdin=table, env=WITH_GPU))
    assert found == [[t, str(y), str(i)] for t, y, i in zip(a, text_sums(a, n, b), n, strict=True)]


def test_a_missing_integer_needs_its_valid_flag(clyoke):
    clyoke.write("valid.cl", VALID)
    clyoke.write("price.cl", PRICE)
    clyoke.write("t.csv", "cost,n\n,5\n1,\n2,NA\n")
    assert clyoke.run("valid.cl", "t.csv").split() == [b"5", b"-1000", b"-1000"]
    message = clyoke.error("price.cl", "t.csv", "--use", "units=n")
    assert "t.csv, line 3: column 2 is empty" in message
    clyoke.write("own.csv", "n,n_valid\n5,0\n")
    assert clyoke.run("valid.cl", "own.csv").split() == [b"-995"]


@pytest.mark.parametrize("case", ONE_LAUNCH)
def test_a_table_gives_the_result_of_one_launch(clyoke, case):
    body, expected = ONE_LAUNCH[case]
    x, t = np.random.default_rng(3).integers(0, 999, 20_000), words(20_000, 4)
    clyoke.write("k.cl", on_both(body))
    clyoke.write("t.csv", as_csv(id=range(len(x)), t=t, x=x))
    found = np.array(clyoke.rows("k.cl", "t.csv", "--columns", "id,y", "--chunk", 3001), int)
    assert np.array_equal(found, np.stack([np.arange(len(x)), expected(x, t)], axis=1))


def test_files_may_differ_in_layout_but_not_in_columns(clyoke, sales):
    clyoke.write("a.csv", "id,cost,units\na,1.5,2\n")
    clyoke.write("b.csv", "Sales\r\n\r\nUnits; ID; Cost\r\n3; b c; 2,5\r\n")
    clyoke.write("c.csv", "cost,units\n1,1\n")
    options = ["--columns", "id,price", "--where", "units > 1"]
    assert clyoke.rows("price.cl", "a.csv", "b.csv", *options) == [["a", "3"], ["b c", "7.5"]]
    assert "c.csv: its header has no column named 'id'" in clyoke.error(
        "price.cl", "a.csv", "c.csv", *options
    )
    assert "t.csv: has 6 columns, but a.csv has 3" in clyoke.error(
        "price.cl", "a.csv", "t.csv", "--columns", "*"
    )


def test_a_table_is_fed_from_a_column(clyoke):
    clyoke.write(
        "look.cl",
        """kernel void f(global const int* rate, global const int* kind, global int* y) {
          y[get_global_id(0)] = rate[kind[get_global_id(0)]];
        }""",
    )
    clyoke.write("t.csv", "kind,rate,name\n2,10,ab\n0,20,xyz\n1,30,abc\n")
    clyoke.write("rates.csv", "note,value\na,7\nb,8\nc,9\n")
    assert clyoke.run("look.cl", "t.csv").split() == [b"30", b"10", b"20"]
    assert clyoke.run("look.cl", "t.csv", "rate=rates.csv", "--use", "rate=value").split() == [
        b"9",
        b"7",
        b"8",
    ]
    uses = ["--use", "text=name", "--use", "entries=note", "--columns", "kind,distance"]
    assert clyoke.rows("nearest", "t.csv", "entries=rates.csv", *uses) == [
        ["2", "1"],
        ["0", "3"],
        ["1", "2"],
    ]


def test_short_decimals_are_rounded_once(clyoke):
    clyoke.write(
        "k.cl",
        """kernel void f(global const float* a, global const double* b, global double2* y) {
          y[get_global_id(0)] = (double2)(a[get_global_id(0)], b[get_global_id(0)]);
        }""",
    )
    rng = np.random.default_rng(7)
    lows = rng.uniform(-10, 10, 20_000).astype(np.float32)
    highs = np.nextafter(lows, np.float32(np.inf))
    # Some of these are not halfway between two floats, though the nearest double is.
    texts = [
        f"{(float(low) + float(high)) / 2:.14f}" for low, high in zip(lows, highs, strict=True)
    ]
    clyoke.write("t.csv", as_csv(a=texts, b=texts))
    clyoke.run("k.cl", "t.csv", "-o", "y.npy")
    found = np.load(clyoke.folder / "y.npy")
    assert found[:, 1].tolist() == list(map(float, texts))
    for text, value, low, high in zip(texts, found[:, 0], lows, highs, strict=True):
        errors = [abs(Fraction(text) - Fraction(float(it))) for it in (value, low, high)]
        assert errors[0] == min(errors)


def test_a_lone_text_goes_to_a_file_of_any_name(clyoke):
    clyoke.write("in.log", 'a\t"b"\n=far from it\n')
    clyoke.write("known.txt", "a\n")
    clyoke.run("nearest", "in.log", "entries=known.txt", "--columns", "text", "-o", "kept.log")
    assert (clyoke.folder / "kept.log").read_text() == 'a\t"b"\n=far from it\n'


@pytest.fixture
def people(clyoke):
    """The arguments of a run on two texts, and the rows that it gives."""
    a, b, n = words(3000, 5), words(3000, 6), range(3000)
    clyoke.write("t.csv", as_csv(a=a, b=b, n=n))
    clyoke.write("k.cl", TEXTS)
    args = ["k.cl", "t.csv", "--columns", "a,y", "--output-format", "csv", "--chunk", 37]
    return args, [[t, str(y)] for t, y in zip(a, text_sums(a, n, b), strict=True)]


def test_a_table_is_resumed(clyoke, people):
    args, expected = people
    args += ["-o", "o.csv"]
    with stalled(clyoke, args, "o.csv.clyoke-journal"):
        pass
    assert "--use was not given" in clyoke.error(*args, "--use", "b=a", "--resume")
    _, report = clyoke.report(*args, "--resume")
    assert report["resumed_records"] > 0
    assert cells((clyoke.folder / "o.csv").read_bytes()) == expected


def test_other_ranks_get_a_table(clyoke, people):
    output, records = mpi.run(clyoke, 2, *people[0])
    assert cells(output) == people[1]
    assert min(records) > 0


def test_check_takes_a_table(clyoke, people):
    assert clyoke.call("check", "k.cl", "t.csv").returncode == 0
    clyoke.write("k.cl", TEXTS.replace("y[i] =", "y[i + 1] ="))
    done = clyoke.call("check", "k.cl", "t.csv")
    assert (done.returncode, b"k.cl:9" in done.stdout + done.stderr) == (1, True)


def filtering_days(clyoke, days):
    """Writes a table of numbered days, and gives the arguments that come before a condition."""
    clyoke.write("in.csv", as_csv(x=range(len(days)), day=days))
    return [clyoke.write("twice.cl", TWICE), "in.csv", "--use", "x=x", "--columns", "x", "--where"]


def test_dates_are_ordered_as_dates_or_refused(clyoke):
    days = [
        "2024-07-01 11:59:59,999",
        "2024-07-01 12:00:00 UTC",
        "",
        "2024-07-01T13:30:00+0200",
        "2024-07-02",
    ]
    args = filtering_days(clyoke, days)
    assert clyoke.rows(*args, "day >= '2024-07-01T12:00:00'") == [["1"], ["4"]]
    assert clyoke.rows(*args, "'2024-07-01 12:00' > day") == [["0"], ["3"]]
    for other in ("25.03.2024", "3/25/2024", "20240325"):
        args = filtering_days(clyoke, ["2024-07-02", other])
        assert f"holds '{other}', which is not a date" in clyoke.error(*args, "day > '2024-07-01'")


def test_dates_are_equal_as_dates_or_refused(clyoke):
    days = [
        "2024-07-01",
        "2024-07-01 00:00:00",
        "2024-07-01T02:00+02:00",
        "2024-07-01 00:00:01",
        "pending",
        "",
    ]
    args = filtering_days(clyoke, days)
    assert clyoke.rows(*args, "day == '2024-07-01'") == [["0"], ["1"], ["2"]]
    assert clyoke.rows(*args, "'2024-07-01' != day") == [["3"], ["4"]]
    assert clyoke.rows(*args, "day == 'pending' || day == '2024-07-01T00:00:01'") == [["3"], ["4"]]
    args = filtering_days(clyoke, ["2024-07-02", "01.07.2024"])
    assert "holds '01.07.2024', which is not a date" in clyoke.error(*args, "day == '2024-07-01'")
