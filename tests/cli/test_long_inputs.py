"""Inputs of more than 2^32 records. They are sparse files, most of which --resume passes over."""

import signal

import pytest
from journals import fields_of, stalled, write_journal

LENGTH = 2**32 + 1000
MARKS = {2**32 - 1: 3, 2**32: 4, LENGTH - 2: 5, LENGTH - 1: 6}
JOURNAL = "sum.txt.clyoke-journal"


@pytest.fixture
def command(clyoke):
    with open(clyoke.folder / "x.bin", "wb") as file:
        for at, value in MARKS.items():
            file.seek(at)
            file.write(bytes([value]))

    def make(more, body):
        source = f"kernel void k(global const uchar* x, global int* sum{more}) {{\n{body}\n}}"
        return [clyoke.write("k.cl", source).name, "x.bin", "-o", "sum.txt"]

    return make


def move_checkpoint(path, records):
    position = dict.fromkeys(["units", "records", "rows"], b"%d" % records)
    write_journal(path, fields_of(path) | position)


@pytest.mark.parametrize(
    ("more", "body", "expected"),
    [
        (", int n", "int i = get_global_id(0); if (i < n) atomic_add(sum, x[i]);", 18),
        (
            ", int n",
            "int i = get_global_id(0); if (i < n - 1) atomic_add(sum, x[i] * x[i + 1]);",
            3 * 4 + 5 * 6,
        ),
        (
            ", uint count, ulong first",
            "uint i = get_global_id(0); if (i < count && x[i]) atomic_add(sum, (first + i) >> 8);",
            sum(at >> 8 for at in MARKS),
        ),
        (
            "",
            "size_t i = get_global_id(0); if (x[i]) atomic_add(sum, i >> 8);",
            sum(at >> 8 for at in MARKS),
        ),
    ],
    ids=["an int that indexes", "neighbours", "written for chunks", "a wide id as a value"],
)
def test_ids_past_32_bits(clyoke, command, more, body, expected):
    args = [*command(more, body), "--chunk", 768]
    with stalled(clyoke, args, JOURNAL) as process:
        process.send_signal(signal.SIGINT)
        process.wait()
    move_checkpoint(clyoke.folder / JOURNAL, 2**32 - 2048)
    _, report = clyoke.report(*args, "--resume")
    assert (report["resumed_records"], report["records"]) == (2**32 - 2048, LENGTH)
    assert int((clyoke.folder / "sum.txt").read_text()) == expected


@pytest.mark.parametrize("value", ["i", "n"])
def test_an_id_or_a_length_that_does_not_fit_is_an_error_at_once(clyoke, command, value):
    body = f"int i = get_global_id(0);\nif (i < n && x[i]) atomic_add(sum, {value} / 1000);"
    message = clyoke.error(*command(", int n", body))
    assert "k.cl:3: " in message
    assert "make the id, and the length, a long" in message
