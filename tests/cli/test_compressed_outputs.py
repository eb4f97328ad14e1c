"""Text that is written as .gz or .zst, against Python's gzip and the zstd program."""

import gzip
import subprocess

import numpy as np
import pytest
from conftest import ROOT
from jobs import job

SCALE = ("scale.cl", "x.npy", "factor=2")


def unpacked(path):
    if path.suffix.lower() == ".gz":
        return gzip.decompress(path.read_bytes())
    return subprocess.check_output(["zstd", "-dc", path])


@pytest.fixture(autouse=True)
def scale(clyoke):
    clyoke.write("scale.cl", (ROOT / "tests" / "cli" / "jobs" / "scale.cl").read_text())
    np.save(clyoke.folder / "x.npy", np.arange(3, dtype="f4"))


@pytest.mark.parametrize("rows", [0, 3, 700_000])
def test_they_hold_what_the_plain_file_does(clyoke, rows):
    np.save(clyoke.folder / "x.npy", np.arange(rows, dtype="f4"))
    clyoke.run(*SCALE, "-o", "y.csv.GZ", "-o", "y.tsv.zst")
    expected = "".join(f"{2 * i}\n" for i in range(rows)).encode()
    for name in ("y.csv.GZ", "y.tsv.zst"):
        assert (clyoke.folder / name).stat().st_size > 0
        assert unpacked(clyoke.folder / name) == expected


def test_lines_may_have_any_name(clyoke):
    clyoke.run(job("reverse"), "-o", "back.log.gz", stdin=b"abc\nde\n")
    assert unpacked(clyoke.folder / "back.log.gz") == b"cba\ned\n"


@pytest.mark.parametrize("name", ["y.npy.gz", "y.bin.zst", "y.parquet.gz", "y.csv.xz"])
def test_nothing_else_is_compressed(clyoke, name):
    assert "only text is compressed, as .gz or .zst" in clyoke.error(*SCALE, "-o", name)
    assert list(clyoke.folder.glob("y.*")) == []
