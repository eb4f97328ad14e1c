"""Job files: halos, totals, chained and setup kernels, and each type of buffer."""

import random

import numpy as np
import pytest
from conftest import WITH_GPU
from jobs import KERNELS, column_of, job, text_of

SCALAR_TOTALS = ["--columns", "sum,least,most,low,low_at,high,high_at"]


def write_job(clyoke, text):
    return clyoke.write("job.toml", f"source = '{KERNELS}'\n{text}")


def weighed(x, before, after):
    padded = np.pad(np.array(x, np.int64), (before, after))
    return column_of(np.correlate(padded, np.arange(1, before + after + 2), "valid"))


@pytest.mark.parametrize("options", [[], ["--chunk", 100, "GROUP=128"]])
def test_chained_kernels_with_a_halo_a_total_and_tuning(clyoke, options):
    x = np.random.default_rng(1).normal(size=1000)
    np.save(clyoke.folder / "x.npy", x)
    clyoke.run(job("difference"), "x.npy", "lag=3", "-o", "out/", *options)
    y = x - np.pad(x, (3, 0))[:-3]
    np.testing.assert_array_equal(np.load(clyoke.folder / "out/y.npy"), y)
    assert np.load(clyoke.folder / "out/energy.npy") == pytest.approx(y @ y, rel=1e-12)


@pytest.mark.parametrize(
    ("value", "message"),
    [("lag=1000001", "lag is too large"), ("lag=0", "at least 1"), ("lag=1.5", "1.5")],
)
def test_parameters_are_checked(clyoke, value, message):
    assert message in clyoke.error(job("difference"), value, "--columns", "y", stdin=b"1\n")


@pytest.mark.parametrize(
    ("before", "after", "chunk"), [(2, 1, 1), (25, 0, 4), (0, 25, 4), (500, 500, 7), (0, 0, 9)]
)
def test_a_halo_reaches_across_chunks_devices_files_and_pipes(clyoke, before, after, chunk):
    x = np.random.default_rng(2).integers(-1000, 1000, 120, np.int32)
    np.save(clyoke.folder / "a.npy", x[:41])
    np.save(clyoke.folder / "empty.npy", x[:0])
    clyoke.write("b.bin", x[41:42].tobytes())
    clyoke.write("c.txt", column_of(x[90:]))
    output = clyoke.run(
        job("window"),
        *["a.npy", "empty.npy", "b.bin", "-", "c.txt"],
        *[f"before={before}", f"after={after}", "--chunk", chunk],
        stdin=column_of(x[42:90]),
        env=WITH_GPU,
    )
    assert output == weighed(x, before, after)


def test_a_halo_in_a_file_large_enough_to_be_mapped(clyoke):
    x = np.random.default_rng(3).integers(-1000, 1000, 2_000_003, np.int32)
    np.save(clyoke.folder / "x.npy", x)
    clyoke.run(job("window"), "x.npy", "before=3", "after=2", "-o", "y.npy")
    expected = np.correlate(np.pad(x, (3, 2)), np.arange(1, 7), "valid")
    np.testing.assert_array_equal(np.load(clyoke.folder / "y.npy"), expected)


@pytest.mark.parametrize("chunk", [[], ["--chunk", 1], ["--chunk", 37]])
def test_totals_merge_and_the_earliest_wins_a_tie(clyoke, chunk):
    x = np.random.default_rng(4).integers(-20, 20, 500) + 2**53
    clyoke.run(job("summary"), "-o", "out/", *chunk, stdin=column_of(x), env=WITH_GPU)
    assert {path.stem: np.load(path).tolist() for path in clyoke.folder.glob("out/*")} == {
        "sum": x.sum(),
        "least": x.min(),
        "most": x.max(),
        "low": x.min(),
        "low_at": x.argmin(),
        "high": x.max(),
        "high_at": x.argmax(),
        "digits": np.bincount(x % 10).tolist(),
    }


def test_totals_of_no_input_are_their_identities(clyoke):
    top, bottom = 2**63 - 1, -(2**63)
    expected = [0, top, bottom, top, -1, bottom, -1]
    assert clyoke.run(job("summary"), *SCALAR_TOTALS) == text_of([expected])


def test_a_total_that_overflows_fails_the_run(clyoke):
    options = [*SCALAR_TOTALS, "--chunk", 1]
    message = clyoke.error(job("summary"), *options, stdin=column_of([2**62] * 2), status=1)
    assert "sum" in message
    assert "overflow" in message


def test_a_total_over_lines_names_the_line_that_won(clyoke):
    path = write_job(
        clyoke,
        """[buffers]
        text = { role = "input", type = "lines" }
        letters = { role = "table", type = "uchar" }
        most = { role = "total", type = "int", shape = ["letters_count"], combine = "argmax" }
        [[run]]
        kernel = "richest_line"
        global = ["letters_count"]""",
    )
    clyoke.write("1.log", "a\nbb\naa")
    clyoke.write("2.log", "aa\nbbb\nc\n")
    options = ["letters=97,98,122", "--chunk", 2, "--columns", "most,most_at,file,line,text"]
    assert clyoke.rows(path, "1.log", "2.log", *options, env=WITH_GPU) == [
        ["2", "2", "1.log", "3", "aa"],
        ["3", "4", "2.log", "2", "bbb"],
        ["0", "0", "1.log", "1", "a"],
    ]


def test_an_output_keeps_its_fill_where_no_kernel_writes(clyoke):
    path = write_job(
        clyoke,
        """
        buffers.x = { role = "input", type = "long" }
        buffers.y = { role = "output", type = "long", width = 2, fill = -7 }
        run = [{ kernel = "copy", global = [1] }]
        """,
    )
    assert clyoke.run(path, "--chunk", 2, stdin=b"1\n2\n3\n") == b"1\t-7\n-7\t-7\n-7\t-7\n"


def test_setup_kernels_size_and_fill_scratch_for_the_whole_run(clyoke):
    path = write_job(
        clyoke,
        """[buffers]
        x = { role = "input", type = "int" }
        keys = { role = "table", type = "int" }
        extent = { role = "scratch", type = "int", fill = 0 }
        places = { role = "scratch", type = "int", shape = ["extent"], fill = -1 }
        y = { role = "output", type = "int" }
        [[setup]]
        kernel = "find_extent"
        global = [1]
        [[setup]]
        kernel = "invert_keys"
        global = ["keys_count"]
        [[run]]
        kernel = "look_up"
        args = { table = "places", table_count = "extent" }""",
    )
    output = clyoke.run(path, "keys=4,0,2", "--chunk", 3, stdin=column_of(range(20)), env=WITH_GPU)
    assert output == column_of([1, -1, 2, -1, 0] * 4)


@pytest.mark.parametrize(("twice", "times"), [("false", 1), ("true", 2)])
def test_kernels_chain_through_scratch_under_conditions(clyoke, twice, times):
    path = write_job(
        clyoke,
        """[params]
        twice = false
        [buffers]
        x = { role = "input", type = "long" }
        between = { role = "scratch", type = "long", shape = ["count"] }
        y = { role = "output", type = "long" }
        [[run]]
        kernel = "add_position"
        args = { y = "between" }
        [[run]]
        kernel = "add_position"
        if = "twice"
        args = { x = "between" }
        [[run]]
        kernel = "copy"
        if = "twice == false"
        args = { x = "between" }""",
    )
    output = clyoke.run(path, f"twice={twice}", "--chunk", 6, stdin=b"5\n" * 40, env=WITH_GPU)
    assert output == column_of(5 + times * i for i in range(40))


@pytest.mark.parametrize("times", [0, 1, 3])
def test_lines_as_output(clyoke, times):
    lines = [b"abc", b"", b"tab\there", b"\xff\0z", b"last"] * 5
    options = [f"times={times}", "--chunk", 4]
    output = clyoke.run(job("reverse"), *options, stdin=b"\r\n".join(lines), env=WITH_GPU)
    assert output == b"".join(line[::-1] * times + b"\n" for line in lines)


def test_a_line_beyond_the_capacity_fails_the_run(clyoke):
    assert "capacity" in clyoke.error(job("reverse"), "times=2", "room=1", stdin=b"abc\n", status=1)


def test_bytes_are_never_parsed_or_unpacked(clyoke):
    content = b"\x1f\x8b\x08\r\n" + random.Random(5).randbytes(3000)
    clyoke.write("in.gz", content)
    clyoke.write("in.npy", content)
    output = clyoke.run(job("bytes"), "in.gz", "-", "in.npy", "--chunk", 999, stdin=content)
    assert output == 3 * content


@pytest.mark.parametrize(
    ("kernel", "kind", "lanes", "reference"),
    [
        ("cross_with_z", "float3", 3, lambda x: np.cross(x, [0, 0, 1])),
        ("turn_around", "int4", 4, lambda x: x[:, ::-1]),
    ],
)
def test_rows_feed_vector_types(clyoke, kernel, kind, lanes, reference):
    path = write_job(
        clyoke,
        f"""[buffers]
        x = {{ role = "input", type = "{kind}" }}
        y = {{ role = "output", type = "{kind}" }}
        [[run]]
        kernel = '{kernel}'""",
    )
    x = np.random.default_rng(6).integers(-99, 99, (50, lanes))
    np.save(clyoke.folder / "x.npy", x)
    clyoke.run(path, "x.npy", "--chunk", 9, "-o", "y.npy", env=WITH_GPU)
    np.testing.assert_array_equal(np.load(clyoke.folder / "y.npy"), reference(x))
    assert f"{lanes}" in clyoke.error(path, stdin=b"1 2 3 4 5\n" * 12)


def test_an_output_may_be_wider_than_the_input(clyoke):
    path = write_job(
        clyoke,
        """[buffers]
        x = { role = "input", type = "int" }
        y = { role = "output", type = "int", width = "x_width ^ 2" }
        [[run]]
        kernel = "outer_product"
        global = ["y_width", "count"]""",
    )
    x = np.arange(30).reshape(10, 3)
    output = clyoke.run(path, "--chunk", 4, stdin=text_of(x))
    assert output == text_of(np.outer(row, row).ravel() for row in x)


def test_structs_as_records_and_by_value(clyoke):
    clyoke.write(
        "orders/cost.cl",
        """typedef struct { uchar code; short pieces; float price; } Order;
        typedef struct { char sign; double fee; } Terms;
        kernel void cost(global const Order* orders, Terms terms, global double* y) {
          Order order = orders[get_global_id(0)];
          y[get_global_id(0)] = terms.sign * order.pieces * order.price + terms.fee * order.code;
        }""",
    )
    clyoke.write(
        "orders/job.toml",
        """[params]
        fee = 0.5
        [buffers]
        orders = { role = "input", type = "struct", size = 8 }
        y = { role = "output", type = "double" }
        [[run]]
        kernel = "cost"
        args = { terms = { fields = [["char", "-1"], ["double", "fee"]] } }""",
    )
    orders = np.array([(1, 300, 0.25), (3, -2, 8)], np.dtype("u1,i2,f4", align=True)).tobytes()
    options = ["orders", "--device", "0:0"]
    assert clyoke.run(*options, stdin=orders) == b"-74.5\n17.5\n"
    assert "whole records" in clyoke.error(*options, stdin=orders[:-1])


@pytest.mark.parametrize(
    ("right", "wrong", "clues"),
    [
        ("kernel =", "kernal =", ["job.toml:6", "'kernel'"]),
        ('"copy"', '"cpy"', ["job.toml:", "'copy'"]),
        ('"input", type = "long"', '"input", type = "float"', ["'x'", "float", "long"]),
        ("y = {", "z = {", ["'y'"]),
        ('"copy"', '"copy"\nglobal = ["count / 2"]', ["count / 2", "1.5"]),
        ('"copy"', '"copy"\nlocal = [2]', ["divide"]),
    ],
)
def test_mistakes_in_a_job_file(clyoke, right, wrong, clues):
    text = """[buffers]
        x = { role = "input", type = "long" }
        y = { role = "output", type = "long" }
        [[run]]
        kernel = "copy"
        """
    clyoke.write("x.txt", "1\n2\n3\n")
    message = clyoke.error(write_job(clyoke, text.replace(right, wrong)), "x.txt")
    assert [clue for clue in clues if clue not in message] == [], message
