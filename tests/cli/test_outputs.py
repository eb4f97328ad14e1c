"""Every form of -o, and what is left when a run does not finish."""

import csv
import os
import signal
import stat
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from jobs import COMMAS, bare, column_of, job

COPY = bare("copy")
MEASURE = job("measure")


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def wait_until_idle(process):
    """Returns once the process has read and written nothing for half a second."""
    counters = Path(f"/proc/{process.pid}/io")
    previous = None
    while (current := counters.read_text()) != previous:
        previous = current
        time.sleep(0.5)


@pytest.mark.parametrize(
    ("options", "content"),
    [
        (["out.tsv"], b"1\t97\n2\t293\n"),
        (["out.txt", "--header"], b"size\tchecksum\n1\t97\n2\t293\n"),
        (["out.csv", "--header"], b"size,checksum\n1,97\n2,293\n"),
        (["out.dat", "--output-format", "csv"], b"1,97\n2,293\n"),
        (["out.bin", "--columns", "size"], np.array([1, 2], np.uint32).tobytes()),
    ],
)
def test_one_file(clyoke, options, content):
    assert clyoke.run(MEASURE, "-o", *options, stdin=b"a\nab\n") == b""
    assert names_in(clyoke.folder) == options[:1]
    assert (clyoke.folder / options[0]).read_bytes() == content


def test_a_folder_gets_a_npy_file_for_each_output(clyoke):
    clyoke.run(MEASURE, "-o", "new/folder/", stdin=b"a\nab\n")
    saved = {path.name: np.load(path).tolist() for path in clyoke.folder.glob("new/folder/*")}
    assert saved == {"size.npy": [1, 2], "checksum.npy": [97, 293]}


def test_outputs_by_name(clyoke):
    output = clyoke.run(MEASURE, "-o", "size=s.npy", "-o", "checksum=-", stdin=b"a\nab\n")
    assert output == b"97\n293\n"
    assert np.load(clyoke.folder / "s.npy").tolist() == [1, 2]


@pytest.mark.parametrize("columns", ["text,n", "text"])
def test_csv_keeps_text_as_text(clyoke, columns):
    plain = ["a,b", 'say "hi"', "", "é"]
    formulas = ["=1+1", "+1", "-1", "@A1"]
    content = "\n".join(plain + formulas).encode()
    clyoke.run(COMMAS, "--columns", columns, "-o", "out.csv", stdin=content)
    with open(clyoke.folder / "out.csv", newline="", encoding="utf-8") as file:
        cells = [row[:1] for row in csv.reader(file)]
    assert cells == [[text] for text in plain] + [["'" + text] for text in formulas]


def test_where_never_confuses_neighbouring_64_bit_integers(clyoke):
    wanted = 2**53 + 1
    kept = clyoke.run(*COPY, "--where", f"y == {wanted}", stdin=column_of([wanted, 2**53]))
    assert kept == column_of([wanted])


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([MEASURE, "-o", "out.npy"], "-o DIR/"),
        ([MEASURE, "-o", "out.dat"], "--output-format"),
        ([MEASURE, "-o", "out.tsv.xz"], "compress"),
        ([MEASURE, "-o", "size=out.f32"], ".f32"),
        ([MEASURE, "-o", "sise=out.tsv"], "'sise'"),
        ([MEASURE, "-o", "size=a.tsv", "-o", "checksum=./a.tsv"], "twice"),
        ([MEASURE, "-o", "size=a.tsv", "-o", "checksum=absent/b.tsv"], "absent/b.tsv"),
        ([MEASURE, "-o", "size=a.npy", "--where", "size > 1"], "--where"),
        ([job("summary")], "differ in length"),
    ],
)
def test_outputs_that_cannot_be_written_are_refused(clyoke, args, message):
    assert message in clyoke.error(*args, stdin=b"1\n")
    assert names_in(clyoke.folder) == []


def test_a_file_can_replace_its_own_input_and_keeps_its_permissions(clyoke):
    path = clyoke.write("data.txt", "a,b\nc\n")
    path.chmod(0o600)
    clyoke.run(COMMAS, path, "-o", path)
    assert path.read_text() == "1\n0\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_symbolic_link_is_followed(clyoke):
    target = clyoke.write("elsewhere/real.tsv", "old")
    (clyoke.folder / "link.tsv").symlink_to("elsewhere/real.tsv")
    clyoke.run(COMMAS, "-o", "link.tsv", stdin=b"a,b\n")
    assert (clyoke.folder / "link.tsv").is_symlink()
    assert target.read_text() == "1\n"


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "link"])
def test_names_of_standard_output(clyoke, name):
    (clyoke.folder / "link").symlink_to("/dev/stdout")
    assert clyoke.run(COMMAS, "-o", name, stdin=b"a,b\n") == b"1\n"


def test_a_redirected_standard_output_is_appended_to(clyoke):
    path = clyoke.write("all.tsv", "earlier\n")
    with open(path, "ab") as file:
        args = ["run", COMMAS, clyoke.write("in.log", "a,b\n"), "-o", "/dev/stdout"]
        assert clyoke.start(*args, stdout=file).wait(120) == 0
    assert path.read_text() == "earlier\n1\n"


def test_a_fifo_is_written_in_place(clyoke):
    fifo = clyoke.folder / "fifo"
    os.mkfifo(fifo)
    process = clyoke.start("run", COMMAS, clyoke.write("in.log", "a,b\n"), "-o", fifo)
    assert fifo.read_bytes() == b"1\n"
    assert process.wait(120) == 0
    assert fifo.is_fifo()


def test_dev_null_takes_outputs_of_any_length(clyoke):
    output, report = clyoke.report(job("summary"), "-o", "/dev/null", stdin=b"1\n2\n")
    assert (output, report["records"]) == (b"", 2)
    assert Path("/dev/null").is_char_device()


def test_a_full_disk_fails_the_run_and_its_other_outputs(clyoke):
    outputs = ["-o", "size=size.npy", "-o", "checksum=/dev/full"]
    assert "No space left" in clyoke.error(MEASURE, *outputs, stdin=b"a\n", status=1)
    assert names_in(clyoke.folder) == []


def test_a_late_error_leaves_things_as_they_were(clyoke):
    old = clyoke.write("old.tsv", "old")
    clyoke.error(*COPY, "-o", "y=old.tsv", "-o", "new/", stdin=b"1\n" * 500_000 + b"oops\n")
    assert names_in(clyoke.folder) == ["old.tsv"]
    assert old.read_text() == "old"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_a_signal_leaves_things_as_they_were(clyoke, number):
    old = clyoke.write("old.tsv", "old")
    with clyoke.start(
        *["run", MEASURE, "-o", "size=old.tsv", "-o", "checksum=-", "--report", "report.json"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        # A shell starts a background job with SIGINT ignored.
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"a\n")
        assert process.stdout.readline() == b"97\n"
        process.send_signal(number)
        assert process.wait(60) == 128 + number
    assert names_in(clyoke.folder) == ["old.tsv"]
    assert old.read_text() == "old"


def test_a_signal_ends_the_wait_for_a_reader_of_the_report(clyoke):
    os.mkfifo(clyoke.folder / "fifo")
    process = clyoke.start("run", COMMAS, "--report", "fifo", stdin=subprocess.DEVNULL)
    try:
        wait_until_idle(process)
        process.terminate()
        assert process.wait(30) in (128 + signal.SIGTERM, -signal.SIGTERM)
    finally:
        process.kill()


def test_an_input_that_shrinks_fails_the_run(clyoke):
    path = clyoke.write("huge.bin", b"")
    os.truncate(path, 16 * 2**30)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = clyoke.start("run", job("bytes"), path, **pipes)
    assert process.stdout.read(1) == b"\0"
    os.truncate(path, 0)
    assert b"shrank" in process.communicate(timeout=120)[1]
    assert process.returncode == 2


def test_a_stalled_consumer_bounds_memory_and_can_be_interrupted(clyoke):
    os.truncate(clyoke.write("huge.bin", b""), 16 * 2**30)
    with clyoke.start("run", job("bytes"), "huge.bin", stdout=subprocess.PIPE) as process:
        assert process.stdout.read(2**24) == bytes(2**24)
        wait_until_idle(process)
        status = Path(f"/proc/{process.pid}/status").read_text()
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
    assert int(status.split("VmHWM:")[1].split()[0]) < 2**20  # KiB
