"""Arrow's files and streams, against pyarrow and Polars."""

import subprocess

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import WITH_GPU
from samples import assert_same, doubled, every_type, kernel, numbers, save_arrow

ALL = ("--columns", "*,y")
PIPED = ("--input-format", "arrow", "--output-format", "arrow")


def read(path):
    return pa.ipc.open_file(path).read_all()


@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
def test_every_type_from_file_to_file(clyoke, compression):
    table = every_type(2000)
    save_arrow(table, clyoke.folder / "in.feather", rows=150, compression=compression)
    clyoke.run(kernel(clyoke), "in.feather", *ALL, "--chunk", 333, "-o", "o.arrow", env=WITH_GPU)
    assert_same(read(clyoke.folder / "o.arrow"), doubled(table))


def test_every_type_from_pipe_to_pipe(clyoke):
    table = every_type(2000)
    stream = save_arrow(table, clyoke.folder / "in.arrows", stream=True, rows=150).read_bytes()
    whole = save_arrow(table, clyoke.folder / "in.arrow").read_bytes()
    for content in (stream, whole):
        output = clyoke.run(kernel(clyoke), *PIPED, *ALL, stdin=content)
        assert_same(pa.ipc.open_stream(output).read_all(), doubled(table))


def test_rows_leave_a_pipe_while_it_is_still_open(clyoke):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with clyoke.start("run", kernel(clyoke), *PIPED, *ALL, **pipes) as process:
        with pa.ipc.new_stream(process.stdin, numbers(0).schema) as writer:
            writer.write_table(numbers(3))
            reader = pa.ipc.open_stream(open(process.stdout.fileno(), "rb", closefd=False))  # noqa: SIM115
            rows = []
            while len(rows) < 3:
                rows += reader.read_next_batch().to_pylist()
        process.stdin.close()
        assert (rows, reader.read_all().num_rows) == (doubled(numbers(3)).to_pylist(), 0)
    assert process.returncode == 0


def test_polars_both_ways(clyoke):
    frame = pl.from_arrow(every_type(500).drop_columns(["map"]))
    frame.write_ipc(clyoke.folder / "a.arrow", compression="zstd")
    frame.write_ipc_stream(clyoke.folder / "b.arrows")
    args = ["a.arrow", "b.arrows", "--columns", "*", "-o", "o.arrow", "-o", "o.arrows"]
    clyoke.run(kernel(clyoke), *args)
    assert pl.read_ipc(clyoke.folder / "o.arrow").equals(pl.concat([frame, frame]))
    assert pl.read_ipc_stream(clyoke.folder / "o.arrows").equals(pl.concat([frame, frame]))


def test_a_file_takes_dictionaries_that_change(clyoke):
    ids = np.arange(40_000)
    kinds = [f"kind {i // 3000 + i % 2}" for i in ids]
    parts = [pa.array(kinds[i : i + 10_000]).dictionary_encode() for i in ids[::10_000]]
    table = pa.table({"x": ids / 2, "kind": pa.chunked_array(parts)})
    pq.write_table(table, clyoke.folder / "in.parquet", row_group_size=10_000)
    clyoke.run(kernel(clyoke), "in.parquet", "--columns", "*", "-o", "o.arrow", "-o", "o.arrows")
    assert_same(read(clyoke.folder / "o.arrow"), table)
    assert_same(pa.ipc.open_stream(clyoke.folder / "o.arrows").read_all(), table)
    assert pl.read_ipc(clyoke.folder / "o.arrow")["kind"].to_list() == kinds
    assert clyoke.rows("k.cl", "o.arrow", "--columns", "kind") == [[kind] for kind in kinds]


def test_a_table_with_no_rows_keeps_its_columns(clyoke):
    save_arrow(every_type(0), clyoke.folder / "in.arrow")
    clyoke.run(kernel(clyoke), "in.arrow", *ALL, "-o", "o.arrow")
    assert_same(read(clyoke.folder / "o.arrow"), doubled(every_type(0)))


def refusal(clyoke, *args, **options):
    message = clyoke.error(kernel(clyoke), *args, "-o", "out.arrow", **options)
    assert list(clyoke.folder.glob("out.*")) == []
    return message


def test_damage_is_an_error(clyoke):
    table = numbers(3).append_column("word", [["one", "two", "three"]])
    whole = save_arrow(table, clyoke.folder / "in.arrow").read_bytes()
    stream = save_arrow(table, clyoke.folder / "in.arrow", stream=True).read_bytes()
    offsets = np.array([0, 3, 6, 11], "i4").tobytes()
    for content, cause in [
        (whole[:-1], "cut off or corrupt"),
        (stream[:-20], "cut off or corrupt"),
        # A writer that dies between two batches leaves out only the last mark.
        (stream[:-8], "ends before the mark of a stream's end"),
        (whole.replace(offsets, np.array([0, 9999, 6, 11], "i4").tobytes()), "cut off or corrupt"),
        (b"", "is empty"),
        (b"id,x\n1,2\n", "does not begin as an Arrow file or stream does"),
    ]:
        assert cause in refusal(clyoke, clyoke.write("in.arrow", content).name, *ALL)


def test_a_type_that_is_not_supported_matters_only_if_it_is_needed(clyoke):
    union = pa.UnionArray.from_sparse(pa.array([0, 0], "i1"), [pa.array([1, 2])])
    save_arrow(numbers(2).append_column("either", union), clyoke.folder / "in.arrow")
    assert clyoke.rows(kernel(clyoke), "in.arrow") == [["0"], ["0.5"]]
    assert "'either' holds values of several types" in refusal(clyoke, "in.arrow", *ALL)


def test_schemas_must_agree(clyoke):
    save_arrow(numbers(2), clyoke.folder / "a.arrow")
    save_arrow(numbers(2).drop_columns("id"), clyoke.folder / "b.arrow")
    assert "b.arrow: its schema differs from that of a.arrow" in refusal(
        clyoke, "a.arrow", "b.arrow"
    )


def test_a_small_file_that_claims_too_much(clyoke):
    """A compressed buffer begins with its size once unpacked."""
    table = pa.table({"x": np.zeros(12_345)})
    content = save_arrow(table, clyoke.folder / "in.arrow", compression="zstd").read_bytes()
    clyoke.write(
        "in.arrow", content.replace(np.int64(8 * 12_345).tobytes(), np.int64(2**36).tobytes())
    )
    assert "in.arrow: one batch of its rows unpacks to over 1024 MiB" in refusal(clyoke, "in.arrow")
    rows = pa.record_batch([pa.Array.from_buffers(pa.null(), 2**40, [None])], ["x"])
    with pa.ipc.new_file(
        clyoke.folder / "in.arrow", rows.schema, options=pa.ipc.IpcWriteOptions(allow_64bit=True)
    ) as writer:
        writer.write_batch(rows)
    assert "unpacks to over 1024 MiB" in refusal(clyoke, "in.arrow")
