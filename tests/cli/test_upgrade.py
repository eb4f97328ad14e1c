"""Journals of release 0.1 go on where it was right, and start afresh where it was wrong."""

import gzip
import lzma
import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import ONE_DEVICE, ROOT
from journals import as_of_first_release, fields_of, stalled, write_journal
from test_lines import zstd

READY = ROOT / "cl_kernels"
JOURNAL = "out.txt.clyoke-journal"
# The checksums of the ready jobs' files in 0.1.
RELEASED = {
    "xor": "2c83e743",
    "window-sum": "d8272688",
    "gemm": "a9364b8e",
    "nearest": "3d232975",
    "pagerank": "d6f1e10c",
    "fiber-tissue": "fa6f96ef",
}
SUM = """
kernel void sum(global const float* x, uint x_width, global float* y) {
  size_t i = get_global_id(0);
  for (uint k = 0; k < x_width; k++) y[i] += x[i * x_width + k];
}"""


def resumed(clyoke, args, is_old=True, **changes):
    args = [*args, "--chunk", 4, "-o", "out.txt"]
    with stalled(clyoke, args, JOURNAL, launch=20):
        pass
    if is_old:
        as_of_first_release(clyoke.folder / JOURNAL, **changes)
    _, report = clyoke.report(*args, "--resume")
    return report, (clyoke.folder / "out.txt").read_bytes()


def checksum(text):
    return "{:08x}".format(zlib.crc32("".join(x + "\n" for x in text.split("\n") if x).encode()))


def with_includes(folder, path):
    """A source as 0.1 read it, with each file in the place of its #include."""

    def included(match):
        found = [place / match[1] for place in (path.parent, folder, READY / "include")]
        return with_includes(folder, next(filter(Path.exists, found)))

    return re.sub(r'(?m)^#include ["<](.+)[">]', included, path.read_text())


def test_every_ready_job_that_changed_lists_its_earlier_checksum():
    source = next(ROOT.glob("src/*/journal/upgrade.cpp")).read_text()
    listed = re.findall(r'"([0-9a-f]{8})", "([0-9a-f]{8})"}', source)
    today = {checksum(path.read_text()) for path in READY.glob("*/*.*")}
    assert {now for _, now in listed} <= today
    for job, released in RELEASED.items():
        assert (released, checksum((READY / job / "job.toml").read_text())) in listed


@pytest.mark.parametrize(
    ("job", "job_file", "source"),
    [
        ("lines", "c17c2181", "8267bfd9"),
        ("best-score", "06ece716", "576ce0c3"),
        ("redact", None, "2e5101ce"),
    ],
)
def test_a_starter_goes_on_although_its_kernel_has_changed(clyoke, job, job_file, source):
    clyoke.write("log", "".join(f"user=u{n} status=200 bytes={n} ms={n % 7}\n" for n in range(200)))
    args = [job, "log"]
    if job_file:
        args.append(f"scenarios={READY / job / 'scenarios.csv'}")
    clyoke.run(*args, *ONE_DEVICE, "-o", "expected.txt")
    released = {f"run/source {job}.cl": source} | ({"run/job": job_file} if job_file else {})
    report, output = resumed(clyoke, args, **{name: it.encode() for name, it in released.items()})
    assert report["resumed_records"] > 0
    assert output == (clyoke.folder / "expected.txt").read_bytes()


def test_a_ready_job_goes_on_although_its_file_has_changed(clyoke):
    data = bytes(range(200))
    args = ["xor", clyoke.write("in.bin", data), "key=7"]
    released = {"run/job": RELEASED["xor"].encode(), "run/source xor.cl": b"81be9bc7"}
    report, output = resumed(clyoke, args, **released)
    assert report["resumed_records"] > 0
    assert output == bytes(value ^ 7 for value in data)


def test_nearest_goes_on_under_the_defaults_of_its_new_parameters(clyoke):
    clyoke.write("in.txt", "".join(f"line {n}\n" for n in range(200)))
    args = ["nearest", "in.txt", "entries=in.txt", "--chunk", 4, "-o", "out.txt"]
    with stalled(clyoke, args, JOURNAL, launch=60):
        pass
    sources = {
        "alphabet": "2054eced",
        "tiles": "0c8820fd",
        "line": "63302b24",
        "search": "3ec674da",
    }
    sources["compare"] = checksum(with_includes(READY / "nearest", READY / "nearest/compare.cl"))
    fields = {f"run/source {name}.cl": it.encode() for name, it in sources.items()}
    fields["run/job"] = RELEASED["nearest"].encode()
    journal = clyoke.folder / JOURNAL
    as_of_first_release(journal, **fields)
    write_journal(journal, {k: v for k, v in fields_of(journal).items() if "/parameter " not in k})
    assert "parameter k was not given and is now '2'" in clyoke.error(*args, "k=2", "--resume")
    _, report = clyoke.report(*args, *ONE_DEVICE, "--resume")
    assert report["resumed_records"] > 0
    assert (clyoke.folder / "out.txt").read_text() == "".join(f"{n + 1}\t0\n" for n in range(200))


def test_a_ready_job_with_includes_goes_on(clyoke):
    job = "fiber-tissue"
    args = [job, "model=beeler-reuter", "nx=8", "ny=4", "steps=99", "-o", "fiber_v=out.txt"]
    clyoke.run(*args, *ONE_DEVICE)
    expected = (clyoke.folder / "out.txt").read_bytes()
    with stalled(clyoke, args, JOURNAL, launch=60):
        pass
    folder = READY / job
    sources = {
        name: checksum(with_includes(folder, folder / name.removeprefix("run/source "))).encode()
        for name in fields_of(clyoke.folder / JOURNAL)
        if name.startswith("run/source ")
    }
    as_of_first_release(clyoke.folder / JOURNAL, **sources, **{"run/job": RELEASED[job].encode()})
    _, report = clyoke.report(*args, *ONE_DEVICE, "--resume")
    assert report["resumed_steps"] > 0
    assert (clyoke.folder / "out.txt").read_bytes() == expected


@pytest.mark.parametrize(
    ("header", "label", "options", "is_old", "goes_on"),
    [
        ("a,b", "", [], True, True),
        ("0,1", "", [], True, False),
        ("0,1", "", [], False, True),
        (",a,b", "7,", [], True, False),
        ("a,b", "", ["--where", "y >= 0.7"], True, False),
        ("a,b", "", ["--where", "line > 0"], True, True),
    ],
)
def test_only_what_was_wrong_starts_afresh(clyoke, header, label, options, is_old, goes_on):
    clyoke.write("x.csv", header + "\n" + "".join(f"{label}{n}.0,2.0\n" for n in range(5, 205)))
    report, output = resumed(clyoke, [clyoke.write("sum.cl", SUM), "x.csv", *options], is_old)
    assert (report["resumed_records"] > 0) == goes_on
    assert any("starts afresh" in text for text in report["warnings"]) != goes_on
    assert np.array_equal(np.array(output.split(), float), np.arange(7, 207))


@pytest.mark.parametrize(
    ("pack", "goes_on"),
    [
        (zstd, True),
        (lambda text: b"\x5e\x2a\x4d\x18\0\0\0\0" + zstd(text), False),
        (lambda text: gzip.compress(gzip.compress(text)), False),
        (lambda text: lzma.compress(text, lzma.FORMAT_ALONE), False),
    ],
)
def test_lines_start_afresh_if_their_archive_was_taken_for_text(clyoke, pack, goes_on):
    clyoke.write("log", pack(b"a,b\n" * 200))
    report, output = resumed(clyoke, [ROOT / "tests/cli/jobs/commas.cl", "log"])
    assert (report["resumed_records"] > 0) == goes_on
    assert output == b"1\n" * 200
