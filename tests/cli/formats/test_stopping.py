"""Tables that are resumed, and run under MPI."""

import gzip
import random

import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq
import test_mpi
from journals import kill_and_resume, stalled
from samples import assert_same, doubled, every_type, kernel, numbers


def save_folder(clyoke, rows):
    """Each file has a dictionary of its own."""
    (clyoke.folder / "in").mkdir()
    parts = [
        numbers(rows, part * rows).append_column(
            "kind", pa.array([f"k{part + i % 3}" for i in range(rows)]).dictionary_encode()
        )
        for part in range(4)
    ]
    for number, part in enumerate(parts):
        pq.write_table(part, clyoke.folder / "in" / f"{number}.parquet", row_group_size=300)
    return doubled(pa.concat_tables(parts))


def test_every_format_goes_on_after_a_kill(clyoke):
    table = save_folder(clyoke, 1000)
    expected = table.take([i for i in range(len(table)) if i % 5])
    outputs = ["o.parquet", "o.arrow", "o.arrows", "o.csv.gz", "o.jsonl.zst"]
    args = [
        kernel(clyoke),
        "in",
        "--columns",
        "*,y",
        "--where",
        "id % 5",
        "--chunk",
        16,
        "--header",
    ]
    args += [word for name in outputs for word in ("-o", name)]

    def check():
        paths = [clyoke.folder / name for name in outputs]
        assert sorted(clyoke.folder.glob("o.*")) == sorted(paths)
        assert_same(pq.read_table(paths[0]), expected)
        assert_same(pa.ipc.open_file(paths[1]).read_all(), expected)
        assert_same(pa.ipc.open_stream(paths[2]).read_all(), expected)
        text = pa.BufferReader(gzip.decompress(paths[3].read_bytes()))
        assert pa.csv.read_csv(text).to_pylist() == expected.to_pylist()
        assert pa.json.read_json(paths[4]).to_pylist() == expected.to_pylist()
        for path in paths:
            path.unlink()

    kill_and_resume(clyoke, args, "o.parquet.clyoke-journal", 4, random.Random(3), check)


def test_a_folder_that_has_changed_is_not_resumed(clyoke):
    save_folder(clyoke, 200)
    args = [kernel(clyoke), "in", "--chunk", 16, "-o", "o.parquet"]
    with stalled(clyoke, args, "o.parquet.clyoke-journal"):
        pass
    last = clyoke.folder / "in" / "3.parquet"
    pq.write_table(pq.read_table(last)[1:], last)
    assert "'in/3.parquet' has changed" in clyoke.error(*args, "--resume")
    last.unlink()
    assert "files in in was '4' and is now '3'" in clyoke.error(*args, "--resume")


def test_under_mpi(clyoke):
    table = every_type(2000)
    pq.write_table(table, clyoke.folder / "in.parquet", row_group_size=300)
    args = [kernel(clyoke), "in.parquet", "--columns", "*,y", "--chunk", 20, "-o", "o.parquet"]
    _, records = test_mpi.run(clyoke, 2, *args)
    assert_same(pq.read_table(clyoke.folder / "o.parquet"), doubled(table))
    assert min(records) > 0
