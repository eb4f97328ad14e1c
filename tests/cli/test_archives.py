"""An archive is read or refused, and never taken for text."""

import bz2
import gzip
import io
import lzma
import tarfile

import numpy as np
import pytest
from conftest import ONE_DEVICE
from test_lines import zstd

TEXT = b"1 2\n2 3\n3 1\n"
LENGTHS = """
kernel void k(global const uchar* text, global const uint2* text_spans, global uint* n, uint count) {
  size_t i = get_global_id(0);
  if (i < count) n[i] = text_spans[i].y;
}"""


def tar(form=tarfile.GNU_FORMAT, names=("edges.txt",)):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=form) as archive:
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = len(TEXT)
            archive.addfile(member, io.BytesIO(TEXT))
    return packed.getvalue()


def old_tar():
    """Version 7 had no magic."""
    block = bytearray(tar()[:257].ljust(512, b"\0"))
    block[148:156] = b" " * 8
    block[148:155] = b"%6o\0" % sum(block)
    return bytes(block) + tar()[512:]


def lzma_alone(**options):
    filters = [{"id": lzma.FILTER_LZMA1, "preset": 0, **options}]
    return lzma.compress(TEXT, lzma.FORMAT_ALONE, filters=filters)


def skippable(variant):
    return bytes([0x50 + variant]) + b"\x2a\x4d\x18\x04\0\0\0abcd"


def test_what_the_libraries_unpack_is_read(clyoke):
    archives = [skippable(variant) + zstd(TEXT) for variant in range(16)]
    archives += [lzma_alone(), lzma_alone(lc=0, lp=0, pb=0), lzma_alone(lc=4, dict_size=3 << 20)]
    archives += [gzip.compress(gzip.compress(TEXT)), zstd(lzma.compress(gzip.compress(TEXT)))]
    names = [f"{index}.log" for index in range(len(archives))]
    for name, archive in zip(names, archives, strict=True):
        clyoke.write(name, archive)
    clyoke.write("k.cl", LENGTHS)
    assert clyoke.run("k.cl", *names, "-", stdin=archives[-1]) == b"3\n" * 3 * (len(names) + 1)
    clyoke.write("m.txt.lzma", lzma.compress(b"1\n2\n", lzma.FORMAT_ALONE))
    assert clyoke.run("window-sum", "m.txt.lzma", *ONE_DEVICE) == b"3\n3\n"


REFUSED = {
    "gnu": (tar(), "is a .tar"),
    "ustar": (tar(tarfile.USTAR_FORMAT, ["é" * 50]), "is a .tar"),
    "pax": (gzip.compress(tar(tarfile.PAX_FORMAT, ["x" * 200])), "holds a .tar"),
    "v7": (zstd(old_tar()), "holds a .tar"),
    "empty-tar": (lzma.compress(tar(names=[])), "holds a .tar"),
    "bzip2": (bz2.compress(TEXT, 1), "is a .bz2"),
    "empty-bzip2": (gzip.compress(bz2.compress(b"", 5)), "holds a .bz2"),
    "compress": (b"\x1f\x9d\x90\x31\x14\x00", "is a .Z"),
    "7z": (b"7z\xbc\xaf\x27\x1c\0\x04", "is a .7z"),
    "legacy-lz4": (b"\x02\x21\x4c\x18\x03\0\0\0\x20\x31\n", "is a .lz4"),
    "cut-lzma": (lzma_alone()[:-4], "cut off"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_other_archives_are_refused(clyoke, kind):
    archive, cause = REFUSED[kind]
    clyoke.write("k.cl", LENGTHS)
    clyoke.write("data.txt", archive)
    assert cause in clyoke.error("k.cl", "data.txt", *ONE_DEVICE)
    assert cause in clyoke.error("pagerank", "-", *ONE_DEVICE, stdin=archive)


def test_arrays_refuse_a_tar_and_keep_raw_values_that_begin_like_gzip(clyoke):
    clyoke.write("data.txt.gz", gzip.compress(tar()))
    assert "holds a .tar" in clyoke.error("window-sum", "data.txt.gz", *ONE_DEVICE)
    value = b"\x1f\x8b\x08\0\0\0\xf0\x3f"
    clyoke.write("x.f64.gz", gzip.compress(value))
    assert float(clyoke.run("window-sum", "x.f64.gz", *ONE_DEVICE)) == np.frombuffer(value)[0]


def test_text_that_begins_like_an_archive_stays_text(clyoke):
    lines = [b"BZh9 is a level", b"]", b"PK", b"7z", b"P*M", b"x" * 257 + b"ustar" + b"0" * 300]
    lines.append(b"\0" * 2000 + b"a log that was cut while it was open")
    for index, line in enumerate(lines):
        clyoke.write(f"{index}.log", line + b"\n")
    clyoke.write("k.cl", LENGTHS)
    found = clyoke.run("k.cl", *(f"{index}.log" for index in range(len(lines))))
    assert [int(size) for size in found.split()] == [len(line) for line in lines]
