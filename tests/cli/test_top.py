"""--top and --by, against a stable sort."""

import io
import struct

import numpy as np
import pytest
from conftest import ROOT
from journals import fields_of, stalled

JOBS = ROOT / "tests/cli/jobs"
COPY = """
kernel void copy(global const TYPE* x, global TYPE* y) {
  y[get_global_id(0)] = x[get_global_id(0)];
}"""
TYPES = {"float32": "float", "uint64": "ulong"}
RNG = np.random.default_rng(20)


def copying(clyoke, x):
    np.save(clyoke.folder / "x.npy", x)
    return clyoke.write("copy.cl", COPY.replace("TYPE", TYPES[x.dtype.name])), "x.npy"


def best(keys, count, passes=True):
    rows = np.flatnonzero(~np.isnan(keys) & passes)
    return rows[np.argsort(-keys[rows], kind="stable")][:count]


def kept(clyoke, *args):
    return [int(line) - 1 for (line,) in clyoke.rows(*args, "--columns", "line")]


@pytest.mark.parametrize(
    "x",
    [
        RNG.normal(size=300_000),
        RNG.integers(0, 50, 300_000),
        np.arange(300_000) // 700,
        -np.arange(300_000),
        RNG.choice([np.nan, np.inf, -np.inf, 0.0, -0.0], 300_000),
    ],
    ids=["random", "ties", "rising", "falling", "special"],
)
def test_any_order_of_rows(clyoke, x):
    x = x.astype("f4")
    args = copying(clyoke, x)
    for count, chunk in (7, 300_000), (1000, 9_999):
        found = kept(clyoke, *args, "--top", count, "--by", "y", "--chunk", chunk)
        assert found == best(x, count).tolist()


@pytest.mark.parametrize(
    ("by", "key"),
    [
        ("-y", lambda y: -y),
        ("-abs(y - 0.7) * 3", lambda y: -abs(y - np.float32(0.7)) * np.float32(3)),
        ("y % 1", lambda y: y % 1),
        ("y > 1 ? nan : line", lambda y: np.where(y > 1, np.nan, np.arange(len(y)))),
        ("0", np.zeros_like),
    ],
)
def test_where_comes_first(clyoke, by, key):
    x = (RNG.integers(0, 64, 2000) / 16).astype("f4")
    args = [*copying(clyoke, x), "--top", 40, "--by", by, "--where", "y != 0", "--chunk", 300]
    assert kept(clyoke, *args) == best(key(x), 40, x != 0).tolist()


def test_large_integers_are_exact(clyoke):
    x = np.uint64(2**64 - 1) - RNG.integers(0, 900, 3000).astype("u8")
    args = [*copying(clyoke, x), "--top", 30, "--chunk", 700]
    for by, sign in ("y", -1), ("-y", 1), ("y - 2^63", -1):
        expected = sorted(range(len(x)), key=lambda row, sign=sign: sign * int(x[row]))[:30]
        assert kept(clyoke, *args, "--by", by) == expected


def test_every_format_gets_the_same_rows(clyoke):
    x = RNG.normal(size=(20, 5)).astype("f4")
    expected = x.flat[best(x.ravel(), 100, x.ravel() < 1)]
    args = [*copying(clyoke, x), "--top", 100, "--by", "y", "--where", "y < 1"]
    clyoke.run(*args, *[f"-oy=y.{end}" for end in ("npy", "bin", "csv", "png")], "--chunk", 10)
    piped = clyoke.run(*args, "--output-format", "npy")
    for found in (
        np.load(clyoke.folder / "y.npy"),
        np.load(io.BytesIO(piped)),
        np.fromfile(clyoke.folder / "y.bin", "f4"),
        np.loadtxt(clyoke.folder / "y.csv", "f4"),
    ):
        assert np.array_equal(found, expected)
    width, height = struct.unpack(">II", (clyoke.folder / "y.png").read_bytes()[16:24])
    assert width == height * len(expected)


@pytest.mark.parametrize("x", [[], [np.nan]])
def test_no_row_qualifies(clyoke, x):
    args = [*copying(clyoke, np.array(x, "f4")), "--top", 3, "--by", "y"]
    assert clyoke.run(*args, "--header", "-o", "y=-", "-o", "y=y.npy") == b"y\n"
    assert np.load(clyoke.folder / "y.npy").shape == (0,)


def test_the_rows_of_a_total_leave_other_results_whole(clyoke):
    clyoke.write("x.txt", "7\n3\n7\n5\n3\n7\n")
    args = [JOBS / "summary.toml", "x.txt", "--top", 2, "--by", "digits", "--chunk", 2]
    rows = clyoke.rows(*args, "--columns", "index,digits", "-o", "sum=sum.txt", "-o", "-")
    assert rows == [["7", "3"], ["3", "2"]]
    assert (clyoke.folder / "sum.txt").read_text() == "32\n"


def test_the_state_of_a_resident_job(clyoke):
    clyoke.write("edges.txt", "10 20\n30 20\n40 20\n20 30\n")
    ranks = clyoke.rows("pagerank", "edges.txt")
    expected = sorted(ranks, key=lambda row: -float(row[-1]))[:3]
    assert clyoke.rows("pagerank", "edges.txt", "--top", 3, "--by", "rank") == expected


def test_the_columns_of_a_csv_file(clyoke):
    rows = [
        "007,1,2024-03-01,10",
        "008,,2024-02-29 23:00:00,9.50",
        "009,3,,",
        "010,4,2023-12-31,-1",
    ]
    clyoke.write("t.csv", "id,x,day,size\n" + "\n".join(rows))
    args = [clyoke.write("copy.cl", COPY.replace("TYPE", "float")), "t.csv", "--chunk", 2]
    args += ["--top", 3, "--columns", "id"]
    assert clyoke.run(*args, "--by", "size").split() == [b"007", b"008", b"010"]
    assert clyoke.run(*args, "--by", "-day").split() == [b"010", b"008", b"007"]
    assert clyoke.run(*args, "--by", "y", "--where", "size != 10").split() == [b"010"]


def test_a_stopped_run_keeps_its_rows_so_far(clyoke):
    lines = [f"{n}" + "," * (9 if n in (1, 150) else n * 7 % 8) for n in range(200)]
    clyoke.write("log", "".join(line + "\n" for line in lines))
    args = [JOBS / "commas.cl", "log", "--by", "n", "--columns", "file,line,text"]
    args += ["--header", "--chunk", 4, "-o", "out.txt"]
    with stalled(clyoke, [*args, "--top", 5], "out.txt.clyoke-journal", launch=20):
        pass
    assert len(fields_of(clyoke.folder / "out.txt.clyoke-journal")["top/keys"]) <= 5 * 16
    assert "--top was '5' and is now '6'" in clyoke.error(*args, "--top", 6, "--resume")
    _, report = clyoke.report(*args, "--top", 5, "--resume")
    assert report["resumed_records"] > 0
    rows = [f"log\t{n + 1}\t{lines[n]}" for n in (1, 150, 9, 17, 25)]
    assert (clyoke.folder / "out.txt").read_text().splitlines() == ["file\tline\ttext", *rows]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--top", 3], "--top needs --by"),
        (["--by", "y"], "--by needs --top"),
        (["--top", 0, "--by", "y"], "--top"),
        (["--top", 3, "--by", "z + 1"], "--by: in \"z + 1\": unknown name 'z'"),
    ],
)
def test_mistakes(clyoke, args, message):
    assert message in clyoke.error(*copying(clyoke, np.ones(3, "f4")), *args)
