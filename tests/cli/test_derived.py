"""Optional outputs, and the columns that a job file derives from its outputs."""

import numpy as np
import pytest

KERNEL = """
kernel void pick(global const int* x, global int* picked, global float* part, uint n) {
  size_t i = get_global_id(0);
  for (uint j = 0; j < n; j++) picked[i * n + j] = x[i] + j;
  part[i] = x[i] / 4.0f;
}"""
JOB = """
[params]
n = 1
[buffers]
x = { role = "input", type = "int" }
names = { role = "table", type = "lines" }
places = { role = "table", type = "float3" }
picked = { role = "output", type = "int", width = "n", squeeze = true }
part = { role = "output", type = "float", optional = true }
[[run]]
kernel = "pick"
[derived]
"""
DERIVED = """
name = { table = "names", row = "picked" }
place = { table = "places", row = "part * 4" }
mixed = { value = "picked * n + part", about = "a little of each" }
"""
NAMES = ["zero", "", "=two", "drei, três"]
X = [3, 0, -1, 2, 1, 4, 2]


def job(clyoke, derived=DERIVED):
    clyoke.write("pick.cl", KERNEL)
    clyoke.write("job.toml", JOB + derived)
    clyoke.write("names.txt", "".join(name + "\r\n" for name in NAMES))
    clyoke.write("x.txt", "".join(f"{x}\n" for x in X))
    np.save(clyoke.folder / "places.npy", np.arange(18, dtype="f4").reshape(6, 3))
    return "job.toml", "x.txt", "names=names.txt", "places=places.npy", "--chunk", 2


def name_of(row):
    return NAMES[row] if 0 <= row < len(NAMES) else ""


def test_they_are_written_only_when_asked_for(clyoke):
    assert clyoke.rows(*job(clyoke)) == [[str(x)] for x in X]
    clyoke.run(*job(clyoke), "-o", "out/", "-o", "part=part.npy", "-o", "mixed=mixed.npy")
    assert [path.name for path in (clyoke.folder / "out").iterdir()] == ["picked.npy"]
    assert np.load(clyoke.folder / "part.npy").tolist() == [x / 4 for x in X]
    assert np.load(clyoke.folder / "mixed.npy").tolist() == [x + x / 4 for x in X]
    assert b"optional  a little of each" in clyoke.run("job.toml", "--help")


def test_each_value_of_a_row_has_its_own(clyoke):
    rows = clyoke.rows(*job(clyoke), "n=2", "--columns", "name,mixed", "--header")
    assert rows.pop(0) == ["name_0", "name_1", "mixed_0", "mixed_1"]
    assert [[*row[:2], *map(float, row[2:])] for row in rows] == [
        [name_of(x), name_of(x + 1), 2 * x + x / 4, 2 * x + 2 + x / 4] for x in X
    ]


def test_a_row_of_numbers_and_a_condition_on_it(clyoke):
    rows = clyoke.rows(*job(clyoke), "--columns", "place", "--where", "place_1 > 4 && mixed < 5")
    assert rows == [[str(3 * x + j) for j in range(3)] for x in (3, 2, 2)]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('a = { table = "names" }', "either a 'value', or a 'table' and a 'row'"),
        ('a = { value = "part", row = "part" }', "either a 'value', or a 'table' and a 'row'"),
        ('a = { table = "name", row = "picked" }', "did you mean 'names'"),
        ('a = { value = "x + 1" }', "'x' is neither an output of numbers nor a parameter"),
        ('a = { value = "n" }', "must read an output"),
        ('line = { value = "part" }', "'line' is a built-in column"),
        ('names = { value = "part" }', "names both a buffer and a derived column"),
    ],
)
def test_mistakes(clyoke, entry, message):
    error = clyoke.error(*job(clyoke, entry))
    assert message in error
    assert "job.toml:13" in error
