"""Many runs in one process."""

import json
import os
import signal
import subprocess
import time

import numpy as np
import pytest
from conftest import ONE_DEVICE, layer
from jobs import COMMAS, KERNELS, SCALE, column_of, job
from journals import wait_for_progress


def batch(clyoke, lines, *options):
    return clyoke.call("batch", clyoke.write("runs.txt", "\n".join(lines)), *options)


def test_each_line_gives_what_its_run_would(clyoke):
    clyoke.write("x.txt", column_of(range(3000)))
    lines = [
        f"'{SCALE}' x.txt factor={n} -o y{n}.txt --share {n} --chunk 500" for n in range(1, 21)
    ]
    assert batch(clyoke, lines, "--parallel", 6).returncode == 0
    for n in range(1, 21):
        assert (clyoke.folder / f"y{n}.txt").read_bytes() == column_of(range(0, 3000 * n, n))


def test_printed_results_keep_the_order_of_the_lines(clyoke):
    clyoke.write("long.txt", column_of(range(9000)))
    clyoke.write("short.txt", "7\n")
    text = f"'{SCALE}' long.txt factor=1 --chunk 50\n'{SCALE}' short.txt factor=2\n"
    done = clyoke.call("batch", "-", stdin=text.encode())
    assert (done.returncode, done.stdout) == (0, column_of([*range(9000), 14]))


def test_a_failed_line_is_named_and_the_rest_finish(clyoke):
    clyoke.write("x.txt", "1\n")
    clyoke.write("broken.cl", "kernel void broken(global int* y) { y[0] = z; }")
    good = f"'{SCALE}' x.txt factor=3"
    lines = [good, "broken.cl x.txt", "", f"'{SCALE}' absent.txt factor=1", "'open", good]
    done = batch(clyoke, [*lines, good + " --cpu-threads 1", f"'{SCALE}' factor=1"])
    assert (done.returncode, done.stdout) == (2, b"3\n3\n")
    message = done.stderr.decode()
    assert [n for n in range(1, 9) if f"clyoke: line {n}:" in message] == [2, 4, 5, 7, 8]
    assert "absent.txt" in message


def test_lines_as_people_save_them_and_no_shell(clyoke):
    name = 'a "b" $(touch c);*.log'
    clyoke.write(name, "1,2,3\n")
    quoted = [f"'{name}'", r'"a \"b\" \$(touch c);*.log"', r"a\ \"b\"\ $(touch\ c);*.log"]
    starts = ["", "run ", "\tclyoke run "]
    lines = [
        f"{start}'{COMMAS}' {word} # two\r" for start, word in zip(starts, quoted, strict=True)
    ]
    done = batch(clyoke, ["\ufeff# a title\r", "\r", *lines])
    assert (done.returncode, done.stdout) == (0, b"2\n2\n2\n")
    assert not (clyoke.folder / "c").exists()


def test_a_line_picks_its_devices_and_keeps_a_report(clyoke):
    clyoke.write("x.txt", "1\n2\n")
    done = batch(clyoke, [f"'{SCALE}' x.txt factor=2 --device 0:1 --report r.json"])
    assert done.stdout == b"2\n4\n"
    devices = json.loads((clyoke.folder / "r.json").read_text())["devices"]
    assert [(device["id"], device["records"]) for device in devices] == [("0:1", 2)]


@pytest.mark.parametrize("path", ["runs.txt", "-"])
@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_any_line_end_ends_a_line(clyoke, path, end):
    clyoke.write("x.txt", "1\n")
    text = end.join(["# title", f"'{SCALE}' x.txt factor=2", "absent.cl", ""])
    done = clyoke.call("batch", path, stdin=clyoke.write("runs.txt", text).read_bytes())
    assert done.stdout == b"2\n"
    assert b"line 3:" in done.stderr


@pytest.mark.parametrize(
    ("bad", "message"),
    [(b"#" * 2**20 + b" ", b"line 2 is longer"), ("#".encode("utf-16"), b"UTF-8")],
    ids=["long", "wide"],
)
def test_a_file_that_is_no_batch_is_refused_whole(clyoke, bad, message):
    clyoke.write("x.txt", "1\n")
    good = f"'{SCALE}' x.txt factor=2\n".encode()
    text = good + bad + good + good
    done = clyoke.call("batch", clyoke.write("runs.txt", text))
    assert (done.returncode, done.stdout) == (2, b"")
    assert message in done.stderr
    # A pipe's first line has started by then.
    done = clyoke.call("batch", "-", stdin=text)
    assert (done.returncode, done.stdout) == (2, b"2\n")
    assert b"absent" in clyoke.call("batch", "absent").stderr


@pytest.mark.parametrize("is_stale", [False, True])
def test_a_line_waits_for_the_file_that_it_reads(clyoke, is_stale):
    clyoke.write("x.txt", "1\n2\n")
    (clyoke.folder / "link.txt").symlink_to("b.txt")
    (clyoke.folder / "there").symlink_to("out")
    os.link(clyoke.write("c.txt", "9\n"), clyoke.folder / "same.txt")
    if is_stale:
        for name in ("a.txt", "b.txt", "out/y.txt"):
            clyoke.write(name, "9\n")
        np.save(clyoke.folder / "out/y.npy", [9.0])
    steps = ["x.txt -o a.txt", f"x={clyoke.folder}/./a.txt -o y=b.txt", "link.txt -o out/"]
    steps += ["there/y.npy -o c.txt", "same.txt"]
    done = batch(clyoke, [f"'{SCALE}' factor=2 {step}" for step in steps])
    assert (done.returncode, done.stdout) == (0, b"32\n64\n"), done.stderr


def test_a_line_waits_for_the_folder_that_an_earlier_one_makes(clyoke):
    clyoke.write("x.txt", "1\n")
    steps = ["x.txt -o a.txt", "a.txt -o b.txt", "b.txt -o new/", "x.txt -o new/x.txt"]
    done = batch(clyoke, [f"'{SCALE}' factor=2 {step}" for step in steps])
    assert done.returncode == 0, done.stderr
    assert (clyoke.folder / "new/x.txt").read_text() == "2\n"


def test_a_line_waits_for_snapshots_members_and_reports(clyoke):
    ring = f"'{job('ring')}' steps=4"
    lines = [f"{ring} --snapshot-every 2 -o one/ --report r.json"]
    lines += [f"{ring} --sweep factor=3,4 -o sweep/"]
    lines += [f"'{SCALE}' factor=1 {path}" for path in ("one/v-2.npy", "sweep/1/v.npy")]
    done = batch(clyoke, [*lines, f"'{job('bytes')}' r.json -o copy.bin"])
    assert done.returncode == 0, done.stderr
    arrays = [np.load(clyoke.folder / path) for path in ("one/v-2.npy", "sweep/1/v.npy")]
    assert list(map(float, done.stdout.split())) == np.ravel(arrays).tolist()
    assert (clyoke.folder / "copy.bin").read_bytes() == (clyoke.folder / "r.json").read_bytes()


def test_a_line_waits_for_its_job_and_what_that_includes(clyoke):
    clyoke.write("x.txt", "1\n")
    clyoke.write("a", '#include "n.h"\nkernel void k(global const int* x, global int* y) {*y = N;}')
    clyoke.write("b", "#define N 7\n")
    clyoke.write("n.h", "#define N 0\n")
    copy = f"'{job('bytes')}' --input-format raw"
    done = batch(clyoke, [f"{copy} a -o k.cl", f"{copy} b -o n.h", "k.cl x.txt"])
    assert (done.returncode, done.stdout) == (0, b"7\n"), done.stderr


def test_a_line_does_not_replace_what_an_earlier_one_has_yet_to_read(clyoke):
    clyoke.write("x.txt", "1\n")
    clyoke.write("old.txt", "5\n")
    steps = ["x.txt -o a.txt", "a.txt -o b.txt", "b.txt old.txt", "x.txt -o old.txt"]
    done = batch(clyoke, [f"'{SCALE}' factor=2 {step}" for step in steps])
    assert (done.returncode, done.stdout) == (0, b"8\n10\n")
    assert (clyoke.folder / "old.txt").read_text() == "2\n"


@pytest.mark.parametrize("output", ["-o out/y.npy", "--output=out/"])
@pytest.mark.parametrize(
    "start", [f"'{SCALE}' absent.txt factor=1", "absent.cl", f"'{SCALE}' --bogus", "'open"]
)
def test_the_old_file_is_not_taken_for_a_failed_line_s(clyoke, start, output):
    clyoke.write("x.txt", "1\n")
    (clyoke.folder / "out").mkdir()
    np.save(clyoke.folder / "out/y.npy", [9.0])
    steps = ["out/y.npy -o z.txt", "z.txt", "x.txt"]
    done = batch(clyoke, [f"{start} {output}", *(f"'{SCALE}' factor=2 {it}" for it in steps)])
    assert (done.returncode, done.stdout) == (2, b"2\n")
    assert b"line 2: not run, since it reads 'out/y.npy' and line 1 failed" in done.stderr
    assert b"line 3: not run" in done.stderr


@pytest.mark.parametrize(
    ("first", "second"),
    [("-o y.npy", "-o y=./y.npy"), ("-o ./", "-o y.npy"), ("-o y.npy", "--report y.npy")],
)
def test_two_lines_with_one_output_are_refused(clyoke, first, second):
    clyoke.write("x.txt", "1\n")
    done = batch(clyoke, [f"'{SCALE}' x.txt factor={it}" for it in (f"2 {first}", f"3 {second}")])
    assert done.returncode == 2
    assert b"line 2: line 1 writes" in done.stderr
    assert np.load(clyoke.folder / "y.npy").tolist() == [2]


def test_lines_may_share_a_device_file_or_a_folder(clyoke):
    clyoke.write("x.txt", "1\n")
    outputs = ["/dev/null", "/dev/null", "/dev/stdout", "/dev/stdout", "out/"]
    lines = [f"'{SCALE}' x.txt factor=2 -o {output}" for output in outputs]
    done = batch(clyoke, [*lines, f"'{job('ring')}' -o out/"])
    assert (done.returncode, done.stdout) == (0, b"2\n2\n"), done.stderr
    assert sorted(os.listdir(clyoke.folder / "out")) == ["sum.npy", "v.npy", "y.npy"]


def test_no_line_replaces_the_batch_or_a_job(clyoke):
    clyoke.write("x.txt", "1\n")
    source = clyoke.write("k.cl", "kernel void k(global const int* x, global int* y) {*y = *x;}")
    before = source.read_text()
    endings = ["--trace k.cl", "-o runs.txt", "--report ./runs.txt"]
    lines = [f"'{SCALE}' x.txt factor=2 {ending}" for ending in endings]
    lines = ["k.cl x.txt", *lines, f"'{job('bytes')}' x.txt -o k.cl"]
    done = batch(clyoke, lines)
    assert (done.returncode, done.stdout, done.stderr.count(b"would replace")) == (2, b"1\n", 4)
    assert source.read_text() == before
    assert (clyoke.folder / "runs.txt").read_text() == "\n".join(lines)


def test_a_kernel_that_overflows_its_stack_is_reported_with_its_line(clyoke):
    clyoke.write(
        "deep.cl",
        """kernel void deep(global const int* x, global int* y) {
             volatile int work[600000000];  // More than the largest stack, 2 GiB.
             for (int i = *x; i < 600000000; i++) work[i] = i;
             *y = work[*x];
           }""",
    )
    clyoke.write("x.txt", "3\n")
    # Otherwise the array would not be on the stack.
    clyoke.env |= {"CLYOKE_WIDEN": "never"}
    done = batch(clyoke, ["# title", "deep.cl x.txt --local 1"])
    assert done.returncode == 1
    assert b"line 2: crashed with SIGSEGV" in done.stderr


def test_a_short_line_ends_beside_an_endless_one_and_a_signal_stops_that(clyoke):
    clyoke.write("x.txt", "1\n")
    endless = f"'{job('ring')}' steps=1000000000000 -o v=v.npy"
    clyoke.write("runs.txt", f"{endless}\n'{SCALE}' x.txt factor=5 -o y.txt\n")
    with clyoke.start("batch", "runs.txt", stderr=subprocess.DEVNULL) as process:
        while not (clyoke.folder / "y.txt").exists() and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert (clyoke.folder / "y.txt").read_text() == "5\n"
    assert not (clyoke.folder / "v.npy").exists()


def test_a_stopped_batch_says_which_lines_can_go_on(clyoke):
    endless = f"'{job('ring')}' steps=1000000000000 -o v=v.npy --checkpoint-every 0.001"
    clyoke.write("runs.txt", f"# the first line\n{endless}\n")
    with clyoke.start("batch", "runs.txt", *ONE_DEVICE, stderr=subprocess.PIPE) as process:
        try:
            wait_for_progress(process, clyoke.folder / "v.npy.clyoke-journal")
        finally:
            process.terminate()
        assert b"add --resume to line 2" in process.stderr.read()


def test_a_later_line_reads_its_neighbours_across_chunks(clyoke):
    clyoke.write("zeros.txt", column_of([0] * 900))
    clyoke.write("x.txt", column_of(range(900)))
    lines = [
        f"'{KERNELS}' --kernel subtract_previous {name}.txt -o {name}.tsv --chunk 100"
        for name in ("zeros", "x")
    ]
    assert batch(clyoke, lines, "--parallel", 1).returncode == 0
    assert (clyoke.folder / "x.tsv").read_bytes() == column_of([0] + [1] * 899)


@pytest.mark.parametrize("call", ["clBuildProgram", "clEnqueueNDRangeKernel"])
def test_a_lost_device_is_opened_again_for_the_next_line(clyoke, call):
    clyoke.write("x.txt", "1\n2\n")
    path = clyoke.write("runs.txt", f"'{SCALE}' x.txt factor=2\n" * 2)
    env = layer(fail_call=call, fail_at=1, context_lost=True)
    done = clyoke.call("batch", path, "--parallel", 1, *ONE_DEVICE, env=env)
    assert (done.returncode, done.stdout) == (1, b"2\n4\n")
    assert b"line 1:" in done.stderr
