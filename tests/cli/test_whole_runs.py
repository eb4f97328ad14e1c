"""What cannot be cut runs whole, from the start or from when a read leaves its chunk."""

import gzip
import io
import os
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from conftest import ONE_DEVICE, layer
from numpy.testing import assert_array_equal
from one_launch import (
    GATHER,
    RANDOM,
    SCATTER,
    X,
    as_text,
    chunks_of,
    gather,
    npy,
    numbers,
    streamed,
    with_jump,
)

ORDER = RANDOM.permutation(1009).astype("i4")


def test_writes_at_unknown_places_run_whole_and_the_summary_names_the_line(clyoke):
    args = [clyoke.write("k.cl", SCATTER).name, "--chunk", 37]
    for files, stdin in ([clyoke.write("x.npy", npy(ORDER))], b""), ([], as_text(ORDER)):
        output, report = clyoke.report(*args, *files, stdin=stdin)
        assert_array_equal(numbers(output), np.argsort(ORDER))
        assert report["whole_reason"].startswith("k.cl:3: ")
        assert (report["records"], chunks_of(report)) == (1009, 1)
    summary = clyoke.call("run", *args, "x.npy", "--progress").stderr
    assert b"ran whole on one device, because of k.cl:3: " in summary
    assert clyoke.run(*args, stdin=as_text(ORDER[:0])) == b""


def test_a_count_in_the_first_row_of_an_output(clyoke):
    source = """kernel void k(global const int* x, global int* y) {
      if (x[get_global_id(0)] > 100) atomic_inc(&y[0]);
    }"""
    clyoke.write("k.cl", source)
    buffers = 'x = { role = "input", type = "int" }\ny = { role = "output", type = "int" }'
    job = clyoke.write("job.toml", f'[buffers]\n{buffers}\n[[run]]\nkernel = "k"')
    output = clyoke.run(job, "--chunk", 37, stdin=as_text(X))
    assert_array_equal(numbers(output), [(X > 100).sum()] + [0] * 1008)


def test_a_whole_run_moves_on_when_its_device_fails(clyoke):
    args = [clyoke.write("k.cl", SCATTER), clyoke.write("x.npy", npy(ORDER))]
    output, report = clyoke.report(
        *args, env=layer(device=0, fail_call="clEnqueueNDRangeKernel", fail_at=1)
    )
    assert_array_equal(numbers(output), np.argsort(ORDER))
    assert [device["records"] for device in report["devices"]] == [0, 1009]


def test_reads_at_unknown_places_stream_while_they_stay_in_their_chunk(clyoke):
    args = [clyoke.write("k.cl", GATHER), "-o", "y=-", "-o", "sum=sum.txt"]
    assert_array_equal(numbers(streamed(clyoke, *args, stdin=as_text(X))), 2 * X)
    assert int((clyoke.folder / "sum.txt").read_text()) == X.sum()


@pytest.mark.parametrize("source", ["x.npy", "x.npy.gz", "-"])
def test_a_late_escape_repeats_no_row_and_counts_nothing_twice(clyoke, source):
    x = with_jump(X, 900)
    clyoke.write("x.npy", npy(x))
    clyoke.write("x.npy.gz", gzip.compress(npy(x)))
    args = [clyoke.write("k.cl", GATHER).name, source, "--chunk", 37, "-o", "sum=sum.txt"]
    output, report = clyoke.report(*args, "-o", "y=-", stdin=as_text(x))
    assert_array_equal(numbers(output), gather(x))
    assert int((clyoke.folder / "sum.txt").read_text()) == x.sum()
    assert report["whole_reason"] == "k.cl:4: reads 'x' outside its chunk"
    assert report["records"] == sum(device["records"] for device in report["devices"]) == 1009
    clyoke.run(*args, "-o", "y=y.npy", stdin=as_text(x))
    assert_array_equal(np.load(clyoke.folder / "y.npy"), gather(x))


def test_a_read_outside_the_whole_input_is_an_error(clyoke):
    x = X.copy()
    x[900] = 1000 + 901
    args = [clyoke.write("k.cl", GATHER).name, "--chunk", 37, "-o", "out/"]
    message = clyoke.error(*args, stdin=as_text(x), status=1)
    assert "k.cl:4: kernel 'k' reads x[-1]" in message


def test_an_input_that_does_not_fit_names_the_line_and_the_sizes(clyoke):
    order, small = np.arange(300_000, dtype="i4"), layer(memory=1 << 20)
    clyoke.write("x.npy", npy(order))
    message = clyoke.error(clyoke.write("k.cl", SCATTER).name, "x.npy", env=small)
    assert "k.cl:3: " in message
    assert "does not fit: 'x' takes 1200000 bytes" in message
    assert "allows 1048576 in one buffer" in message

    message = clyoke.error("k.cl", "x.npy", env=layer(gpu=True, total_memory=2_000_000))
    assert "k.cl:3: " in message
    assert "does not fit: clCreateBuffer failed" in message

    args = [clyoke.write("k.cl", GATHER).name, "x.npy", "-o", "out/"]
    clyoke.write("x.npy", npy(with_jump(order % 999, 299_000)))
    message = clyoke.error(*args, env=small)
    assert "k.cl:4: reads 'x' outside its chunk, so the input must run whole" in message
    assert not (clyoke.folder / "out").exists()


@pytest.mark.parametrize("gpu", [False, True])
def test_a_prime_number_of_records_still_gets_wide_groups(clyoke, gpu):
    source = """kernel void k(global const int* x, global int* y) {
      size_t i = get_global_id(0);
      y[x[i]] += get_global_size(0) - i;
    }"""
    order = RANDOM.permutation(65_539).astype("i4")
    args = [clyoke.write("k.cl", source), clyoke.write("x.npy", npy(order)), *ONE_DEVICE]
    # A CPU's driver has groups of its own only then.
    env = layer(gpu=gpu, launch_log="launches.txt") | {"CLYOKE_WIDEN": "never"}
    clyoke.run(*args, "-o", "y.npy", env=env)
    assert_array_equal(np.load(clyoke.folder / "y.npy"), len(order) - np.argsort(order))
    launches = (clyoke.folder / "launches.txt").read_text().splitlines()
    assert launches == ["65536 in groups of 256", f"3 in groups of {3 if gpu else 1}"]


def copies_held(process, folder):
    """The sizes of the files in that folder which the process has open."""
    sizes = []
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            if os.readlink(descriptor).startswith(f"{folder}/"):
                sizes.append(descriptor.stat().st_size)
    return sizes


# More than is ever read ahead or kept in memory.
MEBIBYTES = 224


def test_a_long_pipe_is_kept_in_a_nameless_file_in_tmpdir(clyoke):
    source = """kernel void k(global const int (*x)[262144], global int* y) {
      size_t i = get_global_id(0);
      y[x[i][0]] = x[i][262143] + i;
    }"""
    order = RANDOM.permutation(MEBIBYTES).astype("i4")
    args = ["run", clyoke.write("k.cl", source), "--input-format", "raw", *ONE_DEVICE]
    folder = clyoke.folder / "spool"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)

    def feed(process):
        for value in order:
            process.stdin.write(np.full(1 << 18, value, "i4").tobytes())

    with clyoke.start(*args, env={"TMPDIR": str(folder)}, **pipes) as process:
        with suppress(BrokenPipeError):
            feed(process)
        assert b"set TMPDIR to a folder with room" in process.communicate()[1]
    assert process.returncode == 2

    folder.mkdir()
    with clyoke.start(*args, env={"TMPDIR": str(folder)}, **pipes) as process:
        feed(process)
        assert len(copies_held(process, folder)) == 1
        assert not list(folder.iterdir())
        output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert_array_equal(numbers(output), np.arange(MEBIBYTES) + np.argsort(order))


def test_fortran_order_from_a_pipe_is_copied_only_into_tmpdir(clyoke):
    source = """kernel void copy(global const int2* x, global int2* y) {
      y[get_global_id(0)] = x[get_global_id(0)];
    }"""
    values, saved = np.arange(6, dtype="i4").reshape(3, 2), io.BytesIO()
    np.save(saved, np.asfortranarray(values))
    args = [clyoke.write("k.cl", source), "--input-format", "npy", "-o", "y.npy"]
    folder = clyoke.folder / "spool"
    options = {"stdin": saved.getvalue(), "env": {"TMPDIR": str(folder)}}
    assert f"copy of the input in {folder}: No such file" in clyoke.error(*args, **options)
    folder.mkdir()
    clyoke.run(*args, **options)
    assert_array_equal(np.load(clyoke.folder / "y.npy"), values)


LONG_LINES = (b"a" * 4095 + b"\n") * 256

# Where a line is one byte long, they read the first line's text, or its span.
BACK_IN_TEXT = f"""kernel void k(global const uchar* t, global const uint2* t_spans, global int* y) {{
  uint2 span = t_spans[get_global_id(0)];
  y[get_global_id(0)] = t[span.x - (span.y == 1 ? {MEBIBYTES << 20} : 0)];
}}"""
BACK_IN_SPANS = """kernel void k(global const uchar* t, global const uint2* t_spans, global int* y) {
  size_t i = get_global_id(0);
  y[i] = t_spans[t_spans[i].y == 1 ? 0 : i].y;
}"""


def pipe_long_lines(clyoke, source):
    """The files kept in TMPDIR before the line that escapes, the status and the message."""
    args = ["run", clyoke.write("k.cl", source).name, "-o", "y.npy", *ONE_DEVICE]
    folder = clyoke.folder / "spool"
    folder.mkdir()
    pipes = dict.fromkeys(["stdin", "stderr"], subprocess.PIPE)
    with clyoke.start(*args, env={"TMPDIR": str(folder)}, **pipes) as process:
        for _ in range(MEBIBYTES):
            process.stdin.write(LONG_LINES)
        copies = copies_held(process, folder)
        message = process.communicate(b"b\n")[1].decode()
    return len(copies), process.returncode, message


def test_a_long_pipe_of_lines_is_not_kept_just_because_its_text_is_read(clyoke):
    copies, status, message = pipe_long_lines(clyoke, BACK_IN_TEXT)
    assert (copies, status) == (0, 2)
    assert "k.cl:3: reads 't' outside its chunk, so the input must run whole" in message
    assert "give it as a plain file" in message


def test_a_long_pipe_of_lines_is_kept_if_unknown_lines_are_read(clyoke):
    assert pipe_long_lines(clyoke, BACK_IN_SPANS) == (1, 0, "")
    assert_array_equal(np.load(clyoke.folder / "y.npy"), np.full(256 * MEBIBYTES + 1, 4095))


def test_a_long_archive_of_lines_is_read_again_after_a_late_escape(clyoke):
    clyoke.write("x.log.gz", gzip.compress(LONG_LINES) * MEBIBYTES + gzip.compress(b"b\n"))
    args = [clyoke.write("k.cl", BACK_IN_TEXT), "x.log.gz", "-o", "y.npy", *ONE_DEVICE]
    assert "outside its chunk" in clyoke.report(*args)[1]["whole_reason"]
    assert_array_equal(np.load(clyoke.folder / "y.npy"), np.full(256 * MEBIBYTES + 1, ord("a")))
